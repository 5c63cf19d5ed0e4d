// SPDX-License-Identifier: GPL-2.0
/*
 * The address space through which the kernel finds every mapping of an array. Filters' files
 * cannot use that of their anonymous inode, because other drivers' mappings are in it too.
 */
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "memory.h"

#define BLOOM_FS_MAGIC	0x424c4f4d	/* "BLOM" */

struct address_space *bloom_address_space __ro_after_init;

static struct vfsmount *mount;

static int init_fs_context(struct fs_context *context)
{
	return init_pseudo(context, BLOOM_FS_MAGIC) ? 0 : -ENOMEM;
}

/* This has no owner, or the module's own mount would keep it from being unloaded. */
static struct file_system_type fs_type = {
	.name = "bloom",
	.init_fs_context = init_fs_context,
	.kill_sb = kill_anon_super,
};

int __init bloom_address_space_init(void)
{
	struct inode *inode;

	mount = kern_mount(&fs_type);
	if (IS_ERR(mount))
		return PTR_ERR(mount);
	inode = alloc_anon_inode(mount->mnt_sb);
	if (IS_ERR(inode)) {
		kern_unmount(mount);
		return PTR_ERR(inode);
	}
	bloom_address_space = inode->i_mapping;
	return 0;
}

void bloom_address_space_exit(void)
{
	iput(bloom_address_space->host);
	kern_unmount(mount);
}
