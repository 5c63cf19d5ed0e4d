// SPDX-License-Identifier: GPL-2.0
/*
 * Asking a cgroup to free its caches. The kernel exports no function for that, and a charge
 * reclaims only once the cgroup is at its limit, where a neighbour can start the OOM killer.
 * So this writes to the cgroup's memory.reclaim, as a process would.
 */
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/memcontrol.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "memory.h"

#ifdef CONFIG_MEMCG

#define CGROUP_MOUNT	"/sys/fs/cgroup"

struct reclaim_request {
	struct work_struct work;
	struct cgroup *cgroup;
	u64 bytes;
};

static int find_directory(struct cgroup *cgroup, struct path *directory)
{
	const size_t prefix = sizeof(CGROUP_MOUNT) - 1;
	char *name = kzalloc(PATH_MAX, GFP_KERNEL);
	int err;

	if (!name)
		return -ENOMEM;
	memcpy(name, CGROUP_MOUNT, prefix);
	cgroup_path(cgroup, name + prefix, PATH_MAX - prefix);
	scoped_with_init_fs()
		err = kern_path(name, LOOKUP_DIRECTORY, directory);
	kfree(name);
	if (err)
		return err;
	/* The name may have been cut short, or may lead to something else by now. */
	if (directory->dentry->d_sb->s_magic == CGROUP2_SUPER_MAGIC &&
	    d_inode(directory->dentry)->i_private == cgroup->kn)
		return 0;
	path_put(directory);
	return -ENOENT;
}

static void write_request(struct work_struct *work)
{
	struct reclaim_request *request = container_of(work, struct reclaim_request, work);
	struct path directory;
	struct file *file;
	char amount[24];
	loff_t at = 0;

	if (find_directory(request->cgroup, &directory))
		return;
	file = file_open_root(&directory, "memory.reclaim", O_WRONLY, 0);
	path_put(&directory);
	if (IS_ERR(file))
		return;
	/* The result says nothing, since the kernel does not count slab as progress. */
	kernel_write(file, amount, scnprintf(amount, sizeof(amount), "%llu", request->bytes), &at);
	fput(file);
	/* Dentries and inodes are freed, and uncharged, only after a grace period. */
	rcu_barrier();
}

void bloom_reclaim(struct mem_cgroup *memcg, unsigned long pages)
{
	struct reclaim_request request = {
		.cgroup = memcg->css.cgroup,
		.bytes = (u64)pages << PAGE_SHIFT,
	};

	/* A worker can see the host's mounts, may write to the file, and is in no full cgroup. */
	INIT_WORK_ONSTACK(&request.work, write_request);
	queue_work(system_long_wq, &request.work);
	flush_work(&request.work);
	destroy_work_on_stack(&request.work);
}

#endif
