// SPDX-License-Identifier: GPL-2.0
/* Writing a filter to a descriptor and reading it back, in the format of docs/format.md. */
#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "in_use.h"
#include "level_table.h"

#define MAGIC		"\211BLOOM\r\n"
#define PAGED_VERSION	4
#define NEWEST_VERSION	4
#define F_REFRESH	(1U << 0)
#define F_VLAN		(1U << 1)
#define CHUNK_BYTES	(256 * 1024)

#define CONTRADICTORY	"has a header that contradicts itself, or that a newer bloom wrote"
#define UNKNOWN_FILTER	"defines a filter that this bloom cannot make; a newer one may"
#define BAD_HEADER_CRC	"is damaged: its header's checksum is wrong"
#define OVERSIZED	"is oversized: it is longer than its header says"

_Static_assert(sizeof(struct kbloom_header) == 96, "the header has no padding");
_Static_assert(sizeof(struct kbloom_header_pages) == 2 * KBLOOM_FILE_PAGE, "nor have its pages");

/* A snapshot on its way in or out. */
struct stream {
	int fd;
	struct kbloom_report *report;
	struct kbloom_header header;
	struct bloom_level_table levels;	/* empty before format 4 */
	uint64_t done;		/* bytes of the body, without padding */
	uint32_t crc;		/* of the file so far */
};

struct kbloom_report *kbloom_begin_report(struct kbloom_report *report, struct kbloom_report *spare)
{
	if (!report)
		return memset(spare, 0, sizeof(*spare));
	*report = (struct kbloom_report){ .progress = report->progress, .context = report->context };
	return report;
}

int kbloom_report_flaw(struct kbloom_report *report, int err, const char *flaw)
{
	snprintf(report->flaw, sizeof(report->flaw), "%s", flaw);
	return err;
}

int kbloom_report_step(struct kbloom_report *report, const char *step)
{
	report->step = step;
	return -errno;
}

int kbloom_report_error(struct kbloom_report *report, int err, const char *step)
{
	if (err < 0)
		report->step = step;
	return err;
}

static uint32_t header_crc(const struct kbloom_header *header)
{
	return crc32(0, (const Bytef *)header, offsetof(struct kbloom_header, crc));
}

static bool is_paged(const struct kbloom_header *header)
{
	return le32toh(header->version) >= PAGED_VERSION;
}

/* A filter is saved in the oldest version that can hold it. */
static uint32_t version_for(const struct bloom_spec *spec, uint64_t extra_bytes)
{
	if (kbloom_needs_levels(spec))
		return PAGED_VERSION;
	if (extra_bytes || spec->key.ignore)
		return 3;
	return spec->kind == BLOOM_KIND_BITS ? 1 : 2;
}

static struct kbloom_header header_of(const struct bloom_spec *spec, uint64_t extra_bytes,
				      uint32_t version)
{
	struct kbloom_header header = {
		.version = htole32(version),
		.flags = htole32((spec->flags & BLOOM_SPEC_F_REFRESH ? F_REFRESH : 0) |
				 (spec->key.flags & BLOOM_KEY_F_VLAN ? F_VLAN : 0)),
		.capacity = htole64(spec->capacity),
		.fp_rate = htole64(spec->fp_rate),
		.bits = htole64(spec->bits),
		.window_ns = htole64(spec->window_ns),
		.hashes = htole32(spec->hashes),
		.kind = spec->kind,
		.layout = spec->layout,
		.hash = spec->hash,
		.key_type = spec->key.type,
		.key_offset = htole16(spec->key.offset),
		.key_length = htole16(spec->key.length),
		.key_ignore = htole16(spec->key.ignore),
		.body_bytes = htole64(kbloom_body_bytes(spec, extra_bytes)),
	};

	/* In format 4 the header stays the same as the filter grows. The levels give the size. */
	if (is_paged(&header))
		header.body_bytes = 0;
	if (is_paged(&header) && spec->kind == BLOOM_KIND_GROWING) {
		header.bits = 0;
		header.hashes = 0;
	}
	memcpy(header.magic, MAGIC, sizeof(header.magic));
	memcpy(header.seed, spec->seed, sizeof(header.seed));
	header.crc = htole32(header_crc(&header));
	return header;
}

