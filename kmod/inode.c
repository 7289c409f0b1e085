// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An inode for each heap, on a file system that is mounted nowhere.
 *
 * Opens of a device share its inode. With that one, unmapping an offset would hit every heap, and
 * shared futexes at the same offset of two heaps would be one futex.
 */
#include <linux/fs_context.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "device.h"

#define GCHEAP_FS_MAGIC 0x67636870 /* "gchp" */

static struct vfsmount *mount;

static int init_context(struct fs_context *context)
{
	return init_pseudo(context, GCHEAP_FS_MAGIC) ? 0 : -ENOMEM;
}

/* It has no owner, because the mount would then keep the module loaded for good. */
static struct file_system_type gcheap_fs = {
	.name = KBUILD_MODNAME,
	.init_fs_context = init_context,
	.kill_sb = kill_anon_super,
};

struct inode *gcheap_inode_new(void)
{
	return alloc_anon_inode(mount->mnt_sb);
}

int gcheap_inodes_init(void)
{
	mount = kern_mount(&gcheap_fs);
	return PTR_ERR_OR_ZERO(mount);
}

void gcheap_inodes_exit(void)
{
	kern_unmount(mount);
}
