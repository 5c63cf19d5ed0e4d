// SPDX-License-Identifier: GPL-2.0
/* An output file, which replaces an existing one only when it is complete. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/message.h"
#include "output.h"

#define BUFFER_BYTES		(256 * 1024)
#define TEMPORARY_SUFFIX	".partial-XXXXXX"

static struct output *outputs;

static void discard_pending(void)
{
	struct output *output;

	for (output = outputs; output; output = output->next)
		if (output->pending)
			atomic_file_close(&output->file);
}

static void die_tidily(int number)
{
	discard_pending();
	signal(number, SIG_DFL);
	raise(number);
}

static _Noreturn void cannot_write(const struct output *output)
{
	fail_errno("cannot write %s", quote(output->path));
}

/* As realpath(), but only the directory has to exist. */
static char *resolve(const char *path)
{
	char *resolved = realpath(path, NULL), *directory;

	if (resolved || errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
		return resolved;
	directory = realpath(dirname(strdupa(path)), NULL);
	if (directory && asprintf(&resolved, "%s/%s", directory, basename(strdupa(path))) < 0)
		resolved = NULL;
	free(directory);
	return resolved;
}

static void open_pending(struct output *output)
{
	int kept;
	char *name;

	output->target = resolve(output->path);
	if (!output->target || (output->existed && access(output->target, W_OK)))
		cannot_write(output);
	/* The longest names have to be cut for the suffix to fit. */
	kept = strrchr(output->target, '/') - output->target + NAME_MAX - strlen(TEMPORARY_SUFFIX);
	if (asprintf(&name, "%.*s" TEMPORARY_SUFFIX, kept, output->target) < 0)
		cannot_write(output);
	if (atomic_file_open(&output->file, output->target, name, DEFFILEMODE))
		fail_errno("cannot make a file in the directory of %s", quote(output->path));
	free(name);
	output->pending = true;
	if (atomic_file_inherit(&output->file, true))
		notice("warning: cannot keep the mode of %s: %m", quote(output->path));
	/* Closing reports late write errors, but the file has to stay open until it has a name. */
	output->fd = dup(output->file.fd);
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct output *open_output(const char *path)
{
	struct output *output = allocate(1, sizeof(*output));
	bool is_named = strcmp(path, "-");
	struct stat standard, link;

	if (!outputs) {
		atexit(discard_pending);
		if (signal(SIGPIPE, die_tidily) == SIG_IGN)
			signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
	}
	*output = (struct output){ .path = path, .buffer = allocate(BUFFER_BYTES, 1), .next = outputs };
	outputs = output;
	output->existed = is_named ? !stat(path, &output->status) : !fstat(STDOUT_FILENO, &output->status);

	if (!is_named || (S_ISREG(output->status.st_mode) && !fstat(STDOUT_FILENO, &standard) &&
			  is_same_inode(&standard, &output->status)))
		output->fd = dup(STDOUT_FILENO);
	else if (output->existed ? S_ISREG(output->status.st_mode) : lstat(path, &link))
		open_pending(output);
	else /* A pipe, a device, or a link to a file that is yet to be. */
		output->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (output->fd < 0 || (!output->target && fstat(output->fd, &output->status)))
		cannot_write(output);
	if (isatty(output->fd))
		fail("a capture is binary; send it to a file or a pipe, not a terminal");
	return output;
}

bool are_one_file(const struct output *a, const struct output *b)
{
	if (a->target && b->target && !strcmp(a->target, b->target))
		return true;
	return a->status.st_mode && !S_ISCHR(a->status.st_mode) && is_same_inode(&a->status, &b->status);
}

void drain_output(struct output *output)
{
	size_t done;
	ssize_t wrote;

	for (done = 0; done < output->buffered; done += wrote) {
		wrote = write(output->fd, output->buffer + done, output->buffered - done);
		if (wrote < 0)
			cannot_write(output);
	}
	output->buffered = 0;
}

void write_output(struct output *output, const void *bytes, size_t len)
{
	output->bytes += len;
	while (len) {
		size_t part = MIN(len, BUFFER_BYTES - output->buffered);

		memcpy(output->buffer + output->buffered, bytes, part);
		output->buffered += part;
		bytes = (const __u8 *)bytes + part;
		len -= part;
		if (output->buffered == BUFFER_BYTES)
			drain_output(output);
	}
}

void rewrite_output(struct output *output, __u64 offset, const void *bytes, size_t len)
{
	drain_output(output);
	if (pwrite(output->fd, bytes, len, offset) != (ssize_t)len)
		cannot_write(output);
}

void reveal_output(struct output *output)
{
	if (!output->existed)
		install_output(output, true);
}

void close_output(struct output *output)
{
	drain_output(output);
	/* Without this, a crash just after the rename could leave neither the old file nor the new. */
	if (output->pending && output->existed && fsync(output->fd))
		cannot_write(output);
	if (close(output->fd))
		cannot_write(output);
}

void install_output(struct output *output, bool complete)
{
	bool replaces = complete || !output->existed;

	if (!output->pending)
		return;
	if (replaces ? atomic_file_commit(&output->file, true) : atomic_file_keep(&output->file))
		cannot_write(output);
	if (!replaces)
		notice("%s is left as it was; the incomplete result is in %s", quote(output->path),
		       quote(output->file.temporary));
	atomic_file_close(&output->file);
	output->pending = false;
}
