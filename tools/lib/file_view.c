// SPDX-License-Identifier: GPL-2.0
/* Mapping one file under the core, and adding levels to it. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/growing/level_sizing.h"
#include "core/slots/table.h"
#include "file_view.h"
#include "private.h"

#define HEADER_WORDS		(sizeof(struct kbloom_header_pages) / sizeof(u64))
/* The kernel cuts a longer request short, unless the disk is set to read further ahead. */
#define READ_AHEAD_BYTES	(128 * 1024)
/* The header's time may lag by this part of the window. Slots allow for a tick, which is more. */
#define LATEST_PARTS		16

/* This is held to map a view's levels. fork() takes it too, so that no child gets half of a level. */
static pthread_mutex_t levels_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_levels(void)
{
	pthread_mutex_lock(&levels_lock);
}

static void unlock_levels(void)
{
	pthread_mutex_unlock(&levels_lock);
}

static void __attribute__((__constructor__)) watch_forks(void)
{
	pthread_atfork(lock_levels, unlock_levels, unlock_levels);
}

static struct bloom_storage *storage_of(const struct kbloom_file_view *view)
{
	return kbloom_core_of(view->filter)->storage;
}

/* The descriptor is for a lock, and for the synced write in append_level(). */
static int reopen(const struct kbloom_file_view *view)
{
	const struct kbloom_name *name = view->name;
	char path[sizeof("/proc/self/fd/-2147483648")];
	struct stat file;
	int fd = kbloom_open_lock(name->directory, name->name, O_NOFOLLOW | O_NONBLOCK | O_DSYNC);

	if (fd >= 0 && !fstat(fd, &file) && kbloom_same_inode(&file, &view->opened))
		return fd;
	kbloom_close_lock(fd);
	/* The file has lost its name. */
	sprintf(path, "/proc/self/fd/%d", view->fd);
	fd = kbloom_open_lock(AT_FDCWD, path, O_DSYNC);
	return fd == -ENOENT ? -ESTALE : fd;
}

static int lock_byte(int fd, enum kbloom_file_lock lock, bool interruptible)
{
	int err;

	do {
		err = kbloom_lock_byte(fd, lock, F_WRLCK);
	} while (err == -EINTR && !interruptible);
	return err;
}

int kbloom_lock_view(const struct kbloom_file_view *view, enum kbloom_file_lock lock)
{
	int fd = reopen(view), err = fd < 0 ? 0 : lock_byte(fd, lock, false);

	if (err)
		kbloom_close_lock(fd);
	return err ?: fd;
}

int kbloom_flock_view(const struct kbloom_file_view *view, struct mutex *held)
{
	int fd = reopen(view), err;

	if (fd < 0)
		return fd;
	mutex_unlock(held);
	err = kbloom_lock_to_replace(fd);
	mutex_lock(held);
	if (err)
		kbloom_close_lock(fd);
	return err ?: fd;
}

int kbloom_check_view_size(const struct kbloom_file_view *view, u64 size)
{
	struct stat64 file;

	if (fstat64(view->fd, &file))
		return -errno;
	return file.st_size < size ? -EBADMSG : 0;
}

void kbloom_read_view_ahead(const struct kbloom_file_view *view)
{
	u64 size = READ_ONCE(view->size), at;

	/* Reading a file that memory cannot hold would only push its first pages out again. */
	if (size / getpagesize() > sysconf(_SC_PHYS_PAGES) / 2)
		return;
	for (at = 0; at < size; at += READ_AHEAD_BYTES)
		posix_fadvise64(view->fd, at, READ_AHEAD_BYTES, POSIX_FADV_WILLNEED);
}

static struct kbloom_file_view *view_of_levels(struct bloom_level_file *file)
{
	return container_of(file, struct kbloom_file_view, levels);
}

static struct bloom_levels *levels_of(const struct kbloom_file_view *view)
{
	return storage_of(view)->state;
}

static int map_level(struct kbloom_file_view *view, const struct bloom_level_spec *given)
{
	struct bloom_level level = bloom_level_of_spec(given);
	u64 end = view->size + kbloom_whole_pages(given->bits / 8);
	int err = kbloom_check_view_size(view, end);

	if (err)
		return err;
	level.words = bloom_map_words(view->fd, view->writable, view->size,
				      bloom_geometry_words(&level.geometry));
	if (IS_ERR(level.words))
		return PTR_ERR(level.words);
	WRITE_ONCE(view->size, end);
	return bloom_growing_append(storage_of(view), &level);
}

