// SPDX-License-Identifier: GPL-2.0
/*
 * Batches from userspace, with no lock and no allocation unless the filter has to grow.
 * Each chunk is copied to a buffer of the CPU's own, with preemption and page faults
 * off. If a page is missing, it is faulted in and the chunk starts again.
 */
#include <linux/pagemap.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "core/hash/pieces.h"
#include "internal.h"

/*
 * A wrong memory tag or a poisoned line shows in a copy but not in faulting a page in, so
 * the tries must end. x86 panics at the eleventh machine check in a row.
 */
#define MAX_TRIES	8

struct stage {
	u8 data[BLOOM_CHUNK_BYTES] ____cacheline_aligned;
	u32 lengths[BLOOM_CHUNK_KEYS];
};

static struct stage __percpu *stages __read_mostly;

/**
 * struct turn - one chunk of a batch
 * @chunk: as it lies in the stage
 * @data: where its keys start
 * @lengths: and their lengths, or NULL
 * @bytes: in its keys; in the end, in those that were handled
 * @tally: what became of them
 * @missing: what could not be copied without a page fault
 * @missing_bytes: the size of that
 */
struct turn {
	struct bloom_chunk chunk;
	const u8 __user *data;
	const u32 __user *lengths;
	size_t bytes;
	struct bloom_tally tally;
	const void __user *missing;
	size_t missing_bytes;
};

static int copy_in(struct turn *turn, void *to, const void __user *from, size_t bytes)
{
	turn->missing = from;
	turn->missing_bytes = bytes;
	return copy_from_user(to, from, bytes) ? -EAGAIN : 0;
}

/* A key that is longer than the stage goes through it in pieces. */
static noinline int apply_long_key(struct bloom_filter *filter, struct turn *turn,
				   struct stage *stage)
{
	const struct bloom_storage *storage;
	struct bloom_pieces pieces;
	size_t at, piece;
	int ret = 0;

	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	bloom_pieces_init(&pieces, &storage->hasher);
	for (at = 0; at < turn->bytes && !ret; at += piece) {
		piece = min(turn->bytes - at, sizeof(stage->data));
		ret = copy_in(turn, stage->data, turn->data + at, piece);
		bloom_pieces_update(&pieces, stage->data, piece);
	}
	if (!ret)
		ret = bloom_filter_apply_hash(filter, storage, turn->chunk.op,
					      bloom_pieces_final(&pieces), true);
	rcu_read_unlock();
	/* If one page was missing, the next may be too. */
	turn->missing = turn->data;
	turn->missing_bytes = turn->bytes;
	if (ret < 0)
		return ret;
	turn->chunk.results[0] = ret;
	turn->tally = (struct bloom_tally){ 1, ret };
	return 0;
}

/* Returns -EAGAIN, with nothing done, for a missing page. */
static int apply_staged(struct bloom_filter *filter, struct turn *turn, u32 most,
			struct stage *stage)
{
	struct bloom_chunk *chunk = &turn->chunk;
	int err;

	chunk->data = stage->data;
	if (turn->lengths) {
		if (copy_in(turn, stage->lengths, turn->lengths, most * sizeof(u32)))
			return -EAGAIN;
		if (stage->lengths[0] > BLOOM_MAX_KEY_BYTES)
			return -EMSGSIZE;
		chunk->lengths = stage->lengths;
	}
	turn->bytes = bloom_cut_chunk(chunk, most);
	if (turn->bytes > sizeof(stage->data))
		err = apply_long_key(filter, turn, stage);
	else
		err = copy_in(turn, stage->data, turn->data, turn->bytes) ?:
		      bloom_filter_apply_chunk(filter, *chunk, &turn->tally);
	if (unlikely(err))
		turn->bytes = bloom_bytes_of_first(chunk, turn->tally.done);
	return err;
}

static int take_turn(struct bloom_filter *filter, struct turn *turn, u32 most)
{
	int tries = MAX_TRIES, ret;

	do {
		struct stage *stage = get_cpu_ptr(stages);

		pagefault_disable();
		ret = apply_staged(filter, turn, most, stage);
		pagefault_enable();
		put_cpu_ptr(stages);
		if (likely(ret != -EAGAIN))
			return ret;
	} while (--tries && !fault_in_readable(turn->missing, turn->missing_bytes));
	return -EFAULT;
}

int bloom_user_batch(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch)
{
	u8 __user *results = u64_to_user_ptr(batch->results);
	u8 answers[BLOOM_CHUNK_KEYS] __uninitialized;
	struct turn turn = {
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
	if (batch->lengths && !turn.lengths)
		return -EFAULT;

	while (batch->done < batch->count) {
		u32 count = min(batch->count - batch->done, bloom_filter_chunk_keys(filter));
		bool copy_failed;
		int err;

		if (batch->done && signal_pending(current))
			return -EINTR;
		/* Add no key whose result could not be told. */
		if (results && writes && fault_in_subpage_writeable(results + batch->done, count))
			return -EFAULT;
		turn.tally = (struct bloom_tally){};
		err = take_turn(filter, &turn, count);

		count = turn.tally.done;
		copy_failed = results && copy_to_user(results + batch->done, answers, count);
		/* If the results were unmapped meanwhile, what was added still counts. */
		if (!copy_failed || writes) {
			batch->done += count;
			batch->present += turn.tally.present;
		}
		if (copy_failed)
			return -EFAULT;
		if (err == -ENOSPC)
			err = bloom_count_refusal(filter, bloom_make_room(filter));
		if (err)
			return err;
		turn.data += turn.bytes;
		if (turn.lengths)
			turn.lengths += count;
		if (bloom_op_adds(op))
			bloom_filter_keep_reserve(filter);
		cond_resched();
	}
	return 0;
}

int __init bloom_user_batch_init(void)
{
	stages = alloc_percpu(struct stage);
	return stages ? 0 : -ENOMEM;
}

void bloom_user_batch_exit(void)
{
	free_percpu(stages);
}
