// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Sharing the collector's work. Workers and waiting threads all do the same thing: take a slice of
 * the open job, or else drive the cycle on, or else sleep until something changes.
 */
#include "run.h"

#define HELPING_THREADS 4U /* that can work at one time, beside the workers */
#define SLICE_NS	(30 * NSEC_PER_USEC)
#define SPIN_NS		(40 * NSEC_PER_USEC)
#define SOLO_NS		(100 * NSEC_PER_USEC)
#define CHASE_NS	(20 * NSEC_PER_MSEC)

static size_t workers_bytes(const struct gc_heap *heap)
{
	return (heap->config.workers + HELPING_THREADS) * sizeof(struct gc_worker);
}

int gc_run_init(struct gc_heap *heap, struct gc_run *run, const struct gc_director *director)
{
	struct gc_schedule *schedule = &run->schedule;

	heap->run = run;
	run->director = director;
	mutex_init(&run->lock);
	mutex_init(&run->roots.lock);
	spin_lock_init(&schedule->request_lock);
	spin_lock_init(&run->stalls.lock);
	INIT_LIST_HEAD(&schedule->idle_workers);
	schedule->workers = gc_alloc(heap, workers_bytes(heap));
	if (!schedule->workers)
		return -ENOMEM;
	for (u32 i = 0; i < heap->config.workers + HELPING_THREADS; i++) {
		schedule->workers[i].heap = heap;
		list_add(&schedule->workers[i].link, &schedule->idle_workers);
	}
	return 0;
}

void gc_run_destroy(struct gc_heap *heap)
{
	gc_threads_destroy(heap);
	gc_vector_free(heap, &heap->run->roots.globals);
	gc_free(heap, heap->run->schedule.workers, workers_bytes(heap));
}

static bool take_region(struct gc_heap *heap, struct gc_cycle *cycle, u32 *index)
{
	int next = atomic_read(&cycle->next_region);
	u32 set = (*cycle->verb)->set, count = gc_nr_regions(heap);

	do {
		*index = set ? gc_next_in_set(heap, set, next) : next;
		if (*index >= count)
			return false;
	} while (!atomic_try_cmpxchg(&cycle->next_region, &next, *index + 1));
	return true;
}

static enum gc_slice run_slice(struct gc_worker *worker, struct gc_cycle *cycle, u64 start)
{
	const struct gc_verb *verb = *cycle->verb;
	struct gc_heap *heap = worker->heap;
	bool worked = false;
	u32 index;

	while (verb->region && take_region(heap, cycle, &index)) {
		verb->region(worker, heap->space->regions[index]);
		worked = true;
		if (index + 2 < gc_nr_regions(heap) && ktime_get_ns() - start > SLICE_NS)
			return GC_PLENTY;
	}
	if (!verb->slice)
		return GC_IDLE;
	return max_t(int, verb->slice(worker), worked ? GC_BUSY : GC_IDLE);
}

/*
 * Called with the run's lock, which it drops meanwhile. The job is over when the last helper to
 * leave has found nothing, and nobody else has done anything since it began to look.
 */
static enum gc_slice help(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	struct gc_cycle *cycle = schedule->cycle;
	u64 slices = schedule->slices, start;
	struct gc_worker *worker;
	enum gc_slice result;

	worker = list_first_entry_or_null(&schedule->idle_workers, struct gc_worker, link);
	if (!worker)
		return GC_IDLE;
	list_del(&worker->link);
	schedule->helpers++;
	mutex_unlock(&heap->run->lock);

	start = ktime_get_ns();
	result = run_slice(worker, cycle, start);
	atomic64_add(ktime_get_ns() - start, &heap->run->counters.work_ns);

	mutex_lock(&heap->run->lock);
	list_add(&worker->link, &schedule->idle_workers);
	schedule->helpers--;
	if (schedule->frozen)
		gc_wake_waiters(heap);
	if (result != GC_IDLE) {
		schedule->slices++;
		return result;
	}
	if (slices != schedule->slices)
		return GC_BUSY;
	if (schedule->helpers)
		return GC_IDLE;
	schedule->sharing = false;
	cycle->stage = GC_ENDING;
	return GC_BUSY;
}

/* Called with the run's lock, which it drops meanwhile. */
static enum gc_slice drive(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	bool moved;

	schedule->driving = true;
	mutex_unlock(&heap->run->lock);
	moved = gc_advance(heap);
	mutex_lock(&heap->run->lock);
	schedule->driving = false;
	if (READ_ONCE(schedule->freezers))
		gc_wake_waiters(heap);
	return moved ? GC_BUSY : GC_IDLE;
}

