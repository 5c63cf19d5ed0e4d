// SPDX-License-Identifier: GPL-2.0
/* Telling whether a filter is full, and adding keys only until it is. */
#include <errno.h>
#include <stdint.h>
#include <sys/param.h>

#include "fullness.h"
#include "handle.h"

#define SATURATED	(BLOOM_RATE_ONE / 10 * 9)

/* Past its capacity, a filter is examined whenever its keys have grown by one part in this many. */
#define STEP_FRACTION	128

/* The last step may overshoot the rate, but not by this factor. */
#define OVERSHOOT	10

__u64 surely_held(const struct bloom_info *info)
{
	__u64 keys = info->estimated_keys, root = 1, doubt;

	while (root * root < keys)
		root *= 2;
	doubt = 3 * root + keys / 200;
	return keys > doubt ? keys - doubt : 0;
}

bool is_full(const struct bloom_info *info)
{
	const struct bloom_spec *spec = &info->spec;

	if (spec->kind == BLOOM_KIND_GROWING)
		return info->overloads && info->estimated_keys >= info->capacity_now - info->capacity_now / 16;
	/* A window of slots has room for an eighth more, and one of bits has two generations. */
	if (spec->kind == BLOOM_KIND_SLOTS)
		return surely_held(info) > spec->capacity + (spec->window_ns ? spec->capacity / 8 : 0) ||
		       info->set_bits == spec->bits;
	if (spec->window_ns)
		return surely_held(info) > 2 * spec->capacity;
	return surely_held(info) > spec->capacity || info->set_bits == spec->bits;
}

bool errs_far_too_often(const struct bloom_info *info)
{
	__u64 rate = info->estimated_fp_rate, asked = info->spec.fp_rate;

	return rate / 100 > asked || (rate > SATURATED && asked <= BLOOM_MAX_RATE);
}

bool filter_is_overloaded(const struct bloom_info *info)
{
	if (info->evictions || info->full_early || info->overloads)
		return true;
	return !info->spec.window_ns && is_full(info) && info->estimated_fp_rate > info->spec.fp_rate;
}

/* A growing filter keeps its rate by growing, and a window by forgetting early. */
static bool keeps_its_rate(const struct bloom_spec *spec)
{
	return spec->kind == BLOOM_KIND_GROWING || spec->window_ns;
}

static __u64 allowed_rate(const struct bloom_spec *spec)
{
	return MAX(spec->fp_rate, BLOOM_MIN_RATE);
}

/* Whether even its answer that a key is present cannot be trusted. */
static bool is_overfilled(const struct bloom_info *info)
{
	if (keeps_its_rate(&info->spec) || info->estimated_fp_rate <= allowed_rate(&info->spec))
		return false;
	return info->estimated_fp_rate / OVERSHOOT > allowed_rate(&info->spec) || errs_far_too_often(info);
}

static __u64 room_left(const struct bloom_info *info, __u64 counted)
{
	__u64 held = MAX(counted, surely_held(info)), capacity = info->spec.capacity;
	__u64 room = held < capacity ? capacity - held : 0;

	if (keeps_its_rate(&info->spec))
		return UINT64_MAX;
	if (is_overfilled(info))
		return 0;
	/* Sizes are rounded up, so most filters keep their rate for some keys more. */
	if (info->estimated_fp_rate <= allowed_rate(&info->spec))
		room = MAX(room, held / STEP_FRACTION + 1);
	return room;
}

static int examine(struct fill_guard *guard, struct kbloom *filter, __u32 flags)
{
	struct bloom_info now = { .size = sizeof(now), .flags = flags };
	int err = kbloom_info(filter, &now);

	if (err)
		return err;
	/* Count afresh after a clear or a swap. Slots count their keys exactly, removals included. */
	if (!guard->info.size || now.stamp != guard->info.stamp || now.spec.kind == BLOOM_KIND_SLOTS)
		guard->held = now.estimated_keys;
	guard->info = now;
	guard->room = room_left(&now, guard->held);
	guard->unchecked = 0;
	return 0;
}

/* Other programs may add to the filter or swap it, so our own count is not enough. */
static bool is_due(const struct fill_guard *guard)
{
	return guard->unchecked >= MIN(MAX_UNCHECKED, guard->info.capacity_now / 8);
}

/* Returns how many keys from the start of @batch fit. Keys that are present need no room. */
static int count_fitting(const struct fill_guard *guard, struct kbloom *filter, struct kbloom_keys batch)
{
	const __u8 *present = batch.results;
	__u64 absent = 0;
	__u32 i;
	int err;

	if (batch.count <= guard->room)
		return batch.count;
	if (is_overfilled(&guard->info))
		return 0;
	err = kbloom_batch(filter, BLOOM_OP_TEST, &batch);
	if (err)
		return err;
	for (i = 0; i < batch.count; i++) {
		absent += !present[i];
		if (absent > guard->room)
			break;
	}
	return i;
}

/* A sample is cheap, but too rough to justify refusing a key. */
int fill_guard_admit(struct fill_guard *guard, struct kbloom *filter, const struct kbloom_keys *rest)
{
	int ret = is_due(guard) ? examine(guard, filter, BLOOM_INFO_F_SAMPLE) : 0;

	ret = ret ?: count_fitting(guard, filter, *rest);
	if (ret)
		return ret;
	return examine(guard, filter, 0) ?: count_fitting(guard, filter, *rest) ?: -EOVERFLOW;
}

int fill_guard_add(struct fill_guard *guard, struct kbloom *filter, struct kbloom_keys *part)
{
	int err = kbloom_batch(filter, BLOOM_OP_TEST_AND_ADD, part);

	guard->held += part->done - part->present;
	guard->room -= MIN(guard->room, part->done - part->present);
	guard->unchecked += part->done;
	return err;
}

int test_and_add_within_rate(struct fill_guard *guard, struct kbloom *filter, struct kbloom_keys *batch)
{
	struct kbloom_keys rest = *batch;

	while (rest.count) {
		int count = fill_guard_admit(guard, filter, &rest), err;
		struct kbloom_keys part = rest;

		if (count < 0)
			return count;
		part.count = count;
		err = fill_guard_add(guard, filter, &part);
		batch->done += part.done;
		batch->present += part.present;
		if (err)
			return err;
		rest.count -= part.done;
		if (rest.count)
			kbloom_skip_keys(&rest, part.done);
	}
	return 0;
}
