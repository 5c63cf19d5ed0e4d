/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that must run side by side. */
#ifndef BLOOM_TEST_CPUS_H
#define BLOOM_TEST_CPUS_H

#include <sched.h>
#include <stdlib.h>

static inline void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();
}

/*
 * @arrivals starts at 0 and serves any number of meetings. This spins, because a
 * CPU that had gone idle would wake long after the other has left.
 */
static inline void meet(unsigned int *arrivals, unsigned int threads)
{
	unsigned int before_us = __atomic_fetch_add(arrivals, 1, __ATOMIC_SEQ_CST);

	while (__atomic_load_n(arrivals, __ATOMIC_SEQ_CST) / threads == before_us / threads)
		;
}

#endif
