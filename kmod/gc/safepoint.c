// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stopping the program. Threads are asked, and each parks itself in a command.
 *
 *   none --> requested --all have arrived--> stopped --> none
 *             |    ^
 *             v    | a late thread arrives
 *           backed off
 *
 * Those that wait too long for a late thread back off and run on. Each time that happens they are
 * twice as patient, so that threads that seldom poll still come to meet.
 */
#include "control.h"
#include "tracing.h"

#define PATIENCE_NS NSEC_PER_MSEC
#define OVERDUE_NS  (2 * NSEC_PER_SEC)

static void set_poll(struct gc_heap *heap, struct gc_thread *thread, bool polled)
{
	struct gcheap_thread __user *record = u64_to_user_ptr(thread->record);

	if (thread->polled != polled && put_user(polled, &record->poll))
		gc_break(heap, "the record of thread %u cannot be written", thread->tid);
	thread->polled = polled;
}

/* A coroutine cannot be running while another on its system thread is parked. */
static bool holds_up_stop(struct gc_heap *heap, const struct gc_thread *thread)
{
	struct gc_threads *threads = &heap->threads;
	u32 index;

	if (thread->state != GC_RUNNING || (threads->freezer && thread->freezing))
		return false;
	gc_for_each_thread(index, heap) {
		if (threads->table[index].state == GC_PARKED &&
		    threads->table[index].tid == thread->tid)
			return false;
	}
	return true;
}

static struct gc_thread *first_latecomer(struct gc_heap *heap)
{
	u32 index;

	gc_for_each_thread(index, heap) {
		if (gc_breathe(heap) || holds_up_stop(heap, &heap->threads.table[index]))
			return &heap->threads.table[index];
	}
	return NULL;
}

static void set_stop(struct gc_heap *heap, enum gc_stop stop)
{
	lockdep_assert_held(&heap->lock);
	WRITE_ONCE(heap->threads.stop, stop);
	gc_changed(heap);
}

static void ask_everyone(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->threads;
	u32 index;

	threads->arrived_ns = 0;
	set_stop(heap, GC_STOP_REQUESTED);
	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &threads->table[index];

		thread->late = false;
		if (thread->state == GC_RUNNING)
			set_poll(heap, thread, true);
	}
}

void gc_request_stop(struct gc_heap *heap)
{
	guard(mutex)(&heap->lock);
	heap->threads.requested_ns = ktime_get_ns();
	heap->threads.patience_ns = PATIENCE_NS;
	heap->threads.noticed = false;
	ask_everyone(heap);
}

u64 gc_try_stop(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->threads;

	guard(mutex)(&heap->lock);
	if (first_latecomer(heap))
		return 0;
	set_stop(heap, GC_STOP_STOPPED);
	threads->stopped_ns = ktime_get_ns();
	return threads->arrived_ns ?: threads->stopped_ns;
}

void gc_resume(struct gc_heap *heap)
{
	guard(mutex)(&heap->lock);
	set_stop(heap, GC_STOP_NONE);
}

void gc_arrived(struct gc_heap *heap, struct gc_thread *thread)
{
	if (heap->threads.stop == GC_STOP_BACKED_OFF && thread->late)
		ask_everyone(heap);
	gc_changed(heap);
}

void gc_wake_for_pause(struct gc_heap *heap)
{
	if (gc_stop_state(heap) == GC_STOP_NONE)
		return;
	gc_wake_workers(heap);
	gc_wake_waiters(heap);
}

static void back_off(struct gc_heap *heap, u64 now)
{
	struct gc_threads *threads = &heap->threads;
	u32 index;

	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &threads->table[index];

		thread->late = gc_breathe(heap) || holds_up_stop(heap, thread);
	}
	gc_count_pause(heap, now - threads->arrived_ns);
	atomic64_inc(&heap->counters.backoffs);
	threads->patience_ns = min_t(u64, 2 * threads->patience_ns, NSEC_PER_SEC);
	set_stop(heap, GC_STOP_BACKED_OFF);
	gc_wake_waiters(heap);
}

bool gc_chase_late(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->threads;
	struct gc_thread *thread;
	u32 stop = gc_stop_state(heap), index;

	if (stop != GC_STOP_REQUESTED && stop != GC_STOP_BACKED_OFF)
		return false;
	guard(mutex)(&heap->roots.lock);
	guard(mutex)(&heap->lock);
	gc_for_each_thread(index, heap) {
		thread = &threads->table[index];
		if (thread->state == GC_RUNNING && !plat_thread_exists(thread->tid)) {
			gc_set_thread_state(heap, thread, GC_DETACHED);
			gc_arrived(heap, thread);
		}
		cond_resched();
	}
	thread = first_latecomer(heap);
	return thread && threads->stop != GC_STOP_NONE && !threads->noticed &&
	       ktime_get_ns() - threads->requested_ns > OVERDUE_NS;
}

