/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a mirror's copies from the repeats that a sender meant. */
#ifndef BLOOM_PCAP_REPEATS_H
#define BLOOM_PCAP_REPEATS_H

#include "exact.h"
#include "findings.h"

#define MAX_PLACES 3

/**
 * struct arrivals - the packets that had one key; all zero before the first
 * @last_time: when the latest came
 * @fields: those of the first packet
 * @places: a hash of each place where it was seen, and how often. The last is reused if there are more.
 * @last_gap: the nanoseconds between the last two
 * @sent_time: when the sender's latest transmission was first seen
 *
 * What only a repeat sets comes last, where zeros take no memory in an exact set.
 */
struct arrivals {
	__s64 last_time;
	__u16 fields[FIELDS];
	struct {
		__u16 hash, count;
	} places[MAX_PLACES];
	__u32 last_gap;
	__s64 sent_time;
};

/**
 * struct tally - what one candidate's ended conversations leave to be judged together
 * @unclear: the suspects of conversations that were too short to judge
 * @unclear_soonest: the soonest retransmission in those, even if they were mirrored
 * @significant: packets other than the TCP segments that senders repeat freely
 * @unclear_doubled: the significant packets that came twice in a short conversation
 * @mirror_seen: some conversation was mirrored
 */
struct tally {
	struct evidence unclear;
	__u64 unclear_soonest, significant, unclear_doubled;
	bool mirror_seen;
};

/**
 * struct repeats - the state of the judgement
 * @study: gives the windows, and gets each candidate's evidence
 * @horizon_ns: a key that comes back after this is new; 0 for never
 * @conversations: for each candidate, a map from addresses to a &struct conversation
 * @tallies: one for each candidate
 */
struct repeats {
	struct study *study;
	__u64 horizon_ns;
	struct exact_set conversations;
	struct tally tallies[MAX_CANDIDATES];
};

/**
 * struct sighting - a packet, for candidates that agree on all that came before it
 * @candidates: a bit for each
 * @info: the packet
 * @time_ns: its timestamp
 * @conversation: what exact_find() gives for its addresses
 * @repeat_in: a bit for each window in which the first candidate takes it for a repeat
 */
struct sighting {
	unsigned int candidates;
	const struct packet_info *info;
	__s64 time_ns;
	__u64 conversation;
	__u32 repeat_in;
};

void start_repeats(struct repeats *repeats, struct study *study, __u64 horizon_ns);

/* Make the second @count candidates go on from where the first @count are. */
void copy_repeats(struct repeats *repeats, int count);

/* Take in one packet. @arrivals are the earlier packets with its key. */
void judge_packet(struct repeats *repeats, struct arrivals *arrivals, const struct sighting *sighting);

/* The evidence is complete only after this. */
void finish_repeats(struct repeats *repeats);

#endif
