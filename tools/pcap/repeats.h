/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a mirror's copies from the repeats that a sender meant. */
#ifndef BLOOM_PCAP_REPEATS_H
#define BLOOM_PCAP_REPEATS_H

#include "exact.h"
#include "findings.h"

#define MAX_PLACES 3

/**
 * struct lineage - the sightings of one key; all zero before the first
 * @last_time: of the latest
 * @sent_time: of the first one since the sender last sent it
 * @last_gap: from the one before to the latest, in nanoseconds
 * @fields: of the first
 * @places: a hash of each place where it was seen. The last is reused if there are more.
 * @counts: how often it was seen there
 */
struct lineage {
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
 * @conversations: by their addresses
 * @unclear: the suspects of conversations that were too short to judge
 * @unclear_soonest: the soonest retransmission in those, even if they were mirrored
 * @telling: packets other than the TCP segments that senders repeat freely
 * @unclear_doubled: those of them that came twice in such a conversation
 * @mirror_seen: some conversation was mirrored
 */
struct repeats {
	const struct request *request;
	struct evidence *evidence;
	__u64 horizon_ns;
	struct exact_set conversations;
	struct evidence unclear;
	__u64 unclear_soonest, telling, unclear_doubled;
	bool mirror_seen;
};

void start_repeats(struct repeats *repeats, const struct request *request, __u64 horizon_ns,
		   struct evidence *evidence);

/* Make @copy go on from where @repeats is, with verdicts of its own in @evidence. */
void copy_repeats(struct repeats *copy, const struct repeats *repeats, struct evidence *evidence);

/**
 * judge_sighting() - take in one packet
 * @repeats: the state
 * @lineage: of the packet's key
 * @sighting: the packet
 * @time_ns: its timestamp
 * @now: a time that never goes back
 * @repeat_in: a bit for each window in which it counts as a repeat
 */
void judge_sighting(struct repeats *repeats, struct lineage *lineage,
		    const struct sighting *sighting, __s64 time_ns, __u64 now, __u32 repeat_in);

/* The evidence is complete only after this. */
void finish_repeats(struct repeats *repeats);

#endif
