// SPDX-License-Identifier: GPL-2.0
/* Writing a file in use from any filter, and reading one back without mapping it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/growing/level_sizing.h"
#include "core/slots/table.h"
#include "core/window/generations.h"
#include "env.h"
#include "in_use.h"
#include "level_table.h"

#define CHUNK_BYTES	(256 * 1024)
#define PREFIX_BYTES	(BLOOM_SHORT_PREFIX_WORDS * sizeof(u64))
/* No count comes near this, and sums of counts below it cannot overflow. */
#define MOST_COUNT	(1ULL << 48)

/* What an export of a window starts with. */
struct saved_clock {
	__le64 wall_time;
	__le64 number;
	__le64 age_ns;
};

/**
 * struct copy - a filter on its way into or out of a file
 * @fd: the file
 * @filter: the filter, or NULL if the file is only checked
 * @report: has the filter's spec
 * @range: the part of the filter's export that was copied last
 * @levels: a growing filter's levels in use
 * @bytes: the size of each array: the short prefixes, which may be 0, and then the keys' arrays
 * @arrays: how many of @bytes count
 * @chunk: a buffer
 */
struct copy {
	int fd;
	struct kbloom *filter;
	struct kbloom_report *report;
	struct bloom_range range;
	struct bloom_level_table levels;
	u64 bytes[1 + BLOOM_MAX_LEVELS];
	u32 arrays;
	u64 chunk[CHUNK_BYTES / sizeof(u64)];
};

static u64 prefix_bytes(const struct bloom_spec *spec)
{
	return bloom_key_traits(spec->key.type)->prefixes ? PREFIX_BYTES : 0;
}

static bool has_generations(const struct bloom_spec *spec)
{
	return spec->window_ns && spec->kind == BLOOM_KIND_BITS;
}

uint64_t kbloom_keys_offset(const struct bloom_spec *spec)
{
	return KBLOOM_PREFIXES_OFFSET + kbloom_whole_pages(prefix_bytes(spec));
}

static __le32 flags_crc(const struct kbloom_header_pages *pages)
{
	return htole32(crc32(le32toh(pages->header.crc), (const Bytef *)&pages->file_flags,
			     sizeof(pages->file_flags)));
}

/* The checksum keeps a damaged snapshot from passing for a file that needs none. */
bool kbloom_is_in_use(const struct kbloom_header_pages *pages)
{
	return le32toh(pages->header.version) == 4 &&
	       le32toh(pages->file_flags) == KBLOOM_FILE_F_IN_USE && pages->flags_crc == flags_crc(pages);
}

int kbloom_read_level_table(const struct kbloom_header_pages *pages, const struct bloom_spec *spec,
			    uint32_t state, struct bloom_level_table *levels)
{
	u32 used = BLOOM_LEVELS_USED(state), ready = BLOOM_LEVELS_READY(state), i;

	*levels = (struct bloom_level_table){};
	if (!used || used > ready || ready > BLOOM_MAX_LEVELS)
		return -EBADMSG;
	for (i = 0; i < ready; i++)
		if (!kbloom_decode_level(pages->level[i], &levels->level[i]))
			return -EBADMSG;
	return bloom_check_levels(spec, levels) == ready ? (int)ready : -EBADMSG;
}

int kbloom_check_in_use(const struct kbloom_header_pages *pages, struct kbloom_report *report)
{
	bool sound = !memchr_inv(pages->reserved, 0, sizeof(pages->reserved));
	u32 i;

	for (i = 0; i < ARRAY_SIZE(pages->counts); i++)
		sound &= le64toh(READ_ONCE(pages->counts[i])) < MOST_COUNT;
	return sound ? 0 : kbloom_report_flaw(report, -EBADMSG, KBLOOM_BAD_PAGES);
}

