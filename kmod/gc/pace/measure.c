// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Measuring each cycle for the pacer, and answering from its decisions.
 */
#include "pace.h"

static struct gc_reading read_counts(struct gc_heap *heap)
{
	struct gc_tallies totals = gc_totals(heap);

	return (struct gc_reading){
		.ns = ktime_get_ns(),
		.allocated = gc_allocated(heap),
		.used = gc_used_bytes(heap),
		.stalled_ns = atomic64_read(&heap->run->counters.stall_total_ns),
		.faults = totals.of[GC_WRITE_FAULTS],
		.gathered = totals.of[GC_PAGES_GATHERED],
		.protected_pages = totals.of[GC_PAGES_PROTECTED],
		.snapshots = totals.of[GC_SNAPSHOTS],
	};
}

void gc_pace_start(struct gc_heap *heap, bool young)
{
	struct gc_pacer *pacer = heap->pacer;
	const struct gc_decisions *decisions = &pacer->decisions;
	u64 work = decisions->expected_ns[young] ? decisions->expected_work[young] :
						   gc_used_bytes(heap) / 128;

	pacer->started = read_counts(heap);
	WRITE_ONCE(pacer->started_ns, pacer->started.ns);
	WRITE_ONCE(pacer->full_ns, decisions->expected_ns[false]);
	WRITE_ONCE(pacer->runway, gc_runway(heap));
	WRITE_ONCE(pacer->expected_work, work);
	WRITE_ONCE(pacer->expected_ns, decisions->expected_ns[young] ?: work * 20);
	WRITE_ONCE(pacer->outrun, decisions->outrun[young]);
}

u64 gc_snapshot_floor(struct gc_heap *heap)
{
	struct gc_size size = gc_size(heap);

	return gc_reserve(heap) +
	       (min(gc_runway(heap) / 2, gc_beyond_live(&size) / 8) >> GCHEAP_BLOCK_SHIFT);
}

static enum gc_outcome time_marking(struct gc_heap *heap)
{
	heap->pacer->marked = read_counts(heap);
	return GC_NEXT;
}

const struct gc_verb gc_time_marking = { .begin = time_marking };

static struct gc_measurements measure(struct gc_heap *heap, const struct gc_reading *now)
{
	const struct gc_pacer *pacer = heap->pacer;
	const struct gc_reading *started = &pacer->started, *swept = &pacer->swept;
	u64 grown = swept->used + now->allocated - swept->allocated;

	return (struct gc_measurements){
		.settings = pacer->settings,
		.usage = gc_usage(heap),
		.size = pacer->size,
		.young = gc_terms(heap)->young,
		.due = gc_cycle(heap)->wanted & GC_WANT_DUE,
		.unjudged = pacer->nursery->unjudged(heap),
		.rest_ns = started->ns - pacer->ended.ns,
		.rest_bytes = started->allocated - pacer->ended.allocated,
		.marking_ns = pacer->marked.ns - started->ns,
		.marking_bytes = pacer->marked.allocated - started->allocated,
		.helped_ns = pacer->marked.stalled_ns - started->stalled_ns,
		.cycle_ns = now->ns - started->ns,
		.scanned = atomic64_read(&gc_main_trace(heap)->scanned),
		.outwritten = heap->marking->outwritten,
		.snapshot_bytes = (now->snapshots - started->snapshots) * GC_PAGE_SIZE,
		.written = now->faults - started->faults + now->gathered - started->gathered,
		.young_bytes = heap->space->swept.young_bytes,
		.young_survivors = heap->space->swept.young_survivors,
		.faults = now->faults - swept->faults,
		.gathered = now->gathered - swept->gathered,
		.protected_pages = now->protected_pages - swept->protected_pages,
		.allocated = now->allocated - swept->allocated,
		.freed = grown - min(grown, now->used),
	};
}

static enum gc_outcome repace(struct gc_heap *heap)
{
	struct gc_reading now = read_counts(heap);
	struct gc_pacer *pacer = heap->pacer;
	struct gc_measurements cycle;

