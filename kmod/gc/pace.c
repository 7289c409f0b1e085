// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pacing: when a cycle has to start, and how a thread that outruns it is held back.
 *
 * A cycle starts when the room left is what the last cycle of its kind used up, with a margin: the
 * allocation rate times the cycle's time.
 */
#include "memory.h"
#include "pacing.h"

#define MIN_HELP_NS (30 * NSEC_PER_USEC)
#define MAX_HELP_NS NSEC_PER_MSEC

void gc_pace_init(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;

	gc_set_capacity(heap, atomic64_read(&heap->counters.used), 0);
	gc_set_triggers(heap, gc_room(heap) / 3);
	pacer->tick_ns = ktime_get_ns();
	pacer->ended_ns = pacer->tick_ns;
}

/* Of the marking, in 16ths, by the work that the last one of its kind took. */
static u64 part_left(struct gc_heap *heap)
{
	u64 expected = READ_ONCE(heap->pacer.expected) + 1;
	u8 phase = READ_ONCE(heap->schedule.phase);

	if (phase <= GCHEAP_PHASE_MARK_START)
		return 16;
	if (phase > GCHEAP_PHASE_MARK_END)
		return 1;
	return 16 - 14 * min_t(u64, expected, atomic64_read(&heap->traces[GC_MARKING].scanned)) /
			    expected;
}

bool gc_is_behind(struct gc_heap *heap)
{
	if (!READ_ONCE(heap->schedule.cycle) || READ_ONCE(heap->schedule.held) ||
	    READ_ONCE(heap->client.request) || gc_stop_state(heap) == GC_STOP_BACKED_OFF ||
	    READ_ONCE(heap->schedule.phase) > GCHEAP_PHASE_SWEEP || heap->collector->has_eden)
		return false;
	if (READ_ONCE(heap->pacer.chasing))
		return true;
	/* A program that took blocks as fast as they were freed would leave the next cycle no room. */
	if (READ_ONCE(heap->schedule.phase) == GCHEAP_PHASE_SWEEP)
		return gc_runway(heap) < gc_beyond_live(heap) / 8;
	/* Half of the runway is kept for the marking that is left, or all if that is known to be slow. */
	return gc_runway(heap) * (READ_ONCE(heap->pacer.is_outrun) ? 17 : 32) <
	       READ_ONCE(heap->pacer.runway) * part_left(heap);
}

/* Long enough for grants at this rate to make the runway last until the marking has ended. */
u64 gc_help_ns(struct gc_heap *heap)
{
	u64 grants = gc_runway(heap) / (3 * GCHEAP_BLOCK_SIZE / 2) + 1;

	return clamp_t(u64, READ_ONCE(heap->pacer.expected_ns) * part_left(heap) / 16 / grants,
		       MIN_HELP_NS, MAX_HELP_NS);
}

bool gc_can_afford_snapshots(struct gc_heap *heap)
{
	return gc_free_blocks(heap) > READ_ONCE(heap->pacer.snapshot_floor);
}

void gc_pace_start(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	struct gc_tallies totals = gc_totals(heap);
	bool young = heap->schedule.cycle->young;

	if (gc_wanted(heap, GC_WANT_FULL | GC_WANT_LAST_RESORT))
		WRITE_ONCE(pacer->ceiling, 0);
	WRITE_ONCE(pacer->runway, gc_runway(heap));
	WRITE_ONCE(pacer->expected,
		   pacer->expected_work[young] ?: atomic64_read(&heap->counters.used) / 128);
	WRITE_ONCE(pacer->expected_ns, pacer->marking_ns[young] ?: pacer->expected * 20);
	WRITE_ONCE(pacer->is_outrun, pacer->outrun[young]);
	/* A cycle that was asked for should be exact, so it may copy for as long as there is memory. */
	WRITE_ONCE(pacer->snapshot_floor,
		   gc_wanted(heap, GC_WANT_THOROUGH) ?
			   0 :
			   gc_reserve(heap) + (min(pacer->runway / 2, gc_beyond_live(heap) / 8) >>
					       GCHEAP_BLOCK_SHIFT));
	WRITE_ONCE(heap->space.starved, false);
	pacer->allocated_at_start = gc_allocated(heap);
	pacer->snapshots_at_start = totals.of[GC_SNAPSHOTS];
	pacer->write_faults_before = pacer->write_faults_at_start;
	pacer->write_faults_at_start = totals.of[GC_WRITE_FAULTS];
	atomic64_set(&pacer->helped_ns, 0);
}

