/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which object each thread is reading, so that another thread can tell when to free one.
 * These are hazard pointers, with all the cost of ordering on the side that frees.
 */
#ifndef KBLOOM_READERS_H
#define KBLOOM_READERS_H

#include <stdbool.h>

/**
 * struct kbloom_reader - one thread. It is never freed, but a later thread may take it over.
 * @reading: the object, or NULL
 * @is_taken: its thread is alive
 * @next: in the list of all
 */
struct kbloom_reader {
	const void *reading;
	bool is_taken;
	struct kbloom_reader *next;
} __aligned(64);

/* NULL until kbloom_become_reader() has succeeded. */
extern __thread struct kbloom_reader *kbloom_this_reader;

bool kbloom_become_reader(void);

/* After this, check that the object can still be found. If so, it lasts until the next call. */
static __always_inline void kbloom_set_reading(struct kbloom_reader *reader, const void *object)
{
	__atomic_store_n(&reader->reading, object, __ATOMIC_RELEASE);
	/* kbloom_order_readers() turns this into a full barrier. */
	barrier();
}

/*
 * First make the objects unreachable, and call kbloom_order_readers(). If that succeeds, an
 * object can be freed unless kbloom_is_being_read().
 */
bool kbloom_order_readers(void);
bool kbloom_is_being_read(const void *object);

#endif
