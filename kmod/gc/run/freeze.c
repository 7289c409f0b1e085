// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Freezing a heap, so that it can be copied for a child: the collector is stopped between two pieces
 * of work, the other threads at a safepoint, and every stale pointer is healed. Nothing flips, so the
 * freezing thread's pointers stay good, and the cycle goes on afterwards from where it was.
 */
#include "run.h"

static void set_freezing(struct gc_heap *heap, u32 tid, bool freezing)
{
	u32 index, blocked;

	guard(mutex)(&heap->run->lock);
	WRITE_ONCE(heap->run->schedule.freezers,
		   heap->run->schedule.freezers + (freezing ? 1 : -1));
	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &heap->run->threads.table[index];

		if (freezing)
			gc_read_record(heap, thread, &blocked);
		if (thread->tid == tid)
			gc_update_thread(heap, thread, thread->state, tid, freezing);
		cond_resched();
	}
	if (freezing)
		gc_ask_again(heap, tid);
	gc_wake_waiters(heap);
}

static int seize_schedule(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	struct gc_schedule *schedule = &heap->run->schedule;

	guard(mutex)(&heap->run->lock);
	if (READ_ONCE(schedule->frozen) || READ_ONCE(schedule->driving) ||
	    heap->run->threads.stop == GC_STOP_STOPPED)
		return false;
	schedule->frozen = true;
	heap->run->threads.freezer = waiter->value;
	return true;
}

static int all_is_still(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	scoped_guard(mutex, &heap->run->lock) {
		if (heap->run->schedule.helpers)
			return false;
	}
	return gc_try_stop(heap) != 0;
}

static void release(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	struct gc_cycle *cycle = schedule->cycle;

	if (!cycle)
		gc_set_active(heap, false);
	else if (cycle->stage == GC_STOPPING)
		cycle->stage = GC_ENTERING;
	gc_resume(heap);
	scoped_guard(mutex, &heap->run->lock) {
		heap->run->threads.freezer = 0;
		schedule->frozen = false;
	}
	gc_wake_workers(heap);
	gc_wake_waiters(heap);
}

static void heal_everything(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, NULL);
	struct gc_access access = { .heap = heap };
	struct gc_region *region;
	struct gc_block *block;

	gc_for_each_region(region, heap) {
		gc_enter(&access, region);
		gc_for_each_block(block, region) {
			if (gc_is_usable(&access, block))
				gc_heal_pages(&access, block, GC_ALL_PAGES);
		}
		gc_leave(&access);
	}
	gc_visit_finalizers(heap, &visitor, true);
}

static int freeze(struct gc_heap *heap, u32 tid)
{
	struct gc_waiter waiter = { seize_schedule, tid, .help = GC_HELP_NOBODY };
	int error = gc_wait(heap, &waiter);

	if (error)
		return error;
	gc_set_active(heap, true);
	gc_request_stop(heap);
	waiter.is_over = all_is_still;
	error = gc_wait(heap, &waiter);
	if (error) {
		release(heap);
		return error;
	}
	heal_everything(heap);
	guard(mutex)(&heap->run->roots.lock);
	heap->run->roots.frozen = true;
	return 0;
}

int gc_freeze(struct gc_heap *heap, struct gcheap_word *word)
{
	int error;

	if (!word->value || word->value > U32_MAX)
		return -EINVAL;
	scoped_guard(mutex, &heap->run->lock) {
		if (heap->run->threads.freezer == word->value)
			return -EDEADLK;
	}
	set_freezing(heap, word->value, true);
	error = freeze(heap, word->value);
	set_freezing(heap, word->value, false);
	return error;
}

int gc_thaw(struct gc_heap *heap)
{
	guard(mutex)(&heap->run->roots.lock);
	if (!heap->run->roots.frozen)
		return -EINVAL;
	heap->run->roots.frozen = false;
	release(heap);
	return 0;
}

int gc_thaw_in_child(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index, blocked;

	heap->run->schedule.freezers = 0;
	atomic_set(&heap->run->schedule.volunteers, 0);
	scoped_guard(mutex, &heap->run->lock) {
		gc_for_each_thread(index, heap) {
			struct gc_thread *thread = &threads->table[index];

			if (thread->tid != threads->freezer)
				gc_set_thread_state(heap, thread, GC_DETACHED);
			else if (gc_read_record(heap, thread, &blocked))
				return -EFAULT;
		}
	}
	gc_hold(heap, GCHEAP_PHASE_NONE);
	return gc_thaw(heap);
}
