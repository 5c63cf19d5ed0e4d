/* SPDX-License-Identifier: GPL-2.0 */
/* A private filter, with a capture's timestamps for its clock. */
#ifndef BLOOM_PCAP_REPLAY_H
#define BLOOM_PCAP_REPLAY_H

#include <kbloom.h>

/**
 * struct replay - a filter and its clock
 * @filter: the filter
 * @spec: its definition, with the window as the library has it
 * @window_ns: the window in the capture's time, or 0
 * @speedup: the filter's time is @now times this, for a window that is too short for the library
 * @slowdown: the filter's time is divided by this, for a window that is too long
 * @now: the capture's time, which starts at 0, only goes forward, and leaves out long gaps
 * @elapsed: the same with the long gaps, so it is alike for all windows. It may wrap around.
 * @latest: the timestamp that @now stands for, or -1 before the first
 * @steps_back: timestamps that went back by more than the window
 */
struct replay {
	struct kbloom *filter;
	struct bloom_spec spec;
	__u64 window_ns;
	__u64 speedup, slowdown;
	__u64 now, elapsed;
	__s64 latest;
	__u64 steps_back;
};

/* The shortest and the longest window that the module takes. @kind is an &enum bloom_kind. */
__u64 shortest_window(unsigned int kind);
__u64 longest_window(unsigned int kind);

/* A private filter for one thread. Exits on an error. */
struct kbloom *create_filter(const struct kbloom_definition *definition);

/* @window_ns replaces the definition's, and may be outside that range. Exits on an error. */
struct replay start_replay(struct kbloom_definition definition, __u64 window_ns);

/* As kbloom_hash_frame(), but exits on an error. */
enum kbloom_unkeyed hash_frame(struct kbloom *filter, const struct kbloom_frame *frame, __u64 *hash);

void replay_to(struct replay *replay, __s64 time_ns);

/* Test and add the key at the present time. A key that finds no room is new, as it is for XDP. */
bool replay_has_seen(struct replay *replay, __u64 hash);

/* The longest that a key can last beyond the window. */
__u64 replay_leeway(const struct replay *replay);

/* The chance that a new key is taken for seen now. This reads up to 1 MiB of the filter. */
double replay_error_rate(const struct replay *replay);

/* Warn of all that may have made the answers wrong. Returns true if the filter was overfull. */
bool replay_warn(const struct replay *replay);

#endif
