// SPDX-License-Identifier: GPL-2.0
/*
 * Batches from userspace. Keys pass through a buffer on the stack, so that this
 * too needs no lock and no allocation.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "device.h"

/* Sized to the frame that each word size allows. */
#define STAGE_KEYS	BITS_PER_LONG
#define STAGE_BYTES	(16 * STAGE_KEYS)

struct stage {
	u8 data[STAGE_BYTES];
	u32 lengths[STAGE_KEYS];
	u8 results[STAGE_KEYS];
};

/*
 * Choose the next keys: as many as fit the stage, or a single one that does not.
 * Returns their bytes.
 */
static int next_keys(const struct bloom_batch *batch, struct stage *stage, struct bloom_keys *keys)
{
	const u32 __user *lengths = u64_to_user_ptr(batch->lengths);
	u32 most = min_t(u32, batch->count - batch->done, STAGE_KEYS), bytes;

	if (!keys->lengths) {
		keys->count = clamp_t(u32, STAGE_BYTES / (batch->width ?: 1), 1, most);
		return keys->count * batch->width;
	}

	if (copy_from_user(stage->lengths, lengths + batch->done, most * sizeof(*lengths)))
		return -EFAULT;
	bytes = stage->lengths[0];
	if (bytes > BLOOM_MAX_KEY_BYTES)
		return -EMSGSIZE;
	for (keys->count = 1; keys->count < most; keys->count++) {
		if ((u64)bytes + stage->lengths[keys->count] > STAGE_BYTES)
			break;
		bytes += stage->lengths[keys->count];
	}
	return bytes;
}

static int hash_long_key(const struct bloom_hasher *hasher, const u8 __user *key, u32 len,
			 struct stage *stage, u64 *hash)
{
	struct bloom_digest digest;
	u32 at, piece;

	bloom_digest_init(&digest, hasher);
	for (at = 0; at < len; at += piece) {
		piece = min_t(u32, len - at, STAGE_BYTES);
		if (copy_from_user(stage->data, key + at, piece))
			return -EFAULT;
		bloom_digest_update(&digest, stage->data, piece);
	}
	*hash = bloom_digest_final(&digest);
	return 0;
}

/*
 * Copying may sleep, so the key is hashed outside RCU, and again if a swap has
 * changed the seed meanwhile. Returns whether it was present.
 */
static noinline_for_stack int apply_long_key(struct bloom_filter *filter, enum bloom_op op,
					     const u8 __user *key, u32 len, struct stage *stage)
{
	const struct bloom_contents *contents;
	struct bloom_hasher hasher;
	u64 hash;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	do {
		hasher = contents->hasher;
		rcu_read_unlock();
		if (hash_long_key(&hasher, key, len, stage, &hash))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		rcu_read_lock();
		contents = rcu_dereference(filter->contents);
	} while (!bloom_hasher_equal(&hasher, &contents->hasher));
	stage->results[0] = bloom_filter_apply(filter, contents, op, hash);
	rcu_read_unlock();
	return stage->results[0];
}

int bloom_user_batch(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch)
{
	u8 __user *results = u64_to_user_ptr(batch->results);
	const u8 __user *data = u64_to_user_ptr(batch->keys);
	struct stage stage;
	struct bloom_keys keys = {
		.data = stage.data,
		.lengths = batch->lengths ? stage.lengths : NULL,
		.width = batch->width,
	};

	if (batch->lengths && batch->width)
		return -EINVAL;
	if (batch->width > BLOOM_MAX_KEY_BYTES)
		return -EMSGSIZE;

	while (batch->done < batch->count) {
		int bytes, present;

		if (batch->done && signal_pending(current))
			return -EINTR;
		bytes = next_keys(batch, &stage, &keys);
		if (bytes < 0)
			return bytes;

		/* Add no key whose result could not be told. */
		if (results && op != BLOOM_OP_TEST && clear_user(results, keys.count))
			return -EFAULT;

		if (bytes > STAGE_BYTES)
			present = apply_long_key(filter, op, data, bytes, &stage);
		else if (copy_from_user(stage.data, data, bytes))
			present = -EFAULT;
		else
			present = bloom_apply_batch(filter, op, &keys, stage.results);
		if (present < 0)
			return present;

		if (results && copy_to_user(results, stage.results, keys.count)) {
			/* Unmapped since the check above. What was added still counts. */
			if (op != BLOOM_OP_TEST) {
				batch->done += keys.count;
				batch->present += present;
			}
			return -EFAULT;
		}
		batch->done += keys.count;
		batch->present += present;
		data += bytes;
		if (results)
			results += keys.count;
		cond_resched();
	}
	return 0;
}
