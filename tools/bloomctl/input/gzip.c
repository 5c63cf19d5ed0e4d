// SPDX-License-Identifier: GPL-2.0
/* Unpacking gzip as it arrives. */
#include <unistd.h>
#include <zlib.h>

#include "gzip.h"

#define PACKED_BYTES	(128 * 1024)
/* zlib expects gzip's header and checksum if this is added to the window's size. */
#define GZIP_WRAPPER	16

struct gzip {
	int fd;
	z_stream stream;
	bool between_members;	/* so the file may end here */
	Bytef packed[];
};

struct gzip *gzip_begin(int fd, struct span start)
{
	struct gzip *gzip = calloc(1, sizeof(*gzip) + start.len + PACKED_BYTES);

	if (!gzip || inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
		free(gzip);
		return NULL;
	}
	gzip->fd = fd;
	gzip->stream.next_in = memcpy(gzip->packed, start.start, start.len);
	gzip->stream.avail_in = start.len;
	return gzip;
}

void gzip_end(struct gzip *gzip)
{
	if (gzip)
		inflateEnd(&gzip->stream);
	free(gzip);
}

/* Unpack what has been read. Another member may follow the first, and so may zeros as padding. */
static const char *unpack(struct gzip *gzip)
{
	z_stream *stream = &gzip->stream;
	int status;

	for (; gzip->between_members && stream->avail_in && !*stream->next_in; stream->avail_in--)
		stream->next_in++;
	if (gzip->between_members && !stream->avail_in)
		return NULL;
	status = inflate(stream, Z_NO_FLUSH);
	gzip->between_members = status == Z_STREAM_END;
	if (gzip->between_members)
		status = inflateReset(stream);
	if (status == Z_MEM_ERROR)
		return strerror(ENOMEM);
	if (status != Z_OK && status != Z_BUF_ERROR)
		return "the gzip file is damaged, perhaps in earlier lines too; get it again";
	return NULL;
}

const char *gzip_read(struct gzip *gzip, char *buffer, size_t room, size_t *got)
{
	z_stream *stream = &gzip->stream;

	stream->next_out = (Bytef *)buffer;
	stream->avail_out = room;
	for (;;) {
		const char *error = unpack(gzip);
		ssize_t packed;

		*got = room - stream->avail_out;
		if (error || *got)
			return error;
		if (stream->avail_in)
			continue;
		packed = read(gzip->fd, gzip->packed, PACKED_BYTES);
		if (packed < 0)
			return strerror(errno);
		if (!packed)
			return gzip->between_members ? NULL : "the gzip file is cut short; get it again";
		stream->next_in = gzip->packed;
		stream->avail_in = packed;
	}
}
