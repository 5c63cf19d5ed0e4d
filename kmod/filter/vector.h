/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing the vector registers for core/avx2/. */
#ifndef BLOOM_VECTOR_H
#define BLOOM_VECTOR_H

#include <linux/types.h>

struct bloom_vector_space;

#ifdef CONFIG_X86_64
int bloom_vector_init(void);
void bloom_vector_exit(void);
/* NULL if they cannot be had now. Otherwise preemption is off until the end. */
struct bloom_vector_space *bloom_vector_begin(void);
void bloom_vector_end(void);
#else
static inline int bloom_vector_init(void) { return 0; }
static inline void bloom_vector_exit(void) {}
static inline struct bloom_vector_space *bloom_vector_begin(void) { return NULL; }
static inline void bloom_vector_end(void) {}
#endif

#endif
