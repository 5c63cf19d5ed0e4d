// SPDX-License-Identifier: GPL-2.0
/* Making views of a kernel filter's memory, and freeing them once no thread reads them. */
#include <sys/mman.h>

#include "level_table.h"
#include "mapping.h"

#define TESTS_BETWEEN_TRIES	100000

static int test_by_kind(const struct bloom_storage *storage, const void *key, size_t len)
{
	u64 hash = bloom_hash(&storage->hasher, key, len);
	int present = storage->kind->test_mapped ? storage->kind->test_mapped(storage, hash) :
						    storage->kind->apply(storage, BLOOM_OP_TEST, hash);

	return bloom_check_prefix(storage, BLOOM_OP_TEST, key, len, present);
}

static const struct bloom_map_page *map_page(int fd)
{
	return bloom_map_array(fd, 0, sizeof(struct bloom_map_page));
}

static void unmap_page(const struct bloom_map_page *page)
{
	munmap((void *)page, sizeof(*page));
}

static void free_view(struct kbloom_view *view)
{
	if (!IS_ERR_OR_NULL(view->storage))
		bloom_storage_put(view->storage);
	unmap_page(view->page);
	free(view);
}

/* Give a growing filter's view all the levels that the module has allocated. */
static int map_levels(struct bloom_storage *storage, const struct bloom_map_page *page)
{
	u64 prefix_words = storage->short_prefixes ? BLOOM_SHORT_PREFIX_WORDS : 0;
	struct bloom_level_table levels = page->levels;

	kbloom_trim_levels(&levels, BLOOM_WORD_BITS * (READ_ONCE(page->words) - prefix_words));
	return storage->kind->import_levels(storage, &levels);
}

/* The core makes a storage as usual, but the environment maps each array and allocates none. */
static struct bloom_storage *map_storage(const struct bloom_map_page *page, int fd)
{
	struct bloom_spec spec = page->spec;
	struct bloom_storage *storage;
	struct bloom_env *env;
	int err;

	/* A growing filter starts with its first level, and map_levels() adds the others. */
	if (spec.kind == BLOOM_KIND_GROWING) {
		spec.bits = 0;
		spec.hashes = 0;
	}
	env = bloom_env_create_mapped(fd, page->clock_offset);
	if (!env)
		return ERR_PTR(-ENOMEM);
	storage = bloom_storage_create_on(env, &spec, false);
	if (IS_ERR(storage))
		return storage;
	storage->mapped_state = (atomic64_t *)page->state;
	err = storage->kind->import_levels ? map_levels(storage, page) : 0;
	if (!err)
		return storage;
	bloom_storage_put(storage);
	return ERR_PTR(err);
}

/* Check that the filter has had the view's storage, with the same arrays, all along. */
static int check_view(const struct kbloom_view *view, int fd)
{
	const struct bloom_map_page *latest = map_page(fd);
	bool is_current;

	if (IS_ERR(latest))
		return PTR_ERR(latest);
	is_current = latest->id == view->page->id && READ_ONCE(latest->sequence) == view->sequence;
	unmap_page(latest);
	return is_current ? 0 : -EAGAIN;
}

static int fill_view(struct kbloom_view *view, int fd)
{
	if (view->page->version != BLOOM_MAP_VERSION)
		return -EPROTO;
	/* Pairs with the kernel's raise_sequence(). */
	view->sequence = __atomic_load_n(&view->page->sequence, __ATOMIC_ACQUIRE);
	if (view->sequence & 1)
		return -EAGAIN;
	view->storage = map_storage(view->page, fd);
	if (!IS_ERR(view->storage))
		view->test = kbloom_choose_lookup(view->storage) ?: test_by_kind;
	/* An error means nothing if the filter changed meanwhile. */
	return check_view(view, fd) ?: PTR_ERR_OR_ZERO(view->storage);
}

