// SPDX-License-Identifier: GPL-2.0
/* A private filter, with a capture's timestamps for its clock. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/definition.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/units.h"
#include "replay.h"

/* After a gap of this many windows, a filter of any kind is empty. */
#define LONGEST_GAP	3
#define LAST_NS		(1ULL << 60)

__u64 shortest_window(unsigned int kind)
{
	return kind == BLOOM_KIND_SLOTS ? BLOOM_SLOTS_MIN_WINDOW_NS : BLOOM_MIN_WINDOW_NS;
}

__u64 longest_window(unsigned int kind)
{
	return kind == BLOOM_KIND_SLOTS ? BLOOM_SLOTS_MAX_WINDOW_NS : BLOOM_MAX_WINDOW_NS;
}

static struct bloom_info info_of(const struct replay *replay)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	int err = kbloom_info(replay->filter, &info);

	if (err)
		fail("cannot examine the filter: %s", strerror(-err));
	return info;
}

struct kbloom *create_filter(const struct kbloom_definition *definition)
{
	struct bloom_info plan = { .size = sizeof(plan) };
	struct kbloom *filter = NULL;
	int err;

	fail_on(explain_definition(definition));
	err = kbloom_plan(definition, &plan) ?: kbloom_create(definition, KBLOOM_ONE_THREAD, &filter);
	if (err)
		fail_on(explain_create(err, NULL, plan.bytes));
	return filter;
}

struct replay start_replay(struct kbloom_definition definition, __u64 window_ns)
{
	struct replay replay = { .window_ns = window_ns, .speedup = 1, .slowdown = 1, .latest = -1 };
	unsigned int kind = definition.kind == KBLOOM_SLOTS ? BLOOM_KIND_SLOTS : BLOOM_KIND_BITS;

	if (window_ns) {
		replay.speedup = howmany(shortest_window(kind), window_ns);
		replay.slowdown = howmany(window_ns, longest_window(kind));
	} else {
		definition.flags &= ~BLOOM_SPEC_F_REFRESH;
	}
	definition.window_ns = howmany(window_ns * replay.speedup, replay.slowdown);
	/* With no --seed the seed is zero, so that two runs give the same result. */
	definition.flags |= BLOOM_SPEC_F_SEED;
	replay.filter = create_filter(&definition);
	kbloom_set_time(replay.filter, 0);
	replay.spec = info_of(&replay).spec;
	return replay;
}

enum kbloom_unkeyed hash_frame(struct kbloom *filter, const struct kbloom_frame *frame, __u64 *hash)
{
	uint64_t value = 0;
	int unkeyed = kbloom_hash_frame(filter, frame, &value);

	if (unkeyed < 0)
		fail("cannot make a packet's key: %s", strerror(-unkeyed));
	*hash = value;
	return unkeyed;
}

/*
 * A timestamp up to a window before the latest means that packets are out of order, and the
 * time stands still. An earlier one means that the clock was set back. That packet is more than
 * a window away from every key in the filter, so the step counts as one forward.
 */
void replay_to(struct replay *replay, __s64 time_ns)
{
	__s64 step = replay->latest < 0 ? 0 : time_ns - replay->latest;

	if (!replay->window_ns || (step < 0 && (__u64)-step <= replay->window_ns))
		return;
	replay->steps_back += step < 0;
	replay->latest = time_ns;
	replay->elapsed += llabs(step);
	replay->now += MIN((__u64)llabs(step), LONGEST_GAP * replay->window_ns);
	if (replay->now * replay->speedup > LAST_NS)
		fail("the timestamps leap back and forth by more than %s in all",
		     format_duration(LAST_NS / replay->speedup));
	kbloom_set_time(replay->filter, replay->now * replay->speedup / replay->slowdown);
}

bool replay_has_seen(struct replay *replay, __u64 hash)
{
	return kbloom_apply_hash(replay->filter, BLOOM_OP_TEST_AND_ADD, hash) == 1;
}

__u64 replay_leeway(const struct replay *replay)
{
	/* Slots keep a key for an eighth of the window more, which their clock rounds up. */
	return replay->spec.kind == BLOOM_KIND_SLOTS ? replay->window_ns / 7 : replay->window_ns;
}

double replay_error_rate(const struct replay *replay)
{
	return (double)info_of(replay).estimated_fp_rate / BLOOM_RATE_ONE;
}

bool replay_warn(const struct replay *replay)
{
	const char *window = replay->window_ns ? format_duration(replay->window_ns) : "none";
	struct bloom_info info = info_of(replay);
	bool passes_copies = info.evictions || info.early_rotations || info.overloads;
	bool loses_keys = fills_up_for_good(&info.spec) && info.new_keys > info.spec.capacity;

	if (replay->steps_back)
		notice("warning: window %s: the time went back by more than the window, at %llu of the packets, and copies across such a step pass; sort the packets with reordercap",
		       window, replay->steps_back);
	if (passes_copies)
		notice("window %s: over the capacity of %llu keys, so copies may pass; raise -n",
		       window, info.spec.capacity);
	if (loses_keys)
		notice("over the capacity of %llu keys with no window, so unique packets were taken for copies above the error rate; raise -n",
		       info.spec.capacity);
	return passes_copies || loses_keys;
}
