// SPDX-License-Identifier: GPL-2.0
/* The ioctls. On an error these exit, with its cause and its remedy. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "message.h"
#include "units.h"

/* nftables lets go of a deleted rule's filter only after a grace period. */
#define DESTROY_TRIES		100
#define DESTROY_PAUSE_US	20000

static int device(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(BLOOM_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		fail("no %s: the module is not loaded; run 'modprobe bloom' or 'insmod bloom.ko'",
		     BLOOM_DEVICE);
	if (errno == EACCES || errno == EPERM)
		fail("no permission to open %s; run as root", BLOOM_DEVICE);
	fail_errno("cannot open %s", BLOOM_DEVICE);
}

static _Noreturn void fail_on_name(const char *action, const char *name)
{
	switch (errno) {
	case EPERM:
		fail("no permission to use named filters; run as root, or with CAP_NET_ADMIN");
	case EINVAL:
		fail("bad name %s; use 1 to %d letters, digits, _ . or -, and start with neither . nor -",
		     quote(name), BLOOM_NAME_SIZE - 1);
	case ENOENT:
		fail("no filter named %s in this network namespace; see 'bloomctl list'",
		     quote(name));
	case EEXIST:
		fail("the name %s is taken: that filter exists; destroy it, or choose another name",
		     quote(name));
	case EBUSY:
		fail("%s is in use by a firewall rule or a module; remove that first", quote(name));
	case ENOSPC:
		fail("this network namespace has its limit of %d filters; destroy one",
		     BLOOM_MAX_NAMES);
	default:
		fail_errno("cannot %s %s", action, quote(name));
	}
}

static void set_name(char field[BLOOM_NAME_SIZE], const char *name)
{
	if (!*name || strlen(name) >= BLOOM_NAME_SIZE) {
		errno = EINVAL;
		fail_on_name("use", name);
	}
	memcpy(field, name, strlen(name));
}

static int name_ioctl(int fd, unsigned long request, const char *name)
{
	struct bloom_name arg = { .size = sizeof(arg) };

	set_name(arg.name, name);
	return ioctl(fd, request, &arg);
}

int device_try_plan(const struct bloom_spec *spec, struct bloom_info *info)
{
	*info = (struct bloom_info){ .size = sizeof(*info), .spec = *spec };
	return ioctl(device(), BLOOM_IOC_PLAN, info) ? errno : 0;
}

struct bloom_info device_plan(const struct bloom_spec *spec)
{
	struct bloom_info info;

	errno = device_try_plan(spec, &info);
	if (errno == EFBIG)
		fail("too large: a filter has at most %llu bits (%s); ask for fewer keys or a higher error rate",
		     BLOOM_MAX_BITS, format_bytes(BLOOM_MAX_BITS / 8));
	if (errno)
		fail_errno("the module refuses this definition");
	return info;
}

int device_create(const char *name, const struct bloom_spec *spec)
{
	struct bloom_create arg = { .size = sizeof(arg), .spec = *spec };
	const char *size = format_bytes(device_plan(spec).bytes);
	int fd;

	if (name)
		set_name(arg.name, name);
	fd = ioctl(device(), BLOOM_IOC_CREATE, &arg);
	if (fd >= 0)
		return fd;
	if (errno == EDQUOT)
		fail("%s more would be over the memory cap; destroy a filter, or raise /sys/module/bloom/parameters/max_bytes",
		     size);
	if (errno == EUSERS)
		fail("too many filters have a window; destroy one, or raise /sys/module/bloom/parameters/max_windows");
	if (errno == ENOMEM)
		fail("no memory for %s on this machine or in this cgroup; ask for fewer keys or a higher error rate",
		     size);
	if (name)
		fail_on_name("create", name);
	fail_errno("cannot create a filter");
}

int device_find(const char *name)
{
	int fd = name_ioctl(device(), BLOOM_IOC_OPEN, name);

	if (fd < 0 && errno != ENOENT)
		fail_on_name("open", name);
	return fd;
}

int device_open(const char *name)
{
	int fd = device_find(name);

	if (fd < 0)
		fail_on_name("open", name);
	return fd;
}

void device_destroy(const char *name)
{
	int tries = DESTROY_TRIES;

	while (name_ioctl(device(), BLOOM_IOC_DESTROY, name)) {
		if (errno != EBUSY || !--tries)
			fail_on_name("destroy", name);
		usleep(DESTROY_PAUSE_US);
	}
}

bool device_next(struct bloom_list *entry)
{
	entry->size = sizeof(*entry);
	if (!ioctl(device(), BLOOM_IOC_LIST, entry))
		return true;
	if (errno != ENOENT)
		fail_on_name("list the filters after", entry->name);
	return false;
}

struct bloom_info filter_info(int fd, __u32 flags)
{
	struct bloom_info info = { .size = sizeof(info), .flags = flags };

	if (ioctl(fd, BLOOM_IOC_INFO, &info))
		fail_errno("cannot examine the filter");
	return info;
}

void filter_clear(int fd)
{
	struct bloom_clear arg = { .size = sizeof(arg) };

	if (ioctl(fd, BLOOM_IOC_CLEAR, &arg))
		fail_errno("cannot clear the filter");
}

void filter_publish(int fd, const char *name)
{
	if (name_ioctl(fd, BLOOM_IOC_PUBLISH, name))
		fail_on_name("create", name);
}

void filter_merge(int fd, int other)
{
	struct bloom_other arg = { .size = sizeof(arg), .fd = other };

	if (ioctl(fd, BLOOM_IOC_MERGE, &arg))
		fail_errno("cannot merge");
}

void filter_swap(int fd, int other)
{
	struct bloom_other arg = { .size = sizeof(arg), .fd = other };

	if (ioctl(fd, BLOOM_IOC_SWAP, &arg))
		fail_errno("cannot swap");
}

__u32 filter_batch(int fd, unsigned long request, struct bloom_batch batch)
{
	__u32 present = 0, i;

	batch.size = sizeof(batch);
	/* Being stopped and continued interrupts a batch, even with no handler. */
	while (ioctl(fd, request, &batch)) {
		const __u32 *lengths = (const __u32 *)(uintptr_t)batch.lengths;

		if (errno != EINTR)
			fail_errno("cannot pass keys to the filter");
		for (i = 0; i < batch.done; i++)
			batch.keys += lengths ? lengths[i] : batch.width;
		batch.lengths += lengths ? batch.done * sizeof(*lengths) : 0;
		batch.results += batch.results ? batch.done : 0;
		batch.count -= batch.done;
		present += batch.present;
	}
	return present + batch.present;
}

static int range_ioctl(int fd, unsigned long request, __u64 stamp, __u64 offset, const void *data,
		       size_t len)
{
	struct bloom_range range = {
		.size = sizeof(range),
		.stamp = stamp,
		.offset = offset,
		.length = len,
		.data = (uintptr_t)data,
	};

	return ioctl(fd, request, &range);
}

bool filter_export(int fd, __u64 stamp, __u64 offset, void *data, size_t len)
{
	if (!range_ioctl(fd, BLOOM_IOC_EXPORT, stamp, offset, data, len))
		return true;
	if (errno != ESTALE)
		fail_errno("cannot read the filter's bits");
	return false;
}

void filter_import(int fd, __u64 offset, const void *data, size_t len)
{
	if (range_ioctl(fd, BLOOM_IOC_IMPORT, 0, offset, data, len))
		fail_errno("cannot write the filter's bits");
}
