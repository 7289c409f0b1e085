// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The heap's present size, the room that is left within it, and the program's say in both.
 */
#include "pace.h"

#define MAX_GROWTH   10000U
#define MIN_EXTERNAL (32 * GC_MIB)

void gc_pace_init(struct gc_heap *heap, struct gc_pacer *pacer, const struct gc_nursery *nursery)
{
	heap->pacer = pacer;
	pacer->nursery = nursery;
	mutex_init(&pacer->lock);
	pacer->settings = (struct gc_settings){
		.min = heap->config.min,
		.young = heap->config.young,
		.compacts = heap->traits.compacts,
		.reuses_holes = nursery->reuses_holes,
	};
}

void gc_pace_copy(struct gc_heap *heap, struct gc_heap *parent)
{
	guard(mutex)(&parent->pacer->lock);
	heap->pacer->settings = parent->pacer->settings;
	atomic64_set(&heap->pacer->external, atomic64_read(&parent->pacer->external));
}

struct gc_usage gc_usage(const struct gc_heap *heap)
{
	u64 ceiling = READ_ONCE(heap->space->ceiling);

	return (struct gc_usage){
		.used = gc_used_bytes(heap),
		.claimed = READ_ONCE(heap->space->claimed) << GCHEAP_BLOCK_SHIFT,
		.holes = READ_ONCE(heap->space->holes),
		.limit = min_not_zero(heap->config.max - (gc_reserve(heap) << GCHEAP_BLOCK_SHIFT),
				      ceiling - ceiling / 16),
	};
}

struct gc_size gc_size(const struct gc_heap *heap)
{
	const struct gc_size *size = &heap->pacer->size;

	return (struct gc_size){ READ_ONCE(size->live), READ_ONCE(size->capacity),
				 READ_ONCE(size->in_blocks) };
}

void gc_set_size(struct gc_heap *heap, struct gc_size size)
{
	lockdep_assert_held(&heap->pacer->lock);
	WRITE_ONCE(heap->pacer->size.live, size.live);
	WRITE_ONCE(heap->pacer->size.capacity, size.capacity);
	WRITE_ONCE(heap->pacer->size.in_blocks, size.in_blocks);
}

void gc_set_triggers(struct gc_heap *heap, u64 headroom)
{
	struct gc_usage usage = gc_usage(heap);
	struct gc_triggers triggers = gc_triggers_for(&heap->pacer->size, &usage, headroom);

	lockdep_assert_held(&heap->pacer->lock);
	WRITE_ONCE(heap->pacer->triggers.room, triggers.room);
	WRITE_ONCE(heap->pacer->triggers.free, triggers.free);
}

u64 gc_room(struct gc_heap *heap)
{
	struct gc_usage usage = gc_usage(heap);
	struct gc_size size = gc_size(heap);

	return gc_room_within(&size, &usage, 0);
}

/*
 * While a cycle runs, growing a little past the capacity is better than holding the program up. A
 * cycle that waits for the program's answers lasts longer, and gets less.
 */
u64 gc_runway(struct gc_heap *heap)
{
	struct gc_usage usage = gc_usage(heap);
	struct gc_size size = gc_size(heap);

	/* Holes count for less, since they serve only their own size class. */
	usage.holes /= 2;
	return gc_room_within(&size, &usage, size.capacity / (heap->traits.self_stopping ? 8 : 2));
}

bool gc_is_nearly_full(struct gc_heap *heap)
{
	u64 limit = gc_usage(heap).limit;

	return gc_size(heap).live > limit - limit / GC_FUTILE_PART;
}

/* With over half of the limit live, they last for as long as it takes to allocate half the rest. */
u32 gc_soft_age(struct gc_heap *heap)
{
	u64 limit = gc_usage(heap).limit, live = gc_size(heap).live;

	if (live < limit / 2)
		return 0;
	return gc_ticks(heap, (limit - min(limit, live)) / 2) + 1;
}

