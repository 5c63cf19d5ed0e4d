// SPDX-License-Identifier: GPL-2.0
/* The ioctls as commands want them: on an error these exit. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../lib/explain.h"
#include "../lib/ioctls.h"
#include "../lib/message.h"
#include "device.h"
#include "words.h"

/* nftables lets go of a deleted rule's filter only after a grace period. */
#define DESTROY_TRIES		100
#define DESTROY_PAUSE_US	20000

/* What BLOOM_INFO_F_SAMPLE reads, and the keys in it that give an estimate good to about 3%. */
#define SAMPLE_BYTES		(1 << 20)
#define ENOUGH_SAMPLED_KEYS	1000

static int device(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(BLOOM_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		fail_on(explain_device(-errno));
	return fd;
}

static int checked(int result, const char *action)
{
	if (result < 0)
		fail("cannot %s: %s", action, result == -EACCES ? NOT_ALLOWED : strerror(-result));
	return result;
}

static int checked_name(int result, const char *action, const char *name)
{
	if (result < 0)
		fail_on(explain_name(result, action, name));
	return result;
}

int device_try_plan(const struct bloom_spec *spec, struct bloom_info *info)
{
	return ioctl_plan(device(), spec, info);
}

struct bloom_info device_plan(const struct bloom_spec *spec)
{
	struct bloom_info info;
	int err = device_try_plan(spec, &info);

	if (err)
		fail_on(explain_plan(err));
	return info;
}

int device_create(const char *name, const struct bloom_spec *spec)
{
	__u64 bytes = device_plan(spec).bytes;
	int fd = ioctl_create(device(), name, spec);

	if (fd < 0)
		fail_on(explain_create(fd, name, bytes));
	return fd;
}

int device_find(const char *name)
{
	int fd = ioctl_open(device(), name);

	return fd == -ENOENT ? -1 : checked_name(fd, "open", name);
}

static bool is_descriptor(const char *name)
{
	return starts_with(span_of(name), DESCRIPTORS);
}

static int inherited(const char *path)
{
	struct bloom_info info;
	__u64 fd;

	if (!parse_number(span_of(path + strlen(DESCRIPTORS)), INT_MAX, &fd) || fcntl(fd, F_GETFD) < 0)
		fail("%s is not an open descriptor; sudo and container tools close them unless told not to",
		     quote(path));
	if (ioctl_info(fd, BLOOM_INFO_F_SAMPLE, &info))
		fail("%s is not a filter's descriptor; to read keys from a file, put -i before it",
		     quote(path));
	return fd;
}

int device_open(const char *name)
{
	if (is_descriptor(name))
		return inherited(name);
	return checked_name(ioctl_open(device(), name), "open", name);
}

bool device_lacks(const char *name)
{
	int fd;

	if (is_descriptor(name))
		return false;
	fd = ioctl_open(device(), name);
	if (fd >= 0)
		close(fd);
	return fd == -ENOENT || fd == -EINVAL;
}

void device_destroy(const char *name)
{
	int tries = DESTROY_TRIES, err;

	while ((err = ioctl_destroy(device(), name)) == -EBUSY && --tries)
		usleep(DESTROY_PAUSE_US);
	checked_name(err, "destroy", name);
}

bool device_next_info(struct bloom_list *entry, __u32 flags, struct bloom_info *info)
{
	for (;;) {
		int err = ioctl_list(device(), entry), fd;

		if (err == -ENOENT)
			return false;
		checked_name(err, "list the filters after", entry->name);
		/* It may have been destroyed meanwhile, and its name even used again. */
		fd = device_find(entry->name);
		if (fd < 0)
			continue;
		*info = filter_survey(fd, flags);
		close(fd);
		if (info->id == entry->id)
			return true;
	}
}

struct bloom_info filter_info(int fd, __u32 flags)
{
	struct bloom_info info;

	checked(ioctl_info(fd, flags, &info), "examine the filter");
	return info;
}

struct bloom_info filter_survey(int fd, __u32 flags)
{
	struct bloom_info info = filter_info(fd, flags | BLOOM_INFO_F_SAMPLE), whole;
	__u64 samples = info.spec.bits / 8 / SAMPLE_BYTES + 1;

	if (info.spec.bits / 8 <= SAMPLE_BYTES || info.estimated_keys / samples >= ENOUGH_SAMPLED_KEYS)
		return info;
	/* The counters stay those of the first answer, which may have zeroed them. */
	whole = filter_info(fd, 0);
	if (whole.stamp == info.stamp) {
		info.set_bits = whole.set_bits;
		info.estimated_keys = whole.estimated_keys;
		info.estimated_fp_rate = whole.estimated_fp_rate;
	}
	return info;
}

int filter_restrict(int fd, __u32 allow)
{
	int restricted = ioctl_restrict(fd, allow);

	if (restricted == -ENOTTY)
		fail("the loaded module is too old to lend a filter; reboot, or load the new one");
	return checked(restricted, "lend the filter");
}

void filter_clear(int fd)
{
	checked(ioctl_clear(fd), "clear the filter");
}

void filter_publish(int fd, const char *name)
{
	checked_name(ioctl_publish(fd, name), "create", name);
}

bool filter_try_publish(int fd, const char *name)
{
	int err = ioctl_publish(fd, name);

	return err != -EEXIST && !checked_name(err, "create", name);
}

/* A sixteenth more than the estimates covers their error. */
static __u64 capacity_for_both(int fd, int other)
{
	__u64 keys = filter_info(fd, 0).estimated_keys + filter_info(other, 0).estimated_keys;

	return keys + keys / 16 + 16;
}

void filter_merge(int fd, int other)
{
	int err = ioctl_with_other(fd, BLOOM_IOC_MERGE, other);

	if (err == -ENOSPC)
		fail("the filter has no room for all the keys at its error rate, so nothing was changed; filters made with -n %llu would merge, or add the other's keys from their source",
		     capacity_for_both(fd, other));
	if (err == -EDQUOT || err == -ENOMEM)
		fail("cannot merge: %s", explain_no_room(err, BLOOM_KIND_GROWING));
	checked(err, "merge");
}

void filter_swap(int fd, int other)
{
	int err = ioctl_with_other(fd, BLOOM_IOC_SWAP, other);

	/* Their keys have been compared already. */
	if (err == -EXDEV)
		fail("a firewall rule or a module removes keys from the filter, so its replacement needs --kind slots too");
	checked(err, "swap");
}

bool filter_export(int fd, __u32 flags, __u64 stamp, __u64 offset, void *data, size_t len)
{
	int err = ioctl_range(fd, BLOOM_IOC_EXPORT, flags, stamp, offset, data, len);

	return err != -ESTALE && !checked(err, "read the filter's bits");
}

void filter_import(int fd, __u32 flags, __u64 offset, const void *data, size_t len)
{
	checked(ioctl_range(fd, BLOOM_IOC_IMPORT, flags, 0, offset, data, len),
		"write the filter's bits");
}