/* Returns the size of a file with the report's spec and the copy's levels. */
static u64 list_arrays(struct copy *copy)
{
	const struct bloom_spec *spec = &copy->report->spec;
	u64 size = sizeof(struct kbloom_header_pages);
	u32 i;

	copy->bytes[0] = prefix_bytes(spec);
	copy->bytes[1] = spec->bits / 8 * (has_generations(spec) ? BLOOM_GENERATIONS : 1);
	for (i = 0; i < BLOOM_MAX_LEVELS && copy->levels.level[i].capacity; i++)
		copy->bytes[1 + i] = copy->levels.level[i].bits / 8;
	copy->arrays = 1 + (i ?: 1);
	for (i = 0; i < copy->arrays; i++)
		size += kbloom_whole_pages(copy->bytes[i]);
	return size;
}

static struct copy *begin_copy(int fd, struct kbloom *filter, struct kbloom_report *report)
{
	struct copy *copy = calloc(1, sizeof(*copy));

	if (copy) {
		copy->fd = fd;
		copy->filter = filter;
		copy->report = report;
		copy->range.size = sizeof(copy->range);
	}
	return copy;
}

/* Export or import the next @bytes of the filter. */
static int transfer(struct copy *copy, const void *data, u64 bytes, bool import)
{
	const struct bloom_spec *spec = &copy->report->spec;

	copy->range.flags = spec->window_ns || prefix_bytes(spec) ? BLOOM_RANGE_F_EXTRA : 0;
	copy->range.offset += copy->range.length;
	copy->range.length = bytes;
	copy->range.data = (uintptr_t)data;
	return copy->filter ? copy->filter->back_end->transfer(copy->filter, &copy->range, import) : 0;
}

static struct saved_clock clock_of(const struct kbloom_header_pages *pages,
				   const struct bloom_spec *spec)
{
	u64 latest = le64toh(pages->state[KBLOOM_STATE_LATEST]);
	u64 word = le64toh(pages->state[KBLOOM_STATE_GENERATION]);
	u64 time = latest - le64toh(pages->state[KBLOOM_STATE_EPOCH]);
	u64 first_tick = le64toh(pages->state[KBLOOM_STATE_FIRST_TICK]);
	u64 tick_ns = DIV_ROUND_UP(spec->window_ns, BLOOM_TICKS_PER_WINDOW);

	if (has_generations(spec))
		return (struct saved_clock){
			htole64(KBLOOM_DUE(word) - spec->window_ns), htole64(KBLOOM_GENERATION(word))
		};
	return (struct saved_clock){
		htole64(latest), htole64(first_tick + time / tick_ns), htole64(time % tick_ns)
	};
}

static int read_array(struct copy *copy, u64 bytes)
{
	int err = 0;
	u64 at;

	for (at = 0; !err && at < bytes; at += CHUNK_BYTES) {
		u64 length = min_t(u64, bytes - at, CHUNK_BYTES);

		err = kbloom_read_exactly(copy->fd, copy->chunk, kbloom_whole_pages(length),
					  copy->range.offset + copy->range.length, copy->report) ?:
		      transfer(copy, copy->chunk, length, true);
	}
	return err;
}

static int read_keys(struct copy *copy, const struct kbloom_header_pages *pages)
{
	const struct bloom_spec *spec = &copy->report->spec;
	int err = 0;
	u32 i;

	if (spec->window_ns) {
		struct saved_clock clock = clock_of(pages, spec);

		err = transfer(copy, &clock, sizeof(clock), true);
	}
	for (i = 0; !err && i < copy->arrays; i++)
		err = read_array(copy, copy->bytes[i]);
	if (!err && has_generations(spec))
		err = transfer(copy, pages->counts, sizeof(__le64[BLOOM_GENERATIONS]), true);
	return err;
}

/* Take the levels in use, and add the later ones to the size in the report. */
static int read_levels(struct copy *copy, const struct kbloom_header_pages *pages)
{
	struct kbloom_report *report = copy->report;
	u32 state = le32toh(pages->levels), i;

	if (kbloom_read_level_table(pages, &report->spec, state, &copy->levels) < 0)
		return kbloom_report_flaw(report, -EBADMSG, KBLOOM_BAD_PAGES);
	for (i = BLOOM_LEVELS_USED(state); i < BLOOM_MAX_LEVELS; i++)
		copy->levels.level[i] = (struct bloom_level_spec){};
	kbloom_plan_levels(&report->spec, &copy->levels);
	report->body_bytes += report->spec.bits / 8 - report->filter_bytes;
	report->filter_bytes = report->spec.bits / 8;
	return 0;
}