struct kbloom_header kbloom_paged_header(const struct bloom_spec *spec)
{
	return header_of(spec, 0, PAGED_VERSION);
}

static struct bloom_spec spec_of(const struct kbloom_header *header)
{
	uint32_t flags = le32toh(header->flags);
	struct bloom_spec spec = {
		.capacity = le64toh(header->capacity),
		.fp_rate = le64toh(header->fp_rate),
		.bits = le64toh(header->bits),
		.window_ns = le64toh(header->window_ns),
		.hashes = le32toh(header->hashes),
		.flags = BLOOM_SPEC_F_SEED | (flags & F_REFRESH ? BLOOM_SPEC_F_REFRESH : 0),
		.kind = header->kind,
		.layout = header->layout,
		.hash = header->hash,
		.key.type = header->key_type,
		.key.flags = flags & F_VLAN ? BLOOM_KEY_F_VLAN : 0,
		.key.offset = le16toh(header->key_offset),
		.key.length = le16toh(header->key_length),
		.key.ignore = le32toh(header->version) >= 3 ? le16toh(header->key_ignore) : 0,
	};

	memcpy(spec.seed, header->seed, sizeof(spec.seed));
	return spec;
}

static bool has_extra_bytes(const struct kbloom_header *header)
{
	return le32toh(header->version) >= 3;
}

/*
 * Before format 3 a window of slots had slots of 32 bits, and was saved without its keys. It
 * gets as many slots as it had.
 */
static void widen_old_slots(struct kbloom_header *header)
{
	uint64_t bits = le64toh(header->bits);

	if (header->kind == BLOOM_KIND_SLOTS && header->window_ns && !has_extra_bytes(header) &&
	    bits <= BLOOM_MAX_BITS)
		header->bits = htole64(MIN(2 * bits, BLOOM_MAX_BITS));
}

/* Whether @header is the one that a filter with this spec and plan is saved with. */
static bool describes(const struct kbloom_header *header, const struct bloom_spec *spec,
		      const struct bloom_info *plan)
{
	uint64_t extra_bytes = has_extra_bytes(header) ? plan->extra_bytes : 0;
	uint32_t version = le32toh(header->version);
	struct kbloom_header ours;

	/* Files of versions 1 and 4 may hold any kind. */
	if (version != 1 && !is_paged(header))
		version = version_for(spec, extra_bytes);
	ours = header_of(spec, extra_bytes, version);
	return !memcmp(header, &ours, offsetof(struct kbloom_header, crc));
}

int kbloom_check_header(struct kbloom_header *header, size_t len, struct kbloom_report *report)
{
	struct bloom_info plan = { .size = sizeof(plan) };
	struct bloom_spec spec;
	int refused;

	memcpy(report->magic, header->magic, sizeof(report->magic));
	if (!len)
		return kbloom_report_flaw(report, -EMEDIUMTYPE, "is empty");
	if (memcmp(header->magic, MAGIC, MIN(len, sizeof(header->magic))))
		return kbloom_report_flaw(report, -EMEDIUMTYPE,
					  "is not a snapshot: it does not start as 'bloomctl save' writes one");
	if (le32toh(header->version) > NEWEST_VERSION) {
		snprintf(report->flaw, sizeof(report->flaw),
			 "has format version %u, newer than this bloom's %d; upgrade bloom",
			 le32toh(header->version), NEWEST_VERSION);
		return len < sizeof(*header) ? -EBADMSG : -EPROTO;
	}
	if (len < sizeof(*header))
		return kbloom_report_flaw(report, -EBADMSG, "is truncated: it ends within its header");
	if (le32toh(header->crc) != header_crc(header))
		return kbloom_report_flaw(report, -EBADMSG, BAD_HEADER_CRC);

	widen_old_slots(header);
	spec = spec_of(header);
	/* This catches unknown flags, reserved fields and a body of the wrong size. */
	refused = kbloom_plan_spec(&spec, &plan);
	if (!refused && !describes(header, &spec, &plan))
		return kbloom_report_flaw(report, -EPROTO, CONTRADICTORY);
	/* The plan must match exactly: with any other size, every key would map to other bits. */
	if (refused || !describes(header, &plan.spec, &plan))
		return kbloom_report_flaw(report, -EPROTO, UNKNOWN_FILTER);
	report->spec = plan.spec;
	report->filter_bytes = plan.bytes;
	report->body_bytes = kbloom_body_bytes(&plan.spec, has_extra_bytes(header) ? plan.extra_bytes : 0);
	return 0;
}

