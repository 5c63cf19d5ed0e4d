// SPDX-License-Identifier: GPL-2.0
/* /dev/bloom and filter descriptors. Each has a table of ioctls, which dispatch() runs. */
#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <net/net_namespace.h>

#include "internal.h"
#include "memory.h"

union bloom_argument {
	struct {
		u32 size;
		u32 flags;
	};
	struct bloom_batch batch;
	struct bloom_create create;
	struct bloom_info info;
	struct bloom_list list;
	struct bloom_name name;
	struct bloom_other other;
	struct bloom_range range;
	struct bloom_restrict restriction;
};

#define ALLOW_ALL	U32_MAX

/* A filter, and the BLOOM_ALLOW_* of the descriptor through which it was reached. */
struct bloom_handle {
	struct bloom_filter *filter;
	u32 allowed;
};

enum bloom_reply {
	REPLY_NEVER,
	REPLY_ON_SUCCESS,
	REPLY_ALWAYS,
};

/*
 * @min_size is that of the struct in the first release that had it, and never changes.
 * A command with no @allowed_by is refused to every restricted descriptor.
 */
struct bloom_command {
	int (*run)(const struct bloom_handle *handle, union bloom_argument *arg);
	u32 min_size;
	u32 size;
	u32 known_flags;
	u32 allowed_by;
	enum bloom_reply reply;
	bool uses_names;
};

static const struct file_operations filter_fops, restricted_fops;

/* As for BPF's maps, the restriction lies in the file's mode, which no holder can change. */
static struct file *file_of(struct bloom_filter *filter, u32 allowed)
{
	return anon_inode_getfile("[bloom]", allowed == ALLOW_ALL ? &filter_fops : &restricted_fops,
				  filter, allowed & BLOOM_ALLOW_ADD ? O_RDWR : O_RDONLY);
}

static u32 allowed_through(const struct file *file)
{
	if (file->f_op == &filter_fops)
		return ALLOW_ALL;
	return BLOOM_ALLOW_TEST | (file->f_mode & FMODE_WRITE ? BLOOM_ALLOW_ADD : 0);
}

static struct net *caller_net(void)
{
	return current->nsproxy->net_ns;
}

static bool may_use_names(void)
{
	return ns_capable(caller_net()->user_ns, CAP_NET_ADMIN);
}

/*
 * Give the caller's reference to a new descriptor. Others can use the filter as soon
 * as it has a name, so it gets one only when nothing else can fail.
 */
static int install(struct bloom_filter *filter, const char *name, u32 allowed)
{
	struct file *file;
	int fd, err;

	if (IS_ERR(filter))
		return PTR_ERR(filter);
	file = file_of(filter, allowed);
	if (IS_ERR(file)) {
		bloom_filter_put(filter);
		return PTR_ERR(file);
	}
	file->f_mapping = bloom_address_space;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0) {
		fput(file);
		return fd;
	}
	err = name ? bloom_publish(filter, caller_net(), name) : 0;
	if (err) {
		put_unused_fd(fd);
		fput(file);
		return err;
	}
	fd_install(fd, file);
	return fd;
}

static int run_plan(const struct bloom_handle *none, union bloom_argument *arg)
{
	return bloom_plan(&arg->info);
}

static int run_create(const struct bloom_handle *none, union bloom_argument *arg)
{
	const char *name = arg->create.name[0] ? arg->create.name : NULL;
	struct bloom_filter *filter;

	if (name) {
		struct bloom_filter *rival;

		if (!may_use_names())
			return -EPERM;
		/* bloom_publish() checks again, but failing now saves a large allocation. */
		rival = bloom_lookup(caller_net(), name, false);
		if (!IS_ERR(rival)) {
			bloom_filter_put(rival);
			return -EEXIST;
		}
		if (rival != ERR_PTR(-ENOENT))
			return PTR_ERR(rival);
	}
	filter = bloom_filter_create(&arg->create.spec);
	if (!IS_ERR(filter))
		bloom_filter_claim(filter);
	return install(filter, name, ALLOW_ALL);
}

static int run_open(const struct bloom_handle *none, union bloom_argument *arg)
{
	return install(bloom_lookup(caller_net(), arg->name.name, false), NULL, ALLOW_ALL);
}

static int run_destroy(const struct bloom_handle *none, union bloom_argument *arg)
{
	return bloom_destroy(caller_net(), arg->name.name);
}

static int run_list(const struct bloom_handle *none, union bloom_argument *arg)
{
	return bloom_next_name(caller_net(), &arg->list.id, arg->list.name);
}

static int run_test(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_user_batch(handle->filter, BLOOM_OP_TEST, &arg->batch);
}

static int run_add(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_user_batch(handle->filter, BLOOM_OP_ADD, &arg->batch);
}

static int run_test_and_add(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_user_batch(handle->filter, BLOOM_OP_TEST_AND_ADD, &arg->batch);
}

