// SPDX-License-Identifier: GPL-2.0
/* Replacing a text file so that its readers never see half of it. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "lib/atomic_file.h"
#include "draft.h"
#include "signals.h"

static struct atomic_file file = { .fd = -1 };

static void __attribute__((destructor)) discard_file(void)
{
	atomic_file_close(&file);
}

static void check(const struct draft *draft, bool worked)
{
	if (!worked)
		fail_errno("cannot write %s", quote(draft->path));
}

void draft_begin(struct draft *draft, const char *path)
{
	struct stat old;

	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		fail("%s is not a regular file, so it cannot be replaced", quote(path));
	draft->path = path;
	catch_signals();
	defer_signals();
	check(draft, !atomic_file_open(&file, path, NULL, DEFFILEMODE) && !atomic_file_inherit(&file, true));
	draft->stream = fdopen(dup(file.fd), "w");
	check(draft, draft->stream);
}

void draft_publish(struct draft *draft)
{
	check(draft, !ferror(draft->stream) && !fclose(draft->stream) && !atomic_file_commit(&file, true));
	atomic_file_close(&file);
	allow_signals();
}