/* The file may be longer, as it may be growing. A pipe's length is known only at its end. */
static int check_length(struct copy *copy)
{
	u64 wanted = list_arrays(copy) - sizeof(struct kbloom_header_pages);
	struct stat file;

	if (fstat(copy->fd, &file) || !S_ISREG(file.st_mode) ||
	    file.st_size - lseek(copy->fd, 0, SEEK_CUR) >= (s64)wanted)
		return 0;
	return kbloom_report_flaw(copy->report, -EBADMSG, KBLOOM_TRUNCATED);
}

int kbloom_load_in_use(int fd, const struct kbloom_header_pages *pages, unsigned int flags,
		       struct kbloom **filter, struct kbloom_report *report)
{
	struct copy *copy = begin_copy(fd, NULL, report);
	int err;

	if (!copy)
		return -ENOMEM;
	err = kbloom_check_in_use(pages, report);
	if (!err && report->spec.kind == BLOOM_KIND_GROWING)
		err = read_levels(copy, pages);
	err = err ?: check_length(copy);
	if (!err && filter)
		err = kbloom_create_with_levels(&report->spec, &copy->levels, flags, &copy->filter);
	err = err ?: read_keys(copy, pages);
	if (err)
		kbloom_close(copy->filter);
	else if (filter)
		*filter = copy->filter;
	free(copy);
	return err;
}

static int write_at(const struct copy *copy, const void *data, size_t len, u64 offset)
{
	size_t at = 0;

	while (at < len) {
		ssize_t got = pwrite64(copy->fd, (const u8 *)data + at, len - at, offset + at);

		if (got >= 0)
			at += got;
		else if (errno != EINTR)
			return kbloom_report_step(copy->report, "write");
	}
	return 0;
}

/* Returns how many bits the array has set. The file reads as zeros wherever it is not written. */
static s64 write_array(struct copy *copy, u64 bytes, u64 offset)
{
	struct kbloom_report *report = copy->report;
	s64 weight = 0;
	u64 at;

	for (at = 0; at < bytes; at += CHUNK_BYTES) {
		u64 length = min_t(u64, bytes - at, CHUNK_BYTES);
		int err = transfer(copy, copy->chunk, length, false);
		s64 set = bloom_words_weight((atomic64_t *)copy->chunk, length / sizeof(u64));

		if (!err && report->progress && !report->progress(report, copy->range.offset))
			err = -ECANCELED;
		if (!err && set)
			err = write_at(copy, copy->chunk, length, offset + at);
		if (err)
			return err;
		weight += set;
	}
	return weight;
}

static int export_clock(struct copy *copy, struct kbloom_header_pages *pages)
{
	const struct bloom_spec *spec = &copy->report->spec;
	struct saved_clock clock = {};
	int err = transfer(copy, &clock, sizeof(clock), false);
	u64 began = le64toh(clock.wall_time) - le64toh(clock.age_ns);

	pages->state[KBLOOM_STATE_LATEST] = clock.wall_time;
	if (has_generations(spec)) {
		pages->state[KBLOOM_STATE_GENERATION] =
			htole64(KBLOOM_GENERATION_WORD(le64toh(clock.number), began + spec->window_ns));
	} else {
		pages->state[KBLOOM_STATE_EPOCH] = htole64(began);
		pages->state[KBLOOM_STATE_FIRST_TICK] = clock.number;
	}
	return err;
}

/* An export has no counts for levels, so their keys are estimated from their bits. */
static void list_level(struct kbloom_header_pages *pages, u32 index,
		       const struct bloom_level_spec *given, u64 weight)
{
	struct bloom_level level = bloom_level_of_spec(given);

	pages->level[index] = kbloom_encode_level(given);
	pages->counts[index] = htole64(min_t(u64, bloom_estimate_keys(&level.geometry, weight),
					     bloom_most_keys(level.capacity)));
	pages->levels = htole32(BLOOM_LEVELS_STATE(index + 1, index + 1));
}

