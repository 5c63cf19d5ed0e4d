// SPDX-License-Identifier: GPL-2.0
/*
 * The locks on a filter's file. They belong to an open file, which fork() shares. So this lists the
 * descriptors that hold them, and takes those from a child, which could outlive a killed holder.
 */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "file.h"
#include "file_lock.h"

/* Older kernels' headers lack these. */
#define CEPH_MAGIC		0x00c36400
#define CIFS_MAGIC		0xff534d42
#define SMB2_MAGIC		0xfe534d42

/**
 * struct lock - a descriptor for locks
 * @fd: the descriptor
 * @for_writers: it is from kbloom_lock_out_writers(). A child keeps it, as it keeps the handle.
 * @file: which file that is for
 * @next: in the list of all
 */
struct lock {
	int fd;
	bool for_writers;
	struct stat file;
	struct lock *next;
};

static struct lock *all_locks;
/* This is held to open or close a listed descriptor, and by fork(). */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_list(void)
{
	pthread_mutex_lock(&list_lock);
}

static void unlock_list(void)
{
	pthread_mutex_unlock(&list_lock);
}

/*
 * The numbers stay taken, since the child's handles still have them and will close them. They leave
 * the list, as a child that has no use for those handles may give the numbers to other files.
 */
static void drop_parents_locks(void)
{
	int blank = all_locks ? open("/", O_PATH | O_CLOEXEC) : -1;
	struct lock **link = &all_locks, *lock;

	while ((lock = *link)) {
		if (lock->for_writers) {
			link = &lock->next;
			continue;
		}
		dup3(blank, lock->fd, O_CLOEXEC);
		*link = lock->next;
		free(lock);
	}
	if (blank >= 0)
		close(blank);
	unlock_list();
}

static void __attribute__((__constructor__)) watch_forks(void)
{
	pthread_atfork(lock_list, unlock_list, drop_parents_locks);
}

bool kbloom_is_on_network(int fd)
{
	static const u32 types[] = {
		NFS_SUPER_MAGIC, CIFS_MAGIC, SMB2_MAGIC, CEPH_MAGIC, V9FS_MAGIC, AFS_FS_MAGIC,
	};
	struct statfs64 system;
	u32 i;

	if (fstatfs64(fd, &system))
		return false;
	for (i = 0; i < ARRAY_SIZE(types); i++)
		if ((u32)system.f_type == types[i])
			return true;
	return false;
}

/* The writers of one process share their mappings. So they use one open file, and never wait for each other. */
static void join_other_writers(struct lock *lock)
{
	const struct lock *other;

	fstat(lock->fd, &lock->file);
	for (other = all_locks; other; other = other->next)
		if (other->for_writers && kbloom_same_inode(&other->file, &lock->file))
			dup3(other->fd, lock->fd, O_CLOEXEC);
}

static int open_listed(int at, const char *path, int flags, bool for_writers)
{
	struct lock *lock = calloc(1, sizeof(*lock));
	int fd;

	if (!lock)
		return -ENOMEM;
	lock_list();
	fd = openat(at, path, O_RDWR | O_CLOEXEC | flags);
	if (fd < 0) {
		fd = -errno;
		free(lock);
	} else {
		*lock = (struct lock){ fd, for_writers, .next = all_locks };
		if (for_writers)
			join_other_writers(lock);
		all_locks = lock;
	}
	unlock_list();
	return fd;
}

int kbloom_open_lock(int at, const char *path, int flags)
{
	return open_listed(at, path, flags, false);
}

/* Returns whether its locks were only the caller's. The caller holds the list's lock. */
static bool unlist(int fd)
{
	struct lock **link = &all_locks, *lock;
	bool is_own;

	while ((lock = *link) && lock->fd != fd)
		link = &lock->next;
	if (!lock)
		return false;
	*link = lock->next;
	is_own = !lock->for_writers;
	free(lock);
	return is_own;
}

void kbloom_close_lock(int fd)
{
	if (fd < 0)
		return;
	lock_list();
	/* Closing is not enough if a child has inherited a mapping of it. */
	if (unlist(fd)) {
		fcntl64(fd, F_OFD_SETLK, &(struct flock64){ .l_type = F_UNLCK });
		flock(fd, LOCK_UN);
	}
	close(fd);
	unlock_list();
}

void kbloom_hand_over_lock(int fd)
{
	lock_list();
	unlist(fd);
	unlock_list();
}

int kbloom_lock_byte(int fd, enum kbloom_file_lock lock, short type)
{
	struct flock64 range = { .l_type = type, .l_start = lock, .l_len = 1 };

	return fcntl64(fd, F_OFD_SETLKW, &range) ? -errno : 0;
}

bool kbloom_is_locked(int fd, enum kbloom_file_lock lock)
{
	struct flock64 range = { .l_type = F_WRLCK, .l_start = lock, .l_len = 1 };

	return !fcntl64(fd, F_OFD_GETLK, &range) && range.l_type != F_UNLCK;
}

/* On a network flock() locks every byte, so it would wait for this process's own writers. */
int kbloom_lock_to_replace(int fd)
{
	if (kbloom_is_on_network(fd))
		return kbloom_lock_byte(fd, KBLOOM_LOCK_REPLACING, F_WRLCK);
	return flock(fd, LOCK_EX) ? -errno : 0;
}

int kbloom_lock_out_writers(int at, const char *path)
{
	int fd = open_listed(at, path, O_NOFOLLOW, true);
	int err = fd < 0 ? 0 : kbloom_lock_byte(fd, KBLOOM_LOCK_WRITERS, F_WRLCK);

	if (err)
		kbloom_close_lock(fd);
	return err ?: fd;
}