void gc_pace_swept(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 used = atomic64_read(&heap->counters.used);
	/* What was allocated since the marking closed has not been judged, and is mostly garbage. */
	u64 new = heap->collector->has_eden ?
			  READ_ONCE(heap->eden.allocated) << GCHEAP_BLOCK_SHIFT :
			  gc_allocated(heap) - heap->marking.allocated;

	if (gc_wanted(heap, GC_WANT_LAST_RESORT))
		WRITE_ONCE(pacer->allocated_at_last_resort, gc_allocated(heap));
	pacer->old = used - min(used, new);
	gc_judge_young(heap, used);
	pacer->young_ready = true;
	pacer->expected_work[heap->marking.young] =
		atomic64_read(&heap->traces[GC_MARKING].scanned);
	if (heap->marking.young)
		return;
	gc_set_capacity(heap, pacer->old, new);
	pacer->allocated_at_full = gc_allocated(heap);
	WRITE_ONCE(pacer->external_at_full, atomic64_read(&pacer->external));
}

void gc_pace_marked(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 ns = ktime_get_ns() - heap->schedule.cycle->whole.start_ns + 1;
	u64 helped = min_t(u64, atomic64_read(&pacer->helped_ns), ns - ns / 16 - 1);
	u64 *headroom = &pacer->headroom[heap->marking.young];
	/* What the marking would have used up, had nothing held the program back. */
	u64 demand = (gc_allocated(heap) - pacer->allocated_at_start) * (16 * ns / (ns - helped)) /
		     16;

	pacer->young_bytes = 0;
	pacer->young_survivors = 0;
	if (!gc_wanted(heap, GC_WANT_DUE))
		return;
	pacer->marking_ns[heap->marking.young] = ns;
	*headroom = max(demand * 5 / 4, *headroom * 3 / 4);
	if (!heap->marking.young)
		pacer->for_snapshots =
			(gc_totals(heap).of[GC_SNAPSHOTS] - pacer->snapshots_at_start) *
			GC_PAGE_SIZE;
}

/* What the program would have allocated in this whole cycle, at the rate that it had before it. */
static u64 unhindered_demand(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 start = heap->schedule.cycle->whole.start_ns;
	u64 per_us = (pacer->allocated_at_start - pacer->allocated_at_rest) /
		     ((start - pacer->ended_ns) / NSEC_PER_USEC + 1);

	return per_us * ((ktime_get_ns() - start) / NSEC_PER_USEC);
}

/*
 * What is allocated during a marking outlives it, so an early start makes cycles more frequent. That
 * pays as long as the collector can keep up. If it cannot, it starts late and the program helps.
 */
void gc_pace_end(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 free = gc_beyond_live(heap);
	u64 headroom;
	bool young;

	pacer->write_faults_at_end = gc_totals(heap).of[GC_WRITE_FAULTS];
	young = gc_young_will_do(heap, GC_WANT_DUE);
	headroom = pacer->headroom[young] ?: free / 4;
	if (gc_wanted(heap, GC_WANT_DUE))
		pacer->outrun[heap->marking.young] = unhindered_demand(heap) > free;
	headroom = pacer->outrun[young] ? free / 8 : clamp(headroom, free / 16, free * 2 / 5);
	gc_set_triggers(heap, headroom + min_t(u64, GCHEAP_REGION_SIZE / 2, free / 16) +
				      (young ? 0 : min(pacer->for_snapshots, free / 4)));
	pacer->ended_ns = ktime_get_ns();
	pacer->allocated_at_rest = gc_allocated(heap);
}
