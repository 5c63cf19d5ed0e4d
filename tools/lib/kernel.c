// SPDX-License-Identifier: GPL-2.0
/* The back end for the module's filters: ioctls, and mapped memory to test keys in. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "handle.h"
#include "mapping.h"

struct kernel_filter {
	struct kbloom handle;
	int fd;
	struct kbloom_mapping *mapping;
	int lock_fd;	/* an open file that is this handle's alone: @fd, another, or negative if none yet */
};

static int fd_of(struct kbloom *handle)
{
	return container_of(handle, struct kernel_filter, handle)->fd;
}

static struct kbloom_mapping *mapping_of(struct kbloom *handle)
{
	return container_of(handle, struct kernel_filter, handle)->mapping;
}

static int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

static int call_device(unsigned long request, void *arg)
{
	int fd = open(BLOOM_DEVICE, O_RDWR | O_CLOEXEC), result;

	if (fd < 0 && (errno == ENOENT || errno == ENXIO))
		return -ENODEV;
	if (fd < 0)
		return errno == EPERM ? -EACCES : -errno;
	result = call(fd, request, arg);
	close(fd);
	return result;
}

static int kernel_batch(struct kbloom *handle, enum bloom_op op, struct kbloom_keys *keys)
{
	static const unsigned long requests[] = {
		[BLOOM_OP_TEST] = BLOOM_IOC_TEST,
		[BLOOM_OP_ADD] = BLOOM_IOC_ADD,
		[BLOOM_OP_TEST_AND_ADD] = BLOOM_IOC_TEST_AND_ADD,
		[BLOOM_OP_REMOVE] = BLOOM_IOC_REMOVE,
	};
	struct bloom_batch batch = {
		.size = sizeof(batch),
		.keys = (uintptr_t)keys->data,
		.lengths = (uintptr_t)keys->lengths,
		.results = (uintptr_t)keys->results,
		.count = keys->count,
		.width = keys->width,
	};
	int err = call(fd_of(handle), requests[op], &batch);

	keys->done = batch.done;
	keys->present = batch.present;
	return err;
}

/* This serves every change, and any test whose mapping is missing or out of date. */
static noinline int apply_slowly(struct kbloom *handle, enum bloom_op op, const void *key, size_t len)
{
	struct kbloom_keys keys = { .data = key, .width = len, .count = 1 };
	int result = -EAGAIN;

	if (op == BLOOM_OP_TEST && kbloom_mapping_renew(mapping_of(handle), fd_of(handle)))
		result = kbloom_mapping_test(mapping_of(handle), key, len);
	return result >= 0 ? result : kbloom_batch(handle, op, &keys) ?: (int)keys.present;
}

static int kernel_apply(struct kbloom *handle, enum bloom_op op, const void *key, size_t len)
{
	int result = op == BLOOM_OP_TEST ? kbloom_mapping_test(mapping_of(handle), key, len) : -EAGAIN;

	return likely(result >= 0) ? result : apply_slowly(handle, op, key, len);
}

static int kernel_info(struct kbloom *handle, struct bloom_info *info)
{
	struct bloom_info whole = { .size = min_t(size_t, info->size, sizeof(whole)),
				    .flags = info->flags };
	size_t size = whole.size;
	int err = call(fd_of(handle), BLOOM_IOC_INFO, &whole);

	/* Members that the module does not know stay zero. */
	if (!err)
		memcpy(info, &whole, size);
	return err;
}

static int kernel_clear(struct kbloom *handle)
{
	struct bloom_clear arg = { .size = sizeof(arg) };

	return call(fd_of(handle), BLOOM_IOC_CLEAR, &arg);
}

static int call_with_other(struct kbloom *handle, unsigned long request, struct kbloom *other)
{
	struct bloom_other arg = { .size = sizeof(arg), .fd = fd_of(other) };

	return call(fd_of(handle), request, &arg);
}

static int kernel_merge(struct kbloom *handle, struct kbloom *other)
{
	return call_with_other(handle, BLOOM_IOC_MERGE, other);
}

static int kernel_swap(struct kbloom *handle, struct kbloom *other)
{
	return call_with_other(handle, BLOOM_IOC_SWAP, other);
}

static int kernel_transfer(struct kbloom *handle, const struct bloom_range *range, bool import)
{
	struct bloom_range arg = *range;

	arg.size = sizeof(arg);
	return call(fd_of(handle), import ? BLOOM_IOC_IMPORT : BLOOM_IOC_EXPORT, &arg);
}

