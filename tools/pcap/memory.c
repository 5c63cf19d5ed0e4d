// SPDX-License-Identifier: GPL-2.0
/* Memory for a study's tables, which grow with the keys of its longest window. */
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/message.h"
#include "memory.h"

#define LARGE_BYTES	(1 << 20)

static _Noreturn void run_out(void)
{
	progress_end();
	fail("out of memory for the keys of the longest window; give shorter --windows");
}

/*
 * Linux grants more than it has, and later kills some process without a word. Twice the growth
 * must be available, since the other tables are still filling the room that they were given.
 */
static void check_available(size_t growth)
{
	unsigned long long available = 0, kib;
	FILE *file = growth < LARGE_BYTES ? NULL : fopen("/proc/meminfo", "re");
	char line[128];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "MemAvailable: %llu", &kib) == 1 || sscanf(line, "SwapFree: %llu", &kib) == 1)
			available += kib * 1024;
	fclose(file);
	if (available / 2 < growth)
		run_out();
}

/* Page faults and TLB misses would otherwise take a third of the time. */
static void *with_huge_pages(void *table)
{
	size_t offset = (uintptr_t)table % getpagesize();

	if (!table)
		run_out();
	if (malloc_usable_size(table) >= LARGE_BYTES)
		madvise((char *)table - offset, offset + malloc_usable_size(table), MADV_HUGEPAGE);
	return table;
}

void *allocate_table(size_t count, size_t size)
{
	/* Left alone, glibc comes to put large tables in the heap, which keeps the space of freed ones. */
	if (count * size >= LARGE_BYTES)
		mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
	check_available(count * size);
	return with_huge_pages(calloc(count, size));
}

void *resize_table(void *table, size_t count, size_t size)
{
	if (count * size > malloc_usable_size(table))
		check_available(count * size - malloc_usable_size(table));
	return with_huge_pages(reallocarray(table, count, size));
}