static int run_remove(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_user_batch(handle->filter, BLOOM_OP_REMOVE, &arg->batch);
}

static int run_info(const struct bloom_handle *handle, union bloom_argument *arg)
{
	struct bloom_info *info = &arg->info;
	int err;

	if (handle->allowed == ALLOW_ALL)
		return bloom_get_info(handle->filter, info);
	if (info->flags & BLOOM_INFO_F_ZERO)
		return -EACCES;
	/* A full scan would let a restricted caller keep the memory past a swap. */
	info->flags |= BLOOM_INFO_F_SAMPLE;
	err = bloom_get_info(handle->filter, info);
	info->spec.flags &= ~BLOOM_SPEC_F_SEED;
	memset(info->spec.seed, 0, sizeof(info->spec.seed));
	return err;
}

static int run_restrict(const struct bloom_handle *handle, union bloom_argument *arg)
{
	u32 allow = arg->restriction.allow;

	if ((allow & ~BLOOM_ALLOW_ADD) != BLOOM_ALLOW_TEST || arg->restriction.reserved)
		return -EINVAL;
	if (allow & ~handle->allowed)
		return -EACCES;
	bloom_filter_get(handle->filter);
	return install(handle->filter, NULL, allow);
}

static int run_clear(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_clear(handle->filter);
}

static int run_publish(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return bloom_publish(handle->filter, caller_net(), arg->name.name);
}

/* A page at a time goes through a buffer, so that no fault is taken with the filter locked. */
static int transfer(struct bloom_filter *filter, const struct bloom_range *range, bool import)
{
	u8 __user *user = u64_to_user_ptr(range->data);
	__le64 *buffer;
	u64 at = 0;
	int err;

	if (!IS_ALIGNED(range->offset | range->length, sizeof(*buffer)))
		return -EINVAL;
	buffer = kmalloc(PAGE_SIZE, GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	do {
		size_t bytes = min_t(u64, range->length - at, PAGE_SIZE);

		if (import && copy_from_user(buffer, user + at, bytes))
			err = -EFAULT;
		else
			err = bloom_filter_transfer(filter, range, at, buffer, bytes, import);
		if (!err && !import && copy_to_user(user + at, buffer, bytes))
			err = -EFAULT;
		if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
		at += bytes;
	} while (!err && at < range->length);
	kfree(buffer);
	return err;
}

static int run_export(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return transfer(handle->filter, &arg->range, false);
}

static int run_import(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return transfer(handle->filter, &arg->range, true);
}

static int with_other(struct bloom_filter *filter, const struct bloom_other *other,
		      int (*action)(struct bloom_filter *, struct bloom_filter *))
{
	struct file *file;
	int err;

	if (other->reserved)
		return -EINVAL;
	file = fget(other->fd);
	if (!file)
		return -EBADF;
	if (file->f_op == &filter_fops)
		err = action(filter, file->private_data);
	else
		err = file->f_op == &restricted_fops ? -EACCES : -EBADF;
	fput(file);
	return err;
}

static int run_merge(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return with_other(handle->filter, &arg->other, bloom_merge);
}

static int run_swap(const struct bloom_handle *handle, union bloom_argument *arg)
{
	return with_other(handle->filter, &arg->other, bloom_swap);
}

/* @last is the last field that the struct had in its first release. */
#define COMMAND(first, ioctl, function, type, last, ...)		\
	[BLOOM_IOC_##ioctl - (first)] = {				\
		.run = function,					\
		.min_size = offsetofend(struct type, last),		\
		.size = sizeof(struct type),				\
		__VA_ARGS__						\
	}
#define ON_DEVICE(...)	COMMAND(BLOOM_IOC_PLAN, __VA_ARGS__)
#define ON_FILTER(...)	COMMAND(BLOOM_IOC_TEST, __VA_ARGS__)

static const struct bloom_command device_commands[] = {
	ON_DEVICE(PLAN, run_plan, bloom_info, reserved, .reply = REPLY_ON_SUCCESS),
	ON_DEVICE(CREATE, run_create, bloom_create, name),
	ON_DEVICE(OPEN, run_open, bloom_name, name, .uses_names = true),
	ON_DEVICE(DESTROY, run_destroy, bloom_name, name, .uses_names = true),
	ON_DEVICE(LIST, run_list, bloom_list, name, .uses_names = true, .reply = REPLY_ON_SUCCESS),
};

static const struct bloom_command filter_commands[] = {
	ON_FILTER(TEST, run_test, bloom_batch, present, .reply = REPLY_ALWAYS,
		  .allowed_by = BLOOM_ALLOW_TEST),
	ON_FILTER(ADD, run_add, bloom_batch, present, .reply = REPLY_ALWAYS,
		  .allowed_by = BLOOM_ALLOW_ADD),
	ON_FILTER(TEST_AND_ADD, run_test_and_add, bloom_batch, present, .reply = REPLY_ALWAYS,
		  .allowed_by = BLOOM_ALLOW_ADD),
	ON_FILTER(INFO, run_info, bloom_info, reserved, .reply = REPLY_ON_SUCCESS,
		  .known_flags = BLOOM_INFO_F_SAMPLE | BLOOM_INFO_F_ZERO,
		  .allowed_by = BLOOM_ALLOW_TEST),
	ON_FILTER(CLEAR, run_clear, bloom_clear, flags),
	ON_FILTER(PUBLISH, run_publish, bloom_name, name, .uses_names = true),
	ON_FILTER(EXPORT, run_export, bloom_range, data,
		  .known_flags = BLOOM_RANGE_F_EXTRA | BLOOM_RANGE_F_LEVELS),
	ON_FILTER(IMPORT, run_import, bloom_range, data,
		  .known_flags = BLOOM_RANGE_F_EXTRA | BLOOM_RANGE_F_LEVELS),
	ON_FILTER(MERGE, run_merge, bloom_other, reserved),
	ON_FILTER(SWAP, run_swap, bloom_other, reserved),
	ON_FILTER(REMOVE, run_remove, bloom_batch, present, .reply = REPLY_ALWAYS),
	ON_FILTER(RESTRICT, run_restrict, bloom_restrict, reserved, .allowed_by = BLOOM_ALLOW_TEST),
};

static long dispatch(const struct bloom_command *commands, unsigned int count, unsigned int index,
		     const struct bloom_handle *handle, void __user *user)
{
	const struct bloom_command *command;
	union bloom_argument arg;
	u32 size;
	int ret;

	if (index >= count)
		return -ENOTTY;
	command = &commands[array_index_nospec(index, count)];
	if (command->uses_names && !may_use_names())
		return -EPERM;

	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	ret = copy_struct_from_user(&arg, command->size, user, size);
	if (ret)
		return ret;
	/* The reply has only the fields that both the caller and the kernel know. */
	size = min(size, command->size);

	/* Only batches always reply. A batch must not start if it cannot report its progress. */
	if (command->reply == REPLY_ALWAYS) {
		arg.batch.done = 0;
		arg.batch.present = 0;
		if (copy_to_user(user, &arg, size))
			return -EFAULT;
	}
	if (arg.flags & ~command->known_flags)
		return -EINVAL;
	if (handle && handle->allowed != ALLOW_ALL && !(handle->allowed & command->allowed_by))
		return -EACCES;

	ret = command->run(handle, &arg);

	if (command->reply == REPLY_ALWAYS || (command->reply == REPLY_ON_SUCCESS && !ret))
		if (copy_to_user(user, &arg, size))
			return -EFAULT;
	return ret;
}

static long filter_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	const struct bloom_handle handle = { file->private_data, allowed_through(file) };

	bloom_filter_enter(handle.filter);
	return dispatch(filter_commands, ARRAY_SIZE(filter_commands), cmd - BLOOM_IOC_TEST,
			&handle, (void __user *)arg);
}

