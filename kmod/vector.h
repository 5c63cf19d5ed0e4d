/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing the vector registers for the core. core/env.h declares the rest. */
#ifndef BLOOM_VECTOR_H
#define BLOOM_VECTOR_H

int bloom_vector_init(void);
void bloom_vector_exit(void);

#endif
