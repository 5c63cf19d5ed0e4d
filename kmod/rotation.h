/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps a window turning: its timer, and the work that wipes the spare. */
#ifndef BLOOM_ROTATION_H
#define BLOOM_ROTATION_H

#include "window.h"

int bloom_rotation_init(void);
void bloom_rotation_exit(void);

/* Returns an ERR_PTR() on failure. */
struct bloom_window *bloom_window_start(const struct bloom_spec *spec,
					const struct bloom_geometry *geometry, atomic64_t *words);
/* Frees the window, which no RCU reader may still see. */
void bloom_window_stop(struct bloom_window *window);

int bloom_window_clear(struct bloom_window *window);
void bloom_window_counters(struct bloom_window *window, struct bloom_info *info);

#endif
