/* SPDX-License-Identifier: MIT */
/* A thread cannot stop itself being preempted, so a spinlock is a mutex. */
#ifndef HOSTED_LINUX_SPINLOCK_H
#define HOSTED_LINUX_SPINLOCK_H

#include <linux/mutex.h>

typedef struct {
	struct mutex mutex;
} spinlock_t;

#define spin_lock_init(lock) mutex_init(&(lock)->mutex)

#define hosted_spinlock_enter(lock) hosted_mutex_enter(&(lock)->mutex)
#define hosted_spinlock_leave	    hosted_mutex_leave

#endif
