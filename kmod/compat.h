/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The differences between the kernels from Linux 6.12 on. Stable series take changes from later
 * ones, so each is told by a name that came with it. Kbuild looks for those that are not macros.
 */
#ifndef GCHEAP_COMPAT_H
#define GCHEAP_COMPAT_H

#include <linux/io_uring/cmd.h>
#include <linux/sched/signal.h>
#include <linux/sched/vhost_task.h>

#if !defined(CONFIG_X86_64) || !defined(CONFIG_VHOST_TASK)
#error "gcheap needs an x86-64 kernel with CONFIG_VHOST_TASK, which CONFIG_VHOST_NET selects"
#endif

#ifndef CONFIG_MMU_NOTIFIER
#error "gcheap needs a kernel with CONFIG_MMU_NOTIFIER, which CONFIG_KVM selects"
#endif

/* Whether cpu.max waits for this task to run its task work. Older kernels just stop running it. */
static inline bool gcheap_throttle_is_pending(void)
{
#if defined(GCHEAP_HAS_THROTTLE_WORK) && defined(CONFIG_CFS_BANDWIDTH)
	return READ_ONCE(current->sched_throttle_work.next) != &current->sched_throttle_work;
#else
	return false;
#endif
}

/* Only code that tests for the option calls these, and then they are not linked without it. */
#ifndef CONFIG_MAPPING_DIRTY_HELPERS
unsigned long wp_shared_mapping_range(struct address_space *mapping, pgoff_t first, pgoff_t count);
unsigned long clean_record_shared_mapping_range(struct address_space *mapping, pgoff_t first,
						pgoff_t count, pgoff_t origin,
						unsigned long *bitmap, pgoff_t *start,
						pgoff_t *end);
#endif

/* Early releases of 6.12 return NULL, without the reason. */
static inline struct vhost_task *gcheap_task_create(bool (*work)(void *), void (*killed)(void *),
						    void *data, const char *name)
{
	return vhost_task_create(work, killed, data, name) ?:
		       ERR_PTR(signal_pending(current) ? -ERESTARTNOINTR : -EAGAIN);
}

static inline void gcheap_uring_done(struct io_uring_cmd *cmd, int result, unsigned int issue_flags)
{
#ifdef GCHEAP_HAS_URING_DONE32
	io_uring_cmd_done(cmd, result, issue_flags);
#else
	io_uring_cmd_done(cmd, result, 0, issue_flags);
#endif
}

/*
 * Whether cmd->sqe is still what was submitted. Before 6.14 it points into the ring unless the
 * request has IOSQE_ASYNC, and the ring's slots are the program's again once the submission ends. A
 * request that waited for a link or a drain is issued after that.
 */
static inline bool gcheap_uring_has_sqe(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
#ifdef GCHEAP_HAS_URING_INLINE
	/* These kernels tell the two cases apart themselves, and copy in time. */
	return true;
#else
	const struct io_kiocb *request = cmd_to_io_kiocb(cmd);
	const struct io_ring_ctx *ring = request->ctx;

	/* The kernel's own copy, in a structure that has room for two. */
	if ((unsigned long)cmd->sqe - (unsigned long)request->async_data < 2 * sizeof(*cmd->sqe))
		return true;
	/* A submission holds the ring's lock, and moves the shared head as it ends. */
	return !(issue_flags & IO_URING_F_UNLOCKED) &&
	       ring->cached_sq_head != READ_ONCE(ring->rings->sq.head);
#endif
}

/*
 * Defines @name, for io_uring_cmd_complete_in_task(), to call @function(cmd, issue_flags). Those
 * include IO_URING_F_CANCEL if the ring or the submitter has gone, and with it the right to touch
 * the submitter's memory.
 */
#ifdef IO_URING_CMD_TASK_WORK_ISSUE_FLAGS
#define GCHEAP_URING_TASK_WORK(name, function)                            \
	static void name(struct io_tw_req request, io_tw_token_t token)   \
	{                                                                 \
		function(io_uring_cmd_from_tw(request),                   \
			 IO_URING_CMD_TASK_WORK_ISSUE_FLAGS |             \
				 (token.cancel ? IO_URING_F_CANCEL : 0)); \
	}
#else
/* Only some of these kernels say so themselves. They fall back on a kernel thread. */
static inline bool gcheap_uring_is_orphan(struct io_uring_cmd *cmd)
{
	return current->flags & (PF_EXITING | PF_KTHREAD) ||
	       percpu_ref_is_dying(&cmd_to_io_kiocb(cmd)->ctx->refs);
}

#define GCHEAP_URING_TASK_WORK(name, function)                                                \
	static void name(struct io_uring_cmd *cmd, unsigned int flags)                        \
	{                                                                                     \
		function(cmd, flags | (gcheap_uring_is_orphan(cmd) ? IO_URING_F_CANCEL : 0)); \
	}
#endif

#endif
