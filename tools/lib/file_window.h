/* SPDX-License-Identifier: GPL-2.0 */
/* A window of bits in a file. This is not installed. */
#ifndef KBLOOM_FILE_WINDOW_H
#define KBLOOM_FILE_WINDOW_H

#include "core/kind/kind.h"
#include "in_use.h"

/**
 * struct kbloom_file_window - one process's state for such a window
 * @kind: the operations of a window of bits, with those that depend on rotation replaced
 * @word: the header's word for the current generation
 * @keys: the header's count for each generation
 * @rotations: how many rotations this process has made
 * @early_rotations: how many of those it made because a generation was full
 */
struct kbloom_file_window {
	struct bloom_kind_ops kind;
	atomic64_t *word;
	atomic64_t *keys;
	atomic64_t rotations;
	atomic64_t early_rotations;
};

/* From now on @storage keeps its state in @pages. Whoever adds keys must lock other writers out. */
void kbloom_start_file_window(struct kbloom_file_window *window, struct bloom_storage *storage,
			      struct kbloom_header_pages *pages);

#endif
