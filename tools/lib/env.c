// SPDX-License-Identifier: GPL-2.0
/* A process as the core's host: memory, time, and the work that the kernel leaves to a worker. */
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>

#include "core/bits/vector.h"
#include "host.h"

/* What a clock that the user sets reads at first, so that a replay always gives the same result. */
#define FIRST_TIME	(1ULL << 56)

/**
 * struct bloom_host - a process's state for one filter's contents
 * @contents: those
 * @offset: from the system's clock, or the one that the user sets, to the filter's
 * @fixed_time: unless 0, the filter's clock stands at this
 * @is_used: a key has been applied, or imported
 * @users: held shared to use a window, and exclusively to tend it
 * @kicked: tend() should run at once
 * @due: or at this time, unless it is 0
 * @latest: the time at which the window was last used
 * @mapped_state: nobody maps a process's filter, so this is never read
 * @fd: the kernel's filter whose arrays these contents map
 * @next_array: the number of the next one to map, or 0 if the contents have their own
 */
struct bloom_host {
	struct bloom_contents *contents;
	u64 offset;
	u64 fixed_time;
	bool is_used;
	pthread_rwlock_t users;
	bool kicked;
	u64 due;
	atomic64_t latest;
	atomic64_t mapped_state[BLOOM_MAP_STATE_WORDS];
	int fd;
	u32 next_array;
};

static u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

struct bloom_host *bloom_host_create(struct bloom_contents *contents)
{
	struct bloom_host *host = calloc(1, sizeof(*host));

	if (!host)
		return ERR_PTR(-ENOMEM);
	host->contents = contents;
	host->offset = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
	pthread_rwlock_init(&host->users, NULL);
	return host;
}

struct bloom_host *bloom_host_create_mapped(int fd, u64 clock_offset)
{
	struct bloom_host *host = bloom_host_create(NULL);

	if (IS_ERR(host))
		return NULL;
	host->offset = clock_offset;
	host->fd = fd;
	host->next_array = 1;
	return host;
}

void bloom_host_stop(struct bloom_host *host)
{
	/* Only callers tend, and they have all returned. */
}

void bloom_host_free(struct bloom_host *host)
{
	pthread_rwlock_destroy(&host->users);
	free(host);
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

atomic64_t *bloom_host_alloc_words(struct bloom_host *host, u64 count)
{
	void *words = MAP_FAILED;

	if (host && host->next_array)
		return bloom_map_array(host->fd, host->next_array++, count * sizeof(u64));
	if (count <= SIZE_MAX / sizeof(u64))
		words = mmap(NULL, count * sizeof(u64), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (words == MAP_FAILED)
		return ERR_PTR(-ENOMEM);
	/* Keys land anywhere, so with small pages most lookups would miss the TLB. */
	madvise(words, count * sizeof(u64), MADV_HUGEPAGE);
	return words;
}

void bloom_host_free_words(struct bloom_host *host, atomic64_t *words, u64 count)
{
	munmap(words, count * sizeof(u64));
}

atomic64_t *bloom_host_alloc_scratch(struct bloom_host *host, u64 count)
{
	return bloom_host_alloc_words(host, count);
}

void bloom_host_free_scratch(struct bloom_host *host, atomic64_t *words, u64 count)
{
	bloom_host_free_words(host, words, count);
}

atomic64_t *bloom_host_mapped_state(struct bloom_host *host)
{
	return host->mapped_state;
}

void bloom_host_mark_swap(struct bloom_host *host)
{
	/* Nobody maps a process's filter. */
}

int bloom_host_random(void *to, size_t len)
{
	return getentropy(to, len) ? -errno : 0;
}

u64 bloom_host_now(const struct bloom_host *host)
{
	return host->fixed_time ?: read_clock(CLOCK_MONOTONIC) + host->offset;
}

u64 bloom_host_wall_time(void)
{
	return read_clock(CLOCK_REALTIME);
}

bool bloom_host_set_time(struct bloom_host *host, u64 ns)
{
	bool first = !host->fixed_time;

	if (first)
		host->offset = (host->is_used ? bloom_host_now(host) : FIRST_TIME) - ns;
	if (first || (s64)(ns + host->offset - host->fixed_time) > 0)
		host->fixed_time = ns + host->offset;
	return first;
}

void bloom_host_kick(struct bloom_host *host)
{
	WRITE_ONCE(host->kicked, true);
}

static bool has_work(const struct bloom_host *host, u64 now)
{
	return READ_ONCE(host->kicked) || (host->due && host->due <= now);
}

/* Do each piece of work as if at the time when it was due, but not before the last use. */
static void catch_up(struct bloom_host *host)
{
	u64 now = bloom_host_now(host), fixed_time = host->fixed_time;

	while (has_work(host, now)) {
		host->fixed_time = max_t(u64, atomic64_read(&host->latest),
					 host->kicked ? 0 : host->due);
		host->kicked = false;
		host->due = host->contents->kind->tend(host->contents);
	}
	host->fixed_time = fixed_time;
}

void bloom_host_enter(struct bloom_host *host)
{
	if (unlikely(!READ_ONCE(host->is_used)))
		WRITE_ONCE(host->is_used, true);
	if (!host->contents->kind->tend)
		return;
	if (host->contents->one_thread) {
		catch_up(host);
		return;
	}
	pthread_rwlock_rdlock(&host->users);
	while (has_work(host, bloom_host_now(host))) {
		pthread_rwlock_unlock(&host->users);
		pthread_rwlock_wrlock(&host->users);
		catch_up(host);
		pthread_rwlock_unlock(&host->users);
		pthread_rwlock_rdlock(&host->users);
	}
}

void bloom_host_leave(struct bloom_host *host)
{
	s64 now, latest;

	if (!host->contents->kind->tend)
		return;
	now = bloom_host_now(host);
	do {
		latest = atomic64_read(&host->latest);
	} while (latest < now && atomic64_cmpxchg(&host->latest, latest, now) != latest);
	if (!host->contents->one_thread)
		pthread_rwlock_unlock(&host->users);
}

void bloom_host_wait_for_readers(bool urgent)
{
	/* There are none: tending locks them out, and a clear or a swap may not overlap with any. */
}

bool bloom_host_interrupted(void)
{
	return false;
}

bool bloom_host_is_alone(const struct bloom_filter *filter)
{
	return filter->contents->one_thread;
}

struct bloom_vector_space *bloom_host_vector_begin(void)
{
#ifdef __x86_64__
	static __thread struct bloom_vector_space space;

	if (__builtin_cpu_supports("avx2"))
		return &space;
#endif
	return NULL;
}

void bloom_host_vector_end(void)
{
	/* A process has its registers to itself. */
}
