// SPDX-License-Identifier: GPL-2.0
/* Borrowing the vector registers for the core. */
#include <linux/cache.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>

#include "core/base/env.h"
#include "core/bits/batch.h"
#include "internal.h"

#ifdef CONFIG_X86_64
#include <linux/cpufeature.h>
#include <asm/fpu/api.h>

static bool avx2 __ro_after_init = true;
module_param(avx2, bool, 0444);
MODULE_PARM_DESC(avx2, "Use AVX2 for batches (default: if the CPU has it)");

/* A CPU's space goes with its registers, which only one context can hold at a time. */
static struct bloom_vector_space __percpu *spaces __ro_after_init;

int __init bloom_vector_init(void)
{
	avx2 = avx2 && boot_cpu_has(X86_FEATURE_AVX2) &&
	       cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL);
	if (!avx2)
		return 0;
	spaces = alloc_percpu(struct bloom_vector_space);
	return spaces ? 0 : -ENOMEM;
}

void bloom_vector_exit(void)
{
	free_percpu(spaces);
}

struct bloom_vector_space *bloom_env_vector_begin(void)
{
	if (!avx2 || !irq_fpu_usable())
		return NULL;
	kernel_fpu_begin();
	return this_cpu_ptr(spaces);
}

void bloom_env_vector_end(void)
{
	kernel_fpu_end();
}
#else
int __init bloom_vector_init(void)
{
	return 0;
}

void bloom_vector_exit(void)
{
}

struct bloom_vector_space *bloom_env_vector_begin(void)
{
	return NULL;
}

void bloom_env_vector_end(void)
{
}
#endif
