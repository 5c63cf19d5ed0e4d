/* SPDX-License-Identifier: GPL-2.0 */
/* Testing keys in a kernel filter's own memory. docs/design.md has the protocol. */
#ifndef KBLOOM_MAPPING_H
#define KBLOOM_MAPPING_H

#include "env.h"
#include "lookup.h"
#include "readers.h"

/**
 * struct kbloom_view - a filter's arrays as they were at one time. It never changes.
 * @page: the kernel's page that describes the arrays
 * @sequence: the page's sequence at that time
 * @storage: a storage of the core that uses the mapped arrays
 * @test: the function that tests a key in @storage
 * @older: the next in the list of views that are out of date
 */
struct kbloom_view {
	const struct bloom_map_page *page;
	u64 sequence;
	struct bloom_storage *storage;
	kbloom_lookup_fn *test;
	struct kbloom_view *older;
};

/**
 * struct kbloom_mapping - the views of one descriptor. In a child process it is all zero again.
 * @view: the latest, or NULL
 * @out_of_date: views that a thread was still reading when they were replaced
 * @stuck: a view that lasts until the close, as there is no telling who reads it. No other follows.
 * @tests_to_wait: after a failure to map, this many tests use ioctls before the next try
 * @is_busy: a thread is changing the views. The others use ioctls rather than wait.
 */
struct kbloom_mapping {
	struct kbloom_view *view;
	struct kbloom_view *out_of_date;
	struct kbloom_view *stuck;
	u32 tests_to_wait;
	bool is_busy;
};

/* NULL on failure. */
struct kbloom_mapping *kbloom_mapping_create(void);
void kbloom_mapping_free(struct kbloom_mapping *mapping);

/* Call this when a test has failed. Returns whether the next is likely to succeed. */
bool kbloom_mapping_renew(struct kbloom_mapping *mapping, int fd);

/* Free the views that are out of date, and that no thread is reading any more. */
void kbloom_mapping_tidy(struct kbloom_mapping *mapping);

/* Returns whether the key is present, or -EAGAIN if there is no view or it is out of date. */
static __always_inline int kbloom_mapping_test(struct kbloom_mapping *mapping, const void *key,
					       size_t len)
{
	const struct kbloom_view *view = READ_ONCE(mapping->view);
	struct kbloom_reader *reader = kbloom_this_reader;
	int result = -EAGAIN;

	if (unlikely(!view || !reader))
		return result;
	kbloom_set_reading(reader, view);
	/* Pairs with the release in renew_view(). */
	if (likely(__atomic_load_n(&mapping->view, __ATOMIC_ACQUIRE) == view)) {
		result = view->test(view->storage, key, len);
		/* Pairs with the kernel's raise_sequence(). */
		smp_rmb();
		if (unlikely(READ_ONCE(view->page->sequence) != view->sequence))
			result = -EAGAIN;
	}
	kbloom_set_reading(reader, NULL);
	if (unlikely(READ_ONCE(mapping->out_of_date)))
		kbloom_mapping_tidy(mapping);
	return result;
}

#endif
