/* SPDX-License-Identifier: GPL-2.0 */
/* What ioctl.c needs of the kernel beyond shim.h: one CPU, one task and no page fault. */
#ifndef BLOOM_BENCH_KERNEL_H
#define BLOOM_BENCH_KERNEL_H

#include <errno.h>
#include <stdlib.h>

#define __init
#define __percpu
#define __rcu
#define __read_mostly
#define __user
#define SZ_16K				0x4000
#define SZ_1M				0x100000
#define BUILD_BUG_ON(condition)		_Static_assert(!(condition), #condition)
#define EXPORT_SYMBOL_GPL(name)
#define INDIRECT_CALL_1(f, guess, ...)	f(__VA_ARGS__)
#define INDIRECT_CALL_2(f, g2, g1, ...)	f(__VA_ARGS__)

#define current				((struct task_struct *)&errno)
#define cond_resched()			barrier()
#define signal_pending(task)		false
#define fatal_signal_pending(task)	false
#define rcu_read_lock()			barrier()
#define rcu_read_unlock()		barrier()
#define rcu_dereference(p)		READ_ONCE(p)
#define rcu_dereference_protected(p, c)	(p)

#define alloc_percpu(type)		aligned_alloc(64, sizeof(type))
#define free_percpu			free
#define get_cpu_ptr(p)			(p)
#define put_cpu_ptr(p)			barrier()
#define this_cpu_add(x, n)		((x) += (n))
#define this_cpu_inc(x)			((x)++)

#define u64_to_user_ptr(address)	((void *)(uintptr_t)(address))
#define pagefault_disable()		barrier()
#define pagefault_enable()		barrier()
#define fault_in_readable(p, bytes)	0
#define fault_in_subpage_writeable(p, bytes) 0
#define copy_from_user(to, from, bytes)	(memcpy(to, from, bytes), 0)
#define copy_to_user			copy_from_user

#define refcount_t			atomic_t

struct mutex {
};

struct rb_node {
};

struct rcu_work {
};

#endif
