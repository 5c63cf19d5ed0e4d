/* SPDX-License-Identifier: GPL-2.0 */
/* The format of a file in use, which docs/format.md defines. This is not installed. */
#ifndef KBLOOM_IN_USE_H
#define KBLOOM_IN_USE_H

#include "snapshot.h"

/* The words of the header's state. */
enum {
	KBLOOM_STATE_LATEST,		/* a window's time never goes back past this */
	KBLOOM_STATE_EPOCH,		/* slots: when the first tick began */
	KBLOOM_STATE_FIRST_TICK,
	KBLOOM_STATE_GENERATION,	/* a window of bits: see below */
};

/* One word has the current generation and the time at which it ends. */
#define KBLOOM_GENERATION(word)		((uint32_t)((word) & 3) % 3)
#define KBLOOM_DUE(word)		((word) & ~3ULL)
#define KBLOOM_GENERATION_WORD(generation, due)	(KBLOOM_DUE((due) + 3) | (generation))

/* The header's counts are those of each level or generation, and then this one. */
#define KBLOOM_COUNT_PRECHARGED		32

#define KBLOOM_PREFIXES_OFFSET		sizeof(struct kbloom_header_pages)

static inline uint64_t kbloom_whole_pages(uint64_t bytes)
{
	return bytes + -bytes % KBLOOM_FILE_PAGE;
}

/* Among the library's errors ENOSPC means that a filter is full, so a full disk is EDQUOT. */
static inline int kbloom_disk_error(int err)
{
	return err == -ENOSPC ? -EDQUOT : err;
}

/* Where the first array of keys starts. */
uint64_t kbloom_keys_offset(const struct bloom_spec *spec);

/* Only the first page is looked at, and its header need not have been checked. */
bool kbloom_is_in_use(const struct kbloom_header_pages *pages);

/*
 * Copy and check the levels that @state, as in the header, says are in the file. Returns how many
 * they are, or -EBADMSG.
 */
int kbloom_read_level_table(const struct kbloom_header_pages *pages, const struct bloom_spec *spec,
			    uint32_t state, struct bloom_level_table *levels);

/* Check what kbloom_check_header() and kbloom_read_level_table() do not. */
int kbloom_check_in_use(const struct kbloom_header_pages *pages, struct kbloom_report *report);

/* Go on with kbloom_load(), which has read @pages and checked the header. */
int kbloom_load_in_use(int fd, const struct kbloom_header_pages *pages, unsigned int flags,
		       struct kbloom **filter, struct kbloom_report *report);

/* Fill the empty file @fd. Fails with -ESTALE if @from is cleared or swapped meanwhile. */
int kbloom_write_in_use(struct kbloom *from, int fd, struct kbloom_report *report);

/*
 * If the file is in use, make its handles watch its name, and its writers wait for the flock()
 * that the caller holds. With @will_copy, the calls that are running add their keys again after that.
 */
int kbloom_begin_replacement(int fd, bool will_copy, struct kbloom_report *report);

#endif