static int tell_progress(const struct stream *stream)
{
	struct kbloom_report *report = stream->report;

	return !report->progress || report->progress(report, stream->done) ? 0 : -ECANCELED;
}

/* Returns how many bytes were read, which is fewer than @len only at the end. */
static ssize_t read_bytes(const struct stream *stream, void *to, size_t len)
{
	size_t at = 0;

	while (at < len) {
		ssize_t got = read(stream->fd, (char *)to + at, len - at);

		if (!got)
			break;
		if (got > 0)
			at += got;
		else if (errno != EINTR)
			return kbloom_report_step(stream->report, "read");
		else if (tell_progress(stream))
			return -ECANCELED;
	}
	return at;
}

static int read_exactly(const struct stream *stream, void *to, size_t len)
{
	ssize_t got = read_bytes(stream, to, len);

	if (got < 0)
		return got;
	return (size_t)got < len ? kbloom_report_flaw(stream->report, -EBADMSG, KBLOOM_TRUNCATED) : 0;
}

int kbloom_read_exactly(int fd, void *to, size_t len, uint64_t done, struct kbloom_report *report)
{
	const struct stream stream = { fd, report, .done = done };

	return tell_progress(&stream) ?: read_exactly(&stream, to, len);
}

static int write_exactly(const struct stream *stream, const void *data, size_t len)
{
	size_t at = 0;

	while (at < len) {
		ssize_t got = write(stream->fd, (const char *)data + at, len - at);

		if (got >= 0)
			at += got;
		else if (errno != EINTR)
			return kbloom_report_step(stream->report, "write");
		if (at < len && tell_progress(stream))
			return -ECANCELED;
	}
	return 0;
}

/* These two also keep the file's checksum. */
static int read_summed(struct stream *stream, void *to, size_t len)
{
	int err = read_exactly(stream, to, len);

	if (!err)
		stream->crc = crc32(stream->crc, to, len);
	return err;
}

static int write_summed(struct stream *stream, const void *data, size_t len)
{
	stream->crc = crc32(stream->crc, data, len);
	return write_exactly(stream, data, len);
}

static uint32_t level_crc(const struct kbloom_file_level *level)
{
	return crc32(0, (const Bytef *)level, offsetof(struct kbloom_file_level, crc));
}

struct kbloom_file_level kbloom_encode_level(const struct bloom_level_spec *level)
{
	struct kbloom_file_level entry = {
		htole64(level->capacity), htole64(level->fp_rate), htole64(level->bits),
		htole32(level->hashes),
	};

	entry.crc = htole32(level_crc(&entry));
	return entry;
}

bool kbloom_decode_level(struct kbloom_file_level entry, struct bloom_level_spec *level)
{
	*level = (struct bloom_level_spec){
		le64toh(entry.capacity), le64toh(entry.fp_rate), le64toh(entry.bits),
		le32toh(entry.hashes),
	};
	return le32toh(entry.crc) == level_crc(&entry);
}

/* The header pages of a sealed file with the stream's header and levels. */
static void fill_pages(const struct stream *stream, struct kbloom_header_pages *pages)
{
	uint32_t count;

	*pages = (struct kbloom_header_pages){ stream->header, htole32(KBLOOM_FILE_F_SEALED) };
	for (count = 0; count < BLOOM_MAX_LEVELS && stream->levels.level[count].capacity; count++)
		pages->level[count] = kbloom_encode_level(&stream->levels.level[count]);
	pages->levels = htole32(count << 8 | count);
}

