// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a thread does when memory is out: it waits for ever more thorough cycles.
 */
#include "api.h"

#define LAST_RESORTS 24U

enum attempt {
	FIRST_TRY,
	AFTER_THIS_CYCLE,
	AFTER_FULL_CYCLE,
	AFTER_LAST_RESORT
};

static int memory_was_freed(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return !gc_is_collecting(heap) || gc_free_blocks(heap) > waiter->value ||
	       READ_ONCE(heap->run->schedule.ended) != waiter->detail;
}

static int cycle_has_ended(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return gc_is_served(heap, waiter->value);
}

/* Whether another last resort could help: compaction is getting on, or others took what was freed. */
static bool worth_another_try(struct gc_heap *heap, const struct gcheap_refill *refill)
{
	u64 taken = atomic64_read(&heap->space->allocated) -
		    READ_ONCE(heap->policy->allocated_at_last_resort);

	return refill->attempt < AFTER_LAST_RESORT + LAST_RESORTS &&
	       (READ_ONCE(heap->phases->gained) || taken >= refill->size);
}

/* Rule "last resort": ENOMEM follows only a paused, compacting cycle that began after the request. */
int gc_wait_for_memory(struct gc_heap *heap, struct gcheap_refill *refill)
{
	struct gc_waiter waiter = { cycle_has_ended, refill->ticket, .help = GC_HELP_FULLY };

	gc_set_starved(heap, true);
	/* The cycle that is running, or has been asked for, may be enough. Until it ends, no other is. */
	if (refill->attempt == FIRST_TRY)
		refill->ticket = READ_ONCE(heap->run->schedule.ended);
	if (refill->attempt <= AFTER_THIS_CYCLE && gc_is_collecting(heap) &&
	    refill->ticket == READ_ONCE(heap->run->schedule.ended)) {
		u64 blocks = DIV_ROUND_UP(refill->size, GCHEAP_BLOCK_SIZE);

		refill->attempt = AFTER_THIS_CYCLE;
		waiter.is_over = memory_was_freed;
		waiter.detail = refill->ticket;
		waiter.value = max(gc_free_blocks(heap), gc_reserve(heap) + blocks - 1);
	} else if (refill->attempt <= AFTER_THIS_CYCLE || gc_is_served(heap, refill->ticket)) {
		if (refill->attempt >= AFTER_LAST_RESORT && !worth_another_try(heap, refill))
			return -ENOMEM;
		refill->attempt = max_t(u32, refill->attempt + 1, AFTER_FULL_CYCLE);
		refill->ticket = gc_request(heap, refill->attempt == AFTER_FULL_CYCLE ?
							  GC_WANT_CONCURRENT :
							  GC_WANT_LAST_RESORT);
		waiter.value = refill->ticket;
	}
	return gc_wait_parked(heap, refill->thread, &waiter);
}

/* Thrashing is worse than failing. The last resort comes first, since it may find soft references. */
int gc_refuse_if_futile(struct gc_heap *heap, struct gcheap_refill *refill)
{
	struct gc_waiter waiter = { cycle_has_ended, .help = GC_HELP_FULLY };
	int error;

	if (!gc_is_futile(heap))
		return 0;
	if (refill->attempt < AFTER_LAST_RESORT) {
		refill->attempt = AFTER_LAST_RESORT;
		refill->ticket = gc_request(heap, GC_WANT_LAST_RESORT);
	}
	waiter.value = refill->ticket;
	error = gc_wait_parked(heap, refill->thread, &waiter);
	if (error || !gc_is_nearly_full(heap))
		return error;
	gc_forgive_futility(heap);
	return -ENOMEM;
}
