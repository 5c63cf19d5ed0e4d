// SPDX-License-Identifier: GPL-2.0
/*
 * The back end for filters in files. A handle has a view of the file that its name means, and moves
 * to a new view when the file is replaced. docs/design.md has the protocol.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "atomic_file.h"
#include "file_view.h"
#include "private.h"
#include "readers.h"

/* A batch looks for a replacement, and gives up any lock, after this many keys. */
#define PART_KEYS		4096
/* Once batches have brought this many keys, reading all of the file beats reading each page. */
#define READ_AHEAD_KEYS		(4 * PART_KEYS)
/* A copy starts again if its source is cleared or swapped meanwhile. */
#define COPY_TRIES		10

/**
 * struct file_filter - a handle
 * @handle: what the user has
 * @view: the current view. A thread marks it with kbloom_set_reading() before it uses it.
 * @out_of_date: earlier views that some thread may still be reading
 * @lock: held to change @view or @out_of_date, and to replace the file. Nobody waits for the file's
 *	flock() with it, since the holder of that may need it to read.
 * @flags: those of kbloom_open_file()
 * @callers_lock: the descriptor that holds kbloom_lock(), or -1
 * @name: where the file is
 */
struct file_filter {
	struct kbloom handle;
	struct kbloom_file_view *view;
	struct kbloom_file_view *out_of_date;
	struct mutex lock;	/* see above */
	unsigned int flags;
	int callers_lock;
	struct kbloom_name name;
};

/* What a call needs of the view that it gets. */
enum need {
	TO_READ,
	TO_CHANGE,	/* nobody is replacing the file, which may still be a snapshot */
	TO_WRITE,	/* and it is in use */
};

static struct file_filter *file_of(struct kbloom *handle)
{
	return container_of(handle, struct file_filter, handle);
}

static bool is_writable(const struct file_filter *file)
{
	return !(file->flags & KBLOOM_READ_ONLY);
}

static u32 replacements_of(const struct kbloom_file_view *view)
{
	return le32toh(__atomic_load_n(&view->pages->replacements, __ATOMIC_ACQUIRE));
}

static __always_inline bool is_settled(const struct kbloom_file_view *view)
{
	return view->pages && replacements_of(view) == READ_ONCE(view->replacements);
}

/* A window of bits in memory waits for its readers, and a child of fork() may lack their threads. */
static bool may_wait_for_parent(const struct kbloom_file_view *view)
{
	return view->spec.window_ns && view->spec.kind == BLOOM_KIND_BITS && view->opener != getpid();
}

/* Whether the name has come to mean another file, or a snapshot must be read again. */
static bool is_replaced(const struct kbloom_file_view *view)
{
	const struct stat *opened = &view->opened;
	struct stat named;

	if (fstatat(view->name->directory, view->name->name, &named, AT_SYMLINK_NOFOLLOW))
		return false;
	if (!kbloom_same_inode(&named, opened))
		return true;
	return !view->pages && (named.st_size != opened->st_size || may_wait_for_parent(view) ||
				memcmp(&named.st_mtim, &opened->st_mtim, sizeof(named.st_mtim)));
}

/* The caller holds the handle's lock. Without membarrier(), old views last until the close. */
static void free_old_views(struct file_filter *file)
{
	struct kbloom_file_view **link = &file->out_of_date, *view;

	if (!*link || !kbloom_order_readers())
		return;
	while ((view = *link)) {
		if (kbloom_is_being_read(view)) {
			link = &view->older;
		} else {
			WRITE_ONCE(*link, view->older);
			kbloom_close_view(view);
		}
	}
}

/* Move to the file that the name means now. The caller holds the handle's lock. */
static int move_over(struct file_filter *file, bool any_key)
{
	struct kbloom_file_view *old = file->view, *view;
	struct kbloom_report report = {};
	int err = kbloom_open_view(&file->name, file->flags, &view, &report);

	if (err)
		return err;
	if (!any_key && memcmp(&view->spec.key, &old->spec.key, sizeof(old->spec.key))) {
		kbloom_close_view(view);
		return -EPROTOTYPE;
	}
	view->stamp = old->stamp + 1;
	/* Pairs with the acquire in mark_view(). */
	__atomic_store_n(&file->view, view, __ATOMIC_RELEASE);
	old->older = file->out_of_date;
	WRITE_ONCE(file->out_of_date, old);
	free_old_views(file);
	return 0;
}

