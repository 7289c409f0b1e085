// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Sleeping until something changes. A sleeper reads the count of changes before it looks at anything.
 */
#include "base.h"

void gc_changed(struct gc_heap *heap)
{
	atomic_inc_return(&heap->changes);
}

static void wake(struct gc_heap *heap, wait_queue_head_t *queue)
{
	gc_changed(heap);
	if (wq_has_sleeper(queue))
		wake_up_all(queue);
}

void gc_wake_workers(struct gc_heap *heap)
{
	wake(heap, &heap->worker_queue);
}

void gc_wake_helpers(struct gc_heap *heap)
{
	wake(heap, &heap->worker_queue);
	wake(heap, &heap->volunteer_queue);
}

void gc_wake_waiters(struct gc_heap *heap)
{
	wake(heap, &heap->volunteer_queue);
	wake(heap, &heap->waiter_queue);
}

void gc_forget_sleepers(struct gc_heap *heap)
{
	init_waitqueue_head(&heap->worker_queue);
	init_waitqueue_head(&heap->volunteer_queue);
	init_waitqueue_head(&heap->waiter_queue);
	atomic_set(&heap->log.readers, 0);
}

void gc_sleep(struct gc_heap *heap, wait_queue_head_t *queue, int changes, u64 ns)
{
	wait_event_interruptible_hrtimeout(*queue, atomic_read(&heap->changes) != changes,
					   ns_to_ktime(ns));
}
