// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The nursery of the collectors that mark while the program runs, and how a thread that outruns them
 * is held back.
 */
#include "pace.h"

#define LITTLE_WORK 200000U /* objects, which take about a millisecond */
#define MIN_HELP_NS (30 * NSEC_PER_USEC)
#define MAX_HELP_NS (4 * NSEC_PER_MSEC)

static bool has_overrun(struct gc_heap *heap)
{
	return atomic64_read(&gc_main_trace(heap)->scanned) >
	       READ_ONCE(heap->pacer->expected_work) * 5 / 4 + LITTLE_WORK;
}

/* Of the marking, in 16ths, by the work that the last one of its kind took; half if it is past that. */
static u64 part_left(struct gc_heap *heap)
{
	u64 scanned = atomic64_read(&gc_main_trace(heap)->scanned);
	u64 expected = READ_ONCE(heap->pacer->expected_work) + 1;
	u8 phase = READ_ONCE(heap->run->schedule.phase);

	if (phase <= GCHEAP_PHASE_MARK_START)
		return 16;
	if (phase > GCHEAP_PHASE_MARK_END)
		return 1;
	return has_overrun(heap) ? 8 : 16 - 14 * min(expected, scanned) / expected;
}

static bool is_behind(struct gc_heap *heap)
{
	const struct gc_schedule *schedule = &heap->run->schedule;
	struct gc_size size = gc_size(heap);
	u8 phase = READ_ONCE(schedule->phase);

	if (!READ_ONCE(schedule->cycle) || READ_ONCE(schedule->held) ||
	    READ_ONCE(schedule->awaits_program) || gc_stop_state(heap) == GC_STOP_BACKED_OFF ||
	    phase > GCHEAP_PHASE_SWEEP)
		return false;
	if (READ_ONCE(heap->marking->lagging))
		return true;
	/* A program that took blocks as fast as they were freed would leave the next cycle no room. */
	if (phase == GCHEAP_PHASE_SWEEP)
		return gc_runway(heap) < gc_beyond_live(&size) / 16;
	/* Half of the runway is kept for the marking that is left, or all if that is known to be slow. */
	return gc_runway(heap) * (READ_ONCE(heap->pacer->outrun) ? 17 : 32) <
	       READ_ONCE(heap->pacer->runway) * part_left(heap);
}

/* Long enough for grants at this rate to make the runway last until the marking has ended. */
static u64 help_ns(struct gc_heap *heap)
{
	const struct gc_pacer *pacer = heap->pacer;
	u64 grants = gc_runway(heap) / (3 * GCHEAP_BLOCK_SIZE / 2) + 1;
	u64 ns = READ_ONCE(pacer->expected_ns);

	/* Even a young marking may turn out to be as long as a full one. */
	if (has_overrun(heap))
		ns = 2 *
		     max(READ_ONCE(pacer->full_ns), ktime_get_ns() - READ_ONCE(pacer->started_ns));
	return clamp_t(u64, ns * part_left(heap) / 16 / grants, MIN_HELP_NS, MAX_HELP_NS);
}

static int has_caught_up(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return !is_behind(heap);
}

/* Makes the thread do its share of a cycle that is falling behind. */
static int throttle(struct gc_heap *heap, u32 thread, bool due, bool *waited)
{
	struct gc_waiter waiter = { .is_over = has_caught_up, .help = GC_HELP_BRIEFLY };
	int error;

	if (due && !gc_is_collecting(heap)) {
		gc_request(heap, GC_WANT_DUE);
		gc_wake_workers(heap);
	}
	if (!is_behind(heap))
		return 0;
	*waited = true;
	waiter.deadline_ns = ktime_get_ns() + help_ns(heap);
	error = gc_wait_parked(heap, thread, &waiter);
	return error == -ETIME || error == -EAGAIN ? 0 : error;
}

static u8 role(u32 blocks)
{
	return GCHEAP_ROLE_OLD;
}

static u64 unjudged(struct gc_heap *heap)
{
	return gc_allocated(heap) - heap->marking->allocated;
}

const struct gc_nursery gc_sticky_nursery = {
	.reuses_holes = true,
	.role = role,
	.throttle = throttle,
	.is_behind = is_behind,
	.unjudged = unjudged,
};
