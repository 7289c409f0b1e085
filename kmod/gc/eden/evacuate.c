// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Evacuation pauses, which move objects without a flip.
 *
 * The collection set is every young block, and the old ones of any region that the collector adds.
 * It is marked from the roots and the remembered pages, planned and copied like any relocation, and
 * then those same roots and pages are pointed at the copies. A block that cannot move, because it is
 * pinned or large or there is no room, becomes old where it stands.
 *
 * A concurrent marking needs no mending afterwards. It traces only blocks that were old when it
 * began, and no old block is moved until it has ended. If it works by incremental update, each pause
 * is a round of it, since a pause visits all that has been written or has survived since the last.
 */
#include "eden.h"

#define IN_SET 0 /* as a birth, for an evacuation whose limit is 1 */

static struct gc_trace *evacuation(struct gc_heap *heap)
{
	return &heap->marking->traces[GC_EVACUATION];
}

#define for_each_part(part, head, heap)                                                           \
	for (u32 part##_at = 0;                                                                   \
	     part##_at < (head)->length && ((part) = gc_block(heap, (head)->number + part##_at)); \
	     part##_at++)

static void add_to_set(struct gc_heap *heap, struct gc_block *head)
{
	struct gc_block *part;

	list_move_tail(&head->link, &heap->eden->collected);
	for_each_part(part, head, heap) {
		if (part != head &&
		    (READ_ONCE(part->state) != GC_TAIL || part->head != head->number))
			continue;
		WRITE_ONCE(part->birth[GC_EVACUATION], IN_SET);
		gc_notes(gc_region_of(part))->collected = true;
	}
}

static bool is_movable_old(const struct gc_block *block)
{
	return READ_ONCE(block->state) == GC_SMALL && READ_ONCE(block->role) == GCHEAP_ROLE_OLD &&
	       !READ_ONCE(block->young) && !READ_ONCE(block->fresh) && !READ_ONCE(block->pins);
}

u64 gc_movable_bytes(struct gc_region *region, u32 *blocks)
{
	struct gc_block *block;
	u64 bytes = 0;

	*blocks = 0;
	gc_for_each_block(block, region) {
		if (is_movable_old(block)) {
			bytes += gc_live_bytes(block);
			++*blocks;
		}
	}
	return bytes;
}

void gc_collect_region(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_block *block;

	guard(mutex)(&region->lock);
	guard(mutex)(&heap->space->lock);
	gc_for_each_block(block, region) {
		if (is_movable_old(block)) {
			bitmap_zero(block->marks, GC_BLOCK_CELLS);
			add_to_set(heap, block);
		}
	}
}

static enum gc_outcome evacuate_roots(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, evacuation(heap));
	struct gc_eden *eden = heap->eden;
	struct gc_block *block, *next;

	gc_withdraw_grants(heap);
	gc_not_due(heap);
	scoped_guard(mutex, &heap->space->lock) {
		list_for_each_entry_safe(block, next, &eden->young, link)
			add_to_set(heap, block);
		WRITE_ONCE(eden->collected_young, eden->allocated + eden->survivors);
		WRITE_ONCE(eden->allocated, 0);
	}
	eden->survivors = 0;
	eden->copied = 0;
	WRITE_ONCE(eden->copied_young, 0);
	eden->failed = false;
	eden->rescanned = atomic64_read(&heap->marking->rescanned);
	gc_trace_begin(evacuation(heap), IN_SET + 1, GC_SCAN_EPHEMERON);
	gc_visit_all_roots(heap, &visitor);
	return GC_NEXT;
}

const struct gc_verb gc_evacuate_roots = { .begin = evacuate_roots };

static enum gc_slice trace_survivors(struct gc_worker *worker)
{
	return gc_trace_slice(worker, evacuation(worker->heap));
}

const struct gc_verb gc_trace_survivors = { .slice = trace_survivors };

