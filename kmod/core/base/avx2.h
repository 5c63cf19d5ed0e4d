/* SPDX-License-Identifier: GPL-2.0 */
/* 256-bit vectors, without the compiler's intrinsics headers, which the kernel cannot use. */
#ifndef BLOOM_BASE_AVX2_H
#define BLOOM_BASE_AVX2_H

#include "base.h"

#define LANES	8

#define __ymm __attribute__((__vector_size__(32)))

#define AVX2(instruction, x, y) ({						\
	u32 __ymm __result;							\
	asm(instruction " %2, %1, %0" : "=x" (__result) : "x" (x), "x" (y));	\
	__result;								\
})

/* Shifts of 64-bit lanes. */
#define SHIFT64(instruction, x, bits) ({					\
	u32 __ymm __result;							\
	asm(instruction " $" #bits ", %1, %0" : "=x" (__result) : "x" (x));	\
	__result;								\
})

static __always_inline u32 __ymm load(const void *from)
{
	u32 __ymm v;

	asm("vmovdqu %1, %0" : "=x" (v) : "m" (*(const u8 (*)[32])from));
	return v;
}

static __always_inline void store(void *to, u32 __ymm v)
{
	asm("vmovdqu %1, %0" : "=m" (*(u8 (*)[32])to) : "x" (v));
}

static __always_inline u32 __ymm splat(const u32 *value)
{
	u32 __ymm v;

	asm("vpbroadcastd %1, %0" : "=x" (v) : "m" (*value));
	return v;
}

#endif
