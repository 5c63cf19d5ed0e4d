// SPDX-License-Identifier: GPL-2.0
/* The ioctls. Each returns its result, or a negative errno. */
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>

#include "ioctls.h"

static int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

static int set_name(char field[BLOOM_NAME_SIZE], const char *name)
{
	if (!*name || strlen(name) >= BLOOM_NAME_SIZE)
		return -EINVAL;
	memcpy(field, name, strlen(name));
	return 0;
}

static int call_with_name(int fd, unsigned long request, const char *name)
{
	struct bloom_name arg = { .size = sizeof(arg) };

	return set_name(arg.name, name) ?: call(fd, request, &arg);
}

int ioctl_plan(int device, const struct bloom_spec *spec, struct bloom_info *info)
{
	*info = (struct bloom_info){ .size = sizeof(*info), .spec = *spec };
	return call(device, BLOOM_IOC_PLAN, info);
}

int ioctl_create(int device, const char *name, const struct bloom_spec *spec)
{
	struct bloom_create arg = { .size = sizeof(arg), .spec = *spec };

	return (name ? set_name(arg.name, name) : 0) ?: call(device, BLOOM_IOC_CREATE, &arg);
}

int ioctl_open(int device, const char *name)
{
	return call_with_name(device, BLOOM_IOC_OPEN, name);
}

int ioctl_destroy(int device, const char *name)
{
	return call_with_name(device, BLOOM_IOC_DESTROY, name);
}

int ioctl_list(int device, struct bloom_list *entry)
{
	entry->size = sizeof(*entry);
	return call(device, BLOOM_IOC_LIST, entry);
}

int ioctl_info(int filter, __u32 flags, struct bloom_info *info)
{
	*info = (struct bloom_info){ .size = sizeof(*info), .flags = flags };
	return call(filter, BLOOM_IOC_INFO, info);
}

int ioctl_clear(int filter)
{
	struct bloom_clear arg = { .size = sizeof(arg) };

	return call(filter, BLOOM_IOC_CLEAR, &arg);
}

int ioctl_publish(int filter, const char *name)
{
	return call_with_name(filter, BLOOM_IOC_PUBLISH, name);
}

int ioctl_restrict(int filter, __u32 allow)
{
	struct bloom_restrict arg = { .size = sizeof(arg), .allow = allow };

	return call(filter, BLOOM_IOC_RESTRICT, &arg);
}

int ioctl_with_other(int filter, unsigned long request, int other)
{
	struct bloom_other arg = { .size = sizeof(arg), .fd = other };

	return call(filter, request, &arg);
}

int ioctl_range(int filter, unsigned long request, __u32 flags, __u64 stamp, __u64 offset,
		const void *data, size_t len)
{
	struct bloom_range range = {
		.size = sizeof(range),
		.flags = flags,
		.stamp = stamp,
		.offset = offset,
		.length = len,
		.data = (uintptr_t)data,
	};

	return call(filter, request, &range);
}

void batch_skip_done(struct bloom_batch *batch)
{
	const __u32 *lengths = (const __u32 *)(uintptr_t)batch->lengths;
	__u32 i;

	for (i = 0; i < batch->done; i++)
		batch->keys += lengths ? lengths[i] : batch->width;
	batch->lengths += lengths ? batch->done * sizeof(*lengths) : 0;
	batch->results += batch->results ? batch->done : 0;
	batch->count -= batch->done;
}

int ioctl_batch(int filter, unsigned long request, struct bloom_batch *batch)
{
	struct bloom_batch rest = *batch;
	int err;

	rest.size = sizeof(rest);
	batch->done = 0;
	batch->present = 0;
	for (;;) {
		rest.done = 0;
		rest.present = 0;
		err = call(filter, request, &rest);
		batch->done += rest.done;
		batch->present += rest.present;
		/* Being stopped and continued interrupts a batch, even with no handler. */
		if (err != -EINTR)
			return err;
		batch_skip_done(&rest);
	}
}