/* Check the header pages of a sealed file, and add the later levels to the size in the report. */
static int read_levels(struct stream *stream, const struct kbloom_header_pages *pages)
{
	struct kbloom_report *report = stream->report;
	uint64_t first_bytes = report->filter_bytes;
	struct kbloom_header_pages expected;
	uint32_t i;

	for (i = 0; i < BLOOM_MAX_LEVELS && pages->level[i].capacity; i++)
		if (!kbloom_decode_level(pages->level[i], &stream->levels.level[i]))
			return kbloom_report_flaw(report, -EBADMSG, BAD_HEADER_CRC);
	/* A newer bloom would mark what it adds with a flag, so any other difference is damage. */
	fill_pages(stream, &expected);
	if (pages->file_flags != expected.file_flags || report->spec.kind != BLOOM_KIND_GROWING)
		return kbloom_report_flaw(report, -EPROTO, CONTRADICTORY);
	if (memcmp(pages, &expected, sizeof(expected)))
		return kbloom_report_flaw(report, -EBADMSG, KBLOOM_BAD_PAGES);
	if (kbloom_plan_levels(&report->spec, &stream->levels))
		return kbloom_report_flaw(report, -EPROTO,
					  "has levels that are out of range, or that would not keep its error rate");
	report->filter_bytes = report->spec.bits / 8;
	report->body_bytes += report->filter_bytes - first_bytes;
	return 0;
}

/*
 * In format 4 the body is a row of arrays, each padded to whole pages: any short prefixes, and then
 * the levels. Before that it is all one. Returns the size of the array that has byte @at of the
 * body, and sets *@end to where that array ends.
 */
static uint64_t array_at(const struct stream *stream, uint64_t at, uint64_t *end)
{
	const struct bloom_level_spec *level = stream->levels.level;
	uint64_t bytes = stream->report->body_bytes;

	if (is_paged(&stream->header))
		bytes -= stream->report->spec.bits / 8;
	for (*end = bytes; *end <= at; *end += bytes)
		bytes = level++->bits / 8;
	return bytes;
}

/* How many zero bytes come after the first @done bytes of the body. */
static size_t padding_after(const struct stream *stream, uint64_t done)
{
	uint64_t end, bytes = array_at(stream, done - 1, &end);

	return is_paged(&stream->header) && done == end ? -bytes % KBLOOM_FILE_PAGE : 0;
}

static uint64_t padded_body_bytes(const struct stream *stream)
{
	uint64_t at = 0, padding = 0;

	while (at < stream->report->body_bytes) {
		array_at(stream, at, &at);
		padding += padding_after(stream, at);
	}
	return at + padding;
}

/* Refuse a file of the wrong length before allocating for it. A pipe's length is known only at its end. */
static int check_length(const struct stream *stream)
{
	off_t wanted = padded_body_bytes(stream) + sizeof(__le32), left;
	struct stat file;

	if (fstat(stream->fd, &file) || !S_ISREG(file.st_mode))
		return 0;
	left = file.st_size - lseek(stream->fd, 0, SEEK_CUR);
	if (left != wanted)
		return kbloom_report_flaw(stream->report, -EBADMSG,
					  left < wanted ? KBLOOM_TRUNCATED : OVERSIZED);
	return 0;
}

/* The part of the body that comes next. */
static struct bloom_range next_range(const struct stream *stream, void *chunk, uint64_t stamp)
{
	uint64_t end;

	array_at(stream, stream->done, &end);
	return (struct bloom_range){
		.size = sizeof(struct bloom_range),
		.flags = has_extra_bytes(&stream->header) ? BLOOM_RANGE_F_EXTRA : 0,
		.stamp = stamp,
		.offset = stream->done,
		.length = MIN(end - stream->done, CHUNK_BYTES),
		.data = (uintptr_t)chunk,
	};
}

/* With no @filter, only check it. */
static int read_body(struct stream *stream, struct kbloom *filter, void *chunk)
{
	int refused = 0, err;
	__le32 trailer;

	while (stream->done < stream->report->body_bytes) {
		struct bloom_range range = next_range(stream, chunk, 0);

		err = tell_progress(stream) ?: read_summed(stream, chunk, range.length);
		if (err)
			return err;
		/* Damage can make the filter refuse a part. Read on, so the checksum can report that. */
		if (filter && !refused)
			refused = filter->back_end->transfer(filter, &range, true);
		stream->done += range.length;
		err = read_summed(stream, chunk, padding_after(stream, stream->done));
		if (err)
			return err;
	}
	err = read_exactly(stream, &trailer, sizeof(trailer));
	if (err)
		return err;
	if (le32toh(trailer) != stream->crc)
		return kbloom_report_flaw(stream->report, -EBADMSG, "is damaged: its checksum is wrong");
	err = read_bytes(stream, chunk, 1);
	return err > 0 ? kbloom_report_flaw(stream->report, -EBADMSG, OVERSIZED) : err ?: refused;
}

