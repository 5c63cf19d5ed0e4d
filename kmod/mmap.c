// SPDX-License-Identifier: GPL-2.0
/*
 * Read-only mappings of a filter's arrays. Pages are mapped by frame number, so that nothing
 * else, such as a pipe or direct I/O, can keep one after bloom_memory_revoke() has unmapped it.
 */
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/time_namespace.h>

#include <asm/shmparam.h>

#include "compat/compat.h"
#include "arrays.h"
#include "internal.h"

/* Keys land anywhere, so a reader will soon want the neighbours of any page too. */
#define PAGES_PER_FAULT		64

static void open_mapping(struct vm_area_struct *vma)
{
	struct bloom_memory *memory = vma->vm_private_data;

	refcount_inc(&memory->refs);
}

static void close_mapping(struct vm_area_struct *vma)
{
	bloom_memory_put(vma->vm_private_data);
}

static vm_fault_t insert_page_at(struct vm_area_struct *vma, unsigned long address)
{
	unsigned long page = linear_page_index(vma, address) % BLOOM_PAGES_PER_ARRAY;

	if (WARN_ON_ONCE(page >= bloom_memory_pages(vma->vm_private_data)))
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn(vma, address, bloom_memory_pfn(vma->vm_private_data, page));
}

static vm_fault_t fault_mapping(struct vm_fault *fault)
{
	const unsigned long span = PAGES_PER_FAULT * PAGE_SIZE;
	struct vm_area_struct *vma = fault->vma;
	unsigned long address = max(ALIGN_DOWN(fault->address, span), vma->vm_start);
	unsigned long end = address + min(vma->vm_end - address, span - address % span);
	struct bloom_memory *memory = vma->vm_private_data;
	vm_fault_t result = VM_FAULT_NOPAGE;

	down_read(&memory->lock);
	for (; address < end && result == VM_FAULT_NOPAGE; address += PAGE_SIZE)
		result = insert_page_at(vma, address);
	up_read(&memory->lock);
	return result;
}

static const struct vm_operations_struct mapping_ops = {
	.open = open_mapping,
	.close = close_mapping,
	.fault = fault_mapping,
};

static bool clock_is_shifted(void)
{
	struct timespec64 shift = {};

	timens_add_monotonic(&shift);
	return shift.tv_sec || shift.tv_nsec;
}

/* This takes no lock that a clear or a merge holds, so it never waits for one. */
static struct bloom_memory *get_array(struct bloom_filter *filter, unsigned long number)
{
	struct bloom_memory *memory = ERR_PTR(-EOPNOTSUPP);
	const struct bloom_storage *storage;

	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	if (!storage->spec.window_ns || !clock_is_shifted())
		memory = bloom_arrays_get(bloom_env_arrays(storage->env), number);
	rcu_read_unlock();
	return memory ?: ERR_PTR(-ENXIO);
}

int bloom_user_map(struct bloom_filter *filter, struct vm_area_struct *vma)
{
	struct bloom_memory *memory;

	/* With aliasing caches, a reader could miss what the kernel wrote at another address. */
	if (!IS_ENABLED(CONFIG_64BIT) || SHMLBA > PAGE_SIZE)
		return -ENODEV;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	memory = get_array(filter, vma->vm_pgoff / BLOOM_PAGES_PER_ARRAY);
	if (IS_ERR(memory))
		return PTR_ERR(memory);
	if (vma->vm_pgoff % BLOOM_PAGES_PER_ARRAY + vma_pages(vma) > bloom_memory_pages(memory)) {
		bloom_memory_put(memory);
		return -ENXIO;
	}
	vm_flags_mod(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	/* Every filter has an array of this number, so move to the range that only this one has. */
	vma->vm_pgoff = memory->first_page + vma->vm_pgoff % BLOOM_PAGES_PER_ARRAY;
	vma->vm_private_data = memory;
	vma->vm_ops = &mapping_ops;
	return 0;
}