int gc_notice(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_thread *thread;

	guard(mutex)(&heap->lock);
	thread = heap->threads.stop == GC_STOP_NONE ? NULL : first_latecomer(heap);
	word->value = thread ? thread->tid : 0;
	heap->threads.noticed = true;
	return 0;
}

int gc_block_thread(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_thread *thread;

	guard(mutex)(&heap->lock);
	thread = gc_thread(heap, word->thread);
	if (!thread)
		return -EINVAL;
	/* With no snapshot, what it did to its roots while it ran has to be seen. */
	if (READ_ONCE(heap->marking.state) == GC_REGREYING)
		smp_store_release(&thread->scanned, 0); /* Pairs with the acquire in gc_lags(). */
	gc_set_thread_state(heap, thread, GC_BLOCKED);
	gc_arrived(heap, thread);
	gc_wake_for_pause(heap);
	return 0;
}

/* A conservative heap has no threads, and its commands say 0. */
static bool needs_no_thread(struct gc_heap *heap, u32 number)
{
	return !number && gc_has_flag(heap, GCHEAP_CONSERVATIVE);
}

int gc_park(struct gc_heap *heap, u32 number)
{
	struct gc_thread *thread;
	u32 blocked;

	if (needs_no_thread(heap, number))
		return 0;
	guard(mutex)(&heap->lock);
	thread = gc_thread(heap, number);
	if (!thread)
		return -EINVAL;
	if (thread->state == GC_BLOCKED && gc_read_record(thread, &blocked))
		return -EFAULT;
	gc_set_thread_state(heap, thread, GC_PARKED);
	gc_arrived(heap, thread);
	if (heap->threads.freezer)
		gc_wake_waiters(heap);
	return 0;
}

static int stop_has_changed(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	u32 stop = gc_stop_state(heap);

	return stop == GC_STOP_NONE || stop == GC_STOP_BACKED_OFF;
}

/* Returns 1 if the thread is running again, 0 if it has to wait as @waiter says, or an errno. */
static int try_to_run(struct gc_heap *heap, u32 number, struct gc_waiter *waiter, bool *lags)
{
	struct gc_threads *threads = &heap->threads;
	struct gc_thread *thread;

	guard(mutex)(&heap->lock);
	thread = gc_thread(heap, number);
	if (!thread)
		return -EINVAL;
	waiter->deadline_ns = 0;
	if (threads->stop == GC_STOP_REQUESTED) {
		u64 now = ktime_get_ns();

		threads->arrived_ns = threads->arrived_ns ?: now;
		waiter->deadline_ns = threads->arrived_ns + threads->patience_ns;
		if (now >= waiter->deadline_ns && first_latecomer(heap))
			back_off(heap, now);
		else if (now >= waiter->deadline_ns)
			waiter->deadline_ns = now + threads->patience_ns;
	}
	if (!stop_has_changed(heap, NULL) && !(threads->freezer && thread->tid == threads->freezer))
		return 0;
	gc_set_thread_state(heap, thread, GC_RUNNING);
	set_poll(heap, thread, false);
	*lags = gc_lags(heap, thread);
	return 1;
}

int gc_unpark(struct gc_heap *heap, u32 number)
{
	struct gc_waiter waiter = { .is_over = stop_has_changed, .help = GC_HELP_BRIEFLY };
	bool lags = false;
	int result;

	if (needs_no_thread(heap, number))
		return 0;
	while (!(result = try_to_run(heap, number, &waiter, &lags))) {
		result = gc_wait(heap, &waiter);
		if (result && result != -ETIME)
			return result;
	}
	if (lags)
		gc_catch_up(heap, number - 1);
	return min(result, 0) ?: gc_dead(heap);
}

/* While another record of its system thread is running, no pause is, and none can start. */
static bool join_sibling(struct gc_heap *heap, u32 number)
{
	struct gc_thread *thread;
	u32 index, blocked;

	guard(mutex)(&heap->lock);
	thread = gc_thread(heap, number);
	if (!thread || thread->state == GC_PARKED || heap->threads.stop == GC_STOP_STOPPED ||
	    gc_read_record(thread, &blocked))
		return false;
	gc_for_each_thread(index, heap) {
		const struct gc_thread *other = &heap->threads.table[index];

		if (other != thread && other->tid == thread->tid && other->state == GC_RUNNING) {
			gc_set_thread_state(heap, thread, GC_RUNNING);
			thread->late = other->late;
			set_poll(heap, thread, other->polled);
			return true;
		}
	}
	return false;
}

int gc_unblock_thread(struct gc_heap *heap, struct gcheap_word *word)
{
	if (!join_sibling(heap, word->thread))
		return gc_safepoint(heap, word->thread);
	gc_catch_up(heap, word->thread - 1);
	return 0;
}

int gc_safepoint(struct gc_heap *heap, u32 number)
{
	return gc_park(heap, number) ?: gc_unpark(heap, number);
}
