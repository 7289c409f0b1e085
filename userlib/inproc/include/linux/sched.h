/* SPDX-License-Identifier: MIT */
/* A user thread is preempted without having to offer. */
#ifndef INPROC_LINUX_SCHED_H
#define INPROC_LINUX_SCHED_H

#include <asm/barrier.h>
#include <linux/types.h>

#define current NULL

static inline void cond_resched(void)
{
}

/* Only reached with a signal pending. */
static inline void schedule_timeout_killable(long ticks)
{
}

#endif
