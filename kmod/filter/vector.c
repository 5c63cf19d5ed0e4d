// SPDX-License-Identifier: GPL-2.0
/* Borrowing the vector registers for core/avx2.c. */
#include <linux/cache.h>
#include <linux/cpufeature.h>
#include <linux/moduleparam.h>
#include <asm/fpu/api.h>

#include "../core/batch.h"
#include "vector.h"

static bool avx2 __ro_after_init = true;
module_param(avx2, bool, 0444);
MODULE_PARM_DESC(avx2, "Use AVX2 for batches (default: if the CPU has it)");

void __init bloom_vector_init(void)
{
	avx2 = avx2 && boot_cpu_has(X86_FEATURE_AVX2) &&
	       cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL);
}

bool bloom_vector_begin(u32 keys)
{
	if (!avx2 || keys < BLOOM_VECTOR_KEYS || !irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

void bloom_vector_end(void)
{
	kernel_fpu_end();
}
