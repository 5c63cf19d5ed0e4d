// SPDX-License-Identifier: GPL-2.0
/*
 * Batches from userspace. They take no lock, and allocate nothing unless the filter has to grow.
 * Each chunk is copied to a per-CPU bounce buffer, with preemption and page faults off. If a page
 * is missing, we fault it in and start the chunk again.
 */
#include <linux/pagemap.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "core/hash/pieces.h"
#include "internal.h"

/*
 * A wrong memory tag or poisoned memory fails the copy although the page can be faulted in, so we
 * must give up at some point. x86 panics at the eleventh machine check in a row.
 */
#define MAX_TRIES	8

struct bounce_buffer {
	u8 data[BLOOM_CHUNK_BYTES] ____cacheline_aligned;
	u32 lengths[BLOOM_CHUNK_KEYS];
};

static struct bounce_buffer __percpu *buffers __read_mostly;

/**
 * struct cursor - how far a batch has got in user memory
 * @chunk: the current chunk, whose keys are in the bounce buffer
 * @data: the next key in user memory
 * @lengths: the next length in user memory, or NULL
 * @bytes: the total length of the chunk's keys
 * @tally: how many of the chunk's keys were done, and how many were present
 * @missing: the user memory that could not be copied without a page fault
 * @missing_bytes: the size of @missing
 */
struct cursor {
	struct bloom_chunk chunk;
	const u8 __user *data;
	const u32 __user *lengths;
	size_t bytes;
	struct bloom_tally tally;
	const void __user *missing;
	size_t missing_bytes;
};

static int copy_in(struct cursor *cursor, void *to, const void __user *from, size_t bytes)
{
	cursor->missing = from;
	cursor->missing_bytes = bytes;
	return copy_from_user(to, from, bytes) ? -EAGAIN : 0;
}

/* A key that is longer than the bounce buffer goes through it in pieces. */
static noinline int apply_long_key(struct bloom_filter *filter, struct cursor *cursor,
				   struct bounce_buffer *buffer)
{
	const struct bloom_storage *storage;
	struct bloom_pieces pieces;
	size_t at, piece;
	int ret = 0;

	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	bloom_pieces_init(&pieces, &storage->hasher);
	for (at = 0; at < cursor->bytes && !ret; at += piece) {
		piece = min(cursor->bytes - at, sizeof(buffer->data));
		ret = copy_in(cursor, buffer->data, cursor->data + at, piece);
		bloom_pieces_update(&pieces, buffer->data, piece);
	}
	if (!ret)
		ret = bloom_filter_apply_hash(filter, storage, cursor->chunk.op,
					      bloom_pieces_final(&pieces), true);
	rcu_read_unlock();
	/* If one page was missing, the next may be too. */
	cursor->missing = cursor->data;
	cursor->missing_bytes = cursor->bytes;
	if (ret < 0)
		return ret;
	cursor->chunk.results[0] = ret;
	cursor->tally = (struct bloom_tally){ 1, ret };
	return 0;
}

/* If a page is missing, this does nothing and returns -EAGAIN. */
static int copy_and_apply(struct bloom_filter *filter, struct cursor *cursor, u32 most,
			  struct bounce_buffer *buffer)
{
	struct bloom_chunk *chunk = &cursor->chunk;
	int err;

	chunk->data = buffer->data;
	if (cursor->lengths) {
		if (copy_in(cursor, buffer->lengths, cursor->lengths, most * sizeof(u32)))
			return -EAGAIN;
		if (buffer->lengths[0] > BLOOM_MAX_KEY_BYTES)
			return -EMSGSIZE;
		chunk->lengths = buffer->lengths;
	}
	cursor->bytes = bloom_cut_chunk(chunk, most);
	if (cursor->bytes > sizeof(buffer->data))
		err = apply_long_key(filter, cursor, buffer);
	else
		err = copy_in(cursor, buffer->data, cursor->data, cursor->bytes) ?:
		      bloom_filter_apply_chunk(filter, *chunk, &cursor->tally);
	cursor->data += bloom_skip_keys(chunk, cursor->tally.done);
	if (cursor->lengths)
		cursor->lengths += cursor->tally.done;
	return err;
}

static int apply_next_chunk(struct bloom_filter *filter, struct cursor *cursor, u32 most)
{
	int tries = MAX_TRIES, ret;

	do {
		struct bounce_buffer *buffer = get_cpu_ptr(buffers);

		pagefault_disable();
		ret = copy_and_apply(filter, cursor, most, buffer);
		pagefault_enable();
		put_cpu_ptr(buffers);
		if (likely(ret != -EAGAIN))
			return ret;
	} while (--tries && !fault_in_readable(cursor->missing, cursor->missing_bytes));
	return -EFAULT;
}

int bloom_user_batch(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch)
{
	u8 __user *results = u64_to_user_ptr(batch->results);
	u8 answers[BLOOM_CHUNK_KEYS] __uninitialized;
	struct cursor cursor = {
		.chunk = { .width = batch->width, .op = op, .makes_room = true,
			   .results = answers },
		.data = u64_to_user_ptr(batch->keys),
		.lengths = u64_to_user_ptr(batch->lengths),
	};
	bool writes = op != BLOOM_OP_TEST;

	if (batch->lengths && batch->width)
		return -EINVAL;
	if (batch->width > BLOOM_MAX_KEY_BYTES)
		return -EMSGSIZE;
	/* A 32-bit kernel cuts an address short, perhaps to NULL. */
	if (batch->lengths && !cursor.lengths)
		return -EFAULT;

	while (batch->done < batch->count) {
		u32 count = min(batch->count - batch->done, bloom_filter_chunk_keys(filter));
		bool copy_failed;
		int err;

		if (batch->done && signal_pending(current))
			return -EINTR;
		/* A key must not be added if its result cannot be stored. */
		if (results && writes && fault_in_subpage_writeable(results + batch->done, count))
			return -EFAULT;
		cursor.tally = (struct bloom_tally){};
		err = apply_next_chunk(filter, &cursor, count);

		count = cursor.tally.done;
		copy_failed = results && copy_to_user(results + batch->done, answers, count);
		/* If the results were unmapped meanwhile, what was added still counts. */
		if (!copy_failed || writes) {
			batch->done += count;
			batch->present += cursor.tally.present;
		}
		if (copy_failed)
			return -EFAULT;
		if (err == -ENOSPC)
			err = bloom_count_refusal(filter, bloom_make_room(filter));
		if (err)
			return err;
		if (bloom_op_adds(op))
			bloom_filter_keep_reserve(filter);
		cond_resched();
	}
	return 0;
}

int __init bloom_user_batch_init(void)
{
	buffers = alloc_percpu(struct bounce_buffer);
	return buffers ? 0 : -ENOMEM;
}

void bloom_user_batch_exit(void)
{
	free_percpu(buffers);
}
