// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A block's life between being claimed and being free again.
 */
#include "space.h"

void gc_set_survived(struct gc_heap *heap, struct gc_block *block)
{
	struct gc_region *region = gc_region_of(block);

	WRITE_ONCE(block->survived, true);
	set_bit(block->number % GC_REGION_BLOCKS, &region->survived);
	smp_mb__after_atomic(); /* Pairs with the barrier in gc_update_exposed(). */
	set_bit(region->index, gc_set(heap, GC_SET_EXPOSED));
}

void gc_init_block(struct gc_access *access, struct gc_block *block, struct gc_class *class,
		   u32 head, u32 length)
{
	u8 large = head == block->number ? GC_HEAD : GC_TAIL;
	u32 size = class->size;

	WRITE_ONCE(block->class, class);
	WRITE_ONCE(block->size, size);
	WRITE_ONCE(block->reciprocal, size ? U32_MAX / size + 1 : 0);
	WRITE_ONCE(block->count, size ? (u32)GCHEAP_BLOCK_SIZE / size : 1);
	WRITE_ONCE(block->scan, class->type->scan);
	WRITE_ONCE(block->head, head);
	WRITE_ONCE(block->length, length);
	/* Pairs with the acquire in gc_has_objects(). */
	smp_store_release(&block->state, size ? GC_SMALL : large);
	block->healed = GC_ALL_PAGES;
	if (!size)
		gc_set_survived(access->heap, block);
	if (block->scan)
		gc_set_dirty(access, block, GC_ALL_PAGES);
	/* Pairs with the acquire in gc_is_traced(). */
	smp_store_release(&block->birth[GC_MARKING], READ_ONCE(access->heap->space->birth));
}

int gc_describe_block(struct gc_heap *heap, u32 number, const struct gc_class *class, u32 head,
		      u32 length)
{
	u64 __user *table = u64_to_user_ptr(heap->config.blocks);
	union {
		struct gcheap_block_info info;
		u64 word;
	} entry = { .info = { class->type->id, class->size } };

	if (!class->size) {
		entry.info.type |= number == head ? GCHEAP_BLOCK_HEAD : GCHEAP_BLOCK_TAIL;
		entry.info.size = number == head ? length : number - head;
	}
	return put_user(entry.word, table + number);
}

void gc_set_live(struct gc_heap *heap, struct gc_block *block, u32 live)
{
	if (live == block->live)
		return;
	atomic64_add(((s64)live - block->live) * (s64)gc_object_size(block), &heap->space->used);
	WRITE_ONCE(block->live, live);
}

int gc_add_pin(struct gc_heap *heap, struct gc_object object)
{
	struct gc_block *block = object.block;

	if (!block->pin_counts)
		block->pin_counts = gc_alloc(heap, block->count * sizeof(u32));
	if (!block->pin_counts)
		return -ENOMEM;
	if (atomic_inc_return(&heap->space->pins) > (int)GCHEAP_MAX_PINS) {
		atomic_dec(&heap->space->pins);
		return -E2BIG;
	}
	block->pin_counts[object.cell]++;
	WRITE_ONCE(block->pins, block->pins + 1);
	return 0;
}

void gc_remove_pin(struct gc_heap *heap, struct gc_object object)
{
	object.block->pin_counts[object.cell]--;
	WRITE_ONCE(object.block->pins, object.block->pins - 1);
	atomic_dec(&heap->space->pins);
}

void gc_drop_pins(struct gc_access *access, struct gc_block *block)
{
	if (block->raw)
		gc_change(access, GC_UNMAP, GCHEAP_RAW, block, GC_ALL_PAGES);
	block->raw = false;
	if (!block->pin_counts)
		return;
	atomic_sub(block->pins, &access->heap->space->pins);
	WRITE_ONCE(block->pins, 0);
	gc_free(access->heap, block->pin_counts, block->count * sizeof(u32));
	block->pin_counts = NULL;
}

