// SPDX-License-Identifier: GPL-2.0
/* Allocating arrays, within the cap on all filters' memory. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "../core/words.h"
#include "headroom.h"
#include "memory.h"

/* Fail rather than start the OOM killer. headroom.c tells why that is not enough. */
#define BLOOM_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_NORETRY)

/* vmalloc_huge() rounds up to 2 MiB, which is too much to waste below this. */
#define HUGE_BYTES	SZ_16M

static unsigned long max_bytes;
module_param(max_bytes, ulong, 0644);
MODULE_PARM_DESC(max_bytes, "Memory that all filters may take (default: a quarter of RAM)");

/* Written under used_lock, and read through sysfs without it. */
static unsigned long used_bytes;
static DEFINE_SPINLOCK(used_lock);

static int used_bytes_set(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops used_bytes_ops = {
	.set = used_bytes_set,
	.get = param_get_ulong,
};
module_param_cb(used_bytes, &used_bytes_ops, &used_bytes, 0444);
MODULE_PARM_DESC(used_bytes, "Memory that all filters take now (read-only)");

void __init bloom_memory_init(void)
{
	if (!max_bytes)
		max_bytes = min_t(u64, (u64)totalram_pages() / 4 * PAGE_SIZE, ULONG_MAX);
}

/* What the allocator really hands out. */
static u64 allocated_bytes(u64 count)
{
	u64 bytes = count * sizeof(atomic64_t);

	/* kmalloc() aligns a power of two to itself, and so to a cache line. */
	if (bytes <= PAGE_SIZE)
		return roundup_pow_of_two(bytes);
	return ALIGN(bytes, bytes < HUGE_BYTES ? PAGE_SIZE : SZ_2M);
}

/* Counting a filter's structures too bounds the number of tiny ones. */
static u64 charged_bytes(u64 count)
{
	return allocated_bytes(count) + 6 * SZ_1K + 64 * num_possible_cpus();
}

static bool charge(u64 bytes)
{
	bool fits;

	spin_lock(&used_lock);
	fits = used_bytes + bytes <= READ_ONCE(max_bytes);
	if (fits)
		WRITE_ONCE(used_bytes, used_bytes + bytes);
	spin_unlock(&used_lock);
	return fits;
}

static void uncharge(u64 bytes)
{
	spin_lock(&used_lock);
	WRITE_ONCE(used_bytes, used_bytes - bytes);
	spin_unlock(&used_lock);
}

static atomic64_t *allocate(u64 count)
{
	u64 bytes = allocated_bytes(count);
	struct bloom_claim claim;
	atomic64_t *words;
	int err = bloom_claim_headroom(&claim, DIV_ROUND_UP_ULL(charged_bytes(count), PAGE_SIZE));

	if (err)
		return ERR_PTR(err);
	if (bytes <= PAGE_SIZE)
		words = kmalloc(bytes, BLOOM_GFP);
	else if (bytes < HUGE_BYTES)
		words = __vmalloc(bytes, BLOOM_GFP);
	else
		words = vmalloc_huge(bytes, BLOOM_GFP);
	bloom_end_claim(&claim);
	return words ?: ERR_PTR(-ENOMEM);
}

atomic64_t *bloom_words_alloc(u64 count)
{
	atomic64_t *words;

	if (!charge(charged_bytes(count)))
		return ERR_PTR(-EDQUOT);
	words = allocate(count);
	if (IS_ERR(words)) {
		uncharge(charged_bytes(count));
		return words;
	}

	/* With __GFP_ZERO, vmalloc() may go on zeroing gigabytes for a killed task. */
	if (bloom_words_clear(words, count)) {
		bloom_host_free_words(words, count);
		return ERR_PTR(-EINTR);
	}
	return words;
}

void bloom_host_free_words(atomic64_t *words, u64 count)
{
	kvfree(words);
	uncharge(charged_bytes(count));
}
