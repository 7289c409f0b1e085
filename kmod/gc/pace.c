// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Pacing: how large the heap may grow, when a cycle has to start, and whether a young one will do.
 *
 * The capacity follows the live data. A cycle starts when the room left within it is what the last
 * cycle of its kind used up, with a margin: the allocation rate times the cycle's time.
 */
#include "control.h"
#include "memory.h"

#define MIB		    (1ULL << 20)
#define DEFAULT_MIN	    (32 * MIB)
#define DEFAULT_GROWTH	    150U
#define MAX_GROWTH	    10000U
#define MIN_EXTERNAL	    (32 * MIB)
#define IDLE_TICKS	    2U
#define MAX_IDLE_TICKS	    256U
#define RELEASE_AFTER_NS    (3 * NSEC_PER_SEC)
#define MIN_HELP_NS	    (30 * NSEC_PER_USEC)
#define MAX_HELP_NS	    NSEC_PER_MSEC
#define MIN_GROWING_REGIONS 8U
#define MAX_SPARE_REGIONS   8ULL
#define FEW_FAULTS	    64U
#define FAULT_COST	    1000U /* in objects scanned */
#define PROTECT_COST	    50U	  /* of a page, and of making it writable again */
#define FIRST_PENALTY	    4U
#define MAX_PENALTY	    64U

static u64 allocated(struct gc_heap *heap)
{
	return atomic64_read(&heap->counters.allocated);
}

static u64 claimed_bytes(struct gc_heap *heap)
{
	return READ_ONCE(heap->space.claimed) << GCHEAP_BLOCK_SHIFT;
}

/* The most that the program can have. */
static u64 hard_limit(struct gc_heap *heap)
{
	u64 ceiling = READ_ONCE(heap->pacer.ceiling);

	return min_not_zero(heap->config.max - (gc_reserve(heap) << GCHEAP_BLOCK_SHIFT),
			    ceiling - ceiling / 16);
}

static void set_capacity(struct gc_heap *heap, u64 live)
{
	u64 growth = READ_ONCE(heap->pacer.growth) ?: DEFAULT_GROWTH;
	u64 wanted = max3(live + live / 100 * growth, claimed_bytes(heap) * 9 / 8,
			  READ_ONCE(heap->pacer.min) ?: DEFAULT_MIN);

	WRITE_ONCE(heap->pacer.live, live);
	WRITE_ONCE(heap->pacer.capacity, min(wanted, hard_limit(heap)));
}

static u64 free_within(struct gc_heap *heap, u64 limit)
{
	limit = min(limit, hard_limit(heap));
	return limit - min(limit, claimed_bytes(heap));
}

u64 gc_room(struct gc_heap *heap)
{
	return free_within(heap, READ_ONCE(heap->pacer.capacity)) + READ_ONCE(heap->space.holes);
}

static u64 beyond_live(struct gc_heap *heap)
{
	u64 capacity = READ_ONCE(heap->pacer.capacity);

	return capacity - min(capacity, READ_ONCE(heap->pacer.live));
}

/* While a cycle runs, growing a little past the capacity is better than holding the program up. */
static u64 runway(struct gc_heap *heap)
{
	u64 capacity = READ_ONCE(heap->pacer.capacity);
	u64 excess = capacity / (gc_has_flag(heap, GCHEAP_CONSERVATIVE) ? 8 : 2);

	/* Holes count for less, since they serve only their own size class. */
	return free_within(heap, capacity + excess) + READ_ONCE(heap->space.holes) / 2;
}

/* However little room is left, a cycle has to find some garbage to be worth starting. */
static void set_triggers(struct gc_heap *heap, u64 headroom)
{
	u64 free = free_within(heap, READ_ONCE(heap->pacer.capacity));

	WRITE_ONCE(heap->pacer.trigger[false], min(headroom, free * 3 / 4));
	WRITE_ONCE(heap->pacer.trigger[true], min(headroom, gc_room(heap) * 3 / 4));
}