static int kernel_flock(struct kbloom *handle, int operation)
{
	struct kernel_filter *filter = container_of(handle, struct kernel_filter, handle);

	if (filter->lock_fd < 0)
		filter->lock_fd = kbloom_lend(handle, BLOOM_ALLOW_TEST | BLOOM_ALLOW_ADD);
	if (filter->lock_fd < 0)
		return filter->lock_fd;
	return flock(filter->lock_fd, operation) ? -errno : 0;
}

static void kernel_close(struct kbloom *handle)
{
	int lock_fd = container_of(handle, struct kernel_filter, handle)->lock_fd;

	if (lock_fd >= 0 && lock_fd != fd_of(handle))
		close(lock_fd);
	kbloom_mapping_free(mapping_of(handle));
	close(fd_of(handle));
	free(handle);
}

static const struct kbloom_back_end kernel_back_end = {
	.apply = kernel_apply,
	.batch = kernel_batch,
	.info = kernel_info,
	.clear = kernel_clear,
	.merge = kernel_merge,
	.swap = kernel_swap,
	.transfer = kernel_transfer,
	.flock = kernel_flock,
	.close = kernel_close,
};

bool kbloom_is_in_kernel(const struct kbloom *handle)
{
	return handle->back_end == &kernel_back_end;
}

/* Make a handle that owns @fd, which may also be a negative errno to pass on. */
static int wrap(int fd, struct kbloom **handle)
{
	struct kernel_filter *filter;

	if (fd < 0)
		return fd;
	filter = malloc(sizeof(*filter));
	if (filter)
		*filter = (struct kernel_filter){ { &kernel_back_end }, fd, kbloom_mapping_create(), fd };
	if (!filter || !filter->mapping) {
		free(filter);
		close(fd);
		return -ENOMEM;
	}
	*handle = &filter->handle;
	return 0;
}

int kbloom_create_in_kernel(const struct bloom_spec *spec, struct kbloom **handle)
{
	struct bloom_create arg = { .size = sizeof(arg), .spec = *spec };

	return wrap(call_device(BLOOM_IOC_CREATE, &arg), handle);
}

static int fill_name(struct bloom_name *arg, const char *name)
{
	*arg = (struct bloom_name){ .size = sizeof(*arg) };
	if (strlen(name) >= sizeof(arg->name))
		return -EINVAL;
	memcpy(arg->name, name, strlen(name));
	return 0;
}

int kbloom_open(const char *name, struct kbloom **handle)
{
	struct bloom_name arg;

	return fill_name(&arg, name) ?: wrap(call_device(BLOOM_IOC_OPEN, &arg), handle);
}

int kbloom_open_fd(int fd, struct kbloom **handle)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	int err;

	if (call(fd, BLOOM_IOC_INFO, &info))
		return -EBADF;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	err = wrap(fd < 0 ? -errno : fd, handle);
	/* Others may have inherited the same open file, and flock() would not keep them out. */
	if (!err)
		container_of(*handle, struct kernel_filter, handle)->lock_fd = -1;
	return err;
}

int kbloom_publish(struct kbloom *handle, const char *name)
{
	struct bloom_name arg;

	if (!kbloom_is_in_kernel(handle))
		return -EOPNOTSUPP;
	return fill_name(&arg, name) ?: call(fd_of(handle), BLOOM_IOC_PUBLISH, &arg);
}

int kbloom_destroy(const char *name)
{
	struct bloom_name arg;

	return fill_name(&arg, name) ?: call_device(BLOOM_IOC_DESTROY, &arg);
}

int kbloom_next_name(uint64_t *id, char name[BLOOM_NAME_SIZE])
{
	struct bloom_list arg = { .size = sizeof(arg), .id = *id };
	int err = call_device(BLOOM_IOC_LIST, &arg);

	if (err)
		return err;
	*id = arg.id;
	memcpy(name, arg.name, sizeof(arg.name));
	return 0;
}

int kbloom_lend(struct kbloom *handle, uint32_t allow)
{
	struct bloom_restrict arg = { .size = sizeof(arg), .allow = allow };

	if (!kbloom_is_in_kernel(handle))
		return -EOPNOTSUPP;
	return call(fd_of(handle), BLOOM_IOC_RESTRICT, &arg);
}
