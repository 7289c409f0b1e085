/* SPDX-License-Identifier: MIT */
/* A thread cannot stop itself being preempted, so a spinlock is a mutex. */
#ifndef INPROC_LINUX_SPINLOCK_H
#define INPROC_LINUX_SPINLOCK_H

#include <linux/mutex.h>

typedef struct {
	struct mutex mutex;
} spinlock_t;

#define spin_lock_init(lock) mutex_init(&(lock)->mutex)

#define inproc_spinlock_enter(lock) inproc_mutex_enter(&(lock)->mutex)
#define inproc_spinlock_leave	    inproc_mutex_leave

#endif
