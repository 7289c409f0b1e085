// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Granting memory to threads, and what a thread does when the collector is behind or memory is out.
 *
 * A grant is a whole block, free or with holes. It is not recorded slot by slot: the block is
 * `fresh`, and all of it counts as allocated until a sweep says otherwise.
 */
#include <linux/err.h>

#include "pacing.h"
#include "tracing.h"

#define LAST_RESORTS 24U

static u8 role_of_new(const struct gc_heap *heap)
{
	return heap->collector->has_eden ? GCHEAP_ROLE_EDEN : GCHEAP_ROLE_OLD;
}

/* Rule "new is live": the run epoch tells the sweep that the free slots may have been filled. */
static void note_grant(struct gc_heap *heap, struct gc_block *block)
{
	u64 bytes = (u64)(block->count - block->live) * gc_object_size(block);

	lockdep_assert_held(&heap->space.lock);
	WRITE_ONCE(block->granted, READ_ONCE(heap->run_epoch));
	WRITE_ONCE(block->fresh, true);
	gc_set_live(heap, block, block->count);
	atomic64_add(bytes, &heap->counters.allocated);
	block->class->granted += bytes;
	if (heap->collector->has_eden) {
		list_add_tail(&block->link, &heap->eden.young);
		WRITE_ONCE(heap->eden.allocated, heap->eden.allocated + block->length);
	}
}

/* Takes a block with holes or a free one, and says in @grant which slots are not the thread's. */
static struct gc_block *take_block(struct gc_heap *heap, struct gc_class *class,
				   struct gcheap_grant *grant, bool *is_free)
{
	/* Holes share pages with old objects, which would all need snapshots. */
	bool shun_holes = class->type->scan && READ_ONCE(heap->marking.state) == GC_SNAPSHOTTING;
	u32 count = GCHEAP_BLOCK_SIZE / class->size;
	struct gc_block *block = NULL;

	guard(mutex)(&heap->space.lock);
	if (shun_holes || list_empty(&class->holes))
		block = gc_claim(heap, gc_pool(role_of_new(heap), class), false);
	*is_free = block;
	if (!block) {
		if (list_empty(&class->holes))
			return NULL;
		block = list_first_entry(&class->holes, struct gc_block, link);
		gc_unlist(heap, block);
		note_grant(heap, block);
	}
	memcpy(grant->taken, gc_used(block), sizeof(grant->taken));
	bitmap_set((unsigned long *)grant->taken, count, GC_BLOCK_SLOTS - count);
	return block;
}

static void init_new_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
			   u32 head, u32 length)
{
	struct gc_heap *heap = access->heap;
	bool humongous = heap->collector->has_eden && length > GC_REGION_BLOCKS / 2;

	WRITE_ONCE(block->young, true);
	gc_init_block(access, block, class, head, length);
	WRITE_ONCE(block->role, humongous ? GCHEAP_ROLE_HUMONGOUS : role_of_new(heap));
	if (block->number == head) {
		guard(mutex)(&heap->space.lock);
		note_grant(heap, block);
	}
}

/* Granting acts as a write fault on each of the block's pages. */
static void open_for_allocation(struct gc_access *access, struct gc_block *block)
{
	if (gc_is_usable(access, block))
		gc_open(access, block, GC_ALL_PAGES, true);
}

static void open_grants(struct gc_heap *heap, struct gc_class *class, struct gc_block **blocks,
			u32 count, u32 free, u8 grantee)
{
	u16 grant = READ_ONCE(class->grants[grantee]) + 1;
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	WRITE_ONCE(class->grants[grantee], grant);
	plat_map_begin(heap->platform, &mapper);
	for (u32 i = 0; i < count; i++) {
		gc_enter(&access, gc_region_of(blocks[i]));
		blocks[i]->grantee = grantee;
		blocks[i]->grant = grant;
		if (free & BIT(i))
			init_new_block(&access, blocks[i], class, blocks[i]->number, 1);
		open_for_allocation(&access, blocks[i]);
	}
	gc_leave(&access);
	plat_map_end(&mapper);
}

/* Grants shrink as the room does, and while a pause would have to protect them. */
static u32 grant_limit(struct gc_heap *heap)
{
	u8 phase = READ_ONCE(heap->schedule.phase);

	if (gc_is_behind(heap))
		return 1;
	if (phase == GCHEAP_PHASE_PREPARE || phase == GCHEAP_PHASE_MARK_START ||
	    READ_ONCE(heap->marking.state) == GC_REGREYING)
		return 2;
	return clamp_t(u64, gc_room(heap) >> (GCHEAP_BLOCK_SHIFT + 5), 1, GCHEAP_MAX_GRANTS);
}

