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
 *
 * An arrival takes constant time, and only the last wakes anyone.
 */
#include "run.h"

#define PATIENCE_NS NSEC_PER_MSEC
#define CHASE_NS    (10 * NSEC_PER_MSEC)
#define OVERDUE_NS  (2 * NSEC_PER_SEC)

static void set_poll(struct gc_heap *heap, struct gc_thread *thread, bool polled)
{
	struct gcheap_thread __user *record = u64_to_user_ptr(thread->record);

	if (thread->polled != polled && put_user(polled, &record->poll))
		gc_break(heap, "the record of thread %u cannot be written", thread->tid);
	thread->polled = polled;
}

static struct gc_host *host_of(struct gc_heap *heap, const struct gc_thread *thread)
{
	return thread->host ? &heap->run->threads.hosts[thread->host - 1] : NULL;
}

static bool holds_up_stop(struct gc_heap *heap, const struct gc_host *host)
{
	return host && gc_is_busy(host) && !(heap->run->threads.freezer && host->freezing);
}

static bool all_have_arrived(const struct gc_threads *threads)
{
	return threads->busy_hosts == (threads->freezer ? threads->freezing_hosts : 0);
}

static void set_stop(struct gc_heap *heap, enum gc_stop stop)
{
	lockdep_assert_held(&heap->run->lock);
	WRITE_ONCE(heap->run->threads.stop, stop);
	gc_changed(heap);
}

static void ask_everyone(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index;

	threads->arrived_ns = 0;
	set_stop(heap, GC_STOP_REQUESTED);
	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &threads->table[index];

		if (thread->host)
			host_of(heap, thread)->late = false;
		if (thread->state == GC_RUNNING)
			set_poll(heap, thread, true);
	}
}

void gc_poll_everyone(struct gc_heap *heap)
{
	u32 index;

	guard(mutex)(&heap->run->lock);
	/* Until a cycle begins, the table does not know which are running. */
	gc_for_each_thread(index, heap) {
		set_poll(heap, &heap->run->threads.table[index], true);
		cond_resched();
	}
}

void gc_request_stop(struct gc_heap *heap)
{
	guard(mutex)(&heap->run->lock);
	heap->run->threads.requested_ns = ktime_get_ns();
	heap->run->threads.patience_ns = PATIENCE_NS;
	heap->run->threads.noticed = false;
	ask_everyone(heap);
}

u64 gc_try_stop(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->run->threads;

	guard(mutex)(&heap->run->lock);
	if (!all_have_arrived(threads))
		return 0;
	set_stop(heap, GC_STOP_STOPPED);
	threads->stopped_ns = ktime_get_ns();
	return threads->arrived_ns ?: threads->stopped_ns;
}

void gc_resume(struct gc_heap *heap)
{
	guard(mutex)(&heap->run->lock);
	set_stop(heap, GC_STOP_NONE);
}

/* Takes @thread out of the running. Returns whether a pause was waiting for it alone. */
static bool arrive(struct gc_heap *heap, struct gc_thread *thread, u8 state)
{
	struct gc_threads *threads = &heap->run->threads;
	bool was_late = thread->host && host_of(heap, thread)->late;

	gc_set_thread_state(heap, thread, state);
	if (threads->stop == GC_STOP_BACKED_OFF && was_late)
		ask_everyone(heap);
	if (threads->stop == GC_STOP_NONE || threads->stop == GC_STOP_STOPPED ||
	    !all_have_arrived(threads))
		return false;
	gc_changed(heap);
	return true;
}

void gc_ask_again(struct gc_heap *heap, u32 tid)
{
	struct gc_host *host = heap->run->threads.capacity ? gc_find_host(heap, tid) : NULL;

	if (heap->run->threads.stop == GC_STOP_BACKED_OFF && host && host->late)
		ask_everyone(heap);
}

/* For a thread that will not do the pause's work itself. */
static void leave(struct gc_heap *heap, struct gc_thread *thread, u8 state)
{
	if (!arrive(heap, thread, state))
		return;
	gc_wake_workers(heap);
	gc_wake_waiters(heap);
}

static void back_off(struct gc_heap *heap, u64 now)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index;

	gc_for_each_thread(index, heap) {
		struct gc_host *host = host_of(heap, &threads->table[index]);

		if (host)
			host->late = holds_up_stop(heap, host);
	}
	gc_count_pause(heap, now - threads->arrived_ns);
	atomic64_inc(&heap->run->counters.backoffs);
	threads->patience_ns = min_t(u64, 2 * threads->patience_ns, NSEC_PER_SEC);
	set_stop(heap, GC_STOP_BACKED_OFF);
	gc_wake_waiters(heap);
}

static void drop_the_gone(struct gc_heap *heap)
{
	u32 index;

	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &heap->run->threads.table[index];

		if (thread->state == GC_RUNNING && !plat_thread_exists(thread->tid))
			leave(heap, thread, GC_DETACHED);
		cond_resched();
	}
}