static int write_keys(struct copy *copy)
{
	const struct bloom_spec *spec = &copy->report->spec;
	struct kbloom_header_pages pages = { kbloom_paged_header(spec), htole32(KBLOOM_FILE_F_IN_USE) };
	int err = spec->window_ns ? export_clock(copy, &pages) : 0;
	u64 offset = sizeof(pages);
	u32 i;

	for (i = 0; !err && i < copy->arrays; i++) {
		s64 weight = write_array(copy, copy->bytes[i], offset);

		if (weight < 0)
			return weight;
		if (i && spec->kind == BLOOM_KIND_GROWING)
			list_level(&pages, i - 1, &copy->levels.level[i - 1], weight);
		offset += kbloom_whole_pages(copy->bytes[i]);
	}
	if (!err && has_generations(spec))
		err = transfer(copy, pages.counts, sizeof(__le64[BLOOM_GENERATIONS]), false);
	pages.flags_crc = flags_crc(&pages);
	return err ?: write_at(copy, &pages, sizeof(pages), 0);
}

/* A file lists its levels even if they follow from the spec. */
static void list_fourfold_levels(const struct bloom_spec *spec, struct bloom_level_table *levels)
{
	struct bloom_level level;
	u64 bits = 0;
	u32 i;

	for (i = 0; bits < spec->bits && !bloom_plan_fourfold(spec, i, &level); i++) {
		levels->level[i] = bloom_spec_of_level(&level);
		bits += level.geometry.bits;
	}
}

static int write_file(struct copy *copy)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom_report *report = copy->report;
	int err = kbloom_info(copy->filter, &info);

	/* A lent filter hides its seed. */
	if (!err && !(info.spec.flags & BLOOM_SPEC_F_SEED))
		err = -EACCES;
	err = err ?: kbloom_export_levels(copy->filter, &info, &copy->levels);
	if (err)
		return err;
	if (info.spec.kind == BLOOM_KIND_GROWING && !kbloom_needs_levels(&info.spec))
		list_fourfold_levels(&info.spec, &copy->levels);
	report->spec = info.spec;
	report->filter_bytes = info.bytes;
	report->body_bytes = kbloom_body_bytes(&info.spec, info.extra_bytes);
	copy->range.stamp = info.stamp;

	/* A write to a mapped hole could report a full disk only by SIGBUS. */
	do {
		errno = posix_fallocate64(copy->fd, 0, list_arrays(copy));
	} while (errno == EINTR);
	return errno ? kbloom_report_step(report, "write") : write_keys(copy);
}

int kbloom_write_in_use(struct kbloom *from, int fd, struct kbloom_report *report)
{
	struct copy *copy = begin_copy(fd, from, report);
	int err = copy ? write_file(copy) : -ENOMEM;

	free(copy);
	return err;
}

int kbloom_begin_replacement(int fd, bool will_copy, struct kbloom_report *report)
{
	struct kbloom_header_pages first, *pages;
	ssize_t got = pread(fd, &first, KBLOOM_FILE_PAGE, 0);

	if (got < 0)
		return kbloom_report_step(report, "read");
	if (got < KBLOOM_FILE_PAGE || !kbloom_is_in_use(&first))
		return 0;
	pages = (void *)bloom_map_words(fd, true, 0, KBLOOM_FILE_PAGE / sizeof(u64));
	if (IS_ERR(pages))
		return kbloom_report_step(report, "map");
	/* These are fully ordered, and pair with the barrier in was_copied(). */
	__sync_fetch_and_or(&pages->replacements, htole32(1));
	if (will_copy)
		atomic_inc((atomic_t *)&pages->copies);
	bloom_env_free_words(NULL, (atomic64_t *)pages, KBLOOM_FILE_PAGE / sizeof(u64));
	return 0;
}