static void keep_in_place(struct gc_heap *heap, struct gc_block *head)
{
	struct gc_block *part;

	guard(mutex)(&heap->space->lock);
	bitmap_copy(gc_used(head), head->marks, GC_BLOCK_CELLS);
	bitmap_zero(head->marks, GC_BLOCK_CELLS);
	WRITE_ONCE(head->fresh, false);
	gc_set_live(heap, head, bitmap_weight(gc_used(head), head->count));
	if (READ_ONCE(head->young))
		atomic64_add(gc_live_bytes(head), &heap->eden->promoted);
	for_each_part(part, head, heap) {
		if (READ_ONCE(part->birth[GC_EVACUATION]) != IN_SET || part->head != head->number)
			continue;
		gc_make_old(part);
		WRITE_ONCE(part->birth[GC_EVACUATION], GC_NEVER);
		WRITE_ONCE(part->remembered, part->scan ? GC_ALL_PAGES : 0);
	}
}

/* Gives a block that has survivors, @age collections old from now, somewhere to put them. */
static void place(struct gc_heap *heap, struct gc_block *block, u8 age)
{
	u64 bytes = (u64)bitmap_weight(block->marks, block->count) * block->size;
	size_t destinations = heap->space->plan.destinations;
	struct gc_eden *eden = heap->eden;
	bool movable = block->size && !READ_ONCE(block->pins);

	if (!movable || !gc_plan_add(heap, block, age ? eden->to_space : GCHEAP_ROLE_OLD, age)) {
		eden->failed |= movable;
		keep_in_place(heap, block);
		return;
	}
	eden->copied += bytes;
	if (READ_ONCE(block->young))
		WRITE_ONCE(eden->copied_young, eden->copied_young + bytes);
	if (age)
		eden->survivors += heap->space->plan.destinations - destinations;
	else if (READ_ONCE(block->young))
		atomic64_add(bytes, &heap->eden->promoted);
}

/* Sorts the blocks with survivors by their next age, 0 being old. The rest stay to be freed. */
static size_t sort_by_age(struct gc_heap *heap, struct list_head *by_age)
{
	struct gc_block *block, *next;
	size_t count = 0;

	for (u32 age = 0; age < GCHEAP_MAX_TENURE; age++)
		INIT_LIST_HEAD(&by_age[age]);
	list_for_each_entry_safe(block, next, &heap->eden->collected, link) {
		u32 age = READ_ONCE(block->age) + 1;

		if (bitmap_empty(block->marks, block->count))
			continue;
		if (!READ_ONCE(block->young) || age >= heap->config.tenure)
			age = 0;
		list_move_tail(&block->link, &by_age[age]);
		count++;
		cond_resched();
	}
	return count;
}

/* The youngest get the survivor space first, and what does not fit there is promoted. */
static enum gc_outcome plan_copies(struct gc_heap *heap)
{
	struct list_head by_age[GCHEAP_MAX_TENURE];
	struct gc_eden *eden = heap->eden;
	struct gc_block *block, *next;

	gc_plan_begin(heap, sort_by_age(heap, by_age), gc_colours(heap).epoch, true);
	for (u32 i = 1; i <= GCHEAP_MAX_TENURE; i++) {
		u8 age = i % GCHEAP_MAX_TENURE;

		gc_plan_new_group(heap);
		list_for_each_entry_safe(block, next, &by_age[age], link) {
			if (age && eden->survivors >= eden->survivor_limit) {
				list_move_tail(&block->link, &by_age[0]);
				continue;
			}
			list_del_init(&block->link);
			place(heap, block, age);
			cond_resched();
		}
	}
	gc_plan_take_survivors(heap, &eden->young);
	return GC_NEXT;
}

static void show_to_marking(struct gc_worker *worker, struct gc_block *block, u8 pages)
{
	struct gc_trace *trace = gc_main_trace(worker->heap);

	if (gc_is_traced(block, GC_MARKING, trace->limit))
		gc_rescan(worker, block, pages);
	else
		gc_trace_pages(worker, trace, block, pages, gc_used(block));
}