/* However many are waiting, one at a time looks, and for no more than a tenth of the time. */
bool gc_chase_late(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->run->threads;
	u64 now = ktime_get_ns(), due = READ_ONCE(threads->chase_ns), start;
	u32 stop = gc_stop_state(heap);

	if (stop != GC_STOP_REQUESTED && stop != GC_STOP_BACKED_OFF)
		return false;
	if (now < due || cmpxchg(&threads->chase_ns, due, U64_MAX) != due)
		return false;
	guard(mutex)(&heap->run->roots.lock);
	guard(mutex)(&heap->run->lock);
	start = ktime_get_ns();
	drop_the_gone(heap);
	now = ktime_get_ns();
	WRITE_ONCE(threads->chase_ns, now + max_t(u64, CHASE_NS, 10 * (now - start)));
	return !all_have_arrived(threads) && threads->stop != GC_STOP_NONE && !threads->noticed &&
	       now - threads->requested_ns > OVERDUE_NS;
}

int gc_notice(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index;

	guard(mutex)(&heap->run->lock);
	threads->noticed = true;
	word->value = 0;
	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &threads->table[index];

		if (threads->stop != GC_STOP_NONE && holds_up_stop(heap, host_of(heap, thread))) {
			word->value = thread->tid;
			break;
		}
	}
	return 0;
}

static int leave_as(struct gc_heap *heap, u32 number, u8 state)
{
	struct gc_thread *thread;

	guard(mutex)(&heap->run->lock);
	thread = gc_thread(heap, number);
	if (!thread)
		return -EINVAL;
	leave(heap, thread, state);
	return 0;
}

int gc_block_thread(struct gc_heap *heap, struct gcheap_word *word)
{
	return leave_as(heap, word->thread, GC_BLOCKED);
}

int gc_detach(struct gc_heap *heap, struct gcheap_word *word)
{
	guard(mutex)(&heap->run->roots.lock);
	return leave_as(heap, word->thread, GC_DETACHED);
}

/* Where no thread attaches, commands say 0. */
static bool needs_no_thread(struct gc_heap *heap, u32 number)
{
	return !number && heap->traits.self_stopping;
}

int gc_park(struct gc_heap *heap, u32 number)
{
	struct gc_thread *thread;
	u32 blocked;

	if (needs_no_thread(heap, number))
		return 0;
	guard(mutex)(&heap->run->lock);
	thread = gc_thread(heap, number);
	if (!thread)
		return -EINVAL;
	if (thread->state == GC_BLOCKED && gc_read_record(heap, thread, &blocked))
		return -EFAULT;
	if (arrive(heap, thread, GC_PARKED) && heap->run->threads.freezer)
		gc_wake_waiters(heap);
	return 0;
}

static int stop_has_changed(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	u32 stop = gc_stop_state(heap);

	return stop == GC_STOP_NONE || stop == GC_STOP_BACKED_OFF;
}

/* Returns 1 if the thread is running again, 0 if it has to wait as @waiter says, or an errno. */
static int try_to_run(struct gc_heap *heap, u32 number, struct gc_waiter *waiter)
{
	struct gc_threads *threads = &heap->run->threads;
	struct gc_thread *thread;

	guard(mutex)(&heap->run->lock);
	thread = gc_thread(heap, number);
	if (!thread)
		return -EINVAL;
	waiter->deadline_ns = 0;
	if (threads->stop == GC_STOP_REQUESTED) {
		u64 now = ktime_get_ns();

		threads->arrived_ns = threads->arrived_ns ?: now;
		waiter->deadline_ns = threads->arrived_ns + threads->patience_ns;
		if (now >= waiter->deadline_ns && !all_have_arrived(threads))
			back_off(heap, now);
		else if (now >= waiter->deadline_ns)
			waiter->deadline_ns = now + threads->patience_ns;
	}
	if (!stop_has_changed(heap, NULL) && !(threads->freezer && thread->tid == threads->freezer))
		return 0;
	gc_set_thread_state(heap, thread, GC_RUNNING);
	set_poll(heap, thread, false);
	return 1;
}

int gc_unpark(struct gc_heap *heap, u32 number)
{
	struct gc_waiter waiter = { .is_over = stop_has_changed, .help = GC_HELP_BRIEFLY };
	int result;

	if (needs_no_thread(heap, number))
		return 0;
	while (!(result = try_to_run(heap, number, &waiter))) {
		result = gc_wait(heap, &waiter);
		if (result && result != -ETIME)
			return result;
	}
	return min(result, 0) ?: gc_dead(heap);
}

/* While another record of its system thread is running, no pause is, and none can start. */
static bool join_sibling(struct gc_heap *heap, u32 number)
{
	struct gc_threads *threads = &heap->run->threads;
	struct gc_thread *thread;
	struct gc_host *host;
	u32 blocked;

	guard(mutex)(&heap->run->lock);
	thread = gc_thread(heap, number);
	if (!thread || thread->state == GC_PARKED || threads->stop == GC_STOP_STOPPED ||
	    gc_read_record(heap, thread, &blocked))
		return false;
	host = gc_find_host(heap, thread->tid);
	if (!host || host->running == (thread->state == GC_RUNNING))
		return false;
	gc_set_thread_state(heap, thread, GC_RUNNING);
	set_poll(heap, thread,
		 threads->stop == GC_STOP_REQUESTED ||
			 (threads->stop == GC_STOP_BACKED_OFF && host->late));
	return true;
}

int gc_unblock_thread(struct gc_heap *heap, struct gcheap_word *word)
{
	return join_sibling(heap, word->thread) ? 0 : gc_safepoint(heap, word->thread);
}

int gc_safepoint(struct gc_heap *heap, u32 number)
{
	return gc_park(heap, number) ?: gc_unpark(heap, number);
}