bool gc_is_due(struct gc_heap *heap, bool has_holes)
{
	const struct gc_triggers *triggers = &heap->pacer->triggers;
	struct gc_usage usage = gc_usage(heap);
	struct gc_size size = gc_size(heap);

	return gc_room_within(&size, &usage, 0) <= READ_ONCE(triggers->room) ||
	       (!has_holes && gc_free_within(&size, &usage, 0) <= READ_ONCE(triggers->free));
}

/* With nothing measured, a cycle is due when one @part of the room is left. */
static void size_afresh(struct gc_heap *heap, u64 live, u32 part)
{
	struct gc_usage usage = gc_usage(heap);

	gc_set_size(heap, gc_size_for(&heap->pacer->settings, &usage, live, 0));
	gc_set_triggers(heap, gc_room(heap) / part);
}

void gc_pace_run(struct gc_heap *heap)
{
	struct gc_pacer *pacer = heap->pacer;

	guard(mutex)(&pacer->lock);
	size_afresh(heap, gc_used_bytes(heap), 3);
	pacer->tick_ns = ktime_get_ns();
	pacer->ended.ns = pacer->tick_ns;
	pacer->trim_ns = pacer->tick_ns + GC_FIRST_TRIM_NS;
}

int gc_resize(struct gc_heap *heap, struct gcheap_sizing *sizing)
{
	struct gc_pacer *pacer = heap->pacer;
	u64 max = sizing->max ?: heap->config.max;

	if (sizing->reserved || max > heap->config.max || sizing->min > heap->config.max ||
	    sizing->headroom > MAX_GROWTH)
		return -EINVAL;
	guard(mutex)(&pacer->lock);
	gc_set_limit(heap, max);
	WRITE_ONCE(pacer->settings.min, sizing->min);
	pacer->settings.growth = sizing->headroom;
	size_afresh(heap, pacer->size.live, 4);
	return 0;
}

static bool external_is_due(struct gc_heap *heap)
{
	struct gc_pacer *pacer = heap->pacer;
	s64 base = READ_ONCE(pacer->external_at_full);

	return atomic64_read(&pacer->external) - base >
	       (s64)max3(MIN_EXTERNAL, gc_size(heap).live, (u64)base / 2);
}

/* If the last such cycle has yet to end, the threads wait for it at their next safepoint. */
static void collect_for_external(struct gc_heap *heap)
{
	u64 earlier = xchg(&heap->pacer->external_ticket,
			   gc_request(heap, GC_WANT_CONCURRENT | GC_WANT_ALL_AGES));

	gc_wake_workers(heap);
	if (gc_is_served(heap, earlier))
		return;
	WRITE_ONCE(heap->pacer->overdue_ticket, earlier);
	gc_poll_everyone(heap);
}

static int has_caught_up(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return gc_is_served(heap, READ_ONCE(heap->pacer->overdue_ticket)) ||
	       READ_ONCE(heap->run->schedule.hold);
}

int gc_paced_safepoint(struct gc_heap *heap, u32 thread)
{
	struct gc_waiter waiter = { has_caught_up, .help = GC_HELP_FULLY };
	u64 start;
	int error;

	if (has_caught_up(heap, &waiter) || heap->traits.self_stopping)
		return gc_safepoint(heap, thread);
	start = ktime_get_ns();
	error = gc_wait_parked(heap, thread, &waiter);
	gc_count_stall(heap, start);
	return error;
}

int gc_account(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_pacer *pacer = heap->pacer;
	s64 bytes = clamp_t(s64, word->value, -(s64)GCHEAP_MAX_HEAP, GCHEAP_MAX_HEAP);
	s64 external = atomic64_add_return(bytes, &pacer->external);

	if (external < READ_ONCE(pacer->external_at_full))
		WRITE_ONCE(pacer->external_at_full, external);
	if (external_is_due(heap)) {
		WRITE_ONCE(pacer->external_at_full, external);
		collect_for_external(heap);
	}
	return 0;
}
