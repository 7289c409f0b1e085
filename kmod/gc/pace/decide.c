// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * How large the heap may grow, when a cycle has to start, and whether young cycles pay.
 *
 * The capacity follows the live data. A cycle starts when the room left is what the last one of its
 * kind used up, with a margin. Young cycles are judged by the work that each MiB of garbage takes,
 * beside that of the last full cycle.
 */
#include <linux/minmax.h>

#include "decide.h"

#define MIB	       (1ULL << 20)
#define PAGE	       4096U
#define DEFAULT_GROWTH 150U
#define FAULT_COST     1000U /* in objects scanned */
#define GATHER_COST    300U
#define PROTECT_COST   50U /* of a page, and of making it writable again */
#define FIRST_PENALTY  4U
#define MAX_PENALTY    64U

static u64 less(u64 amount, u64 part)
{
	return amount - min(amount, part);
}

/*
 * The unjudged bytes do not count, or what one cycle overshot by would be the next one's capacity.
 * Nor do blocks where holes are reused, or a few survivors in each would grow it for ever.
 */
struct gc_size gc_size_for(const struct gc_settings *settings, const struct gc_usage *usage,
			   u64 live, u64 unjudged)
{
	u64 blocks = less(usage->claimed, unjudged);
	u64 wanted = max3(live + live / 100 * (settings->growth ?: DEFAULT_GROWTH),
			  (settings->reuses_holes ? live : blocks) * 9 / 8,
			  settings->min ?: GC_DEFAULT_MIN);

	return (struct gc_size){
		.live = live,
		.capacity = min(wanted, usage->limit),
		.in_blocks = settings->compacts ? max(wanted, blocks * 9 / 8) : GCHEAP_MAX_HEAP,
	};
}

u64 gc_free_within(const struct gc_size *size, const struct gc_usage *usage, u64 excess)
{
	return less(min(size->in_blocks + excess, usage->limit), usage->claimed);
}

u64 gc_room_within(const struct gc_size *size, const struct gc_usage *usage, u64 excess)
{
	return min(less(size->capacity + excess, usage->used),
		   gc_free_within(size, usage, excess) + usage->holes);
}

/* However little room is left, a cycle has to find some garbage to be worth starting. */
struct gc_triggers gc_triggers_for(const struct gc_size *size, const struct gc_usage *usage,
				   u64 headroom)
{
	return (struct gc_triggers){
		.room = min(headroom, gc_room_within(size, usage, 0) * 3 / 4),
		.free = min(headroom, gc_free_within(size, usage, 0) * 3 / 4),
	};
}

/*
 * What is allocated during a marking outlives it, so an early start makes cycles more frequent. That
 * pays as long as the collector can keep up. If it cannot, it starts late and the program helps.
 */
u64 gc_headroom(const struct gc_decisions *decisions, bool young)
{
	u64 free = gc_beyond_live(&decisions->size);
	u64 headroom = decisions->outrun[young] ? free / 8 :
						  clamp(decisions->headroom[young] ?: free / 4,
							free / 8, free * 2 / 5);

	return headroom + min_t(u64, GCHEAP_REGION_SIZE / 2, free / 16) +
	       (young ? 0 : min(decisions->for_snapshots, free / 4));
}

/* Young cycles stop for a while, longer each time, when they cost more than full ones would. */
static void judge_young(struct gc_decisions *next, const struct gc_measurements *cycle)
{
	/* By counts that do not depend on the machine's load. */
	u64 cost = (cycle->faults * FAULT_COST + cycle->gathered * GATHER_COST +
		    cycle->protected_pages * PROTECT_COST + cycle->scanned) /
		   (cycle->freed / MIB + 1);

	if (!cycle->young) {
		next->full_cost = cost;
		next->young_cooldown -= next->young_cooldown != 0;
		/* If so much was written in one marking, the whole heap will be before the next. */
		if (cycle->written > cycle->usage.used / PAGE / 256 + GC_FEW_FAULTS ||
		    (next->young_ready && cycle->young_survivors > cycle->young_bytes / 3))
			next->young_cooldown = max(next->young_cooldown, 1U);
	} else if (cost > next->full_cost && cycle->due) {
		next->young_cooldown = max(next->young_penalty, FIRST_PENALTY);
		next->young_penalty = min(2 * next->young_cooldown, MAX_PENALTY);
	} else {
		next->young_penalty -= next->young_penalty != 0;
	}
}

/* Rounds stop for a while, longer each time, when the program writes faster than they scan. */
static void judge_rounds(struct gc_decisions *next, const struct gc_measurements *cycle)
{
	if (cycle->outwritten) {
		next->rounds_penalty = clamp(2 * next->rounds_penalty, FIRST_PENALTY, MAX_PENALTY);
		next->rounds_cooldown = next->rounds_penalty;
		next->outwriting_rate = cycle->rest_bytes / (cycle->rest_ns / 1000 + 1);
	} else if (next->rounds_cooldown) {
		next->rounds_cooldown--;
	} else {
		next->rounds_penalty = 0;
	}
}

/* Only a cycle that the program ran beside says how the two keep pace. */
static void learn_pace(struct gc_decisions *next, const struct gc_measurements *cycle)
{
	u64 ns = cycle->marking_ns + 1, helped = min(cycle->helped_ns, ns - ns / 16 - 1);
	/* What the marking would have used up, had nothing held the program back. */
	u64 demand = cycle->marking_bytes * (16 * ns / (ns - helped)) / 16;
	u64 per_us = cycle->rest_bytes / (cycle->rest_ns / 1000 + 1);
	bool young = cycle->young;

	next->expected_ns[young] = ns;
	next->headroom[young] = max(demand * 5 / 4, next->headroom[young] * 3 / 4);
	next->outrun[young] = per_us * (cycle->cycle_ns / 1000) > gc_beyond_live(&next->size);
	if (!young)
		next->for_snapshots = cycle->snapshot_bytes;
}

/* A program that keeps all that it makes soon runs out by itself, and can have the last byte. */
static bool is_futile(const struct gc_measurements *cycle, u64 live)
{
	return less(cycle->usage.limit, live) < cycle->usage.limit / GC_FUTILE_PART &&
	       cycle->freed > cycle->allocated / 2;
}

struct gc_decisions gc_decide(const struct gc_decisions *last, const struct gc_measurements *cycle)
{
	struct gc_decisions next = *last;

	next.old = less(cycle->usage.used, cycle->unjudged);
	next.size = cycle->young ?
			    cycle->size :
			    gc_size_for(&cycle->settings, &cycle->usage, next.old, cycle->unjudged);
	next.expected_work[cycle->young] = cycle->scanned;
	if (cycle->settings.young == GCHEAP_YOUNG_AUTO)
		judge_young(&next, cycle);
	next.young_ready = true;
	if (!cycle->young) {
		judge_rounds(&next, cycle);
		next.futile = is_futile(cycle, next.old) ? next.futile + 1 : 0;
	}
	if (cycle->due)
		learn_pace(&next, cycle);
	return next;
}
