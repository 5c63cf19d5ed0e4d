/* SPDX-License-Identifier: GPL-2.0 */
/* The snapshot format, which docs/format.md defines. This is not installed. */
#ifndef KBLOOM_SNAPSHOT_H
#define KBLOOM_SNAPSHOT_H

#include "handle.h"

struct kbloom_header {
	__u8 magic[8];
	__le32 version;
	__le32 flags;
	__le64 capacity;
	__le64 fp_rate;
	__le64 bits;
	__le64 window_ns;
	__le32 hashes;
	__u8 kind;
	__u8 layout;
	__u8 hash;
	__u8 key_type;
	__le16 key_offset;
	__le16 key_length;
	__le16 key_ignore;
	__le16 reserved;
	__u8 seed[BLOOM_SEED_SIZE];
	__le64 body_bytes;
	__le32 reserved2;
	__le32 crc;
};

/* In format 4, the arrays start at multiples of this, so that they can be mapped. */
#define KBLOOM_FILE_PAGE	4096
#define KBLOOM_FILE_LEVELS	64
#define KBLOOM_FILE_CLAIMS	256

/* The file is a snapshot, which ends with a checksum and is not being changed. */
#define KBLOOM_FILE_F_SEALED	(1U << 0)
/* The file is changed in place, and has no checksum of its body. */
#define KBLOOM_FILE_F_IN_USE	(1U << 1)

struct kbloom_file_level {
	__le64 capacity;
	__le64 fp_rate;
	__le64 bits;
	__le32 hashes;
	__le32 crc;
};

/*
 * The first two pages of a file of format 4. The second is for what changes with every key, in a
 * file that is changed in place. A sealed file has zeros there.
 */
struct kbloom_header_pages {
	struct kbloom_header header;
	__le32 file_flags;
	__le32 levels;
	__le32 flags_crc;
	__le32 replacements;
	__le32 copies;
	__u8 reserved[1932];
	struct kbloom_file_level level[KBLOOM_FILE_LEVELS];

	__le64 state[128];
	__le64 counts[128];
	__le64 claims[KBLOOM_FILE_CLAIMS];
};

#define KBLOOM_TRUNCATED	"is truncated: it is shorter than its header says; copy or save it again"
#define KBLOOM_BAD_PAGES	"is damaged: its header pages are malformed"

/* The header of format 4 for a filter with this completed spec. */
struct kbloom_header kbloom_paged_header(const struct bloom_spec *spec);
/* @len bytes of the header were read. This fills in the report's definition and sizes. */
int kbloom_check_header(struct kbloom_header *header, size_t len, struct kbloom_report *report);

struct kbloom_file_level kbloom_encode_level(const struct bloom_level_spec *level);
/* Returns false if the entry's checksum is wrong. */
bool kbloom_decode_level(struct kbloom_file_level entry, struct bloom_level_spec *level);

/* Read all of @len bytes, or report why not. @done is for report->progress(). */
int kbloom_read_exactly(int fd, void *to, size_t len, uint64_t done, struct kbloom_report *report);

/* Clear what the caller will read. Returns @report, or @spare if that is NULL. */
struct kbloom_report *kbloom_begin_report(struct kbloom_report *report, struct kbloom_report *spare);

/* These fill in why a call failed. The first returns @err, and the second the negated errno. */
int kbloom_report_flaw(struct kbloom_report *report, int err, const char *flaw);
int kbloom_report_step(struct kbloom_report *report, const char *step);
/* The same for a call that returned @err, which this returns. It need not have failed. */
int kbloom_report_error(struct kbloom_report *report, int err, const char *step);

#endif