/* The core indexes only by our copy of the state and of the table, which this checks first. */
static int map_new_levels(struct kbloom_file_view *view)
{
	struct bloom_levels *levels = levels_of(view);
	int ours = atomic_read(&levels->state), err = 0, ready, i;
	/* Pairs with the cmpxchg in append_level(): we see the level's entry. */
	int state = atomic_read_acquire(view->levels.state);
	struct bloom_level_table table;

	if (state == ours)
		return 0;
	ready = kbloom_read_level_table(view->pages, &view->spec, state, &table);
	if (ready < BLOOM_LEVELS_READY(ours) || BLOOM_LEVELS_USED(state) < BLOOM_LEVELS_USED(ours))
		return -EBADMSG;
	for (i = BLOOM_LEVELS_READY(ours); i < ready && !err; i++)
		err = map_level(view, &table.level[i]);
	/* Pairs with the acquire in bloom_levels_state(). */
	if (!err)
		atomic_set_release(&levels->state, state);
	return err;
}

/*
 * The core cannot fail here. So after an error it goes on with the levels that it has, apart from
 * the file's state, and the call fails when it returns.
 */
static int follow_levels(struct bloom_level_file *file)
{
	struct kbloom_file_view *view = view_of_levels(file);
	int err, state;

	lock_levels();
	err = view->error ? 0 : map_new_levels(view);
	if (err) {
		WRITE_ONCE(view->error, err);
		__atomic_store_n(&file->state, &levels_of(view)->state, __ATOMIC_RELEASE);
	}
	state = atomic_read(&levels_of(view)->state);
	unlock_levels();
	return state;
}

/* The caller has %KBLOOM_LOCK_ARRAYS as @lock, and has mapped all @index levels of the file. */
static int append_level(struct kbloom_file_view *view, int lock, u32 index, const struct bloom_level *level)
{
	struct bloom_level_spec given = bloom_spec_of_level(level);
	struct kbloom_file_level entry = kbloom_encode_level(&given);
	int err = READ_ONCE(view->error) ?: kbloom_check_view_size(view, view->size), state;
	atomic_t *shared = (atomic_t *)&view->pages->levels;

	if (err)
		return err;
	do {
		err = -posix_fallocate64(view->fd, view->size, kbloom_whole_pages(given.bits / 8));
	} while (err == -EINTR);
	/* Give back the part that was allocated. If that fails too, it is only unused. */
	if (err && ftruncate64(view->fd, view->size))
		return kbloom_disk_error(err);
	/* This syncs the entry and the file's size, but not the many pages that keys have changed. */
	if (!err && pwrite64(lock, &entry, sizeof(entry), offsetof(struct kbloom_header_pages, level[index])) < 0)
		err = -errno;
	if (err)
		return kbloom_disk_error(err);
	atomic64_set(&view->levels.keys[index], 0);
	do {
		state = atomic_read(shared);
	} while (atomic_cmpxchg(shared, state,
				BLOOM_LEVELS_STATE(BLOOM_LEVELS_USED(state), index + 1)) != state);
	follow_levels(&view->levels);
	return READ_ONCE(view->error);
}

static int append_next_level(struct kbloom_file_view *view, int lock)
{
	const struct bloom_levels *levels = levels_of(view);
	u32 ready = BLOOM_LEVELS_READY(bloom_levels_state(levels));
	struct bloom_level_totals totals = {};
	struct bloom_level level;

	while (totals.count < ready)
		bloom_count_level(&view->spec, &totals, &levels->level[totals.count]);
	/* This counts against every level, so a damaged one could make the file fill the disk. */
	if ((u64)atomic64_read(view->levels.precharged) > 2 * bloom_most_keys(totals.capacity))
		return -EBADMSG;
	if (bloom_plan_level(&view->spec, &totals, &level))
		return -ENOSPC;
	return append_level(view, lock, ready, &level);
}

static int grow(struct bloom_level_file *file)
{
	struct kbloom_file_view *view = view_of_levels(file);
	int lock = kbloom_lock_view(view, KBLOOM_LOCK_ARRAYS), err;

	if (lock < 0)
		return lock;
	err = bloom_levels_room(levels_of(view)) ? 0 : append_next_level(view, lock);
	kbloom_close_lock(lock);
	return err;
}

/* Other processes may have mapped any level of the file, so none can give way to another size. */
static int adopt_levels(struct kbloom_file_view *view, const struct bloom_levels *theirs)
{
	int lock = kbloom_lock_view(view, KBLOOM_LOCK_ARRAYS), err = 0;
	const struct bloom_levels *ours = levels_of(view);
	u32 i;

	if (lock < 0)
		return lock;
	for (i = 0; !err && i < BLOOM_LEVELS_USED(bloom_levels_state(theirs)); i++) {
		if (i >= BLOOM_LEVELS_READY(bloom_levels_state(ours)))
			err = append_level(view, lock, i, &theirs->level[i]);
		else if (!bloom_same_level(&ours->level[i], &theirs->level[i]))
			err = -ENOSPC;
	}
	kbloom_close_lock(lock);
	return err;
}

