// SPDX-License-Identifier: GPL-2.0
/* A file with no name in $TMPDIR, written once and then read back. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "spool.h"

static const char *directory(void)
{
	const char *path = getenv("TMPDIR");

	return path && *path ? path : P_tmpdir;
}

static void check(bool worked)
{
	if (!worked)
		fail("cannot keep the keys in %s, so nothing was changed: %s; set TMPDIR to another directory",
		     quote(directory()), strerror(errno));
}

FILE *spool_open(void)
{
	FILE *spool;
	char *path;
	int fd;

	check(asprintf(&path, "%s/bloomctl-XXXXXX", directory()) >= 0);
	fd = mkostemp(path, O_CLOEXEC);
	check(fd >= 0 && !unlink(path));
	free(path);
	spool = fdopen(fd, "w+");
	check(spool);
	return spool;
}

void spool_write(FILE *spool, const void *data, size_t len)
{
	check(fwrite(data, 1, len, spool) == len);
}

void spool_rewind(FILE *spool)
{
	check(!fseek(spool, 0, SEEK_SET));
}

void spool_read(FILE *spool, void *data, size_t len)
{
	check(fread(data, 1, len, spool) == len);
}
