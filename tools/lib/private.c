// SPDX-License-Identifier: GPL-2.0
/* The back end for filters in this process: the module's own core. */
#include "core/sources.h"
#include "lookup.h"
#include "private.h"

struct private_filter {
	struct kbloom handle;
	struct bloom_filter core;
};

static struct private_filter *private_of(struct kbloom *handle)
{
	return container_of(handle, struct private_filter, handle);
}

static struct bloom_filter *core_of(struct kbloom *handle)
{
	return &private_of(handle)->core;
}

static void choose_lookup(struct kbloom *handle)
{
	handle->storage = core_of(handle)->storage;
	handle->lookup = kbloom_choose_lookup(handle->storage);
}

static __always_inline void enter(struct bloom_filter *filter)
{
	if (filter->storage->spec.window_ns)
		bloom_env_enter(filter->storage->env);
}

static __always_inline int leave(struct bloom_filter *filter, int result)
{
	if (filter->storage->spec.window_ns)
		bloom_env_leave(filter->storage->env);
	return result;
}

/* Make room if *@result is -ENOSPC. Returns true to try again, or leaves an error in *@result. */
static __always_inline bool made_room(struct bloom_filter *filter, int *result)
{
	if (likely(*result != -ENOSPC))
		return false;
	*result = bloom_count_refusal(filter, bloom_filter_make_room(filter));
	return !*result;
}

/* Out of line, so that a lookup does not pay for saving its registers. */
static noinline int apply_any(struct kbloom *handle, enum bloom_op op, const void *key, size_t len)
{
	struct bloom_filter *filter = core_of(handle);
	int result;

	enter(filter);
	do {
		result = bloom_filter_apply(filter, op, key, len, true);
	} while (made_room(filter, &result));
	return leave(filter, result);
}

static int private_apply(struct kbloom *handle, enum bloom_op op, const void *key, size_t len)
{
	if (op == BLOOM_OP_TEST && handle->lookup)
		return handle->lookup(handle->storage, key, len);
	return apply_any(handle, op, key, len);
}

static int private_batch(struct kbloom *handle, enum bloom_op op, struct kbloom_keys *keys)
{
	struct bloom_filter *filter = core_of(handle);
	struct bloom_chunk batch = {
		.data = keys->data, .lengths = keys->lengths, .width = keys->width, .op = op,
		.makes_room = true,
	};
	/* A window is maintained only between the parts of a batch. */
	size_t most = filter->storage->spec.window_ns ? BLOOM_CHUNK_KEYS : keys->count;

	while (keys->done < keys->count) {
		struct bloom_tally tally = {};
		int err;

		batch.count = min(keys->count - keys->done, most);
		batch.results = keys->results ? keys->results + keys->done : NULL;
		enter(filter);
		err = leave(filter, bloom_filter_apply_batch(filter, &batch, &tally));
		keys->done += tally.done;
		keys->present += tally.present;
		if (err)
			return err;
	}
	return 0;
}

static int private_info(struct kbloom *handle, struct bloom_info *info)
{
	struct bloom_info whole = { .flags = info->flags };
	struct bloom_filter *filter = core_of(handle);
	int err;

	if (!bloom_info_is_valid(info))
		return -EINVAL;
	enter(filter);
	err = leave(filter, bloom_filter_describe(filter, &whole));
	if (!err)
		bloom_copy_info(info, &whole);
	return err;
}

static int private_clear(struct kbloom *handle)
{
	return bloom_filter_clear(core_of(handle));
}

static int private_merge(struct kbloom *handle, struct kbloom *other)
{
	struct bloom_filter *filter = core_of(handle);

	/* Windows of bits are not merged, so there is no need to maintain the other. */
	enter(filter);
	return leave(filter, bloom_filter_merge(filter, core_of(other)));
}

static int private_swap(struct kbloom *handle, struct kbloom *other)
{
	int err;

	if (core_of(handle)->storage->one_thread != core_of(other)->storage->one_thread)
		return -EXDEV;
	err = bloom_filter_swap(core_of(handle), core_of(other));
	choose_lookup(handle);
	choose_lookup(other);
	return err;
}

static int private_transfer(struct kbloom *handle, const struct bloom_range *range, bool import)
{
	struct bloom_filter *filter = core_of(handle);
	u8 *data = (u8 *)(uintptr_t)range->data;
	__le64 buffer[512];
	u64 at = 0;
	int err;

	if (!IS_ALIGNED(range->offset | range->length, sizeof(*buffer)))
		return -EINVAL;
	/* The caller's data need not be aligned. */
	do {
		size_t bytes = min_t(u64, range->length - at, sizeof(buffer));

		if (import)
			memcpy(buffer, data + at, bytes);
		enter(filter);
		err = leave(filter, bloom_filter_transfer(filter, range, at, buffer, bytes, import));
		if (!err && !import)
			memcpy(data + at, buffer, bytes);
		at += bytes;
	} while (!err && at < range->length);
	return err;
}

static void private_close(struct kbloom *handle)
{
	bloom_filter_exit(core_of(handle));
	free(handle);
}

static const struct kbloom_back_end private_back_end = {
	.apply = private_apply,
	.batch = private_batch,
	.info = private_info,
	.clear = private_clear,
	.merge = private_merge,
	.swap = private_swap,
	.transfer = private_transfer,
	.close = private_close,
};

struct bloom_filter *kbloom_core_of(struct kbloom *handle)
{
	return handle->back_end == &private_back_end ? core_of(handle) : NULL;
}

int kbloom_create_on(struct bloom_storage *storage, struct kbloom **handle)
{
	struct private_filter *filter = calloc(1, sizeof(*filter));
	int err = filter ? bloom_filter_init_on(&filter->core, storage) : -ENOMEM;

	if (!filter && !IS_ERR(storage))
		bloom_storage_put(storage);
	if (err) {
		free(filter);
		return err;
	}
	filter->handle.back_end = &private_back_end;
	choose_lookup(&filter->handle);
	*handle = &filter->handle;
	return 0;
}

int kbloom_create_private(const struct bloom_spec *spec, bool one_thread, struct kbloom **handle)
{
	return kbloom_create_on(bloom_storage_create(spec, one_thread), handle);
}

int kbloom_set_time(struct kbloom *handle, uint64_t ns)
{
	struct bloom_filter *filter = kbloom_core_of(handle);
	struct bloom_storage *storage;

	if (!filter)
		return -EOPNOTSUPP;
	storage = filter->storage;
	/*
	 * Start the window's ticks at the first time that is given, so that a replay repeats
	 * exactly. A window that has had keys refuses, and goes on with the ticks that it has.
	 */
	if (bloom_env_set_time(storage->env, ns) && storage->spec.window_ns)
		storage->kind->set_clock(storage, (struct bloom_clock){}, 0);
	return 0;
}

int kbloom_apply_hash(struct kbloom *handle, enum bloom_op op, uint64_t hash)
{
	struct bloom_filter *filter = kbloom_core_of(handle);
	int result;

	if (!filter || filter->key_traits->prefixes)
		return -EOPNOTSUPP;
	if (!bloom_op_is_valid(op))
		return -EINVAL;
	enter(filter);
	do {
		result = bloom_filter_apply_hash(filter, filter->storage, op, hash, true);
	} while (made_room(filter, &result));
	return leave(filter, result);
}

int kbloom_apply_from_source(struct bloom_filter *filter, const struct bloom_frame *frame,
			     u32 source)
{
	enter(filter);
	return leave(filter, bloom_filter_apply_from_source(filter, filter->storage, frame, source,
							    true));
}
