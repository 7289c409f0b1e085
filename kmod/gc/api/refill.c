// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * GCHEAP_REFILL: granting a thread blocks to allocate from, or one large object.
 */
#include <linux/err.h>

#include "api.h"

static void init_new_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
			   u32 head, u32 length)
{
	struct gc_heap *heap = access->heap;
	const struct gc_nursery *nursery = heap->pacer->nursery;

	WRITE_ONCE(block->young, true);
	gc_init_block(access, block, class, head, length);
	WRITE_ONCE(block->role, nursery->role(length));
	if (block->number != head)
		return;
	guard(mutex)(&heap->space->lock);
	gc_note_grant(heap, block);
	if (nursery->admit)
		nursery->admit(heap, block);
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
	u8 phase = READ_ONCE(heap->run->schedule.phase);

	if (heap->pacer->nursery->is_behind(heap))
		return 1;
	if (phase == GCHEAP_PHASE_PREPARE || phase == GCHEAP_PHASE_MARK_START ||
	    READ_ONCE(heap->marking->state) == GC_UPDATING)
		return 2;
	return clamp_t(u64, gc_room(heap) >> (GCHEAP_BLOCK_SHIFT + 5), 1, GCHEAP_MAX_GRANTS);
}

static int grant_small(struct gc_heap *heap, struct gc_class *class, struct gcheap_refill *refill)
{
	struct gcheap_grant __user *grants = u64_to_user_ptr(refill->grants);
	u32 wanted = min(refill->count, grant_limit(heap)), count, free = 0;
	struct gc_block *blocks[GCHEAP_MAX_GRANTS];
	/* Holes share pages with old objects, which would all need snapshots. */
	bool shun_holes = class->type->scan && READ_ONCE(heap->marking->state) == GC_SNAPSHOTTING;
	u64 good = gc_colours(heap).good;
	struct gcheap_grant grant;
	int error = 0;

	for (count = 0; count < wanted && !error; count++) {
		bool is_free;
		struct gc_block *block = gc_take_block(heap, class, heap->pacer->nursery->role(1),
						       shun_holes, &grant, &is_free);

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
	guard(mutex)(&access->heap->space->lock);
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

static int throttle(struct gc_heap *heap, struct gc_class *class, u32 thread, bool *waited)
{
	bool due = heap->policy->collector->is_due(heap, !list_empty(&class->holes));

	gc_note_growth(heap);
	return heap->pacer->nursery->throttle(heap, thread, due, waited);
}

static int grant(struct gc_heap *heap, struct gc_class *class, struct gcheap_refill *refill,
		 bool *waited)
{
	int error = gc_paced_safepoint(heap, refill->thread) ?: gc_refuse_if_futile(heap, refill);

	if (!error && !refill->attempt)
		error = throttle(heap, class, refill->thread, waited);
	while (!error) {
		error = class->size ? grant_small(heap, class, refill) :
				      grant_large(heap, class, refill);
		if (error != -ENOMEM)
			break;
		if (fatal_signal_pending(current))
			return -EINTR;
		*waited = true;
		error = gc_wait_for_memory(heap, refill);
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
	if (READ_ONCE(heap->space->types.has_weak))
		gc_tell(heap, clock, gc_clock(heap));
	if (waited)
		gc_count_stall(heap, start);
	return error;
}
