/* SPDX-License-Identifier: GPL-2.0 */
/* The module's filter, with a capture's timestamps for its clock. */
#ifndef BLOOM_PCAP_REPLAY_H
#define BLOOM_PCAP_REPLAY_H

#include "../lib/local.h"

/**
 * struct replay - a filter, and the upkeep that the module's worker would do
 * @filter: the filter
 * @window_ns: or 0
 * @now: the filter's time, which starts at 0 and only goes forward
 * @latest: the timestamp that @now stands for, or -1 before the first
 * @steps_back: timestamps that went back by more than the window
 * @new_keys: so far
 * @rotated: bits: when they last did
 * @written: for each array, the keys that went in since it was last empty
 * @is_written: slots: a bit for each bucket that @written lists
 */
struct replay {
	struct local_filter *filter;
	u64 window_ns;
	u64 now;
	s64 latest;
	u64 steps_back;
	u64 new_keys;
	u64 rotated;
	struct written {
		u64 *items;
		size_t count, most;
	} written[BLOOM_GENERATIONS];
	u64 *is_written;
};

/* The window may be shorter than the module's shortest. Exits if the filter cannot be made. */
struct replay start_replay(struct bloom_spec spec);

void replay_to(struct replay *replay, s64 time_ns);

/* Test-and-add at that time. A key that finds no room is new, as it is for XDP. */
bool replay_has_seen(struct replay *replay, u64 hash);

/* The longest that a key can last beyond the window. */
u64 replay_leeway(const struct replay *replay);

/* The chance that a new key is taken for seen, with @keys in the window. */
double replay_error_rate(const struct replay *replay, u64 keys);

/* Warn of all that may have made the answers wrong. Returns true if it lost unique keys. */
bool replay_warn(const struct replay *replay);

#endif
