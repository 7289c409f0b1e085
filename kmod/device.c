// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * /dev/gcheap: the life of an open file, from GCHEAP_CREATE to the last reference.
 * Commands for a running heap go straight to the collector.
 */
#include <linux/cleanup.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/wait_bit.h>

#include "device.h"

/* Workers that are stopped or frozen cannot leave, so close() waits for them only this long. */
#define WORKER_EXIT_WAIT HZ

static const struct file_operations gcheap_fops;

static void advance(struct gc_platform *platform, enum gcheap_stage stage)
{
	/* Pairs with the acquire in gcheap_reached(). */
	smp_store_release(&platform->stage, stage);
}

void plat_notify(struct gc_platform *platform)
{
	if (wq_has_sleeper(&platform->pollers))
		wake_up_interruptible_all(&platform->pollers);
	gcheap_uring_notify(platform);
}

void gcheap_kill(struct gc_platform *platform)
{
	WRITE_ONCE(platform->dead, true);
	gc_heap_kill(platform->heap);
	plat_notify(platform);
}

static void destroy(struct gc_platform *platform)
{
	gcheap_forget_owner(platform);
	if (platform->heap) {
		u32 workers = gc_heap_config(platform->heap)->workers;

		gc_heap_destroy(platform->heap);
		WARN_ON_ONCE(platform->bytes);
		gcheap_quota_give(&platform->quota, GCHEAP_QUOTA_WORKERS, workers);
		gcheap_quota_close(&platform->quota);
	}
	if (platform->mm)
		mmdrop(platform->mm);
	put_pid(platform->owner);
	iput(platform->inode);
	kfree(platform);
	module_put(THIS_MODULE);
}

void gcheap_put(struct gc_platform *platform)
{
	refcount_t *users = &platform->users;

	if (refcount_dec_and_test(users)) {
		destroy(platform);
		return;
	}
	/* Pairs with the barrier in gcheap_release()'s wait. The address is only a key by now. */
	smp_mb();
	wake_up_var(users);
}

/* Takes over what gc_heap_create() or gc_heap_clone() returned. */
static int adopt(struct gc_platform *platform, struct gc_heap *heap)
{
	const struct gcheap_config *config;

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	config = gc_heap_config(heap);
	if (!gcheap_quota_take(&platform->quota, GCHEAP_QUOTA_WORKERS, config->workers)) {
		gc_heap_destroy(heap);
		return -EAGAIN;
	}
	platform->heap = heap;
	platform->base = config->base;
	platform->span = 1UL << config->span_shift;
	advance(platform, GCHEAP_STAGE_MADE);
	return 0;
}

/* Makes a copy of @parent, or without one a new heap from @config. */
static int make_heap(struct gc_platform *platform, const struct gcheap_config *config,
		     struct gc_heap *parent)
{
	int error;

	scoped_cond_guard(mutex_intr, return -ERESTARTNOINTR, &platform->setup)
	{
		if (platform->heap)
			return -EBUSY;
		error = gcheap_quota_open(&platform->quota);
		if (error)
			return error;
		error = adopt(platform, parent ? gc_heap_clone(platform, parent) :
						 gc_heap_create(platform, config));
		if (error)
			gcheap_quota_close(&platform->quota);
	}
	return error;
}

static int create_command(struct gc_platform *platform, void __user *argument)
{
	struct gcheap_config config;

	if (copy_from_user(&config, argument, sizeof(config)))
		return -EFAULT;
	return make_heap(platform, &config, NULL);
}

static int clone_command(struct gc_platform *platform, void __user *argument)
{
	struct file *file __free(fput) = NULL;
	struct gc_platform *parent;
	struct gcheap_word word;
	int error;

	if (copy_from_user(&word, argument, sizeof(word)))
		return -EFAULT;
	if (word.thread || word.flags)
		return -EINVAL;
	if (word.value <= INT_MAX)
		file = fget(word.value);
	if (!file || file->f_op != &gcheap_fops)
		return -EBADF;
	parent = file->private_data;
	if (!gcheap_reached(parent, GCHEAP_STAGE_RUNNING))
		return -EINVAL;
	if (!gcheap_is_owner(parent))
		return -EPERM;
	if (!gcheap_enter(parent))
		return -ESRCH;
	error = make_heap(platform, NULL, parent->heap);
	gcheap_leave(parent);
	return error;
}

static int start_heap(struct gc_platform *platform)
{
	int error = gcheap_follow_owner(platform);

	if (error == -ERESTARTNOINTR)
		return error;
	if (!error) {
		/* A clone has regions from before it was mapped. */
		mmap_read_lock(platform->mm);
		gcheap_spend_deposits(platform);
		mmap_read_unlock(platform->mm);
		error = gc_heap_run(platform->heap);
	}
	if (error)
		gcheap_kill(platform);
	else
		advance(platform, GCHEAP_STAGE_RUNNING);
	return error;
}

/* A signal can interrupt the making of a worker, so a second call goes on where the first ended. */
static int run_locked(struct gc_platform *platform)
{
	int error;

	if (READ_ONCE(platform->mapped) != BIT(GCHEAP_NR_AREAS) - 1)
		return -EINVAL;
	if (!gcheap_is_owner(platform))
		return -EPERM;
	if (READ_ONCE(platform->dead))
		return -ESRCH;
	if (platform->workers == gc_heap_config(platform->heap)->workers)
		return -EBUSY;
	if (!gcheap_reached(platform, GCHEAP_STAGE_RUNNING)) {
		error = start_heap(platform);
		if (error)
			return error;
	}
	error = gcheap_start_workers(platform);
	if (error && error != -ERESTARTNOINTR)
		gcheap_kill(platform);
	return error;
}

