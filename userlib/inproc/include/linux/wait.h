/* SPDX-License-Identifier: MIT */
/* A wait queue of one futex word, which is odd while a thread may be asleep on it. */
#ifndef INPROC_LINUX_WAIT_H
#define INPROC_LINUX_WAIT_H

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/ktime.h>
#include <linux/minmax.h>

typedef struct {
	u32 turn;
} wait_queue_head_t;

/** inproc_sleep() - until the queue's turn is no longer @turn; false once @deadline has passed */
bool inproc_sleep(wait_queue_head_t *queue, u32 turn, u64 deadline);
void wake_up_all(wait_queue_head_t *queue);

static inline void init_waitqueue_head(wait_queue_head_t *queue)
{
	queue->turn = 0;
}

static inline bool wq_has_sleeper(wait_queue_head_t *queue)
{
	/* Orders the waker's change of the condition; pairs with inproc_prepare_to_sleep(). */
	smp_mb();
	return READ_ONCE(queue->turn) & 1;
}

static inline u32 inproc_prepare_to_sleep(wait_queue_head_t *queue)
{
	return __atomic_or_fetch(&queue->turn, 1, __ATOMIC_SEQ_CST);
}

#define wait_event_interruptible_hrtimeout(queue, condition, timeout)               \
	({                                                                          \
		bool met_ = (condition), in_time_ = true;                           \
		u64 deadline_ = met_ ? 0 : ktime_get_ns() + max_t(s64, timeout, 0); \
		while (!met_ && in_time_) {                                         \
			u32 turn_ = inproc_prepare_to_sleep(&(queue));              \
			met_ = (condition);                                         \
			if (met_)                                                   \
				break;                                              \
			in_time_ = inproc_sleep(&(queue), turn_, deadline_);        \
			met_ = (condition);                                         \
		}                                                                   \
		met_ ? 0 : -ETIME;                                                  \
	})

#endif
