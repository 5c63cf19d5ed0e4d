// SPDX-License-Identifier: GPL-2.0
/* The lookups of one key once more, with AVX-512. */
#define VECTOR_BYTES			64
#define kbloom_choose_avx2_lookup	kbloom_choose_avx512_lookup

#include "lookup_avx2.c"
