/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * What /dev/gcheap does for IORING_OP_URING_CMD. Any holder of the descriptor may give these.
 *
 * An ordinary 64-byte SQE is enough. It has the operation in `cmd_op` and a struct gcheap_uring_cmd
 * in `cmd`. Fields that an operation does not name must be zero. Each gives one completion, whose
 * `res` is as stated or a negative errno: ESRCH once the heap is dead, ECANCELED if it was cancelled
 * or its ring or its thread went away, EBUSY past GCHEAP_URING_MAX_WAITING.
 *
 * A command that is linked behind another request needs IOSQE_ASYNC. Without that, Linux before 6.14
 * does not keep its SQE, and it gives ESTALE and does nothing.
 */
#ifndef GCHEAP_URING_ABI_H
#define GCHEAP_URING_ABI_H

#include <gcheap_abi.h>

#define GCHEAP_URING_MAX_WAITING 1024U /* for one heap, over all rings */

struct gcheap_uring_cmd {
	__u64 value;
	__u32 flags;
	__u32 reserved;
};

GCHEAP_CHECK_SIZE(gcheap_uring_cmd, 16);

/* Starts a cycle, with GCHEAP_START's flags, and gives 0 when it has ended. */
#define GCHEAP_URING_COLLECT _IOW(GCHEAP_IOCTL, 0x80, struct gcheap_uring_cmd)
/* Gives 0 once an object is queued for finalization. It takes none off the queue. */
#define GCHEAP_URING_FINALIZABLE _IOW(GCHEAP_IOCTL, 0x81, struct gcheap_uring_cmd)
/*
 * Waits for the event whose sequence number is the value. Stores it and later ones, as GCHEAP_EVENTS
 * does, in the SQE's `len` struct gcheap_event at `addr`, and gives their count, at least 1.
 */
#define GCHEAP_URING_EVENTS _IOW(GCHEAP_IOCTL, 0x82, struct gcheap_uring_cmd)
/*
 * Ends the waits of this ring and heap whose user_data is the value, and gives their count, or
 * ENOENT. A cycle that was started goes on. IORING_OP_ASYNC_CANCEL does not reach these commands.
 */
#define GCHEAP_URING_CANCEL _IOW(GCHEAP_IOCTL, 0x83, struct gcheap_uring_cmd)

#endif
