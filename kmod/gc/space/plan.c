// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Moving objects. The marked objects of a class's source blocks are packed, in order, into
 * destination blocks, so an object's new place follows from its rank among the marks. A reference
 * can therefore be healed before its target is copied, and whoever needs a destination fills it.
 */
#include "space.h"

void gc_plan_begin(struct gc_heap *heap, size_t sources, u32 epoch, bool evacuates)
{
	struct gc_plan *plan = &heap->space->plan;

	for (; sources; sources /= 2) {
		plan->forwards = gc_alloc(heap, sources * sizeof(*plan->forwards));
		if (plan->forwards)
			break;
	}
	plan->capacity = sources;
	plan->destinations = 0;
	plan->evacuates = evacuates;
	WRITE_ONCE(plan->epoch, epoch);
	gc_plan_new_group(heap);
}

void gc_plan_take_effect(struct gc_heap *heap)
{
	WRITE_ONCE(heap->space->plan.epoch, gc_colours(heap).epoch);
}

void gc_plan_new_group(struct gc_heap *heap)
{
	heap->space->plan.stamp++;
}

void gc_plan_end(struct gc_heap *heap)
{
	struct gc_plan *plan = &heap->space->plan;

	for (size_t i = 0; i < plan->count; i++)
		WRITE_ONCE(plan->forwards[i].source->forward, NULL);
	gc_free(heap, plan->forwards, plan->capacity * sizeof(*plan->forwards));
	plan->forwards = NULL;
	plan->count = 0;
	plan->capacity = 0;
}

/* Rule "committed first": a destination has its memory before anything points to it. */
static struct gc_block *new_destination(struct gc_heap *heap, struct gc_forward *feed,
					struct gc_class *class, u8 role, u8 age)
{
	struct gc_access access = { .heap = heap };
	struct gc_block *block;

	scoped_guard(mutex, &heap->space->lock) {
		block = gc_claim(heap, gc_pool(role, class), true);
		if (!block)
			return NULL;
	}
	gc_enter(&access, gc_region_of(block));
	gc_init_block(&access, block, class, block->number, 1);
	WRITE_ONCE(block->role, role);
	WRITE_ONCE(block->age, age);
	block->feed = feed;
	if (role != GCHEAP_ROLE_OLD) {
		WRITE_ONCE(block->young, true);
		list_add_tail(&block->link, &heap->space->plan.survivors);
	}
	gc_leave(&access);
	if (gc_describe_block(heap, block->number, class, block->number, 1))
		gc_break(heap, "the block table cannot be written");
	heap->space->plan.destinations++;
	return block;
}

/* Copies are as old as their originals, which with sticky marks means that they are marked. */
static u32 add_objects(struct gc_heap *heap, struct gc_block *destination, u32 count)
{
	u32 first = destination->live;

	count = min(count, destination->count - first);
	bitmap_set(gc_used(destination), first, count);
	if (!heap->space->plan.evacuates) {
		bitmap_set(destination->marks, first, count);
		gc_set_survived(heap, destination);
	}
	gc_set_live(heap, destination, first + count);
	return count;
}

/* Takes a block out of use for allocation, unless it is pinned or has been granted meanwhile. */
static bool reserve_source(struct gc_heap *heap, struct gc_block *source)
{
	guard(mutex)(&gc_region_of(source)->lock);
	if (source->pins)
		return false;
	if (!heap->space->plan.evacuates) {
		guard(mutex)(&heap->space->lock);
		if (source->fresh)
			return false;
		gc_unlist(heap, source);
	}
	WRITE_ONCE(source->moving, true);
	return true;
}

/* Rule "pinned stays": a pin takes `moving` down, and then the room that was set aside is wasted. */
static bool confirm_source(struct gc_block *source, struct gc_forward *forward)
{
	guard(mutex)(&gc_region_of(source)->lock);
	if (!forward)
		WRITE_ONCE(source->moving, false);
	else if (source->moving)
		WRITE_ONCE(source->forward, forward);
	return source->moving;
}

/* Rule "own bitmap": the marks will be cleared while stale pointers still need them. */
static u32 take_marks(struct gc_forward *forward, struct gc_block *source)
{
	u32 live = 0;

	*forward = (struct gc_forward){
		.source = source,
		.reciprocal = source->reciprocal,
		.size = source->size,
		.count = source->count,
	};
	bitmap_copy(forward->live, source->marks, GC_BLOCK_CELLS);
	bitmap_clear(forward->live, source->count, GC_BLOCK_CELLS - source->count);
	for (u32 i = 0; i < GCHEAP_BITMAP_WORDS; i++) {
		forward->rank[i] = live;
		live += hweight_long(forward->live[i]);
	}
	return live;
}

/*
 * A pause that promotes a few objects would otherwise leave a block nearly empty for each class. The
 * block must be one that no marking has judged or is judging, and be filled from its start.
 */
