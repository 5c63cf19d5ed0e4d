// SPDX-License-Identifier: GPL-2.0
/* The core's vector probes once more, twice as wide. The module does without them. */
#define VECTOR_BYTES		64
#define bloom_avx2_probe	bloom_avx512_probe

#include "core/bits/probe_avx2.c"
