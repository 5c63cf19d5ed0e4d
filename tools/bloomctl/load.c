// SPDX-License-Identifier: GPL-2.0
/* Reading a snapshot into an anonymous filter, or only to check it. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "../lib/message.h"
#include "../lib/units.h"
#include "device.h"
#include "load.h"

#define TRUNCATED	"is truncated: it is shorter than its header says; copy or save it again"
#define OVERSIZED	"is oversized: it is longer than its header says"

static const char *source(const struct loading *loading)
{
	return loading->file == stdin ? "standard input" : quote(loading->path);
}

static void refuse_if(bool bad, const struct loading *loading, const char *why)
{
	if (!bad)
		return;
	notice("%s %s", source(loading), why);
	exit(loading->status_if_damaged);
}

static size_t read_bytes(const struct loading *loading, void *to, size_t len)
{
	size_t got = fread(to, 1, len, loading->file);

	if (ferror(loading->file))
		fail_errno("cannot read %s", source(loading));
	return got;
}

/* A pipe's length shows only at its end. */
static void check_length(const struct loading *loading)
{
	off_t wanted = loading->body_bytes + sizeof(__le32), left;
	struct stat file;

	if (fstat(fileno(loading->file), &file) || !S_ISREG(file.st_mode))
		return;
	left = file.st_size - ftello(loading->file);
	refuse_if(left < wanted, loading, TRUNCATED);
	refuse_if(left > wanted, loading, OVERSIZED);
}

static struct loading read_header(const char *path, int status_if_damaged)
{
	struct loading loading = { path, strcmp(path, "-") ? fopen(path, "re") : stdin,
				   .status_if_damaged = status_if_damaged };
	struct snapshot_header header;
	const char *error;
	size_t len;

	if (!loading.file)
		fail_errno("cannot open %s", quote(path));
	len = read_bytes(&loading, &header, sizeof(header));
	error = snapshot_decode(&header, len, &loading.spec);
	if (error && snapshot_may_be_newer(&header, len))
		fail("%s %s", source(&loading), error);
	refuse_if(error, &loading, error);
	loading.crc = le32toh(header.crc);
	loading.body_bytes = le64toh(header.body_bytes);
	loading.range_flags = snapshot_range_flags(&header);
	check_length(&loading);
	return loading;
}

/* Into filter @fd, unless that is negative. */
static void read_body(struct loading *loading, int fd)
{
	static __u8 chunk[SNAPSHOT_CHUNK_BYTES];
	__u64 bytes = loading->body_bytes, at;
	size_t len;
	__le32 crc;

	for (at = 0; at < bytes; at += len) {
		len = MIN(bytes - at, sizeof(chunk));
		refuse_if(read_bytes(loading, chunk, len) < len, loading, TRUNCATED);
		loading->crc = snapshot_crc(loading->crc, chunk, len);
		if (fd >= 0)
			filter_import(fd, loading->range_flags, at, chunk, len);
		progress("%s of %s", format_bytes(at), format_bytes(bytes));
	}
	refuse_if(read_bytes(loading, &crc, sizeof(crc)) < sizeof(crc), loading, TRUNCATED);
	refuse_if(le32toh(crc) != loading->crc, loading, "is damaged: its checksum is wrong");
	refuse_if(read_bytes(loading, chunk, 1), loading, OVERSIZED);
	progress_end();
}

struct loading load_header(const char *path)
{
	struct loading loading = read_header(path, EXIT_TROUBLE);
	struct bloom_info plan;
	int err = device_try_plan(&loading.spec, &plan);

	/* Were the size rounded, every key would map to other bits. */
	refuse_if(err ? err == -EINVAL || err == -ERANGE || err == -EFBIG :
			plan.spec.bits != loading.spec.bits,
		  &loading, "defines a filter that this module cannot make; a newer one may");
	return loading;
}

int load_body(struct loading *loading)
{
	int fd = device_create(NULL, &loading->spec);

	read_body(loading, fd);
	return fd;
}

void check_snapshot(const char *path)
{
	struct loading loading = read_header(path, 1);

	read_body(&loading, -1);
}
