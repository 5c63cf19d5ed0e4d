/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between kernels. Stable kernels take backports, so this goes by
 * features and never by version. Kbuild finds the HAVE_* ones.
 */
#ifndef BLOOM_COMPAT_H
#define BLOOM_COMPAT_H

#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/cfi.h>
#include <linux/fs_struct.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_LOCK_IS_UNLOCK
#define lock_is_unlock(lock) ((lock)->fl_type == F_UNLCK)
#define lock_is_write(lock) ((lock)->fl_type == F_WRLCK)
#endif

#ifndef HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* On kernels without this, every kernel thread sees the mounts of init. */
#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

#ifndef __bpf_kfunc
#define __bpf_kfunc __used
#endif

#ifndef BTF_KFUNCS_START
#define BTF_KFUNCS_START BTF_SET8_START
#define BTF_KFUNCS_END BTF_SET8_END
#endif

#ifndef CFI_NOSEAL
#define CFI_NOSEAL(...)
#endif

/* The flag went away when it became the default. */
#ifndef KF_TRUSTED_ARGS
#define KF_TRUSTED_ARGS 0
#endif

#endif
