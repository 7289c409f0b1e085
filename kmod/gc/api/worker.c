// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A worker's life: the cycle's work first, then the pacer's, and else sleep.
 */
#include "api.h"

bool gc_worker(struct gc_heap *heap)
{
	u64 deadline = ktime_get_ns() + NSEC_PER_SEC;

	for (;; cond_resched()) {
		int changes = atomic_read_acquire(&heap->changes);
		u64 now = ktime_get_ns();

		if (gc_dead(heap) || signal_pending(current))
			return !gc_dead(heap);
		if (now >= deadline || plat_signal_if_throttled())
			break;
		if (!gc_work(heap, GC_HELP_FULLY) && !gc_grow_ahead(heap))
			gc_sleep(heap, &heap->worker_queue, changes, deadline - now);
	}
	gc_chase_late(heap);
	gc_pace_tick(heap);
	return true;
}

bool gc_needs_workers(struct gc_heap *heap)
{
	return gc_is_collecting(heap) || READ_ONCE(heap->run->schedule.ended) ||
	       READ_ONCE(heap->pacer->growing);
}