void gc_pace_init(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;

	set_capacity(heap, atomic64_read(&heap->counters.used));
	set_triggers(heap, gc_room(heap) / 3);
	pacer->tick_ns = ktime_get_ns();
	pacer->ended_ns = pacer->tick_ns;
	pacer->young_penalty = FIRST_PENALTY;
}

int gc_resize(struct gc_heap *heap, struct gcheap_sizing *sizing)
{
	u64 max = sizing->max ?: heap->config.max;

	if (sizing->reserved || max > heap->config.max || sizing->min > heap->config.max ||
	    sizing->headroom > MAX_GROWTH)
		return -EINVAL;
	gc_set_limit(heap, max);
	WRITE_ONCE(heap->pacer.min, sizing->min);
	WRITE_ONCE(heap->pacer.growth, sizing->headroom);
	set_capacity(heap, READ_ONCE(heap->pacer.live));
	set_triggers(heap, gc_room(heap) / 4);
	return 0;
}

static bool external_is_due(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	s64 base = READ_ONCE(pacer->external_at_full);

	return atomic64_read(&pacer->external) - base >
	       (s64)max3(MIN_EXTERNAL, READ_ONCE(pacer->live), (u64)base / 2);
}

bool gc_is_due(struct gc_heap *heap, bool has_holes)
{
	struct gc_pacer *pacer = &heap->pacer;

	if (has_holes)
		return gc_room(heap) <= READ_ONCE(pacer->trigger[true]);
	return free_within(heap, READ_ONCE(pacer->capacity)) <= READ_ONCE(pacer->trigger[false]);
}

/* Rule "young is strong": only a full cycle clears references and queues objects. */
bool gc_full_is_due(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 heapfuls = READ_ONCE(pacer->has_weak) ? 2 : 64;

	return allocated(heap) - pacer->allocated_at_full > heapfuls * pacer->capacity;
}

int gc_account(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_pacer *pacer = &heap->pacer;
	s64 bytes = clamp_t(s64, word->value, -(s64)GCHEAP_MAX_HEAP, GCHEAP_MAX_HEAP);
	s64 external = atomic64_add_return(bytes, &pacer->external);

	if (external < READ_ONCE(pacer->external_at_full))
		WRITE_ONCE(pacer->external_at_full, external);
	if (external_is_due(heap)) {
		WRITE_ONCE(pacer->external_at_full, external);
		gc_request(heap, GC_WANT_CONCURRENT);
		gc_wake_workers(heap);
	}
	return 0;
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

	return pacer->old > pacer->live + beyond_live(heap) / 2;
}

/* Scanning what has been written would cost as much as a full marking. */
static bool much_was_written(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;

	return gc_total(heap, GC_WRITE_FAULTS) - pacer->write_faults_at_end >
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
		return runway(heap) < beyond_live(heap) / 8;
	/* Half of the runway is kept for the marking that is left, or all if that is known to be slow. */
	return runway(heap) * (READ_ONCE(heap->pacer.is_outrun) ? 17 : 32) <
	       READ_ONCE(heap->pacer.runway) * part_left(heap);
}

/* Long enough for grants at this rate to make the runway last until the marking has ended. */
u64 gc_help_ns(struct gc_heap *heap)
{
	u64 grants = runway(heap) / (3 * GCHEAP_BLOCK_SIZE / 2) + 1;

	return clamp_t(u64, READ_ONCE(heap->pacer.expected_ns) * part_left(heap) / 16 / grants,
		       MIN_HELP_NS, MAX_HELP_NS);
}

bool gc_can_afford_snapshots(struct gc_heap *heap)
{
	return gc_free_blocks(heap) > READ_ONCE(heap->pacer.snapshot_floor);
}