static int grant_small(struct gc_heap *heap, struct gc_class *class, struct gcheap_refill *refill)
{
	struct gcheap_grant __user *grants = u64_to_user_ptr(refill->grants);
	u32 wanted = min(refill->count, grant_limit(heap)), count, free = 0;
	struct gc_block *blocks[GCHEAP_MAX_GRANTS];
	u64 good = gc_colours(heap).good;
	struct gcheap_grant grant;
	int error = 0;

	for (count = 0; count < wanted && !error; count++) {
		bool is_free;
		struct gc_block *block = take_block(heap, class, &grant, &is_free);

		if (!block)
			break;
		blocks[count] = block;
		grant.address = good + gc_block_offset(block);
		if (is_free) {
			free |= BIT(count);
			error = gc_describe_block(heap, block->number, class, block->number, 1);
		}
		if (copy_to_user(&grants[count], &grant, sizeof(grant)))
			error = -EFAULT;
	}
	if (!count)
		return -ENOMEM;
	open_grants(heap, class, blocks, count, free, refill->thread % GC_GRANTEES);
	refill->count = count;
	return error;
}

struct large_object {
	struct gc_class *class;
	u32 head;
	u32 length;
};

/* Calls @fn for each block, holding one region at a time and the mapper no longer. */
static void visit_parts(struct gc_heap *heap, const struct large_object *object,
			void (*fn)(struct gc_access *access, struct gc_block *block,
				   const struct large_object *object))
{
	u32 number = object->head, end = number + object->length;
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };

	while (number < end) {
		plat_map_begin(heap->platform, &mapper);
		gc_enter(&access, gc_region_of(gc_block(heap, number)));
		do
			fn(&access, gc_block(heap, number), object);
		while (++number < end && number % GC_REGION_BLOCKS);
		gc_leave(&access);
		plat_map_end(&mapper);
		cond_resched();
	}
}

static void zero_part(struct gc_access *access, struct gc_block *block,
		      const struct large_object *object)
{
	if (!(READ_ONCE(access->region->pristine) & gc_block_bit(block)))
		memset(block->memory, 0, GCHEAP_BLOCK_SIZE);
	gc_map_writable(access, block, GC_ALL_PAGES);
}

static void publish_part(struct gc_access *access, struct gc_block *block,
			 const struct large_object *object)
{
	init_new_block(access, block, object->class, object->head, object->length);
	open_for_allocation(access, block);
}

static void abandon_part(struct gc_access *access, struct gc_block *block,
			 const struct large_object *object)
{
	guard(mutex)(&access->heap->space.lock);
	gc_unclaim(access->heap, access->region, gc_block_bit(block));
}

/* Committing, zeroing and mapping take long, so the thread is parked and holds up no pause. */
static int grant_large(struct gc_heap *heap, struct gc_class *class, struct gcheap_refill *refill)
{
	struct large_object object = { class, 0, DIV_ROUND_UP(refill->size, GCHEAP_BLOCK_SIZE) };
	int error = gc_park(heap, refill->thread);
	struct gc_block *head;

	if (error)
		return error;
	head = gc_claim_run(heap, gc_pool(GCHEAP_ROLE_OLD, class), object.length);
	if (!head)
		return gc_unpark(heap, refill->thread) ?: -ENOMEM;
	object.head = head->number;
	visit_parts(heap, &object, zero_part);
	for (u32 i = 0; i < object.length && !error; i++)
		error = gc_describe_block(heap, object.head + i, class, object.head, object.length);
	error = gc_unpark(heap, refill->thread) ?: error;
	visit_parts(heap, &object, error ? abandon_part : publish_part);
	if (!error) {
		refill->grants = gc_colours(heap).good + gc_block_offset(head);
		refill->count = 1;
	}
	return error;
}

static void map_if_free(struct gc_access *access, struct gc_block *block)
{
	if (block->state == GC_FREE && access->extent.frames)
		gc_map_writable(access, block, GC_ALL_PAGES);
}

bool gc_grow_ahead(struct gc_heap *heap)
{
	struct gc_region *region = NULL;

	if (READ_ONCE(heap->pacer.growing) && gc_wants_spare(heap))
		region = gc_commit_spare(heap);
	if (region)
		gc_with_blocks(heap, region, GC_REGION_BLOCKS / 8, map_if_free);
	else if (READ_ONCE(heap->pacer.growing))
		WRITE_ONCE(heap->pacer.growing, false);
	return region;
}

static int has_caught_up(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return !gc_is_behind(heap);
}

/* A cycle that is one pause is waited for to its end, and a longer one until its pause is over. */
static int has_evacuated(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	struct gc_schedule *schedule = &heap->schedule;

	if (gc_is_served(heap, waiter->detail) || READ_ONCE(schedule->held))
		return true;
	return atomic64_read(&heap->counters.evacuations) != waiter->value &&
	       READ_ONCE(schedule->is_concurrent);
}