void gc_retire_block(struct gc_access *access, struct gc_block *block)
{
	gc_drop_pins(access, block);
	gc_set_live(access->heap, block, 0);
	WRITE_ONCE(block->birth[GC_MARKING], GC_NEVER);
	WRITE_ONCE(block->birth[GC_EVACUATION], GC_NEVER);
	WRITE_ONCE(block->state, GC_FREE);
	WRITE_ONCE(block->remembered, 0);
	WRITE_ONCE(block->copied, 0);
	WRITE_ONCE(block->fresh, false);
	WRITE_ONCE(block->young, false);
	WRITE_ONCE(block->root, false);
	WRITE_ONCE(block->moving, false);
	WRITE_ONCE(block->role, GCHEAP_ROLE_OLD);
	WRITE_ONCE(block->age, 0);
	WRITE_ONCE(block->survived, false);
	clear_bit(block->number % GC_REGION_BLOCKS, &access->region->survived);
	WRITE_ONCE(block->scanned, false);
	block->greyed = 0;
	block->reusable = 0;
	block->feed = NULL;
	gc_set_clean(access, block);
	memset(block->marks, 0, GC_BLOCK_BITMAP_WORDS * sizeof(long));
}

static void quarantine(struct gc_access *access, u64 blocks)
{
	struct gc_heap *heap = access->heap;
	u32 i;

	gc_for_each_bit(i, blocks) {
		struct gc_block *block = &access->region->blocks[i];

		if (block->mapped || !plat_engine.has_views)
			gc_change(access, GC_UNMAP, access->colours.view, block, GC_ALL_PAGES);
		block->mapped = 0;
		block->writable = 0;
		block->reusable = heap->space->age + GC_QUARANTINE_CYCLES + 1;
	}
	gc_set_watched(access, blocks, false);
	gc_flush(access);
	guard(mutex)(&heap->space->lock);
	gc_for_each_bit(i, blocks)
		list_add_tail(&access->region->blocks[i].link, &heap->space->quarantine);
}

/* Free blocks are left writable, so that allocating from them touches no page table. */
void gc_give_back(struct gc_access *access, u64 blocks)
{
	struct gc_region *region = access->region;
	u32 i;

	if (!blocks)
		return;
	if (gc_has_flag(access->heap, GCHEAP_STRESS)) {
		quarantine(access, blocks);
		return;
	}
	gc_for_each_bit(i, blocks)
		gc_map_writable(access, &region->blocks[i], region->blocks[i].mapped);
	gc_flush(access);
	guard(mutex)(&access->heap->space->lock);
	gc_unclaim(access->heap, region, blocks);
}

void gc_free_tails(struct gc_access *access, u32 head, u32 length)
{
	u64 blocks = 0;

	for (u32 number = head + 1; number < head + length; number++) {
		struct gc_block *block = gc_block(access->heap, number);

		gc_enter(access, gc_region_of(block));
		if (block->state == GC_TAIL && block->head == head) {
			gc_retire_block(access, block);
			blocks |= gc_block_bit(block);
		}
		if ((number + 1) % GC_REGION_BLOCKS && number + 1 < head + length)
			continue;
		gc_give_back(access, blocks);
		gc_leave(access);
		blocks = 0;
		cond_resched();
	}
}

void gc_age_quarantine(struct gc_heap *heap)
{
	heap->space->age++;
}

/* Without views the collector shares the program's mapping, and may use a free block at any time. */
static void map_again(struct gc_heap *heap, const struct gc_block *block)
{
	struct gc_extent extent = { .offset = gc_block_offset(block), .size = GCHEAP_BLOCK_SIZE };
	struct gc_mapper mapper;

	plat_map_begin(heap->platform, &mapper);
	plat_map(&mapper, &extent, true);
	plat_map_end(&mapper);
}

void gc_end_quarantine(struct gc_heap *heap, bool all)
{
	struct gc_block *block, *next;

	guard(mutex)(&heap->space->lock);
	list_for_each_entry_safe(block, next, &heap->space->quarantine, link) {
		if (!all && block->reusable > heap->space->age)
			break;
		list_del_init(&block->link);
		if (!plat_engine.has_views)
			map_again(heap, block);
		gc_unclaim(heap, gc_region_of(block), gc_block_bit(block));
	}
}
