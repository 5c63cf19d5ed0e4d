/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a filter from being destroyed while a BPF program lives. The program needs no code
 * for this, and may be of any type. Both functions return NULL or a message.
 */
#ifndef BLOOM_BPF_HOLD_H
#define BLOOM_BPF_HOLD_H

#include <linux/types.h>

/*
 * Give a hold to @program, a descriptor, before attaching it. @label completes the sentence
 * "it is in use by ...". The program gains a map, after those that it has. The filter gets
 * BLOOM_STATE_F_FOUND_BY_ID.
 */
const char *hold_filter(int program, __u64 filter_id, const char *label);

/*
 * End the holds of @program, if it has any, once it is detached. They would end by themselves
 * when the kernel frees the program, but a command that follows ours could come before that.
 */
const char *release_filter(int program);

#endif