bool gc_wants_spare(struct gc_heap *heap)
{
	u64 committed = READ_ONCE(heap->space.committed), busy = READ_ONCE(heap->space.busy);
	u64 wanted = busy + min(busy / 4, MAX_SPARE_REGIONS);

	if (busy < MIN_GROWING_REGIONS || gc_has_flag(heap, GCHEAP_STRESS) ||
	    READ_ONCE(heap->pacer.ceiling))
		return false;
	wanted = max(wanted, min(READ_ONCE(heap->pacer.min) >> GCHEAP_REGION_SHIFT, 3 * busy));
	return committed < min(wanted, READ_ONCE(heap->pacer.capacity) >> GCHEAP_REGION_SHIFT);
}

void gc_pace_start(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	bool young = heap->schedule.cycle->young;

	if (gc_wanted(heap, GC_WANT_FULL | GC_WANT_LAST_RESORT))
		WRITE_ONCE(pacer->ceiling, 0);
	WRITE_ONCE(pacer->runway, runway(heap));
	WRITE_ONCE(pacer->expected,
		   pacer->expected_work[young] ?: atomic64_read(&heap->counters.used) / 128);
	WRITE_ONCE(pacer->expected_ns, pacer->marking_ns[young] ?: pacer->expected * 20);
	WRITE_ONCE(pacer->is_outrun, pacer->outrun[young]);
	/* A cycle that was asked for should be exact, so it may copy for as long as there is memory. */
	WRITE_ONCE(pacer->snapshot_floor,
		   gc_wanted(heap, GC_WANT_THOROUGH) ?
			   0 :
			   gc_reserve(heap) + (min(pacer->runway / 2, beyond_live(heap) / 8) >>
					       GCHEAP_BLOCK_SHIFT));
	WRITE_ONCE(heap->space.starved, false);
	pacer->allocated_at_start = allocated(heap);
	pacer->snapshots_at_start = gc_total(heap, GC_SNAPSHOTS);
	pacer->write_faults_before = pacer->write_faults_at_start;
	pacer->write_faults_at_start = gc_total(heap, GC_WRITE_FAULTS);
	atomic64_set(&pacer->helped_ns, 0);
}

/* What a MiB of garbage has cost since the last sweep, by counts that do not depend on the load. */
static u64 cost_of_garbage(struct gc_heap *heap, u64 used)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 spent = gc_total(heap, GC_WRITE_FAULTS) * FAULT_COST +
		    gc_total(heap, GC_PAGES_PROTECTED) * PROTECT_COST;
	u64 grown = pacer->used_at_end + allocated(heap) - pacer->allocated_at_end;
	u64 cost = spent - pacer->cost_at_end + atomic64_read(&heap->traces[GC_MARKING].scanned);

	pacer->cost_at_end = spent;
	pacer->used_at_end = used;
	pacer->allocated_at_end = allocated(heap);
	return cost / ((grown - min(grown, used)) / MIB + 1);
}

/* Young cycles stop for a while, longer each time, when they cost more than full ones would. */
static void judge_young(struct gc_heap *heap, u64 used)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 written = gc_total(heap, GC_WRITE_FAULTS) - pacer->write_faults_at_start;
	u64 cost = cost_of_garbage(heap, used);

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
		pacer->young_cooldown = pacer->young_penalty;
		pacer->young_penalty = min(2 * pacer->young_penalty, MAX_PENALTY);
	} else {
		pacer->young_penalty = max(pacer->young_penalty - 1, FIRST_PENALTY);
	}
}

bool gc_expects_scattered_writes(struct gc_heap *heap)
{
	return gc_total(heap, GC_WRITE_FAULTS) - heap->pacer.write_faults_before > FEW_FAULTS / 4;
}

bool gc_writes_are_scattered(struct gc_heap *heap)
{
	return gc_total(heap, GC_WRITE_FAULTS) - heap->pacer.write_faults_at_start > FEW_FAULTS;
}

