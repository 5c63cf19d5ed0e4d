// SPDX-License-Identifier: GPL-2.0
/* The core's environment in a process: memory, time, and the work of the kernel's worker. */
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "core/bits/batch.h"
#include "env.h"

/* A clock that the user sets starts at this time, so that every replay gives the same result. */
#define FIRST_TIME	(1ULL << 56)

/**
 * struct bloom_env - a process's state for one storage
 * @storage: the storage that it serves
 * @offset: what to add to the system's clock, or the user's, to get the filter's time
 * @fixed_time: unless 0, the filter's clock stands at this
 * @is_used: a key has been applied, or imported
 * @users: held shared to use a window, and exclusively to maintain it
 * @kicked: maintain() should run at once
 * @due: when maintain() should next run, or 0
 * @latest: the time at which the window was last used
 * @mapped_state: nobody maps a process's filter, so this is never read
 * @mapped_levels: nor is this
 * @fd: the descriptor of the kernel filter whose arrays the storage maps
 * @next_array: the number of the next array to map, or 0 if the storage has its own memory
 * @file: all zero unless the storage maps a file
 */
struct bloom_env {
	struct bloom_storage *storage;
	u64 offset;
	u64 fixed_time;
	bool is_used;
	pthread_rwlock_t users;
	bool kicked;
	u64 due;
	atomic64_t latest;
	atomic64_t mapped_state[BLOOM_MAP_STATE_WORDS];
	struct bloom_level_table mapped_levels;
	int fd;
	u32 next_array;
	struct bloom_env_file file;
};

u64 kbloom_read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

struct bloom_env *bloom_env_create(struct bloom_storage *storage)
{
	struct bloom_env *env = calloc(1, sizeof(*env));

	if (!env)
		return ERR_PTR(-ENOMEM);
	env->storage = storage;
	env->offset = kbloom_read_clock(CLOCK_REALTIME) - kbloom_read_clock(CLOCK_MONOTONIC);
	pthread_rwlock_init(&env->users, NULL);
	return env;
}

struct bloom_env *bloom_env_create_mapped(int fd, u64 clock_offset)
{
	struct bloom_env *env = bloom_env_create(NULL);

	if (IS_ERR(env))
		return NULL;
	env->offset = clock_offset;
	env->fd = fd;
	env->next_array = 1;
	return env;
}

struct bloom_env *bloom_env_create_in_file(const struct bloom_env_file *file)
{
	struct bloom_env *env = bloom_env_create(NULL);

	if (IS_ERR(env))
		return NULL;
	env->file = *file;
	return env;
}

void bloom_env_stop(struct bloom_env *env)
{
	/* There is no worker to stop, and all callers have returned. */
}

void bloom_env_free(struct bloom_env *env)
{
	pthread_rwlock_destroy(&env->users);
	free(env);
}

void *bloom_map_array(int fd, u32 number, size_t bytes)
{
	void *array = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, BLOOM_MAP_OFFSET(number));

	/* Here EAGAIN means too much locked memory, and trying again at once would not help. */
	if (array == MAP_FAILED)
		return ERR_PTR(errno == EAGAIN ? -ENOMEM : -errno);
	/* A child maps for itself, so one that tests no key keeps no memory of the kernel's. */
	madvise(array, bytes, MADV_DONTFORK);
	return array;
}

atomic64_t *bloom_map_words(int fd, bool writable, u64 offset, u64 count)
{
	/* The machine's pages may be larger than the file's. */
	u64 lead = offset % getpagesize(), bytes = lead + count * sizeof(u64);
	u8 *start;

	if (bytes != (size_t)bytes)
		return ERR_PTR(-ENOMEM);
	start = mmap64(NULL, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
		       offset - lead);
	if (start == MAP_FAILED)
		return ERR_PTR(-errno);
	/* With read-ahead, one key would read megabytes, and make large pages dirty. */
	madvise(start, bytes, MADV_RANDOM);
	return (atomic64_t *)(start + lead);
}

static atomic64_t *map_next_words(struct bloom_env_file *file, u64 count)
{
	u64 offset = file->offsets[0];

	file->offsets[0] = file->offsets[1];
	file->offsets[1] = 0;
	return bloom_map_words(file->fd, file->writable, offset, count);
}