int kbloom_load(int fd, unsigned int flags, struct kbloom **filter, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct stream stream = { fd, kbloom_begin_report(report, &spare) };
	struct kbloom *loaded = NULL;
	void *chunk;
	int len, err;

	len = read_bytes(&stream, &stream.header, sizeof(stream.header));
	if (len < 0)
		return len;
	stream.crc = le32toh(stream.header.crc);
	err = kbloom_check_header(&stream.header, len, stream.report);
	if (!err && is_paged(&stream.header)) {
		struct kbloom_header_pages pages = { stream.header };

		err = read_summed(&stream, (char *)&pages + sizeof(pages.header),
				  sizeof(pages) - sizeof(pages.header));
		if (!err && kbloom_is_in_use(&pages))
			return kbloom_load_in_use(fd, &pages, flags, filter, stream.report);
		err = err ?: read_levels(&stream, &pages);
	}
	err = err ?: check_length(&stream);
	if (!err && filter)
		err = kbloom_create_with_levels(&stream.report->spec, &stream.levels, flags, &loaded);
	if (err)
		return err;

	chunk = malloc(CHUNK_BYTES);
	err = chunk ? read_body(&stream, loaded, chunk) : -ENOMEM;
	free(chunk);
	if (err)
		kbloom_close(loaded);
	else if (filter)
		*filter = loaded;
	return err;
}

static int write_header(struct stream *stream)
{
	int err = write_exactly(stream, &stream->header, sizeof(stream->header));
	struct kbloom_header_pages pages;

	stream->crc = le32toh(stream->header.crc);
	if (err || !is_paged(&stream->header))
		return err;
	fill_pages(stream, &pages);
	return write_summed(stream, (char *)&pages + sizeof(pages.header),
			    sizeof(pages) - sizeof(pages.header));
}

static int write_body(struct stream *stream, struct kbloom *filter, uint64_t stamp, void *chunk)
{
	static const char zeros[KBLOOM_FILE_PAGE];
	__le32 trailer;

	while (stream->done < stream->report->body_bytes) {
		struct bloom_range range = next_range(stream, chunk, stamp);
		int err = tell_progress(stream) ?: filter->back_end->transfer(filter, &range, false);

		err = err ?: write_summed(stream, chunk, range.length);
		stream->done += range.length;
		err = err ?: write_summed(stream, zeros, padding_after(stream, stream->done));
		if (err)
			return err;
	}
	trailer = htole32(stream->crc);
	return write_exactly(stream, &trailer, sizeof(trailer));
}

int kbloom_save(struct kbloom *filter, int fd, struct kbloom_report *report)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom_report spare;
	struct stream stream = { fd, kbloom_begin_report(report, &spare) };
	int err = kbloom_info(filter, &info);
	void *chunk;

	if (err)
		return err;
	/* A lent filter hides its seed. */
	if (!(info.spec.flags & BLOOM_SPEC_F_SEED))
		return -EACCES;
	if (isatty(fd))
		return kbloom_report_flaw(stream.report, -EINVAL,
					  "will not do: a snapshot is binary; send it to a file or a pipe, not a terminal");
	err = kbloom_export_levels(filter, &info, &stream.levels);
	if (err)
		return err;
	stream.header = header_of(&info.spec, info.extra_bytes,
				  version_for(&info.spec, info.extra_bytes));
	stream.report->spec = info.spec;
	stream.report->filter_bytes = info.bytes;
	stream.report->body_bytes = kbloom_body_bytes(&info.spec, info.extra_bytes);

	chunk = malloc(CHUNK_BYTES);
	if (!chunk)
		return -ENOMEM;
	err = write_header(&stream) ?: write_body(&stream, filter, info.stamp, chunk);
	free(chunk);
	return err;
}