static void copy_block(struct gc_access *access, struct gc_worker *worker, struct gc_block *block)
{
	struct gc_heap *heap = access->heap;
	u8 pages = READ_ONCE(block->remembered);

	if (block->feed) {
		pages = GC_ALL_PAGES;
		gc_open(access, block, pages, true);
	}
	if (pages && gc_has_slots(block) && !block->moving) {
		gc_update_pages(heap, block, pages);
		if (gc_is_updating(heap))
			show_to_marking(worker, block, pages);
	}
	WRITE_ONCE(block->remembered, 0);
}

static void copy(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = worker->heap, .mapper = &mapper };
	struct gc_block *block;

	if (!READ_ONCE(region->frames))
		return;
	plat_map_begin(worker->heap->platform, &mapper);
	gc_enter(&access, region);
	gc_for_each_block(block, region)
		copy_block(&access, worker, block);
	gc_leave(&access);
	plat_map_end(&mapper);
	gc_trace_flush(worker, gc_main_trace(worker->heap));
}

const struct gc_verb gc_copy_survivors = { .begin = plan_copies, .region = copy };

static enum gc_outcome forward_roots(struct gc_heap *heap)
{
	struct gc_block *block, *next;

	gc_forward_roots(heap);
	list_for_each_entry_safe(block, next, &heap->eden->collected, link)
		list_del_init(&block->link);
	return GC_NEXT;
}

/* All that is still in the set is dead or has moved. */
static void free_collected(struct gc_access *access)
{
	struct gc_block *block;
	u64 blocks = 0;

	gc_for_each_block(block, access->region) {
		if (READ_ONCE(block->birth[GC_EVACUATION]) != IN_SET)
			continue;
		gc_retire_block(access, block);
		blocks |= gc_block_bit(block);
	}
	gc_give_back(access, blocks);
}

/* Blocks that are watched already go with the rest, which makes for fewer and longer rows. */
static void protect_old_blocks(struct gc_access *access)
{
	u64 blocks = 0;
	u32 i;

	gc_for_each_bit(i, access->region->dirty) {
		struct gc_block *block = &access->region->blocks[i];

		if (!READ_ONCE(block->young) || READ_ONCE(block->root))
			blocks |= BIT_ULL(i);
	}
	if (blocks)
		gc_clean_blocks(access, blocks | access->region->watched, false);
}

void gc_tidy_region(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_mapper mapper;
	struct gc_access access = { .heap = worker->heap, .mapper = &mapper };

	if (!gc_notes(region)->collected && !READ_ONCE(region->dirty))
		return;
	plat_map_begin(worker->heap->platform, &mapper);
	gc_enter(&access, region);
	if (gc_notes(region)->collected)
		free_collected(&access);
	gc_notes(region)->collected = false;
	protect_old_blocks(&access);
	gc_leave(&access);
	plat_map_end(&mapper);
}

static enum gc_outcome end_evacuation(struct gc_heap *heap)
{
	struct gc_eden *eden = heap->eden;

	gc_plan_end(heap);
	gc_end_quarantine(heap, false);
	eden->to_space ^= GCHEAP_ROLE_SURVIVOR0 ^ GCHEAP_ROLE_SURVIVOR1;
	eden->rescanned = atomic64_read(&heap->marking->rescanned) - eden->rescanned;
	atomic64_add(eden->failed, &heap->eden->evacuation_failures);
	atomic64_inc(&heap->eden->evacuations);
	return GC_NEXT;
}

const struct gc_verb gc_end_evacuation = {
	.begin = forward_roots,
	.region = gc_tidy_region,
	.end = end_evacuation,
};
const struct gc_verb gc_protect_old = { .region = gc_tidy_region };