static int filter_mmap(struct file *file, struct vm_area_struct *vma)
{
	return bloom_user_map(file->private_data, vma);
}

static struct bloom_flock *flock_of(const struct file *file)
{
	return &bloom_entry_of(file->private_data)->flock;
}

/* A restricted descriptor is not trusted to unlock, so it gets only a lease. */
static int filter_flock(struct file *file, int cmd, struct file_lock *request)
{
	u32 allowed = allowed_through(file);

	if (!(allowed & BLOOM_ALLOW_ADD))
		return -EACCES;
	return bloom_flock_request(flock_of(file), file, cmd, request, allowed != ALLOW_ALL);
}

static int filter_release(struct inode *inode, struct file *file)
{
	/* The VFS unlocks at close only the locks that it keeps itself. */
	bloom_flock_release(flock_of(file), file);
	bloom_filter_put(file->private_data);
	return 0;
}

static const struct file_operations filter_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = filter_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = filter_mmap,
	.flock = filter_flock,
	.release = filter_release,
};

/* A restricted descriptor has no mmap(), because a mapping would show the seed. */
static const struct file_operations restricted_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = filter_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.flock = filter_flock,
	.release = filter_release,
};

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return dispatch(device_commands, ARRAY_SIZE(device_commands), cmd - BLOOM_IOC_PLAN, NULL,
			(void __user *)arg);
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bloom",
	.fops = &device_fops,
	.mode = 0600,
};

int __init bloom_device_init(void)
{
	int err = bloom_user_batch_init();

	if (err)
		return err;
	err = misc_register(&device);
	if (err)
		bloom_user_batch_exit();
	return err;
}

void bloom_device_exit(void)
{
	misc_deregister(&device);
	bloom_user_batch_exit();
}
