/* SPDX-License-Identifier: GPL-2.0 */
/* A barrier for threads that must go on together. */
#ifndef BLOOM_TEST_MEETING_H
#define BLOOM_TEST_MEETING_H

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
