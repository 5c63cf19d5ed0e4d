// SPDX-License-Identifier: GPL-2.0
/*
 * Test-and-add that stops before a filter of fixed size errs above its rate. Only new
 * keys use up room, so a full filter still answers for the keys that it holds.
 */
#include <errno.h>
#include <stdint.h>
#include <sys/param.h>

#include "capacity.h"
#include "filter.h"
#include "headroom.h"

/* Past the capacity, the keys may grow by this fraction between two looks at the rate. */
#define STEP_FRACTION	128

/* The last step may overshoot the rate, but not by this factor. */
#define OVERSHOOT	10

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

static void examine(struct headroom *headroom, struct kbloom *filter, __u32 flags)
{
	struct bloom_info now = filter_info(filter, flags);

	/* Count afresh after a clear or a swap. Slots count their keys exactly, removals included. */
	if (!headroom->info.size || now.stamp != headroom->info.stamp || now.spec.kind == BLOOM_KIND_SLOTS)
		headroom->held = now.estimated_keys;
	headroom->info = now;
	headroom->room = room_left(&now, headroom->held);
	headroom->unchecked = 0;
}

/* Others may add to the filter too, or swap it. */
static bool is_due(const struct headroom *headroom)
{
	return headroom->unchecked >= MIN(MAX_UNCHECKED, headroom->info.capacity_now / 8);
}

/* The length of the longest start of @batch whose new keys all fit. */
static int count_fitting(const struct headroom *headroom, struct kbloom *filter, struct kbloom_keys batch)
{
	const __u8 *present = batch.results;
	__u64 absent = 0;
	__u32 i;
	int err;

	if (batch.count <= headroom->room)
		return batch.count;
	if (is_overfilled(&headroom->info))
		return 0;
	err = kbloom_batch(filter, BLOOM_OP_TEST, &batch);
	if (err)
		return err;
	for (i = 0; i < batch.count; i++) {
		absent += !present[i];
		if (absent > headroom->room)
			break;
	}
	return i;
}

/* A sample is cheap, but only the whole filter is good enough to refuse a key by. */
static int next_part(struct headroom *headroom, struct kbloom *filter, const struct kbloom_keys *rest)
{
	int count;

	if (is_due(headroom))
		examine(headroom, filter, BLOOM_INFO_F_SAMPLE);
	count = count_fitting(headroom, filter, *rest);
	if (count)
		return count;
	examine(headroom, filter, 0);
	return count_fitting(headroom, filter, *rest) ?: -EOVERFLOW;
}

static void skip_keys(struct kbloom_keys *keys, size_t count)
{
	size_t bytes = count * keys->width, i;

	keys->count -= count;
	if (!keys->count)
		return;
	for (i = 0; keys->lengths && i < count; i++)
		bytes += keys->lengths[i];
	keys->data = (const char *)keys->data + bytes;
	if (keys->lengths)
		keys->lengths += count;
	keys->results += count;
}

int test_and_add_within_rate(struct headroom *headroom, struct kbloom *filter, struct kbloom_keys *batch)
{
	struct kbloom_keys rest = *batch;

	while (rest.count) {
		int count = next_part(headroom, filter, &rest), err;
		struct kbloom_keys part = rest;

		if (count < 0)
			return count;
		part.count = count;
		err = kbloom_batch(filter, BLOOM_OP_TEST_AND_ADD, &part);
		batch->done += part.done;
		batch->present += part.present;
		headroom->held += part.done - part.present;
		headroom->room -= MIN(headroom->room, part.done - part.present);
		headroom->unchecked += part.done;
		if (err)
			return err;
		skip_keys(&rest, part.done);
	}
	return 0;
}