	guard(mutex)(&pacer->lock);
	cycle = measure(heap, &now);
	pacer->decisions = gc_decide(&pacer->decisions, &cycle);
	gc_set_size(heap, pacer->decisions.size);
	pacer->swept = now;
	WRITE_ONCE(pacer->futile, pacer->decisions.futile >= GC_FUTILE_CYCLES);
	if (!cycle.young) {
		gc_note_full_cycle(heap, &cycle, pacer->decisions.size.live);
		pacer->allocated_at_full = now.allocated;
		WRITE_ONCE(pacer->external_at_full, atomic64_read(&pacer->external));
	}
	return GC_NEXT;
}

const struct gc_verb gc_repace = { .begin = repace };

bool gc_is_futile(struct gc_heap *heap)
{
	return READ_ONCE(heap->pacer->futile);
}

void gc_forgive_futility(struct gc_heap *heap)
{
	guard(mutex)(&heap->pacer->lock);
	heap->pacer->decisions.futile = 0;
	WRITE_ONCE(heap->pacer->futile, false);
}

void gc_pace_end(struct gc_heap *heap)
{
	struct gc_pacer *pacer = heap->pacer;
	bool young;

	pacer->ended = read_counts(heap);
	young = gc_young_will_do(heap, GC_WANT_DUE);
	guard(mutex)(&pacer->lock);
	pacer->allocated_before = pacer->started.allocated;
	pacer->decisions.size = pacer->size;
	gc_set_triggers(heap, gc_headroom(&pacer->decisions, young));
}

/* Rule "young is strong": only a full cycle clears references and queues objects. */
bool gc_full_is_due(struct gc_heap *heap)
{
	u64 heapfuls = gc_has_weak(heap) ? 2 : 64;

	/* So near the limit only full cycles can say whether there is any point in going on. */
	if (gc_is_nearly_full(heap))
		return true;
	return gc_allocated(heap) - heap->pacer->allocated_at_full >
	       heapfuls * gc_size(heap).capacity;
}

/* A program that has slowed down is given the benefit of the doubt. */
bool gc_outwrites_rounds(struct gc_heap *heap)
{
	const struct gc_pacer *pacer = heap->pacer;
	u64 us = (ktime_get_ns() - pacer->ended.ns) / 1000;

	return pacer->decisions.rounds_cooldown &&
	       gc_allocated(heap) - pacer->ended.allocated >=
		       us * pacer->decisions.outwriting_rate / 2;
}

static enum gc_outcome unless_young_follows(struct gc_heap *heap)
{
	if (heap->config.young != GCHEAP_YOUNG_AUTO)
		return heap->config.young == GCHEAP_YOUNG_ON ? GC_OMIT : GC_NEXT;
	return heap->pacer->decisions.young_cooldown || gc_has_flag(heap, GCHEAP_STRESS) ? GC_NEXT :
											   GC_OMIT;
}

const struct gc_verb gc_unless_young_follows = { .begin = unless_young_follows };

bool gc_young_will_do(struct gc_heap *heap, u32 wanted)
{
	const struct gc_decisions *decisions = &heap->pacer->decisions;
	struct gc_size size = gc_size(heap);

	if (wanted & GC_WANT_WHOLE || !decisions->young_ready ||
	    heap->config.young == GCHEAP_YOUNG_OFF || heap->barrier->means == GCHEAP_UNTRACKED)
		return false;
	if (wanted & GC_WANT_YOUNG)
		return true;
	if (heap->barrier->tracker == GC_UNTRACKED || decisions->young_cooldown ||
	    gc_full_is_due(heap) || decisions->old > size.live + gc_beyond_live(&size) / 2)
		return false;
	/* Past this, scanning what has been written would cost as much as a full marking. */
	return heap->config.young == GCHEAP_YOUNG_ON ||
	       gc_totals(heap).of[GC_WRITE_FAULTS] - heap->pacer->ended.faults <=
		       size.live / GC_PAGE_SIZE / 32 + GC_FEW_FAULTS;
}
