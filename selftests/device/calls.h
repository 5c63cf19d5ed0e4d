/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls in short, for tests. Each returns its result or a negative errno. */
#ifndef BLOOM_TEST_CALLS_H
#define BLOOM_TEST_CALLS_H

#include <errno.h>
#include <fcntl.h>
#include <kselftest_harness.h>
#include <linux/bloom.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "selftests/cpus.h"
#include "selftests/random.h"

/* This is to catch a hang. An emulated debug kernel is very slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1200

#define PAGE		4096
#define MS		1000000ULL
#define MIB		(1ULL << 20)
#define PARAMETERS	"/sys/module/bloom/parameters/"

#define SPEC(...)	((struct bloom_spec){ __VA_ARGS__ })
#define OF_BYTES(bytes)	SPEC(.bits = 8 * (bytes), .hashes = 1)
/* Repeatable, and with next to no false positives. */
#define EXACT(keys, ...) SPEC(.capacity = keys, .fp_rate = BLOOM_MIN_RATE, \
			      .flags = BLOOM_SPEC_F_SEED, __VA_ARGS__)

#define SLOTS(keys, ...) SPEC(.capacity = keys, .flags = BLOOM_SPEC_F_SEED, .kind = BLOOM_KIND_SLOTS, \
			      .hash = BLOOM_HASH_NH, __VA_ARGS__)
/* As full as slots get. */
#define DENSE_SLOTS(keys, ...) SLOTS(keys, .fp_rate = BLOOM_SLOTS_RATE, __VA_ARGS__)

#define GROWING(keys, ...) EXACT(keys, .kind = BLOOM_KIND_GROWING, .hash = BLOOM_HASH_NH, __VA_ARGS__)

/* Poll for a minute or so, for what the kernel does in the background. */
#define EVENTUALLY(condition) ({				\
	int _tries = 6000;					\
								\
	while (!(condition) && --_tries)			\
		usleep(10000);					\
	_tries > 0;						\
})

static inline __u64 address(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline __u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline int device(void)
{
	static int fd;

	return fd = fd ?: open(BLOOM_DEVICE, O_RDWR);
}

static inline int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

/* One that is too long is left with no NUL. */
static inline void copy_name(char *to, const char *name)
{
	for (int i = 0; i < BLOOM_NAME_SIZE && name[i]; i++)
		to[i] = name[i];
}

static inline int create_named(const char *name, struct bloom_spec spec)
{
	struct bloom_create arg = { sizeof(arg), 0, spec };

	copy_name(arg.name, name);
	return call(device(), BLOOM_IOC_CREATE, &arg);
}

static inline int create(struct bloom_spec spec)
{
	return create_named("", spec);
}

static inline int by_name(int fd, unsigned long request, const char *name)
{
	struct bloom_name arg = { sizeof(arg) };

	copy_name(arg.name, name);
	return call(fd, request, &arg);
}

#define open_named(name)	by_name(device(), BLOOM_IOC_OPEN, name)
#define destroy(name)		by_name(device(), BLOOM_IOC_DESTROY, name)
#define publish(fd, name)	by_name(fd, BLOOM_IOC_PUBLISH, name)

static inline struct bloom_info info_of(int fd)
{
	struct bloom_info info = { sizeof(info) };

	if (call(fd, BLOOM_IOC_INFO, &info))
		abort();
	return info;
}

static inline int clear(int fd)
{
	return call(fd, BLOOM_IOC_CLEAR, &(struct bloom_clear){ sizeof(struct bloom_clear) });
}

static inline int restricted(int fd, __u32 allow)
{
	return call(fd, BLOOM_IOC_RESTRICT, &(struct bloom_restrict){ sizeof(struct bloom_restrict), 0, allow });
}

/* Become nobody, with no capability. */
static inline void drop_privileges(void)
{
	if (setgid(65534) || setuid(65534))
		abort();
}

static inline int with_other(int fd, unsigned long request, int other)
{
	return call(fd, request, &(struct bloom_other){ sizeof(struct bloom_other), 0, other });
}

#define merge(fd, other)	with_other(fd, BLOOM_IOC_MERGE, other)
#define swap(fd, other)		with_other(fd, BLOOM_IOC_SWAP, other)

static inline int transfer(int fd, unsigned long request, __u64 stamp, __u64 offset, __u64 length,
			   void *data)
{
	struct bloom_range arg = { sizeof(arg), 0, stamp, offset, length, address(data) };

	return call(fd, request, &arg);
}

static inline struct bloom_batch batch_of(const void *keys, __u32 width, __u32 count, __u8 *results)
{
	return (struct bloom_batch){ sizeof(struct bloom_batch), .keys = address(keys),
				     .width = width, .count = count, .results = address(results) };
}

/* These two return how many keys were present. */
static inline int one_key(int fd, unsigned long request, const void *key, __u32 len)
{
	struct bloom_batch batch = batch_of(key, len, 1, NULL);

	return call(fd, request, &batch) ?: (int)batch.present;
}

static inline int numbers(int fd, unsigned long request, __u64 first, __u32 count)
{
	__u64 *keys = malloc(count * sizeof(*keys));
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), count, NULL);
	int err;

	for (__u32 i = 0; i < count; i++)
		keys[i] = first + i;
	err = call(fd, request, &batch);
	free(keys);
	return err ?: (int)batch.present;
}

#define add(fd, first, count)		numbers(fd, BLOOM_IOC_ADD, first, count)
#define test(fd, first, count)		numbers(fd, BLOOM_IOC_TEST, first, count)
#define forget(fd, first, count)	numbers(fd, BLOOM_IOC_REMOVE, first, count)
#define test_and_add(fd, first, count)	numbers(fd, BLOOM_IOC_TEST_AND_ADD, first, count)

/* @bytes of zeroes that end where a page that faults begins. */
static inline void *before_hole(size_t bytes)
{
	size_t mapped = (bytes + PAGE - 1) / PAGE * PAGE;
	char *memory = mmap(NULL, mapped + PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(memory + mapped, PAGE, PROT_NONE);
	return memory + mapped - bytes;
}

static inline __u64 read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	__u64 number;

	if (!file || fscanf(file, "%llu", &number) != 1)
		abort();
	fclose(file);
	return number;
}

static inline void write_number(const char *path, __u64 number)
{
	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, "%llu", number) < 0 || fclose(file))
		abort();
}

static inline __u64 used_bytes(void)
{
	return read_number(PARAMETERS "used_bytes");
}

/* Names made from now on end with the process. */
static inline void private_names(void)
{
	if (unshare(CLONE_NEWNET))
		abort();
}

#endif
