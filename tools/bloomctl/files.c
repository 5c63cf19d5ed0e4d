// SPDX-License-Identifier: GPL-2.0
/* Filters in files: opening, making and syncing them, and saying what went wrong. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "files.h"
#include "filter.h"
#include "names.h"
#include "signals.h"
#include "snapshots.h"

#define CUT_SHORT "was cut short while in use, or its disk failed"

static struct open_file {
	struct kbloom *filter;
	const char *path;
	ino_t inode;	/* what @path last led to */
} target, source;

static char lost_page_message[2048];

static void report_lost_page(int number)
{
	(void)!write(STDERR_FILENO, lost_page_message, strlen(lost_page_message));
	_exit(EXIT_TROUBLE);
}

/* The message is made beforehand, since a handler may not format one. */
static void catch_lost_pages(void)
{
	bool both = target.path && source.path;

	snprintf(lost_page_message, sizeof(lost_page_message), "bloomctl: %s%s%s " CUT_SHORT "\n",
		 quote(target.path ?: source.path), both ? " or " : "", both ? quote(source.path) : "");
	signal(SIGBUS, report_lost_page);
}

static ino_t inode_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

/* Returns NULL if the file is missing. A pipe cannot be mapped, so a reader gets a copy of that. */
static struct kbloom *open_file(const char *path, unsigned int flags)
{
	struct kbloom_report report = { .progress = show_progress };
	struct open_file *file = flags & KBLOOM_READ_ONLY ? &source : &target;
	struct stat status = {};
	int err;

	stat(path, &status);
	*file = (struct open_file){ .path = path, .inode = status.st_ino };
	catch_lost_pages();
	signal(SIGXFSZ, SIG_IGN);
	err = kbloom_open_file(path, flags, &file->filter, &report);
	progress_end();
	if (err == -EINVAL && file == &source)
		return load_snapshot(path, PRIVATE);
	if (err == -EINVAL && *report.flaw)
		fail("%s is not a regular file, so it cannot hold a filter; to read keys from it, put -i before it",
		     quote(path));
	if (err == -EMEDIUMTYPE && !status.st_size)
		fail("%s is empty, so it holds no filter; remove it, and create, add, uniq or replace will make one there",
		     quote(path));
	if (err == -EMEDIUMTYPE && !is_capture(err, &report))
		fail("%s is a file, but not a filter; to read keys from it with add, test, remove or uniq, put -i before it",
		     quote(path));
	if (err && err != -ENOENT)
		fail_to_load(err, path, &report);
	return file->filter;
}

struct kbloom *open_filter(const char *name, unsigned int flags)
{
	struct kbloom *filter = names_a_file(name) ? open_file(name, flags) : name_open_or_hint(name);

	if (!filter)
		fail("cannot open %s: %s", quote(name), strerror(ENOENT));
	return filter;
}

struct kbloom *file_find(const char *path)
{
	return open_file(path, 0);
}

static const char *explain_file(int err, const char *path)
{
	switch (-err) {
	case ESTALE:
		return problem("%s was removed, or another file took its name, so it lacks this command's changes",
			       quote(path));
	case EPROTOTYPE:
		return problem("%s was replaced by a filter with another key type", quote(path));
	case EBADMSG:
		return problem("%s is damaged, or " CUT_SHORT, quote(path));
	case EDQUOT:
		return problem("cannot write %s: its disk or your quota is full", quote(path));
	case EACCES:
		return problem("cannot replace %s, which takes write access to it and to its directory",
			       quote(path));
	default:
		return problem("cannot use %s: %s", quote(path), strerror(-err));
	}
}

const char *file_trouble(struct kbloom *filter, int err)
{
	/* These mean the same wherever a filter lives. */
	if (err >= 0 || err == -ENOSPC || err == -ENOMEM || err == -EOVERFLOW || err == -EOPNOTSUPP)
		return NULL;
	if (filter == target.filter)
		return explain_file(err, target.path);
	return filter == source.filter ? explain_file(err, source.path) : NULL;
}

/* A signal cancels the write, and waits until the library has removed any temporary file. */
static bool write_file(const char *path, struct kbloom *old, struct kbloom *from)
{
	struct kbloom_report report = { .progress = show_progress_until_signal };
	int err;

	catch_signals();
	defer_signals();
	err = old ? kbloom_replace(old, from, &report) : kbloom_create_file(from, path, &report);
	allow_signals();
	progress_end();
	if (err == -EEXIST)
		return false;
	if (err == -ESTALE || err == -EDQUOT)
		fail("%s", explain_file(err, path));
	if (err)
		fail("%s", explain_snapshot(err, path, &report));
	warn_of_owner(path, &report);
	return true;
}

bool file_create(const char *path, struct kbloom *from)
{
	return write_file(path, NULL, from);
}

void file_replace(const char *path, struct kbloom *old, struct kbloom *with)
{
	if (!write_file(path, old, with))
		write_file(path, open_filter(path, 0), with);
}

void file_sync(struct kbloom *filter)
{
	int err = kbloom_sync(filter);

	if (err)
		fail("%s", explain_file(err, target.path));
}

/* Only a sync tells whether the library replaced the file, and so whether our handle has followed. */
void require_file_in_place(struct kbloom *filter)
{
	ino_t inode = filter == target.filter ? inode_at(target.path) : target.inode;

	if (inode != target.inode)
		file_sync(filter);
	target.inode = inode;
}
