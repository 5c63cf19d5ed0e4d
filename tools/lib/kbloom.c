// SPDX-License-Identifier: GPL-2.0
/* The calls that work on a filter wherever it lives. */
#include <sys/file.h>

#include "level_table.h"
#include "long_keys.h"

#define COPY_BYTES	(256 * 1024)
/* A copy starts again if the filter is cleared or swapped meanwhile. */
#define COPY_TRIES	10
/* Lengths are checked this many at a time, which the compiler does in vectors. */
#define LENGTHS_AT_ONCE	64

int kbloom_create_exact(const struct bloom_spec *spec, unsigned int flags, struct kbloom **filter)
{
	if (flags == KBLOOM_KERNEL)
		return kbloom_create_in_kernel(spec, filter);
	if (flags & ~KBLOOM_ONE_THREAD)
		return -EINVAL;
	return kbloom_create_private(spec, flags, filter);
}

void kbloom_close(struct kbloom *filter)
{
	if (filter)
		filter->back_end->close(filter);
}

static __attribute__((__noinline__)) int apply_long_key(struct kbloom *filter, enum bloom_op op,
							const void *key, size_t len)
{
	uint8_t stand_in[STAND_IN_BYTES];

	if (len > KBLOOM_MAX_KEY_BYTES)
		return -EMSGSIZE;
	kbloom_stand_in(key, len, stand_in);
	return filter->back_end->apply(filter, op, stand_in, sizeof(stand_in));
}

int kbloom_apply(struct kbloom *filter, enum bloom_op op, const void *key, size_t len)
{
	if (unlikely(len > BLOOM_MAX_KEY_BYTES))
		return apply_long_key(filter, op, key, len);
	if (likely(op == BLOOM_OP_TEST && filter->lookup))
		return filter->lookup(filter->storage, key, len);
	return filter->back_end->apply(filter, op, key, len);
}

void kbloom_skip_keys(struct kbloom_keys *keys, size_t count)
{
	size_t bytes = keys->lengths ? 0 : count * keys->width, i;

	for (i = 0; keys->lengths && i < count; i++)
		bytes += keys->lengths[i];
	keys->data = (const uint8_t *)keys->data + bytes;
	keys->lengths = keys->lengths ? keys->lengths + count : NULL;
	keys->results = keys->results ? keys->results + count : NULL;
}

/* How many of the keys come before the first long one. */
static size_t count_short_keys(const struct kbloom_keys *keys)
{
	size_t count, i;

	if (!keys->lengths)
		return keys->width <= BLOOM_MAX_KEY_BYTES ? keys->count : 0;
	for (count = 0; keys->count - count >= LENGTHS_AT_ONCE; count += LENGTHS_AT_ONCE) {
		uint32_t has_long = 0;

		for (i = 0; i < LENGTHS_AT_ONCE; i++)
			has_long |= keys->lengths[count + i] > BLOOM_MAX_KEY_BYTES;
		if (has_long)
			break;
	}
	while (count < keys->count && keys->lengths[count] <= BLOOM_MAX_KEY_BYTES)
		count++;
	return count;
}

/* Apply the short keys at the start of @keys, or else the long one. */
static int apply_next_keys(struct kbloom *filter, enum bloom_op op, struct kbloom_keys *keys)
{
	size_t count = count_short_keys(keys);
	int present;

	if (count || !keys->count) {
		keys->count = count;
		return filter->back_end->batch(filter, op, keys);
	}
	present = apply_long_key(filter, op, keys->data, keys->lengths ? *keys->lengths : keys->width);
	if (present < 0)
		return present;
	if (keys->results)
		*keys->results = present;
	keys->done = 1;
	keys->present = present;
	return 0;
}