bool gc_work(struct gc_heap *heap, enum gc_help how)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	enum gc_slice result = GC_IDLE;
	bool needs_driver = false;

	mutex_lock(&heap->run->lock);
	if (how < GC_HELP_BRIEFLY || READ_ONCE(schedule->frozen) || READ_ONCE(schedule->driving))
		result = GC_IDLE;
	else if (schedule->sharing && !gc_wants_interrupt(heap))
		result = help(heap);
	else if (!schedule->helpers &&
		 (how >= GC_HELP_FULLY || heap->run->threads.stop != GC_STOP_NONE))
		result = drive(heap);
	else if (!schedule->helpers && !READ_ONCE(schedule->held) && gc_is_collecting(heap))
		needs_driver = true;
	/* Waking a helper takes longer than most pauses do. */
	if (result == GC_PLENTY && heap->run->threads.stop == GC_STOP_STOPPED &&
	    ktime_get_ns() - heap->run->threads.stopped_ns < SOLO_NS)
		result = GC_BUSY;
	mutex_unlock(&heap->run->lock);
	if (needs_driver && wq_has_sleeper(&heap->worker_queue))
		gc_wake_workers(heap);
	if (result == GC_PLENTY)
		gc_wake_helpers(heap);
	return result != GC_IDLE;
}

/* Most pauses are over before a sleeper could be woken. */
static bool spin(struct gc_heap *heap, int changes, u64 now)
{
	while (gc_stop_state(heap) != GC_STOP_NONE && ktime_get_ns() - now < SPIN_NS) {
		if (atomic_read(&heap->changes) != changes)
			return true;
		cpu_relax();
	}
	return false;
}

static int why_not_wait(struct gc_heap *heap, const struct gc_waiter *waiter, u64 now)
{
	if (gc_dead(heap))
		return gc_dead(heap);
	if (waiter->help == GC_HELP_KILLABLY)
		return fatal_signal_pending(current) ? -EINTR : 0;
	if (signal_pending(current))
		return waiter->help ? -ERESTARTNOINTR : -EINTR;
	/* Only these can work for long, and a deadline would start again with the command. */
	if (waiter->help == GC_HELP_FULLY && !waiter->deadline_ns && plat_signal_if_throttled())
		return -ERESTARTNOINTR;
	if (waiter->help > GC_HELP_NOBODY && READ_ONCE(heap->run->schedule.awaits_program))
		return -EAGAIN;
	return waiter->deadline_ns && now >= waiter->deadline_ns ? -ETIME : 0;
}

/* Only a few of the waiting threads are woken for work, or to look for late ones. */
static bool volunteer(struct gc_schedule *schedule)
{
	int count = atomic_read(&schedule->volunteers);

	return count < HELPING_THREADS &&
	       atomic_try_cmpxchg(&schedule->volunteers, &count, count + 1);
}

int gc_wait(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	u64 chase_ns = ktime_get_ns() + CHASE_NS;
	bool volunteered = false;
	int result;

	for (;; cond_resched()) {
		int changes = atomic_read_acquire(&heap->changes);
		u64 now = ktime_get_ns();

		result = waiter->is_over(heap, waiter) ?: why_not_wait(heap, waiter, now);
		if (result)
			break;
		volunteered = volunteered || (waiter->help && volunteer(schedule));
		if (waiter->help &&
		    (gc_work(heap, waiter->help) || (volunteered && spin(heap, changes, now))))
			continue;
		if (now >= chase_ns) {
			chase_ns = now + CHASE_NS;
			result = waiter->help && gc_chase_late(heap) ? -EINPROGRESS : 0;
			if (result)
				break;
		}
		if (waiter->help == GC_HELP_KILLABLY && signal_pending(current))
			schedule_timeout_killable(1);
		gc_sleep(heap, volunteered ? &heap->volunteer_queue : &heap->waiter_queue, changes,
			 min_not_zero(volunteered ? chase_ns : now + NSEC_PER_SEC,
				      waiter->deadline_ns) -
				 now);
	}
	atomic_sub(volunteered, &schedule->volunteers);
	/* This thread may have been the only one that was working. */
	if (waiter->help && gc_is_collecting(heap))
		gc_wake_workers(heap);
	return min(result, 0);
}

int gc_wait_parked(struct gc_heap *heap, u32 number, const struct gc_waiter *waiter)
{
	int error = gc_park(heap, number) ?: gc_wait(heap, waiter);

	if (error == -ERESTARTNOINTR || error == -EINPROGRESS)
		return error;
	return gc_unpark(heap, number) ?: error;
}
