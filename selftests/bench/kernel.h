/* SPDX-License-Identifier: GPL-2.0 */
/* What ioctl.c needs of the kernel beyond shim.h: one CPU, one task and no page fault. */
#ifndef BLOOM_BENCH_KERNEL_H
#define BLOOM_BENCH_KERNEL_H

#include <errno.h>
#include <stdlib.h>

#define __init
#define __read_mostly
#define __user

#define current				((struct task_struct *)&errno)
#define cond_resched()			barrier()
#define signal_pending(task)		false

#define alloc_percpu(type)		aligned_alloc(64, sizeof(type))
#define get_cpu_ptr(p)			(p)
#define put_cpu_ptr(p)			barrier()

#define u64_to_user_ptr(address)	((void *)(uintptr_t)(address))
#define pagefault_disable()		barrier()
#define pagefault_enable()		barrier()
#define fault_in_readable(p, bytes)	0
#define fault_in_subpage_writeable(p, bytes) 0
#define copy_from_user(to, from, bytes)	(memcpy(to, from, bytes), 0)
#define copy_to_user			copy_from_user

/* A batch uses none of these parts of a filter's entry. */
#define BLOOM_FLOCK_H

struct bloom_flock {
};

struct rb_node {
};

struct rcu_work {
};

#endif
