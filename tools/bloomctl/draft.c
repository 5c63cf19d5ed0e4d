// SPDX-License-Identifier: GPL-2.0
/* Replacing a text file so that its readers never see half of it. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "draft.h"
#include "signals.h"

static char *temporary;

static void __attribute__((destructor)) remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static void check(const struct draft *draft, bool worked)
{
	if (!worked)
		fail_errno("cannot write %s", quote(draft->path));
}

void draft_begin(struct draft *draft, const char *path)
{
	mode_t mask = umask(0);
	struct stat old;
	bool exists = !lstat(path, &old);
	char *name;
	int fd;

	umask(mask);
	if (exists && !S_ISREG(old.st_mode))
		fail("%s is not a regular file, so it cannot be replaced", quote(path));
	draft->path = path;
	catch_signals();
	defer_signals();
	check(draft, asprintf(&name, "%s.XXXXXX", path) >= 0);
	fd = mkstemp(name);
	check(draft, fd >= 0);
	temporary = name;
	check(draft, !fchmod(fd, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask));
	draft->stream = fdopen(fd, "w");
	check(draft, draft->stream);
}

void draft_publish(struct draft *draft)
{
	check(draft, !ferror(draft->stream) && !fclose(draft->stream) && !rename(temporary, draft->path));
	free(temporary);
	temporary = NULL;
	allow_signals();
}
