/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The differences between Linux 6.12 and 6.18.
 */
#ifndef GCHEAP_COMPAT_H
#define GCHEAP_COMPAT_H

#include <linux/io_uring/cmd.h>
#include <linux/sched/signal.h>
#include <linux/sched/vhost_task.h>

#if !defined(CONFIG_X86_64) || !defined(CONFIG_VHOST_TASK)
#error "gcheap needs an x86-64 kernel with CONFIG_VHOST_TASK, which CONFIG_VHOST_NET selects"
#endif

/* Early releases of 6.12 return NULL, without the reason. */
static inline struct vhost_task *gcheap_task_create(bool (*work)(void *), void (*killed)(void *),
						    void *data, const char *name)
{
	return vhost_task_create(work, killed, data, name) ?:
		       ERR_PTR(signal_pending(current) ? -ERESTARTNOINTR : -EAGAIN);
}

/* The release that brought multishot commands took an argument away. */
static inline void gcheap_uring_done(struct io_uring_cmd *cmd, int result, unsigned int issue_flags)
{
#ifdef IORING_URING_CMD_MULTISHOT
	io_uring_cmd_done(cmd, result, issue_flags);
#else
	io_uring_cmd_done(cmd, result, 0, issue_flags);
#endif
}

#endif