/* Fails with EAGAIN if the filter is changing. */
static int make_view(int fd, struct kbloom_view **result)
{
	const struct bloom_map_page *page;
	struct kbloom_view *view;
	int err;

	/* Some 32-bit CPUs can read 64 bits at once only by writing them, and our atomics are little-endian. */
	if (sizeof(long) < sizeof(u64) || __BYTE_ORDER != __LITTLE_ENDIAN)
		return -EOPNOTSUPP;
	page = map_page(fd);
	if (IS_ERR(page))
		return PTR_ERR(page);
	view = calloc(1, sizeof(*view));
	if (!view) {
		unmap_page(page);
		return -ENOMEM;
	}
	view->page = page;
	err = fill_view(view, fd);
	if (err)
		free_view(view);
	else
		*result = view;
	return err;
}

/* Free the views that are out of date: all of them, or those that no thread is reading. */
static void free_old_views(struct kbloom_mapping *mapping, bool all)
{
	struct kbloom_view **link = &mapping->out_of_date, *view;

	while ((view = *link)) {
		if (all || !kbloom_is_being_read(view)) {
			WRITE_ONCE(*link, view->older);
			free_view(view);
		} else {
			link = &view->older;
		}
	}
}

static void retire_view(struct kbloom_mapping *mapping)
{
	struct kbloom_view *view = mapping->view;

	WRITE_ONCE(mapping->view, NULL);
	if (!kbloom_order_readers()) {
		mapping->stuck = view;
		return;
	}
	view->older = mapping->out_of_date;
	WRITE_ONCE(mapping->out_of_date, view);
}

static void renew_view(struct kbloom_mapping *mapping, int fd)
{
	struct kbloom_view *view = NULL;
	int err;

	if (mapping->view)
		retire_view(mapping);
	free_old_views(mapping, false);
	err = mapping->stuck ? -EOPNOTSUPP : make_view(fd, &view);
	/* Pairs with the acquire in kbloom_mapping_test(). */
	__atomic_store_n(&mapping->view, view, __ATOMIC_RELEASE);
	if (err && err != -EAGAIN)
		WRITE_ONCE(mapping->tests_to_wait, TESTS_BETWEEN_TRIES);
}

static bool try_lock(struct kbloom_mapping *mapping)
{
	return !__atomic_exchange_n(&mapping->is_busy, true, __ATOMIC_ACQUIRE);
}

static void unlock(struct kbloom_mapping *mapping)
{
	__atomic_store_n(&mapping->is_busy, false, __ATOMIC_RELEASE);
}

bool kbloom_mapping_renew(struct kbloom_mapping *mapping, int fd)
{
	u32 tests_to_wait = READ_ONCE(mapping->tests_to_wait);
	bool has_view;

	/* Racing threads may miscount, which only moves the next try. */
	if (tests_to_wait) {
		WRITE_ONCE(mapping->tests_to_wait, tests_to_wait - 1);
		return false;
	}
	if (!kbloom_become_reader() || !try_lock(mapping))
		return false;
	if (!mapping->view || READ_ONCE(mapping->view->page->sequence) != mapping->view->sequence)
		renew_view(mapping, fd);
	has_view = mapping->view;
	unlock(mapping);
	return has_view;
}

void kbloom_mapping_tidy(struct kbloom_mapping *mapping)
{
	if (!try_lock(mapping))
		return;
	free_old_views(mapping, false);
	unlock(mapping);
}

struct kbloom_mapping *kbloom_mapping_create(void)
{
	struct kbloom_mapping *mapping = mmap(NULL, sizeof(*mapping), PROT_READ | PROT_WRITE,
					      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return NULL;
	/* A child has none of the mappings, and perhaps another clock, so it starts afresh. */
	if (!madvise(mapping, sizeof(*mapping), MADV_WIPEONFORK))
		return mapping;
	munmap(mapping, sizeof(*mapping));
	return NULL;
}

void kbloom_mapping_free(struct kbloom_mapping *mapping)
{
	if (mapping->view || mapping->stuck)
		free_view(mapping->view ?: mapping->stuck);
	free_old_views(mapping, true);
	munmap(mapping, sizeof(*mapping));
}