int kbloom_merge_into_view(struct kbloom_file_view *view, struct kbloom *other)
{
	const struct bloom_storage *theirs = kbloom_core_of(other)->storage;
	int err = 0;

	if (view->spec.kind == BLOOM_KIND_GROWING && !bloom_differences(&view->spec, &theirs->spec))
		err = adopt_levels(view, theirs->state);
	kbloom_read_view_ahead(view);
	return err ?: kbloom_merge(view->filter, other);
}

static void note_time(struct kbloom_file_view *view)
{
	atomic64_t *latest = (atomic64_t *)&view->pages->state[KBLOOM_STATE_LATEST];
	u64 now = bloom_env_wall_time(), noted;

	do {
		noted = atomic64_read(latest);
	} while (now > noted && now - noted > view->spec.window_ns / LATEST_PARTS &&
		 atomic64_cmpxchg(latest, noted, now) != noted);
}

int kbloom_enter_window(struct kbloom_file_view *view)
{
	int err;

	if (view->spec.kind == BLOOM_KIND_SLOTS) {
		note_time(view);
		return 0;
	}
	mutex_lock(&view->window_lock);
	if (view->window_fd < 0 || view->window_pid != getpid()) {
		kbloom_close_lock(view->window_fd);
		view->window_fd = reopen(view);
		view->window_pid = getpid();
	}
	err = view->window_fd < 0 ? view->window_fd :
				    lock_byte(view->window_fd, KBLOOM_LOCK_ARRAYS, view->interruptible);
	if (err)
		mutex_unlock(&view->window_lock);
	else
		note_time(view);
	return err;
}

void kbloom_leave_window(struct kbloom_file_view *view)
{
	note_time(view);
	if (view->spec.kind == BLOOM_KIND_SLOTS)
		return;
	kbloom_lock_byte(view->window_fd, KBLOOM_LOCK_ARRAYS, F_UNLCK);
	mutex_unlock(&view->window_lock);
}

static int share_levels(struct kbloom_file_view *view)
{
	view->levels = (struct bloom_level_file){
		.state = (atomic_t *)&view->pages->levels,
		.keys = (atomic64_t *)view->pages->counts,
		.precharged = (atomic64_t *)&view->pages->counts[KBLOOM_COUNT_PRECHARGED],
		.follow = follow_levels,
		.grow = grow,
	};
	levels_of(view)->file = &view->levels;
	return map_new_levels(view);
}

/* The state of a table starts with its &struct bloom_slots. */
static void share_ticks(const struct kbloom_header_pages *pages, struct bloom_slots *slots)
{
	slots->first_tick = le64toh(pages->state[KBLOOM_STATE_FIRST_TICK]) & BLOOM_TICK_MASK;
	atomic64_set(&slots->epoch, le64toh(pages->state[KBLOOM_STATE_EPOCH]));
}

/* The core makes a storage as usual. Then the words that all processes share move to the header. */
static int map_filter(struct kbloom_file_view *view)
{
	const struct bloom_spec *spec = &view->spec;
	bool has_prefixes = bloom_key_traits(spec->key.type)->prefixes;
	struct bloom_env *env = bloom_env_create_in_file(&(struct bloom_env_file){
		view->fd, view->writable,
		{ kbloom_keys_offset(spec), has_prefixes ? KBLOOM_PREFIXES_OFFSET : 0 },
		(atomic64_t *)&view->pages->state[KBLOOM_STATE_LATEST],
	});
	struct bloom_storage *storage;
	int err;

	if (!env)
		return -ENOMEM;
	storage = bloom_storage_create_on(env, spec, false);
	err = kbloom_create_on(storage, &view->filter);
	if (err)
		return err;
	BUILD_BUG_ON(KBLOOM_FILE_CLAIMS != BLOOM_CLAIMS);
	kfree(storage->claims);
	storage->claims = storage->kind->has_claims ? (atomic64_t *)view->pages->claims : NULL;
	if (spec->kind == BLOOM_KIND_GROWING)
		return share_levels(view);
	if (spec->kind == BLOOM_KIND_SLOTS)
		share_ticks(view->pages, storage->state);
	else if (spec->window_ns)
		kbloom_start_file_window(&view->window, storage, view->pages);
	return 0;
}

