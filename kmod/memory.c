// SPDX-License-Identifier: GPL-2.0
/* Allocating arrays, within the cap on all filters' memory. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "memory.h"

/* Fail rather than start the OOM killer. admission.c tells why that is not enough. */
#define BLOOM_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_NORETRY)

/*
 * vmalloc_huge() rounds up to PMD_SIZE, which is too much to waste below this. That is 2 MiB on
 * x86-64, but 32 or 512 MiB on arm64 with larger pages.
 */
#define HUGE_BYTES	(8 * (u64)PMD_SIZE)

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

	return ALIGN(bytes, bytes < HUGE_BYTES ? PAGE_SIZE : PMD_SIZE);
}

/* A filter has at least two arrays, so each is charged for half of its small structures. */
static u64 charged_bytes(u64 count)
{
	return allocated_bytes(count) + 3 * SZ_1K + 32 * num_possible_cpus();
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

static atomic64_t *allocate(struct bloom_admission *admission, u64 count)
{
	u64 bytes = allocated_bytes(count);
	atomic64_t *words;
	int err = bloom_admit_pages(admission, DIV_ROUND_UP_ULL(charged_bytes(count), PAGE_SIZE));

	if (err)
		return ERR_PTR(err);
	if (bytes == PAGE_SIZE)
		words = (atomic64_t *)__get_free_page(BLOOM_GFP);
	else if (bytes < HUGE_BYTES)
		words = __vmalloc(bytes, BLOOM_GFP);
	else
		words = vmalloc_huge(bytes, BLOOM_GFP);
	bloom_end_admission(admission);
	if (!words)
		bloom_forget_admission(admission);
	return words ?: ERR_PTR(-ENOMEM);
}

static atomic64_t *allocate_charged(struct bloom_admission *admission, u64 count)
{
	atomic64_t *words;

	if (!charge(charged_bytes(count)))
		return ERR_PTR(-EDQUOT);
	words = allocate(admission, count);
	if (IS_ERR(words))
		uncharge(charged_bytes(count));
	return words;
}

static void free_charged(struct bloom_memory *memory, atomic64_t *words)
{
	if (is_vmalloc_addr(words))
		vfree(words);
	else
		free_page((unsigned long)words);
	bloom_forget_admission(&memory->admission);
	uncharge(charged_bytes(memory->count));
}

/* With __GFP_ZERO, vmalloc() may go on zeroing gigabytes for a task that has been killed. */
static bool zero_killable(void *start, size_t bytes)
{
	for (; bytes > SZ_128K; start += SZ_128K, bytes -= SZ_128K) {
		memset(start, 0, SZ_128K);
		cond_resched();
		if (fatal_signal_pending(current))
			return false;
	}
	memset(start, 0, bytes);
	return true;
}

/* The offsets wrap around. If two arrays share one, revoking either costs the other some faults. */
static pgoff_t next_first_page(void)
{
	static atomic_long_t arrays;
	pgoff_t page = atomic_long_inc_return(&arrays) * BLOOM_PAGES_PER_ARRAY;

	return page & (LLONG_MAX >> PAGE_SHIFT);
}

struct bloom_memory *bloom_memory_alloc(u64 count)
{
	struct bloom_memory *memory = kzalloc(sizeof(*memory), BLOOM_GFP);
	atomic64_t *words;

	if (!memory)
		return ERR_PTR(-ENOMEM);
	words = allocate_charged(&memory->admission, count);
	if (IS_ERR(words)) {
		kfree(memory);
		return ERR_CAST(words);
	}
	memory->words = words;
	memory->count = count;
	refcount_set(&memory->refs, 1);
	init_rwsem(&memory->lock);
	memory->first_page = next_first_page();

	if (!zero_killable(words, bloom_memory_pages(memory) * PAGE_SIZE)) {
		bloom_memory_put(memory);
		return ERR_PTR(-EINTR);
	}
	return memory;
}

void bloom_memory_put(struct bloom_memory *memory)
{
	if (!refcount_dec_and_test(&memory->refs))
		return;
	if (memory->words)
		free_charged(memory, memory->words);
	kfree(memory);
}

void bloom_memory_revoke(struct bloom_memory *memory)
{
	atomic64_t *words = memory->words;

	/* Earlier faults have mapped their pages by now, and later ones map the zero page. */
	down_write(&memory->lock);
	memory->words = NULL;
	up_write(&memory->lock);
	unmap_mapping_pages(bloom_address_space, memory->first_page, bloom_memory_pages(memory),
			    true);
	free_charged(memory, words);
}

unsigned long bloom_memory_pages(const struct bloom_memory *memory)
{
	return DIV_ROUND_UP_ULL(memory->count * sizeof(atomic64_t), PAGE_SIZE);
}

unsigned long bloom_memory_pfn(const struct bloom_memory *memory, unsigned long page)
{
	const void *address;

	lockdep_assert_held(&memory->lock);
	if (!memory->words)
		return page_to_pfn(ZERO_PAGE(0));
	address = (const u8 *)memory->words + page * PAGE_SIZE;
	return is_vmalloc_addr(address) ? vmalloc_to_pfn(address) :
					  page_to_pfn(virt_to_page(address));
}