void gc_pace_swept(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 used = atomic64_read(&heap->counters.used);
	/* What was allocated since the marking closed has not been judged, and is mostly garbage. */
	u64 new = heap->collector->has_eden ?
			  READ_ONCE(heap->eden.allocated) << GCHEAP_BLOCK_SHIFT :
			  allocated(heap) - heap->marking.allocated;

	if (gc_wanted(heap, GC_WANT_LAST_RESORT))
		WRITE_ONCE(pacer->allocated_at_last_resort, allocated(heap));
	pacer->old = used - min(used, new);
	judge_young(heap, used);
	pacer->young_ready = true;
	pacer->expected_work[heap->marking.young] =
		atomic64_read(&heap->traces[GC_MARKING].scanned);
	if (heap->marking.young)
		return;
	set_capacity(heap, pacer->old);
	pacer->allocated_at_full = allocated(heap);
	WRITE_ONCE(pacer->external_at_full, atomic64_read(&pacer->external));
}

void gc_pace_marked(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 ns = ktime_get_ns() - heap->schedule.cycle->whole.start_ns + 1;
	u64 helped = min_t(u64, atomic64_read(&pacer->helped_ns), ns - ns / 16 - 1);
	u64 *headroom = &pacer->headroom[heap->marking.young];
	/* What the marking would have used up, had nothing held the program back. */
	u64 demand = (allocated(heap) - pacer->allocated_at_start) * (16 * ns / (ns - helped)) / 16;

	pacer->young_bytes = 0;
	pacer->young_survivors = 0;
	if (!gc_wanted(heap, GC_WANT_DUE))
		return;
	pacer->marking_ns[heap->marking.young] = ns;
	*headroom = max(demand * 5 / 4, *headroom * 3 / 4);
	if (!heap->marking.young)
		pacer->for_snapshots = (gc_total(heap, GC_SNAPSHOTS) - pacer->snapshots_at_start) *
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
	u64 free = beyond_live(heap);
	u64 headroom;
	bool young;

	pacer->write_faults_at_end = gc_total(heap, GC_WRITE_FAULTS);
	young = gc_young_will_do(heap, GC_WANT_DUE);
	headroom = pacer->headroom[young] ?: free / 4;
	if (gc_wanted(heap, GC_WANT_DUE))
		pacer->outrun[heap->marking.young] = unhindered_demand(heap) > free;
	headroom = pacer->outrun[young] ? free / 8 : clamp(headroom, free / 16, free * 2 / 5);
	set_triggers(heap, headroom + min_t(u64, GCHEAP_REGION_SIZE / 2, free / 16) +
				   (young ? 0 : min(pacer->for_snapshots, free / 4)));
	pacer->ended_ns = ktime_get_ns();
	pacer->allocated_at_rest = allocated(heap);
}

void gc_pace_tick(struct gc_heap *heap)
{
	struct gc_pacer *pacer = &heap->pacer;
	u64 now = ktime_get_ns(), last = READ_ONCE(pacer->tick_ns), bytes = allocated(heap);
	u32 ticks;

	if (now - last < NSEC_PER_SEC * 9 / 10 || cmpxchg(&pacer->tick_ns, last, now) != last)
		return;
	gc_release_idle(heap, now - min_t(u64, now, RELEASE_AFTER_NS));
	/* A trickle of allocation would take minutes to start a cycle, so it counts as idle. */
	ticks = bytes - READ_ONCE(pacer->allocated_at_tick) > READ_ONCE(pacer->capacity) / 256 ?
			0 :
			READ_ONCE(pacer->idle_ticks) + 1;
	WRITE_ONCE(pacer->allocated_at_tick, bytes);
	WRITE_ONCE(pacer->idle_ticks, ticks);
	if (ticks < IDLE_TICKS || (ticks & (ticks - 1) && ticks % MAX_IDLE_TICKS))
		return;
	if ((u64)READ_ONCE(heap->space.busy) << GCHEAP_REGION_SHIFT >
		    max(READ_ONCE(pacer->min), DEFAULT_MIN) &&
	    !gc_is_collecting(heap) && !READ_ONCE(heap->schedule.hold))
		gc_request(heap, GC_WANT_FULL);
}