/* The caller has the file's flock(), so whoever began a replacement has given up or died. */
static void end_replacement(struct kbloom_file_view *view)
{
	u32 count = replacements_of(view);
	char temporary[KBLOOM_TEMPORARY_SIZE];

	if (count & 1) {
		kbloom_name_temporary(&view->opened, temporary);
		unlinkat(view->name->directory, temporary, 0);
		__atomic_store_n(&view->pages->replacements, htole32(++count), __ATOMIC_RELEASE);
	}
	WRITE_ONCE(view->replacements, count);
}

/* Take the flock() of the current file, and return its descriptor. The caller holds the handle's lock. */
static int lock_current_file(struct file_filter *file)
{
	for (;;) {
		struct kbloom_file_view *view = file->view;
		u64 stamp = view->stamp;
		int lock = kbloom_flock_view(view, &file->lock), err;

		if (lock == -EINTR && file->flags & KBLOOM_INTERRUPTIBLE)
			return lock;
		if (lock == -EINTR || file->view->stamp != stamp) {
			kbloom_close_lock(lock);
			continue;
		}
		if (lock >= 0 && is_settled(view))
			return lock;
		if (!is_replaced(view)) {
			if (lock >= 0 && view->pages)
				end_replacement(view);
			return lock;
		}
		kbloom_close_lock(lock);
		err = move_over(file, false);
		if (err)
			return err;
	}
}

