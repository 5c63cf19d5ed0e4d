// SPDX-License-Identifier: GPL-2.0
/* The module's core as a filter in this process. */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "filter.h"

void *huge_alloc(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert(memory != MAP_FAILED);
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memory;
}

void huge_free(void *memory, size_t bytes)
{
	munmap(memory, bytes);
}

bool cpu_has_avx2(void)
{
#ifdef __x86_64__
	return __builtin_cpu_supports("avx2");
#else
	return false;
#endif
}

static size_t filter_bytes(const struct bloom_spec *spec)
{
	return spec->bits / 8 * (spec->window_ns ? BLOOM_GENERATIONS : 1);
}

struct bloom_contents *native_create(struct bloom_spec spec, u64 seed)
{
	struct bloom_contents *filter = calloc(1, sizeof(*filter));
	__be64 seed_bytes[2] = { 0, htobe64(seed) };

	if (!filter || bloom_size(&spec, &filter->geometry))
		abort();
	memcpy(spec.seed, seed_bytes, sizeof(spec.seed));
	filter->spec = spec;
	filter->words = huge_alloc(filter_bytes(&spec));
	bloom_hasher_init(&filter->hasher, spec.hash, spec.seed);
	if (spec.window_ns) {
		filter->window = huge_alloc(sizeof(struct bloom_window));
		filter->window->cpu = calloc(1, sizeof(struct bloom_window_cpu));
		bloom_window_init(filter->window, &spec, &filter->geometry, filter->words);
	}
	return filter;
}

void native_free(struct bloom_contents *filter)
{
	if (filter->window) {
		free(filter->window->cpu);
		huge_free(filter->window, sizeof(struct bloom_window));
	}
	huge_free(filter->words, filter_bytes(&filter->spec));
	free(filter);
}

bool native_apply(const struct bloom_contents *filter, enum bloom_op op, const void *key,
		  size_t len)
{
	return bloom_contents_apply(filter, op, bloom_hash(&filter->hasher, key, len));
}

void bloom_rotation_begun(struct bloom_window *window, bool early)
{
}

void native_settle(struct bloom_contents *filter)
{
	struct bloom_window *window = filter->window;
	int state = atomic_read(&window->state);
	u32 spare = bloom_generation_after(BLOOM_GENERATION(state));

	if (BLOOM_PHASE(state) == BLOOM_READY)
		return;
	memset(window->words[spare], 0, filter->spec.bits / 8);
	window->keys[spare].counter = 0;
	atomic_set(&window->state, BLOOM_STATE(BLOOM_GENERATION(state), BLOOM_READY));
}
