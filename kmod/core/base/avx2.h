/* SPDX-License-Identifier: GPL-2.0 */
/* x86 vectors, without the compiler's intrinsics headers, which the kernel cannot use. */
#ifndef BLOOM_BASE_AVX2_H
#define BLOOM_BASE_AVX2_H

#include "base.h"

/* A file of the library may ask for 64 bytes, and is then compiled for AVX-512. */
#ifndef VECTOR_BYTES
#define VECTOR_BYTES	32
#endif

/* Some instructions of AVX2 cannot reach the later 16 registers, even if the CPU has them. */
#if VECTOR_BYTES == 32
#define VREG	"x"
#else
#define VREG	"v"
#endif

#define LANES	(VECTOR_BYTES / 4)

#define __vec __attribute__((__vector_size__(VECTOR_BYTES)))

/* A table for the widest vector, with these values in each 16 bytes. */
#define EACH_PAIR(...)	{ __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__ }

#define AVX(instruction, x, y) ({							\
	u32 __vec __result;								\
	asm(instruction " %2, %1, %0" : "=" VREG(__result) : VREG(x), VREG(y));		\
	__result;									\
})

/* Shifts of 64-bit lanes. */
#define SHIFT64(instruction, x, bits) ({						\
	u32 __vec __result;								\
	asm(instruction " $" #bits ", %1, %0" : "=" VREG(__result) : VREG(x));		\
	__result;									\
})

static __always_inline u32 __vec load(const void *from)
{
	u32 __vec v;

	asm("vmovups %1, %0" : "=" VREG(v) : "m" (*(const u8 (*)[VECTOR_BYTES])from));
	return v;
}

static __always_inline void store(void *to, u32 __vec v)
{
	asm("vmovups %1, %0" : "=m" (*(u8 (*)[VECTOR_BYTES])to) : VREG(v));
}

static __always_inline u32 __vec splat(const u32 *value)
{
	u32 __vec v;

	asm("vpbroadcastd %1, %0" : "=" VREG(v) : "m" (*value));
	return v;
}

#endif
