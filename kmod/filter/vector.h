/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing the vector registers for core/avx2.c. */
#ifndef BLOOM_VECTOR_H
#define BLOOM_VECTOR_H

#include <linux/types.h>

#ifdef CONFIG_X86_64
void bloom_vector_init(void);
/* Whether to use them for this many keys. If so, preemption is off until the end. */
bool bloom_vector_begin(u32 keys);
void bloom_vector_end(void);
#else
static inline void bloom_vector_init(void) {}
static inline bool bloom_vector_begin(u32 keys) { return false; }
static inline void bloom_vector_end(void) {}
#endif

#endif
