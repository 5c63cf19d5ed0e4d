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
 * @sent_time: when the sender's latest transmission was first seen
 * @last_gap: the nanoseconds between the last two
 * @fields: those of the first packet
 * @places: a hash of each place where it was seen. The last is reused if there are more.
 * @counts: how often it was seen there
 */
struct arrivals {
	__s64 last_time, sent_time;
	__u32 last_gap;
	__u16 fields[FIELDS];
	__u16 places[MAX_PLACES];
	__u16 counts[MAX_PLACES];
};

/**
 * struct repeats - the state of the judgement, for one type of key
 * @request: gives the windows
 * @evidence: the verdicts so far
 * @horizon_ns: a key that comes back after this is new; 0 for never
 * @conversations: each &struct conversation, found by its addresses
 * @unclear: the suspects of conversations that were too short to judge
 * @unclear_soonest: the soonest retransmission in those, even if they were mirrored
 * @significant: packets other than the TCP segments that senders repeat freely
 * @unclear_doubled: the significant packets that came twice in a short conversation
 * @mirror_seen: some conversation was mirrored
 */
struct repeats {
	const struct request *request;
	struct evidence *evidence;
	__u64 horizon_ns;
	struct exact_set conversations;
	struct evidence unclear;
	__u64 unclear_soonest, significant, unclear_doubled;
	bool mirror_seen;
};

void start_repeats(struct repeats *repeats, const struct request *request, __u64 horizon_ns,
		   struct evidence *evidence);

/* Make @copy go on from where @repeats is, with verdicts of its own in @evidence. */
void copy_repeats(struct repeats *copy, const struct repeats *repeats, struct evidence *evidence);

/**
 * judge_packet() - take in one packet
 * @repeats: the state
 * @arrivals: the earlier packets with this key
 * @info: the packet
 * @time_ns: its timestamp
 * @now: a time that never goes back
 * @repeat_in: a bit for each window in which it counts as a repeat
 */
void judge_packet(struct repeats *repeats, struct arrivals *arrivals,
		  const struct packet_info *info, __s64 time_ns, __u64 now, __u32 repeat_in);

/* The evidence is complete only after this. */
void finish_repeats(struct repeats *repeats);

#endif