/* Starts a cycle if one is due, and makes the thread do its share of one that is falling behind. */
static int pace(struct gc_heap *heap, u32 thread, bool has_holes, bool *waited)
{
	struct gc_waiter waiter = { .is_over = has_caught_up, .help = GC_HELP_BRIEFLY };
	int error;

	if (!READ_ONCE(heap->pacer.growing) && gc_wants_spare(heap)) {
		WRITE_ONCE(heap->pacer.growing, true);
		gc_wake_workers(heap);
	}
	if (heap->collector->has_eden) {
		waiter = (struct gc_waiter){ has_evacuated,
					     atomic64_read(&heap->counters.evacuations),
					     .help = GC_HELP_FULLY };
		if (!heap->collector->is_due(heap, has_holes))
			return 0;
		waiter.detail = gc_request(heap, GC_WANT_DUE);
		return gc_wait_parked(heap, thread, &waiter);
	}
	if (!gc_is_collecting(heap) && heap->collector->is_due(heap, has_holes)) {
		gc_request(heap, GC_WANT_DUE);
		gc_wake_workers(heap);
	}
	if (!gc_is_behind(heap))
		return 0;
	*waited = true;
	waiter.deadline_ns = ktime_get_ns() + gc_help_ns(heap);
	error = gc_wait_parked(heap, thread, &waiter);
	return error == -ETIME || error == -EAGAIN ? 0 : error;
}

enum attempt {
	FIRST_TRY,
	AFTER_THIS_CYCLE,
	AFTER_FULL_CYCLE,
	AFTER_LAST_RESORT
};

static int memory_was_freed(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return !gc_is_collecting(heap) || gc_free_blocks(heap) > waiter->value ||
	       atomic64_read(&heap->counters.cycles) != waiter->detail;
}

static int cycle_has_ended(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return gc_is_served(heap, waiter->value);
}

/* Whether another last resort could help: compaction is getting on, or others took what was freed. */
static bool worth_another_try(struct gc_heap *heap, const struct gcheap_refill *refill)
{
	u64 taken = atomic64_read(&heap->counters.allocated) -
		    READ_ONCE(heap->pacer.allocated_at_last_resort);

	return refill->attempt < AFTER_LAST_RESORT + LAST_RESORTS &&
	       (READ_ONCE(heap->plan.gained) || taken >= refill->size);
}

/* Rule "last resort": ENOMEM follows only a paused, compacting cycle that began after the request. */
static int wait_for_memory(struct gc_heap *heap, struct gcheap_refill *refill)
{
	struct gc_waiter waiter = { cycle_has_ended, refill->ticket, .help = GC_HELP_FULLY };

	WRITE_ONCE(heap->space.starved, true);
	/* The cycle that is running, or has been asked for, may be enough. Until it ends, no other is. */
	if (refill->attempt == FIRST_TRY)
		refill->ticket = atomic64_read(&heap->counters.cycles);
	if (refill->attempt <= AFTER_THIS_CYCLE && gc_is_collecting(heap) &&
	    refill->ticket == atomic64_read(&heap->counters.cycles)) {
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

static int grant(struct gc_heap *heap, struct gc_class *class, struct gcheap_refill *refill,
		 bool *waited)
{
	int error = gc_safepoint(heap, refill->thread);

	if (!error && refill->attempt == FIRST_TRY)
		error = pace(heap, refill->thread, !list_empty(&class->holes), waited);
	while (!error) {
		error = class->size ? grant_small(heap, class, refill) :
				      grant_large(heap, class, refill);
		if (error != -ENOMEM)
			break;
		if (fatal_signal_pending(current))
			return -EINTR;
		*waited = true;
		error = wait_for_memory(heap, refill);
	}
	return error;
}

int gc_refill(struct gc_heap *heap, struct gcheap_refill *refill)
{
	struct gc_class *class = gc_class(heap, refill->type, refill->size);
	u64 start = ktime_get_ns();
	bool waited = false;
	int error;

	if (IS_ERR(class))
		return PTR_ERR(class);
	if (class->size && !refill->count)
		return -EINVAL;
	if (refill->size > heap->config.max - (gc_reserve(heap) << GCHEAP_BLOCK_SHIFT))
		return -ENOMEM;
	error = grant(heap, class, refill, &waited);
	if (waited) {
		u64 ns = ktime_get_ns() - start;

		atomic64_inc(&heap->counters.stalls);
		atomic64_add(ns, &heap->pacer.helped_ns);
		gc_raise_peak(&heap->counters.stall_max_ns, ns);
	}
	return error;
}
