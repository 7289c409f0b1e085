// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Frees a heap's regions as its owner ends, before the OOM killer may choose another victim.
 *
 * It waits for a victim only until the victim's pages have been unmapped. Files are released later
 * than that, and never while an observer holds them. An MMU notifier's release comes in time.
 *
 * In a cgroup it can lose sight of a victim sooner still: once the first thread has gone and the
 * last has begun to exit. The workers give every owner threads enough for that. So after SIGKILL the
 * regions are freed by the last thread to come out of the collector, which has yet to exit.
 */
#include <linux/cleanup.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "device.h"

/**
 * struct gcheap_owner - an address space that has running heaps
 * @notifier: counts them, and frees this after the last
 * @lock: covers @heaps, and keeps each from being destroyed
 * @heaps: linked by gc_platform.sibling
 */
struct gcheap_owner {
	struct mmu_notifier notifier;
	struct mutex lock;
	struct list_head heaps;
};

static struct gcheap_owner *owner_of(struct mmu_notifier *notifier)
{
	return container_of(notifier, struct gcheap_owner, notifier);
}

static struct mmu_notifier *new_owner(struct mm_struct *mm)
{
	struct gcheap_owner *owner = kzalloc(sizeof(*owner), GFP_KERNEL_ACCOUNT);

	if (!owner)
		return ERR_PTR(-ENOMEM);
	mutex_init(&owner->lock);
	INIT_LIST_HEAD(&owner->heaps);
	return &owner->notifier;
}

static void free_owner(struct mmu_notifier *notifier)
{
	kfree(owner_of(notifier));
}

/* No thread has the address space now, so there is no worker, fault or owner's command. */
static void owner_has_gone(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	struct gcheap_owner *owner = owner_of(notifier);
	struct gc_platform *platform;

	guard(mutex)(&owner->lock);
	list_for_each_entry(platform, &owner->heaps, sibling) {
		gcheap_kill(platform);
		gcheap_empty_frames(platform);
	}
}

static const struct mmu_notifier_ops owner_operations = {
	.alloc_notifier = new_owner,
	.free_notifier = free_owner,
	.release = owner_has_gone,
};

int gcheap_follow_owner(struct gc_platform *platform)
{
	struct mmu_notifier *notifier;

	lockdep_assert_held(&platform->setup);
	notifier = mmu_notifier_get(&owner_operations, platform->mm);
	if (IS_ERR(notifier))
		return PTR_ERR(notifier) == -EINTR ? -ERESTARTNOINTR : PTR_ERR(notifier);
	platform->followed = owner_of(notifier);
	guard(mutex)(&platform->followed->lock);
	list_add(&platform->sibling, &platform->followed->heaps);
	return 0;
}

void gcheap_forget_owner(struct gc_platform *platform)
{
	struct gcheap_owner *owner = platform->followed;

	if (!owner)
		return;
	scoped_guard(mutex, &owner->lock)
		list_del(&platform->sibling);
	mmu_notifier_put(&owner->notifier);
}

bool gcheap_enter(struct gc_platform *platform)
{
	return refcount_inc_not_zero(&platform->entered);
}

void gcheap_leave(struct gc_platform *platform)
{
	if (refcount_dec_and_test(&platform->entered))
		gcheap_empty_frames(platform);
}

void gcheap_close_if_killed(struct gc_platform *platform)
{
	/* After a signal that dumps core, or a plain exit, the memory may be wanted to the end. */
	if (READ_ONCE(current->signal->group_exit_code) == SIGKILL &&
	    !xchg(&platform->closed, true))
		refcount_dec(&platform->entered);
}

void gcheap_owners_exit(void)
{
	mmu_notifier_synchronize();
}
