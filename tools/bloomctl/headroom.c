// SPDX-License-Identifier: GPL-2.0
/*
 * Test-and-add that stops before a filter of fixed size errs above its rate. Only new
 * keys use up room, so a full filter still answers for the keys that it holds.
 */
#include <errno.h>
#include <stdint.h>
#include <sys/param.h>

#include "../lib/ioctls.h"
#include "capacity.h"
#include "device.h"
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

static void examine(struct headroom *headroom, int fd, __u32 flags)
{
	struct bloom_info now = filter_info(fd, flags);

	/* The count starts again with other contents, and slots know theirs after a removal. */
	if (!headroom->info.size || now.stamp != headroom->info.stamp || now.spec.kind == BLOOM_KIND_SLOTS)
		headroom->held = now.estimated_keys;
	headroom->info = now;
	headroom->room = room_left(&now, headroom->held);
	headroom->unchecked = 0;
}

/* Others may add to the filter too, or swap it. */
static bool is_due(const struct headroom *headroom)
{
	return headroom->unchecked >= MIN(MAX_UNCHECKED, capacity_now(&headroom->info) / 8);
}

/* How many keys from the start of @batch have no more new ones among them than there is room for. */
static int count_fitting(const struct headroom *headroom, int fd, struct bloom_batch batch)
{
	const __u8 *present = (const __u8 *)(uintptr_t)batch.results;
	__u64 absent = 0;
	__u32 i;
	int err;

	if (batch.count <= headroom->room)
		return batch.count;
	if (is_overfilled(&headroom->info))
		return 0;
	err = ioctl_batch(fd, BLOOM_IOC_TEST, &batch);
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
static int next_part(struct headroom *headroom, int fd, const struct bloom_batch *rest)
{
	int count;

	if (is_due(headroom))
		examine(headroom, fd, BLOOM_INFO_F_SAMPLE);
	count = count_fitting(headroom, fd, *rest);
	if (count)
		return count;
	examine(headroom, fd, 0);
	return count_fitting(headroom, fd, *rest) ?: -EOVERFLOW;
}

int test_and_add_within_rate(struct headroom *headroom, int fd, struct bloom_batch *batch)
{
	struct bloom_batch rest = *batch;

	while (rest.count) {
		int count = next_part(headroom, fd, &rest), err;
		struct bloom_batch part = rest;

		if (count < 0)
			return count;
		part.count = count;
		err = ioctl_batch(fd, BLOOM_IOC_TEST_AND_ADD, &part);
		batch->done += part.done;
		batch->present += part.present;
		headroom->held += part.done - part.present;
		headroom->room -= MIN(headroom->room, part.done - part.present);
		headroom->unchecked += part.done;
		if (err)
			return err;
		rest.done = part.done;
		batch_skip_done(&rest);
	}
	return 0;
}