/* @first is a copy of the file's first page. */
static int map_file(struct kbloom_file_view *view, struct kbloom_header_pages *first,
		    struct kbloom_report *report)
{
	int err = kbloom_check_header(&first->header, sizeof(first->header), report);
	struct bloom_level_table table;
	void *pages;

	if (!err && report->spec.kind == BLOOM_KIND_GROWING &&
	    kbloom_read_level_table(first, &report->spec, le32toh(first->levels), &table) < 0)
		err = kbloom_report_flaw(report, -EBADMSG, KBLOOM_BAD_PAGES);
	if (err)
		return err;
	view->spec = report->spec;
	view->size = kbloom_keys_offset(&view->spec) + kbloom_whole_pages(report->filter_bytes);
	if (kbloom_check_view_size(view, view->size))
		return kbloom_report_flaw(report, -EBADMSG, KBLOOM_TRUNCATED);
	pages = bloom_map_words(view->fd, view->writable, 0, HEADER_WORDS);
	if (IS_ERR(pages))
		return kbloom_report_step(report, "map");
	view->pages = pages;
	err = kbloom_check_in_use(view->pages, report);
	if (err)
		return err;
	/* If the count is odd, this differs from it, so the first call looks at the name. */
	view->replacements = le32toh(first->replacements) & ~1U;
	err = map_filter(view);
	if (err == -EBADMSG)
		return kbloom_report_flaw(report, err, KBLOOM_TRUNCATED);
	errno = -err;
	return err ? kbloom_report_step(report, "map") : 0;
}

static int join_writers(struct kbloom_file_view *view)
{
	/* On a local disk this only tells a save that we are here, and nobody waits for it. */
	if (!kbloom_is_on_network(view->fd))
		return kbloom_lock_byte(view->fd, KBLOOM_LOCK_WRITERS, F_RDLCK);
	view->writers_fd = kbloom_lock_out_writers(view->name->directory, view->name->name);
	return min(view->writers_fd, 0);
}

/* Returns 1 if the file lost its name before we had read its count of replacements. */
static int open_file(struct kbloom_file_view *view, struct kbloom_report *report)
{
	const struct kbloom_name *name = view->name;
	struct kbloom_header_pages first = {};
	int err;

	view->fd = openat(name->directory, name->name, (view->writable ? O_RDWR : O_RDONLY) |
			  O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_LARGEFILE);
	if (view->fd < 0 || fstat(view->fd, &view->opened))
		return kbloom_report_step(report, view->writable && errno != ENOENT ? "change" : "open");
	if (!S_ISREG(view->opened.st_mode))
		return kbloom_report_flaw(report, -EINVAL, "is not a regular file");
	err = view->writable ? join_writers(view) : 0;
	if (err)
		return kbloom_report_error(report, err, "lock");
	/* Read-ahead would put the header in a large page, all of which each add would make dirty. */
	posix_fadvise(view->fd, 0, 0, POSIX_FADV_RANDOM);
	if (pread(view->fd, &first, KBLOOM_FILE_PAGE, 0) < 0)
		return kbloom_report_step(report, "read");
	if (!kbloom_names_file(name->directory, name->name, view->fd))
		return 1;
	if (kbloom_is_in_use(&first))
		return map_file(view, &first, report);
	posix_fadvise(view->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	err = kbloom_load(view->fd, 0, &view->filter, report);
	view->spec = report->spec;
	return err;
}

int kbloom_open_view(const struct kbloom_name *name, unsigned int flags,
		     struct kbloom_file_view **result, struct kbloom_report *report)
{
	int err;

	do {
		struct kbloom_file_view *view = malloc(sizeof(*view));

		if (!view)
			return -ENOMEM;
		*view = (struct kbloom_file_view){
			.name = name,
			.writable = !(flags & KBLOOM_READ_ONLY),
			.interruptible = flags & KBLOOM_INTERRUPTIBLE,
			.opener = getpid(),
			.writers_fd = -1,
			.window_fd = -1,
		};
		report->step = NULL;
		err = open_file(view, report);
		if (err)
			kbloom_close_view(view);
		else
			*result = view;
	} while (err > 0 || (err == -EINTR && !(flags & KBLOOM_INTERRUPTIBLE)));
	if (!err && (*result)->writable)
		kbloom_outlast_trust();
	return err;
}

void kbloom_close_view(struct kbloom_file_view *view)
{
	if (view->filter && view->pages)
		storage_of(view)->claims = NULL;
	kbloom_close(view->filter);
	if (view->pages)
		bloom_env_free_words(NULL, (atomic64_t *)view->pages, HEADER_WORDS);
	kbloom_close_lock(view->window_fd);
	kbloom_close_lock(view->writers_fd);
	if (view->fd >= 0)
		close(view->fd);
	free(view);
}