static struct gc_block *resume_promoting(struct gc_heap *heap, struct gc_forward *feed,
					 struct gc_class *class)
{
	struct gc_block *block = class->plan.promoted;

	if (!block || !heap->space->plan.evacuates)
		return NULL;
	guard(mutex)(&gc_region_of(block)->lock);
	if (block->birth[GC_MARKING] != heap->space->birth ||
	    block->birth[GC_EVACUATION] != GC_NEVER || block->class != class || block->young ||
	    block->fresh || block->feed || block->live == block->count ||
	    find_next_zero_bit(gc_used(block), block->count, 0) != block->live)
		return NULL;
	block->feed = feed;
	return block;
}

static bool find_room(struct gc_heap *heap, struct gc_forward *forward, u32 live, u8 role, u8 age)
{
	struct gc_class *class = forward->source->class;
	struct gc_block *first = NULL, *second = NULL;
	bool chained = class->plan.stamp == heap->space->plan.stamp &&
		       class->plan.destination->live < forward->count;

	if (chained)
		first = class->plan.destination;
	else if (role == GCHEAP_ROLE_OLD)
		first = resume_promoting(heap, forward, class);
	if (!first || first->live + live > forward->count) {
		second = new_destination(heap, forward, class, role, age);
		if (!second && first && !chained)
			first->feed = NULL;
		if (!second)
			return false;
	}
	if (chained)
		class->plan.last->next = forward;
	first = first ?: second;
	second = second ?: first;
	forward->to[0] = gc_block_offset(first);
	forward->to[1] = gc_block_offset(second);
	for (u32 i = 0; i < GCHEAP_BITMAP_WORDS; i++)
		forward->rank[i] += first->live;
	add_objects(heap, second, live - add_objects(heap, first, live));
	class->plan.stamp = heap->space->plan.stamp;
	class->plan.destination = second;
	class->plan.last = forward;
	if (role == GCHEAP_ROLE_OLD)
		class->plan.promoted = second;
	return true;
}

bool gc_plan_add(struct gc_heap *heap, struct gc_block *source, u8 role, u8 age)
{
	struct gc_plan *plan = &heap->space->plan;
	struct gc_forward *forward;
	u32 live;

	if (plan->count == plan->capacity || !reserve_source(heap, source))
		return false;
	forward = &plan->forwards[plan->count];
	live = take_marks(forward, source);
	if (!live || !find_room(heap, forward, live, role, age))
		return confirm_source(source, NULL);
	plan->count++;
	return confirm_source(source, forward);
}

/*
 * Copies those of a source's objects that go to @block, a run at a time. Rule "pinned stays": a
 * source that a pin took out of the plan is the program's again, so its room is zeroed instead.
 */
static u64 copy_objects(const struct gc_forward *forward, struct gc_block *block)
{
	bool withdrawn = READ_ONCE(forward->source->forward) != forward;
	/* Places count on from the start of the first destination. */
	u32 origin = forward->to[0] == gc_block_offset(block) ? 0 : forward->count;
	u32 place = forward->rank[0], size = forward->size, cell, end = 0;
	u64 copied = 0;

	while ((cell = find_next_bit(forward->live, forward->count, end)) < forward->count) {
		u32 from, to;

		end = find_next_zero_bit(forward->live, forward->count, cell);
		from = max(place, origin);
		to = min(place + end - cell, origin + forward->count);
		if (from < to && withdrawn) {
			memset((char *)block->memory + (size_t)(from - origin) * size, 0,
			       (size_t)(to - from) * size);
		} else if (from < to) {
			memcpy((char *)block->memory + (size_t)(from - origin) * size,
			       (char *)forward->source->memory +
				       (size_t)(cell + from - place) * size,
			       (size_t)(to - from) * size);
			copied += (u64)(to - from) * size;
		}
		place += end - cell;
	}
	return copied;
}

void gc_fill(struct gc_heap *heap, struct gc_block *block)
{
	const struct gc_forward *forward = block->feed;
	u64 offset = gc_block_offset(block), copied = 0;

	for (; forward && (forward->to[0] == offset || forward->to[1] == offset);
	     forward = forward->next)
		copied += copy_objects(forward, block);
	block->feed = NULL;
	atomic64_add(copied, &heap->space->moved);
}

void gc_free_sources_of(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = heap, .mapper = &mapper };
	struct gc_block *block;
	u64 sources = 0;

	plat_map_begin(heap->platform, &mapper);
	gc_enter(&access, region);
	gc_for_each_block(block, region) {
		if (block->moving) {
			gc_retire_block(&access, block);
			sources |= gc_block_bit(block);
		}
	}
	gc_give_back(&access, sources);
	gc_leave(&access);
	plat_map_end(&mapper);
}

void gc_plan_take_survivors(struct gc_heap *heap, struct list_head *list)
{
	struct gc_block *block, *next;

	guard(mutex)(&heap->space->lock);
	list_for_each_entry_safe(block, next, &heap->space->plan.survivors, link)
		list_move_tail(&block->link, list);
}