atomic64_t *bloom_env_alloc_words(struct bloom_env *env, u64 count)
{
	void *words = MAP_FAILED;

	if (env && env->file.offsets[0])
		return map_next_words(&env->file, count);
	if (env && env->next_array)
		return bloom_map_array(env->fd, env->next_array++, count * sizeof(u64));
	if (count <= SIZE_MAX / sizeof(u64))
		words = mmap(NULL, count * sizeof(u64), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (words == MAP_FAILED)
		return ERR_PTR(-ENOMEM);
	/* Keys land anywhere, so with small pages most lookups would miss the TLB. */
	madvise(words, count * sizeof(u64), MADV_HUGEPAGE);
	return words;
}

void bloom_env_free_words(struct bloom_env *env, atomic64_t *words, u64 count)
{
	size_t lead = (uintptr_t)words % getpagesize();

	munmap((u8 *)words - lead, lead + count * sizeof(u64));
}

atomic64_t *bloom_env_alloc_scratch(struct bloom_env *env, u64 count)
{
	return bloom_env_alloc_words(env, count);
}

void bloom_env_free_scratch(struct bloom_env *env, atomic64_t *words, u64 count)
{
	bloom_env_free_words(env, words, count);
}

atomic64_t *bloom_env_mapped_state(struct bloom_env *env)
{
	return env->mapped_state;
}

struct bloom_level_table *bloom_env_mapped_levels(struct bloom_env *env)
{
	return &env->mapped_levels;
}

void bloom_env_mark_swap(struct bloom_env *env)
{
	/* Nobody maps a process's filter. */
}

int bloom_env_random(void *to, size_t len)
{
	return getentropy(to, len) ? -errno : 0;
}

u64 bloom_env_now(const struct bloom_env *env)
{
	if (env->file.latest)
		return max_t(u64, kbloom_read_clock(CLOCK_REALTIME), atomic64_read(env->file.latest));
	return env->fixed_time ?: kbloom_read_clock(CLOCK_MONOTONIC) + env->offset;
}

/* A process's clock may be set or stepped at any moment, so no counter can stand in for it. */
u64 bloom_env_cycles(void)
{
	return 0;
}

u64 bloom_env_cycles_in(u32 ns)
{
	return 0;
}

u64 bloom_env_wall_time(void)
{
	return kbloom_read_clock(CLOCK_REALTIME);
}

bool bloom_env_set_time(struct bloom_env *env, u64 ns)
{
	bool first = !env->fixed_time;

	if (first)
		env->offset = (env->is_used ? bloom_env_now(env) : FIRST_TIME) - ns;
	if (first || (s64)(ns + env->offset - env->fixed_time) > 0)
		env->fixed_time = ns + env->offset;
	return first;
}

void bloom_env_kick(struct bloom_env *env)
{
	WRITE_ONCE(env->kicked, true);
}

static bool has_work(const struct bloom_env *env, u64 now)
{
	return READ_ONCE(env->kicked) || (env->due && env->due <= now);
}

/* Do each piece of work as if at the time when it was due, but not before the last use. */
static void catch_up(struct bloom_env *env)
{
	u64 now = bloom_env_now(env), fixed_time = env->fixed_time;

	while (has_work(env, now)) {
		env->fixed_time = max_t(u64, atomic64_read(&env->latest),
					env->kicked ? 0 : env->due);
		env->kicked = false;
		env->due = env->storage->kind->maintain(env->storage);
	}
	env->fixed_time = fixed_time;
}

/* A window in a file is maintained by file_window.c. */
static bool needs_maintenance(const struct bloom_env *env)
{
	return env->storage && env->storage->kind->maintain;
}

void bloom_env_enter(struct bloom_env *env)
{
	if (unlikely(!READ_ONCE(env->is_used)))
		WRITE_ONCE(env->is_used, true);
	if (!needs_maintenance(env))
		return;
	if (env->storage->one_thread) {
		catch_up(env);
		return;
	}
	pthread_rwlock_rdlock(&env->users);
	while (has_work(env, bloom_env_now(env))) {
		pthread_rwlock_unlock(&env->users);
		pthread_rwlock_wrlock(&env->users);
		catch_up(env);
		pthread_rwlock_unlock(&env->users);
		pthread_rwlock_rdlock(&env->users);
	}
}

void bloom_env_leave(struct bloom_env *env)
{
	s64 now, latest;

	if (!needs_maintenance(env))
		return;
	now = bloom_env_now(env);
	do {
		latest = atomic64_read(&env->latest);
	} while (latest < now && atomic64_cmpxchg(&env->latest, latest, now) != latest);
	if (!env->storage->one_thread)
		pthread_rwlock_unlock(&env->users);
}

void bloom_env_wait_for_readers(bool urgent)
{
	/*
	 * No reader can be running: maintenance locks them out, and callers of clear or swap
	 * must.
	 */
}

bool bloom_env_interrupted(void)
{
	return false;
}

bool bloom_env_is_alone(const struct bloom_filter *filter)
{
	return filter->storage->one_thread;
}

struct bloom_vector_space *bloom_env_vector_begin(void)
{
#ifdef __x86_64__
	static __thread struct bloom_vector_space space;

	if (__builtin_cpu_supports("avx2"))
		return &space;
#endif
	return NULL;
}

void bloom_env_vector_end(void)
{
	/* A process has its registers to itself. */
}