static int sync_directory(const struct kbloom_name *name)
{
	int fd = openat(name->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err = fd < 0 || fsync(fd) ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

static int write_whole(struct kbloom *from, int fd, struct kbloom_report *report)
{
	int tries = COPY_TRIES, err;

	while ((err = kbloom_write_in_use(from, fd, report)) == -ESTALE && !report->step && --tries)
		if (ftruncate(fd, 0))
			return kbloom_report_step(report, "write");
	return err;
}

/* Put a new file at @name. Unless @old is NULL, that is the file there, and the caller has its flock(). */
static int place(struct kbloom *from, const struct kbloom_name *name,
		 const struct kbloom_file_view *old, struct kbloom_report *report)
{
	char temporary[KBLOOM_TEMPORARY_SIZE];
	struct atomic_file file;
	int err;

	if (old)
		kbloom_name_temporary(&old->opened, temporary);
	if (atomic_file_open_at(&file, name->directory, name->name, old ? temporary : NULL))
		return kbloom_disk_error(kbloom_report_step(report, "create a file beside"));
	err = write_whole(from, file.fd, report);
	if (!err && old && atomic_file_inherit(&file, true))
		err = kbloom_report_step(report, "keep the mode of");
	report->owner_errno = file.owner_errno;
	if (!err && fsync(file.fd))
		err = kbloom_report_step(report, "write");
	/* Large writes leave large pages in the cache, all of which one key would make dirty. */
	posix_fadvise(file.fd, 0, 0, POSIX_FADV_DONTNEED);
	if (!err && old && (!kbloom_names_file(name->directory, name->name, old->fd) || is_replaced(old)))
		err = kbloom_report_flaw(report, -ESTALE, KBLOOM_NAME_TAKEN);
	if (!err && old)
		err = kbloom_begin_replacement(old->fd, false, report);
	if (!err && atomic_file_commit(&file, old))
		err = kbloom_report_step(report, "write");
	atomic_file_close(&file);
	if (err)
		return kbloom_disk_error(err);
	kbloom_outlast_trust();
	err = sync_directory(name);
	return err ? kbloom_report_flaw(report, err, "is written, but may not survive a crash") : 0;
}

/* The caller holds the handle's lock, and @lock from lock_current_file(), which this gives up. */
static int replace_locked(struct file_filter *file, int lock, struct kbloom *with, bool any_key,
			  struct kbloom_report *report)
{
	int err = place(with, &file->name, file->view, report);

	/* The file is replaced, so a caller must not be told to try again. */
	if (!err) {
		do {
			err = move_over(file, any_key);
		} while (err == -EINTR);
	}
	/* Unlock last, or a busy kbloom_lock_file() would always get to the new file before us. */
	kbloom_close_lock(lock);
	return err;
}

/* Bring the handle's view nearer to what a writer needs. The caller holds the handle's lock. */
static int settle_writer(struct file_filter *file, enum need need)
{
	struct kbloom_report report = {};
	int lock = lock_current_file(file);

	if (lock < 0)
		return lock;
	if (need == TO_WRITE && !file->view->pages)
		return replace_locked(file, lock, file->view->filter, false, &report);
	kbloom_close_lock(lock);
	return 0;
}

static __always_inline struct kbloom_file_view *mark_view(struct file_filter *file)
{
	struct kbloom_file_view *view;

	do {
		view = __atomic_load_n(&file->view, __ATOMIC_ACQUIRE);
		kbloom_set_reading(kbloom_this_reader, view);
	} while (unlikely(READ_ONCE(file->view) != view));
	return view;
}

static noinline void tidy(struct file_filter *file)
{
	if (!mutex_trylock(&file->lock))
		return;
	free_old_views(file);
	mutex_unlock(&file->lock);
}

/* End the use of a view that enter() gave. Returns @result, unless the view has failed. */
static __always_inline int leave(struct file_filter *file, struct kbloom_file_view *view, int result)
{
	result = READ_ONCE(view->error) ?: result;
	kbloom_set_reading(kbloom_this_reader, NULL);
	/* The last thread to leave an old view frees it. */
	if (unlikely(READ_ONCE(file->view) != view))
		tidy(file);
	return result;
}

static bool snapshot_is_current(struct kbloom_file_view *view)
{
	/* Read the clock before the name, so that any rename that we miss comes after this time. */
	u64 now = kbloom_read_clock(CLOCK_MONOTONIC);

	if (now - atomic64_read(&view->looked_at) < KBLOOM_TRUST_NS && !may_wait_for_parent(view))
		return true;
	if (is_replaced(view))
		return false;
	atomic64_set(&view->looked_at, now);
	return true;
}

/* Whether a view that is not settled will do. A snapshot never is settled, as nobody can mark it. */
static bool will_do(struct kbloom_file_view *view, enum need need)
{
	u32 count;

	if (!view->pages)
		return need != TO_WRITE && snapshot_is_current(view);
	count = replacements_of(view);
	if (is_replaced(view))
		return false;
	if (count & 1)
		return need == TO_READ;
	WRITE_ONCE(view->replacements, count);
	return true;
}

static noinline struct kbloom_file_view *enter_slowly(struct file_filter *file, enum need need)
{
	if (!kbloom_become_reader())
		return ERR_PTR(-ENOMEM);
	for (;;) {
		struct kbloom_file_view *view = mark_view(file);
		int err = 0;

		if (is_settled(view) || will_do(view, need))
			return view;
		kbloom_set_reading(kbloom_this_reader, NULL);
		mutex_lock(&file->lock);
		if (!is_settled(file->view) && is_replaced(file->view))
			err = move_over(file, false);
		else if (!is_settled(file->view) && need != TO_READ)
			err = settle_writer(file, need);
		free_old_views(file);
		mutex_unlock(&file->lock);
		if (err)
			return ERR_PTR(err);
	}
}

/* Returns the current view, which lasts until leave(); or an ERR_PTR(). */
static __always_inline struct kbloom_file_view *enter(struct file_filter *file, enum need need)
{
	struct kbloom_file_view *view;

	if (need != TO_READ && !is_writable(file))
		return ERR_PTR(-EBADF);
	if (unlikely(!kbloom_this_reader))
		return enter_slowly(file, need);
	view = mark_view(file);
	return likely(is_settled(view)) ? view : enter_slowly(file, need);
}

/* Work on keys, which returns a negative errno on failure. */
typedef int job_fn(struct kbloom_file_view *view, enum bloom_op op, void *keys);

/* Whether kbloom_lock_file() has been called since the header's count was @copies. */
static __always_inline bool was_copied(const struct kbloom_file_view *view, u32 copies)
{
	/*
	 * Pairs with kbloom_begin_replacement(): the copy has our keys, or we see the count. On x86 the
	 * locked write or the unlock that ended the change is already a full barrier.
	 */
	if (IS_ENABLED(CONFIG_X86_64))
		barrier();
	else
		smp_mb();	/* see above */
	return READ_ONCE(view->pages->copies) != copies;
}

/* Run @job on a file in use. Sets *@again if a copy that may replace the file could lack its work. */
static __always_inline int change(struct file_filter *file, job_fn *job, enum bloom_op op, void *keys,
				  bool *again)
{
	struct kbloom_file_view *view;
	int result;
	u32 copies;

	*again = false;
	do {
		view = enter(file, TO_WRITE);
		if (IS_ERR(view))
			return PTR_ERR(view);
		copies = __atomic_load_n(&view->pages->copies, __ATOMIC_ACQUIRE);
	} while (unlikely(!is_settled(view)));

	result = view->spec.window_ns ? kbloom_enter_window(view) : 0;
	if (!result) {
		result = job(view, op, keys);
		if (view->spec.window_ns)
			kbloom_leave_window(view);
		*again = was_copied(view, copies);
	}
	return leave(file, view, result);
}

/* @job gives the answers, and @repeat does its work again if need be. */
static __always_inline int change_for_good(struct file_filter *file, job_fn *job, job_fn *repeat,
					   enum bloom_op op, void *keys)
{
	bool again;
	int result = change(file, job, op, keys, &again), repeated = 0;

	/* A caller who tried again after a signal could be told that its own new key was present. */
	while (unlikely(again || repeated == -EINTR))
		repeated = change(file, repeat, op, keys, &again);
	return repeated < 0 ? repeated : result;
}

/*
 * Until a call has something to change, keys are only tested. So a snapshot stays one, and no page
 * becomes dirty. Returns whether the call is done, and then its answers are in @keys.
 */
static bool changes_nothing(struct kbloom_file_view *view, enum bloom_op op, struct kbloom_keys *keys)
{
	const struct bloom_spec *spec = &view->spec;
	bool renews = spec->window_ns && (op == BLOOM_OP_ADD || spec->flags & BLOOM_SPEC_F_REFRESH);
	struct kbloom_keys tested = *keys;

	if (READ_ONCE(view->has_written))
		return false;
	if ((op == BLOOM_OP_REMOVE || !renews) && !kbloom_batch(view->filter, BLOOM_OP_TEST, &tested) &&
	    tested.present == (op == BLOOM_OP_REMOVE ? 0 : keys->count)) {
		*keys = tested;
		return true;
	}
	if (view->pages)
		WRITE_ONCE(view->has_written, true);
	return false;
}

/* Returns 1 if the keys must go on to change(). */
static int try_without_writing(struct file_filter *file, enum bloom_op op, struct kbloom_keys *keys)
{
	struct kbloom_file_view *view = enter(file, op == BLOOM_OP_TEST ? TO_READ : TO_CHANGE);

	if (IS_ERR(view))
		return PTR_ERR(view);
	if (keys->count > 1 && READ_ONCE(view->batched_keys) < READ_AHEAD_KEYS &&
	    __atomic_add_fetch(&view->batched_keys, keys->count, __ATOMIC_RELAXED) >= READ_AHEAD_KEYS)
		kbloom_read_view_ahead(view);
	if (op == BLOOM_OP_TEST)
		return leave(file, view, kbloom_batch(view->filter, op, keys));
	if (op == BLOOM_OP_REMOVE && view->spec.kind != BLOOM_KIND_SLOTS)
		return leave(file, view, keys->count ? -EOPNOTSUPP : 0);
	return leave(file, view, keys->count && !changes_nothing(view, op, keys));
}

static int apply_one(struct kbloom_file_view *view, enum bloom_op op, void *context)
{
	const struct kbloom_keys *key = context;

	return view->filter->back_end->apply(view->filter, op, key->data, key->width);
}

static noinline int change_key(struct file_filter *file, enum bloom_op op, const void *data, size_t len)
{
	struct kbloom_keys key = { .data = data, .width = len, .count = 1 };
	int result = bloom_op_is_valid(op) ? try_without_writing(file, op, &key) : -EINVAL;

	if (result <= 0)
		return result ?: (int)key.present;
	return change_for_good(file, apply_one, apply_one, op, &key);
}

static int file_apply(struct kbloom *handle, enum bloom_op op, const void *key, size_t len)
{
	struct file_filter *file = file_of(handle);
	struct kbloom_file_view *view;

	if (op != BLOOM_OP_TEST)
		return change_key(file, op, key, len);
	view = enter(file, TO_READ);
	if (IS_ERR(view))
		return PTR_ERR(view);
	return leave(file, view, view->filter->back_end->apply(view->filter, op, key, len));
}

static int apply_many(struct kbloom_file_view *view, enum bloom_op op, void *keys)
{
	return kbloom_batch(view->filter, op, keys);
}

static int repeat_many(struct kbloom_file_view *view, enum bloom_op op, void *context)
{
	struct kbloom_keys keys = *(struct kbloom_keys *)context;

	keys.count = keys.done;
	keys.results = NULL;
	return kbloom_batch(view->filter, op, &keys);
}

static int file_batch(struct kbloom *handle, enum bloom_op op, struct kbloom_keys *keys)
{
	struct file_filter *file = file_of(handle);
	struct kbloom_keys part = *keys;
	int err;

	for (;;) {
		part.count = min_t(size_t, keys->count - keys->done, PART_KEYS);
		part.done = 0;
		part.present = 0;
		err = try_without_writing(file, op, &part);
		if (err > 0)
			err = change_for_good(file, apply_many, repeat_many, op, &part);
		keys->done += part.done;
		keys->present += part.present;
		if (err || keys->done == keys->count)
			return err;
		kbloom_skip_keys(&part, part.done);
	}
}

static int file_info(struct kbloom *handle, struct bloom_info *info)
{
	struct kbloom_file_view *view = enter(file_of(handle), TO_READ);
	int err;

	if (IS_ERR(view))
		return PTR_ERR(view);
	if (!(info->flags & BLOOM_INFO_F_SAMPLE))
		kbloom_read_view_ahead(view);
	err = kbloom_info(view->filter, info);
	if (!err && info->size >= offsetofend(struct bloom_info, stamp))
		info->stamp = view->stamp;
	return leave(file_of(handle), view, err);
}

int kbloom_file_spec(struct kbloom *handle, struct bloom_spec *spec)
{
	struct kbloom_file_view *view = enter(file_of(handle), TO_READ);

	if (IS_ERR(view))
		return PTR_ERR(view);
	*spec = view->spec;
	return leave(file_of(handle), view, 0);
}

static int file_transfer(struct kbloom *handle, const struct bloom_range *range, bool import)
{
	struct kbloom_file_view *view = import ? ERR_PTR(-EOPNOTSUPP) : enter(file_of(handle), TO_READ);
	struct bloom_range inner = *range;
	int err = -ESTALE;

	if (IS_ERR(view))
		return PTR_ERR(view);
	inner.stamp = 0;
	if (!range->offset && !(range->flags & BLOOM_RANGE_F_LEVELS))
		kbloom_read_view_ahead(view);
	if (range->stamp == view->stamp)
		err = view->filter->back_end->transfer(view->filter, &inner, false);
	return leave(file_of(handle), view, err);
}

/* With no @with, the new file is an empty twin of the old. */
static int replace(struct file_filter *file, struct kbloom *with, struct kbloom_report *report)
{
	struct kbloom *twin = NULL;
	int lock, err;

	if (!is_writable(file))
		return -EBADF;
	mutex_lock(&file->lock);
	lock = lock_current_file(file);
	err = min(lock, 0);
	if (!err && !with) {
		err = kbloom_create_like(&file->view->spec, KBLOOM_ONE_THREAD, &twin);
		if (err)
			kbloom_close_lock(lock);
	}
	err = err ?: replace_locked(file, lock, with ?: twin, with, report);
	mutex_unlock(&file->lock);
	kbloom_close(twin);
	return err;
}

static int file_clear(struct kbloom *handle)
{
	return replace(file_of(handle), NULL, &(struct kbloom_report){});
}

static int merge_job(struct kbloom_file_view *view, enum bloom_op op, void *other)
{
	return kbloom_merge_into_view(view, other);
}

static int file_merge(struct kbloom *handle, struct kbloom *other)
{
	const struct bloom_storage *theirs = kbloom_core_of(other)->storage;
	struct bloom_spec ours;
	int err = kbloom_file_spec(handle, &ours);

	if (err)
		return err;
	/* A merge that is refused must leave a snapshot as it is. */
	if (!bloom_kind_of(&ours)->merge || !theirs->kind->merge)
		return -EOPNOTSUPP;
	if (bloom_differences(&ours, &theirs->spec))
		return -EXDEV;
	return change_for_good(file_of(handle), merge_job, merge_job, BLOOM_OP_ADD, other);
}

/* The lock belongs to one file, so take it again if that was replaced while we waited. */
static int lock_callers(struct file_filter *file)
{
	for (;;) {
		struct kbloom_file_view *view = enter(file, TO_WRITE);
		bool is_current;
		int lock;

		if (IS_ERR(view))
			return PTR_ERR(view);
		lock = kbloom_lock_view(view, KBLOOM_LOCK_CALLERS);
		is_current = is_settled(view);
		leave(file, view, 0);
		if (lock < 0 || is_current)
			return lock;
		kbloom_close_lock(lock);
	}
}

static int file_flock(struct kbloom *handle, int operation)
{
	struct file_filter *file = file_of(handle);
	int lock;

	if (operation == LOCK_UN) {
		kbloom_close_lock(__atomic_exchange_n(&file->callers_lock, -1, __ATOMIC_RELAXED));
		return 0;
	}
	/* As with flock(), a handle that has the lock may ask for it again. */
	if (READ_ONCE(file->callers_lock) >= 0)
		return 0;
	lock = is_writable(file) ? lock_callers(file) : -EACCES;
	if (lock < 0)
		return lock;
	WRITE_ONCE(file->callers_lock, lock);
	return 0;
}

static void file_close(struct kbloom *handle)
{
	struct file_filter *file = file_of(handle);
	struct kbloom_file_view *view;

	kbloom_close_lock(file->callers_lock);
	while ((view = file->out_of_date)) {
		file->out_of_date = view->older;
		kbloom_close_view(view);
	}
	if (file->view)
		kbloom_close_view(file->view);
	close(file->name.directory);
	free(file);
}

static const struct kbloom_back_end file_back_end = {
	.apply = file_apply,
	.batch = file_batch,
	.info = file_info,
	.clear = file_clear,
	.merge = file_merge,
	.transfer = file_transfer,
	.flock = file_flock,
	.close = file_close,
};

bool kbloom_is_in_file(const struct kbloom *filter)
{
	return filter->back_end == &file_back_end;
}

int kbloom_open_file(const char *path, unsigned int flags, struct kbloom **filter,
		     struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct kbloom_name name;
	struct file_filter *file;
	int err;

	report = kbloom_begin_report(report, &spare);
	err = flags & ~(KBLOOM_READ_ONLY | KBLOOM_INTERRUPTIBLE) ? -EINVAL :
	      kbloom_find_name(path, &name, report);
	if (err)
		return err;
	file = malloc(sizeof(*file));
	if (!file) {
		close(name.directory);
		return -ENOMEM;
	}
	*file = (struct file_filter){
		.handle.back_end = &file_back_end,
		.flags = flags,
		.callers_lock = -1,
		.name = name,
	};
	err = kbloom_open_view(&file->name, file->flags, &file->view, report);
	if (err)
		file_close(&file->handle);
	else
		*filter = &file->handle;
	return err;
}

int kbloom_create_file(struct kbloom *from, const char *path, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct kbloom_name name;
	int err;

	report = kbloom_begin_report(report, &spare);
	err = kbloom_find_name(path, &name, report);
	if (err)
		return err;
	if (faccessat(name.directory, name.name, F_OK, 0)) {
		err = place(from, &name, NULL, report);
	} else {
		errno = EEXIST;
		err = kbloom_report_step(report, "create");
	}
	close(name.directory);
	return err;
}

/* As enter() to read, for a caller that must know which file has the name. This trusts no earlier look. */
static struct kbloom_file_view *enter_afresh(struct file_filter *file)
{
	for (;;) {
		struct kbloom_file_view *view = enter(file, TO_READ);

		if (IS_ERR(view) || view->pages || !is_replaced(view))
			return view;
		atomic64_set(&view->looked_at, 0);
	}
}

static int identify(struct file_filter *file, struct stat *opened)
{
	struct kbloom_file_view *view = enter_afresh(file);

	if (IS_ERR(view))
		return PTR_ERR(view);
	*opened = view->opened;
	return leave(file, view, 0);
}

static bool is_same_file(struct kbloom *filter, struct kbloom *other)
{
	struct stat before, theirs, ours;

	if (filter == other || !kbloom_is_in_file(other))
		return filter == other;
	/* A replacement between two looks would make one file seem to be two. */
	do {
		if (identify(file_of(filter), &before) || identify(file_of(other), &theirs) ||
		    identify(file_of(filter), &ours))
			return false;
	} while (!kbloom_same_inode(&before, &ours));
	return kbloom_same_inode(&ours, &theirs);
}

int kbloom_replace(struct kbloom *filter, struct kbloom *with, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct kbloom *copy = NULL;
	int err;

	report = kbloom_begin_report(report, &spare);
	if (!kbloom_is_in_file(filter))
		return -EOPNOTSUPP;
	/* A copy would lack the keys that others add meanwhile. */
	if (is_writable(file_of(filter)) && is_same_file(filter, with))
		return kbloom_sync(filter);
	/* Reading a file may take its handle's lock, which could be the one that we are about to hold. */
	err = kbloom_is_in_file(with) ? kbloom_copy(with, KBLOOM_ONE_THREAD, &copy) : 0;
	err = err ?: replace(file_of(filter), copy ?: with, report);
	kbloom_close(copy);
	return err;
}

static int sync_view(const struct kbloom_file_view *view)
{
	struct stat file;
	int err;

	if (fdatasync(view->fd) || fstat(view->fd, &file))
		return kbloom_disk_error(-errno);
	if (!file.st_nlink && is_settled(view))
		return -ESTALE;
	/* Whoever gave the file its name may have been killed before it synced that. */
	err = sync_directory(view->name);
	return kbloom_check_view_size(view, READ_ONCE(view->size)) ?: err == -EACCES ? 0 : err;
}

int kbloom_sync(struct kbloom *filter)
{
	struct kbloom_file_view *view;

	if (!kbloom_is_in_file(filter) || !is_writable(file_of(filter)))
		return 0;
	view = enter(file_of(filter), TO_READ);
	if (IS_ERR(view))
		return PTR_ERR(view);
	return leave(file_of(filter), view, view->pages ? sync_view(view) : 0);
}

int kbloom_sync_if_shared(struct kbloom *filter, const char *path)
{
	struct kbloom_file_view *view;
	bool is_shared;

	if (!kbloom_is_in_file(filter))
		return 1;
	view = enter_afresh(file_of(filter));
	if (IS_ERR(view))
		return PTR_ERR(view);
	is_shared = kbloom_names_file(AT_FDCWD, path, view->fd) &&
		    (view->writable || kbloom_is_locked(view->fd, KBLOOM_LOCK_WRITERS));
	return leave(file_of(filter), view, is_shared ? sync_view(view) : 1);
}
