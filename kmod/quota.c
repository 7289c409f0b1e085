// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What one user may hold. Heap memory cannot be swapped or reclaimed, so it needs a limit even
 * where no cgroup sets one.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "device.h"

static unsigned int user_heaps = 1024;
module_param(user_heaps, uint, 0644);
MODULE_PARM_DESC(user_heaps, "Most heaps that one user may have (default 1024)");

static unsigned int user_workers = 8192;
module_param(user_workers, uint, 0644);
MODULE_PARM_DESC(user_workers, "Most worker threads that one user may have (default 8192)");

static unsigned int user_memory_mb;
module_param(user_memory_mb, uint, 0644);
MODULE_PARM_DESC(user_memory_mb,
		 "Most MiB that one user's heaps may hold (default 0: half of RAM)");

/* Exists while the user has a heap. */
struct gcheap_user {
	struct hlist_node link;
	kuid_t uid;
	atomic_long_t held[GCHEAP_NR_QUOTAS];
};

static DEFINE_HASHTABLE(users, 6);
static DEFINE_MUTEX(users_lock); /* also covers each user's count of heaps */

static long limit_of(enum gcheap_resource resource, unsigned long lifted)
{
	long ram = totalram_pages() << PAGE_SHIFT;

	if (lifted & BIT(resource))
		return resource == GCHEAP_QUOTA_MEMORY ? ram : U32_MAX;
	if (resource == GCHEAP_QUOTA_HEAPS)
		return READ_ONCE(user_heaps);
	if (resource == GCHEAP_QUOTA_WORKERS)
		return READ_ONCE(user_workers);
	return (long)READ_ONCE(user_memory_mb) * SZ_1M ?: ram / 2;
}

static unsigned long lifted_for_caller(void)
{
	unsigned long lifted = 0;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE))
		lifted |= BIT(GCHEAP_QUOTA_HEAPS) | BIT(GCHEAP_QUOTA_WORKERS);
	if (ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK))
		lifted |= BIT(GCHEAP_QUOTA_MEMORY);
	return lifted;
}

/* Whoever makes a user namespace pays for all its ids, or each would bring a new allowance. */
static kuid_t paying_uid(void)
{
	kuid_t uid = current_uid();

	for (struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent) {
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	}
	return uid;
}

static struct gcheap_user *look_up_user(kuid_t uid)
{
	struct gcheap_user *user;

	lockdep_assert_held(&users_lock);
	hash_for_each_possible(users, user, link, __kuid_val(uid)) {
		if (uid_eq(user->uid, uid))
			return user;
	}
	return NULL;
}

static struct gcheap_user *add_user(kuid_t uid)
{
	struct gcheap_user *user = kzalloc(sizeof(*user), GFP_KERNEL);

	if (user) {
		user->uid = uid;
		hash_add(users, &user->link, __kuid_val(uid));
	}
	return user;
}

static void drop_if_unused(struct gcheap_user *user)
{
	lockdep_assert_held(&users_lock);
	if (atomic_long_read(&user->held[GCHEAP_QUOTA_HEAPS]))
		return;
	hash_del(&user->link);
	kfree(user);
}

bool gcheap_quota_take(struct gcheap_quota *quota, enum gcheap_resource resource, long amount)
{
	atomic_long_t *held = &quota->user->held[resource];
	long most = limit_of(resource, quota->lifted) - amount;
	long old = atomic_long_read(held);

	do {
		if (old > most)
			return false;
	} while (!atomic_long_try_cmpxchg(held, &old, old + amount));
	return true;
}

void gcheap_quota_give(struct gcheap_quota *quota, enum gcheap_resource resource, long amount)
{
	atomic_long_sub(amount, &quota->user->held[resource]);
}

int gcheap_quota_open(struct gcheap_quota *quota)
{
	kuid_t uid = paying_uid();

	quota->lifted = lifted_for_caller();
	guard(mutex)(&users_lock);
	quota->user = look_up_user(uid) ?: add_user(uid);
	if (!quota->user)
		return -ENOMEM;
	if (gcheap_quota_take(quota, GCHEAP_QUOTA_HEAPS, 1))
		return 0;
	drop_if_unused(quota->user);
	return -EMFILE;
}

void gcheap_quota_close(struct gcheap_quota *quota)
{
	guard(mutex)(&users_lock);
	gcheap_quota_give(quota, GCHEAP_QUOTA_HEAPS, 1);
	drop_if_unused(quota->user);
}

static long left(const struct gcheap_quota *quota, enum gcheap_resource resource)
{
	long held = quota->user ? atomic_long_read(&quota->user->held[resource]) : 0;

	return max(limit_of(resource, quota->lifted) - held, 0L);
}

void gcheap_quota_left(struct gcheap_limits *limits)
{
	struct gcheap_quota quota = { .lifted = lifted_for_caller() };

	guard(mutex)(&users_lock);
	quota.user = look_up_user(paying_uid());
	limits->heaps = left(&quota, GCHEAP_QUOTA_HEAPS);
	limits->workers = left(&quota, GCHEAP_QUOTA_WORKERS);
	limits->memory = left(&quota, GCHEAP_QUOTA_MEMORY);
}