static int run_command(struct gc_platform *platform)
{
	int error;

	if (mutex_lock_interruptible(&platform->setup))
		return -ERESTARTNOINTR;
	error = run_locked(platform);
	mutex_unlock(&platform->setup);
	return error;
}

static int limits_command(void __user *argument)
{
	struct gcheap_limits limits = { .version = GCHEAP_ABI_VERSION };

	gcheap_quota_left(&limits);
	return copy_to_user(argument, &limits, sizeof(limits)) ? -EFAULT : 0;
}

static long heap_command(struct gc_platform *platform, unsigned int command, void __user *argument)
{
	long result;

	if (!gcheap_is_owner(platform))
		return gc_command(platform->heap, command, argument, false);
	if (!gcheap_enter(platform))
		return -ESRCH;
	result = gc_command(platform->heap, command, argument, true);
	gcheap_leave(platform);
	return result;
}

static long gcheap_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct gc_platform *platform = file->private_data;
	void __user *argument = (void __user *)address;

	switch (command) {
	case GCHEAP_LIMITS:
		return limits_command(argument);
	case GCHEAP_CREATE:
		return create_command(platform, argument);
	case GCHEAP_CLONE:
		return clone_command(platform, argument);
	case GCHEAP_RUN:
		return run_command(platform);
	}
	if (_IOC_TYPE(command) != GCHEAP_IOCTL || _IOC_NR(command) < _IOC_NR(GCHEAP_DEFINE))
		return -ENOTTY;
	if (!gcheap_reached(platform, GCHEAP_STAGE_RUNNING))
		return -EINVAL;
	return heap_command(platform, command, argument);
}

static __poll_t gcheap_poll(struct file *file, struct poll_table_struct *table)
{
	struct gc_platform *platform = file->private_data;

	poll_wait(file, &platform->pollers, table);
	/* Pairs with wq_has_sleeper() in plat_notify(). */
	smp_mb();
	if (READ_ONCE(platform->dead))
		return EPOLLHUP;
	if (gcheap_reached(platform, GCHEAP_STAGE_RUNNING) && gc_readable(platform->heap))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static int gcheap_open(struct inode *device, struct file *file)
{
	static atomic64_t last_id;
	struct gc_platform *platform __free(kfree) = kzalloc(sizeof(*platform), GFP_KERNEL_ACCOUNT);

	if (!platform)
		return -ENOMEM;
	platform->inode = gcheap_inode_new();
	if (IS_ERR(platform->inode))
		return PTR_ERR(platform->inode);
	platform->id = atomic64_inc_return(&last_id);
	refcount_set(&platform->users, 1);
	refcount_set(&platform->entered, 1);
	mutex_init(&platform->setup);
	init_waitqueue_head(&platform->pollers);
	mutex_init(&platform->frames_lock);
	INIT_LIST_HEAD(&platform->frames);
	INIT_LIST_HEAD(&platform->depositors);
	spin_lock_init(&platform->lock);
	INIT_LIST_HEAD(&platform->requests);
	/* A stopped worker can outlive the file. */
	__module_get(THIS_MODULE);

	file->f_mapping = platform->inode->i_mapping;
	file->private_data = no_free_ptr(platform);
	return nonseekable_open(device, file);
}

/* The mappings held the file, so they are gone, and their going has killed any heap that ran. */
static int gcheap_release(struct inode *device, struct file *file)
{
	struct gc_platform *platform = file->private_data;

	wait_var_event_timeout(&platform->users, refcount_read(&platform->users) == 1,
			       WORKER_EXIT_WAIT);
	gcheap_put(platform);
	return 0;
}

/* With no compat_ioctl, a 32-bit caller gets ENOTTY. */
static const struct file_operations gcheap_fops = {
	.owner = THIS_MODULE,
	.open = gcheap_open,
	.release = gcheap_release,
	.unlocked_ioctl = gcheap_ioctl,
	.mmap = gcheap_mmap,
	.poll = gcheap_poll,
	.uring_cmd = gcheap_uring_cmd,
	.show_fdinfo = gcheap_show_fdinfo,
};

static struct miscdevice gcheap_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &gcheap_fops,
	.mode = 0660,
};

static int __init gcheap_init(void)
{
	int error;

	error = gcheap_inodes_init();
	if (error)
		return error;
	error = gcheap_workers_init();
	if (error)
		goto undo_inodes;
	error = misc_register(&gcheap_device);
	if (error)
		goto undo_workers;
	return 0;

undo_workers:
	gcheap_workers_exit();
undo_inodes:
	gcheap_inodes_exit();
	return error;
}
module_init(gcheap_init);

static void __exit gcheap_exit(void)
{
	misc_deregister(&gcheap_device);
	gcheap_workers_exit();
	gcheap_owners_exit();
	gcheap_inodes_exit();
}
module_exit(gcheap_exit);

MODULE_DESCRIPTION("Garbage-collected heaps for processes");
MODULE_LICENSE("Dual MIT/GPL");