int kbloom_batch(struct kbloom *filter, enum bloom_op op, struct kbloom_keys *keys)
{
	struct kbloom_keys part = *keys;
	int err;

	keys->done = 0;
	keys->present = 0;
	if ((unsigned int)op > BLOOM_OP_REMOVE || keys->reserved[0] || keys->reserved[1])
		return -EINVAL;
	part.width = keys->lengths ? 0 : keys->width;
	if (part.width > KBLOOM_MAX_KEY_BYTES)
		return -EMSGSIZE;
	for (;;) {
		part.count = min_t(size_t, keys->count - keys->done, INT32_MAX);
		part.done = 0;
		part.present = 0;
		err = apply_next_keys(filter, op, &part);
		keys->done += part.done;
		keys->present += part.present;
		/* Being stopped and continued interrupts a kernel's batch, even with no signal handler. */
		if (err ? err != -EINTR || kbloom_is_in_file(filter) : keys->done == keys->count)
			return err;
		kbloom_skip_keys(&part, part.done);
	}
}

int kbloom_info(struct kbloom *filter, struct bloom_info *info)
{
	return filter->back_end->info(filter, info);
}

int kbloom_clear(struct kbloom *filter)
{
	return filter->back_end->clear(filter);
}

int kbloom_lock(struct kbloom *filter)
{
	int err;

	if (!filter->back_end->flock)
		return 0;
	do {
		err = filter->back_end->flock(filter, LOCK_EX);
	} while (err == -EINTR);
	return err;
}

void kbloom_unlock(struct kbloom *filter)
{
	if (filter->back_end->flock)
		filter->back_end->flock(filter, LOCK_UN);
}

static int copy_keys(struct kbloom *from, const struct bloom_info *info, struct kbloom *to)
{
	uint64_t bytes = kbloom_body_bytes(&info->spec, info->extra_bytes);
	void *buffer = malloc(COPY_BYTES);
	struct bloom_range range = {
		.size = sizeof(range),
		.flags = info->extra_bytes ? BLOOM_RANGE_F_EXTRA : 0,
		.data = (uintptr_t)buffer,
	};
	int err = buffer ? 0 : -ENOMEM;

	for (; !err && range.offset < bytes; range.offset += range.length) {
		range.length = min_t(uint64_t, bytes - range.offset, COPY_BYTES);
		range.stamp = info->stamp;
		err = from->back_end->transfer(from, &range, false);
		range.stamp = 0;
		err = err ?: to->back_end->transfer(to, &range, true);
	}
	free(buffer);
	return err;
}

static int try_to_copy(struct kbloom *filter, unsigned int flags, struct kbloom **result)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct bloom_level_table levels;
	struct kbloom *copy = NULL;
	int err = kbloom_info(filter, &info);

	/* A lent filter hides its seed. */
	if (!err && !(info.spec.flags & BLOOM_SPEC_F_SEED))
		err = -EACCES;
	err = err ?: kbloom_export_levels(filter, &info, &levels);
	err = err ?: kbloom_create_with_levels(&info.spec, &levels, flags, &copy);
	err = err ?: copy_keys(filter, &info, copy);
	if (err)
		kbloom_close(copy);
	else
		*result = copy;
	return err;
}

int kbloom_copy(struct kbloom *filter, unsigned int flags, struct kbloom **copy)
{
	int tries = COPY_TRIES, err;

	do {
		err = try_to_copy(filter, flags, copy);
	} while (err == -ESTALE && --tries);
	return err;
}

int kbloom_merge(struct kbloom *filter, struct kbloom *other)
{
	struct kbloom *copy = NULL;
	int err;

	if (filter->back_end == other->back_end && !kbloom_is_in_file(filter))
		return filter->back_end->merge(filter, other);
	err = kbloom_copy(other, kbloom_is_in_kernel(filter) ? KBLOOM_KERNEL : 0, &copy);
	err = err ?: filter->back_end->merge(filter, copy);
	kbloom_close(copy);
	return err;
}

int kbloom_swap(struct kbloom *filter, struct kbloom *other)
{
	if (filter->back_end != other->back_end || kbloom_is_in_file(filter))
		return -EXDEV;
	return filter->back_end->swap(filter, other);
}
