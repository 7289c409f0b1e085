// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Whether a young cycle will do. They are judged by the work that each MiB of garbage takes, beside
 * that of the last full cycle.
 */
#include "pacing.h"

#define FEW_FAULTS    64U
#define FAULT_COST    1000U /* in objects scanned */
#define PROTECT_COST  50U   /* of a page, and of making it writable again */
#define FIRST_PENALTY 4U
#define MAX_PENALTY   64U

/* Rule "young is strong": only a full cycle clears references and queues objects. */
bool gc_full_is_due(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 heapfuls = READ_ONCE(pacer->has_weak) ? 2 : 64;

	return gc_allocated(heap) - pacer->allocated_at_full > heapfuls * pacer->capacity;
}

bool gc_young_may_follow(struct gc_heap *heap)
{
	if (heap->config.young != GCHEAP_YOUNG_AUTO)
		return heap->config.young == GCHEAP_YOUNG_ON;
	return !heap->pacer.young_cooldown &&
	       !gc_has_flag(heap, GCHEAP_CONSERVATIVE | GCHEAP_STRESS);
}

static bool old_has_grown(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;

	return pacer->old > pacer->live + gc_beyond_live(heap) / 2;
}

/* Scanning what has been written would cost as much as a full marking. */
static bool much_was_written(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;

	return gc_totals(heap).of[GC_WRITE_FAULTS] - pacer->write_faults_at_end >
	       pacer->live / GC_PAGE_SIZE / 32 + FEW_FAULTS;
}

bool gc_young_will_do(struct gc_heap *heap, u32 wanted)
{
	struct gc_pacer *pacer = &heap->pacer;

	if (wanted & ~(GC_WANT_YOUNG | GC_WANT_DUE) || !pacer->young_ready ||
	    heap->config.young == GCHEAP_YOUNG_OFF)
		return false;
	if (wanted & GC_WANT_YOUNG)
		return true;
	return heap->watching && !pacer->young_cooldown && !old_has_grown(heap) &&
	       !gc_full_is_due(heap) &&
	       (heap->config.young == GCHEAP_YOUNG_ON || !much_was_written(heap));
}

/* What a MiB of garbage has cost since the last sweep, by counts that do not depend on the load. */
static u64 cost_of_garbage(struct gc_heap *heap, u64 used, const struct gc_tallies *totals)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 spent = totals->of[GC_WRITE_FAULTS] * FAULT_COST +
		    totals->of[GC_PAGES_PROTECTED] * PROTECT_COST;
	u64 grown = pacer->used_at_end + gc_allocated(heap) - pacer->allocated_at_end;
	u64 cost = spent - pacer->cost_at_end + atomic64_read(&heap->traces[GC_MARKING].scanned);

	pacer->cost_at_end = spent;
	pacer->used_at_end = used;
	pacer->allocated_at_end = gc_allocated(heap);
	return cost / ((grown - min(grown, used)) / GC_MIB + 1);
}

/* Young cycles stop for a while, longer each time, when they cost more than full ones would. */
void gc_judge_young(struct gc_heap *heap, u64 used)
{
	struct gc_pacer *pacer = &heap->pacer;
	struct gc_tallies totals = gc_totals(heap);
	u64 written = totals.of[GC_WRITE_FAULTS] - pacer->write_faults_at_start;
	u64 cost = cost_of_garbage(heap, used, &totals);

	if (heap->config.young != GCHEAP_YOUNG_AUTO)
		return;
	if (!heap->marking.young) {
		pacer->full_cost = cost;
		pacer->young_cooldown -= pacer->young_cooldown != 0;
		/* If so much was written in one marking, the whole heap will be before the next. */
		if (written > used / GC_PAGE_SIZE / 256 + FEW_FAULTS ||
		    (pacer->young_ready && pacer->young_survivors > pacer->young_bytes / 3))
			pacer->young_cooldown = max(pacer->young_cooldown, 1U);
	} else if (cost > pacer->full_cost && gc_wanted(heap, GC_WANT_DUE)) {
		pacer->young_cooldown = max(pacer->young_penalty, FIRST_PENALTY);
		pacer->young_penalty = min(2 * pacer->young_cooldown, MAX_PENALTY);
	} else {
		pacer->young_penalty -= pacer->young_penalty != 0;
	}
}

bool gc_expects_scattered_writes(struct gc_heap *heap)
{
	return gc_totals(heap).of[GC_WRITE_FAULTS] - heap->pacer.write_faults_before >
	       FEW_FAULTS / 4;
}

bool gc_writes_are_scattered(struct gc_heap *heap)
{
	return gc_totals(heap).of[GC_WRITE_FAULTS] - heap->pacer.write_faults_at_start > FEW_FAULTS;
}
