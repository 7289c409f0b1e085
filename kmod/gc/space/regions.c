// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The heap's address space: committing and releasing regions, and finding free blocks in them.
 *
 * A region serves one pool, so that pointer-free objects and each role lie apart. Only when no
 * region is left to be had does a pool take blocks from another's. Where nothing moves that matters
 * less, and it does so to save committing one.
 */
#include <linux/build_bug.h>

#include "space.h"

/* The kernel's allocator would round anything larger up to twice as much. */
static_assert(sizeof(struct gc_region) <= 64 * 1024);

static size_t sets_bytes(const struct gc_space *space)
{
	return GC_NR_SETS * BITS_TO_LONGS(space->span_regions) * sizeof(long);
}

void gc_set_limit(struct gc_heap *heap, u64 bytes)
{
	u64 blocks = (heap->config.max - bytes) >> GCHEAP_BLOCK_SHIFT;
	u64 for_moving = min(heap->space->max_regions + 2, 16 * GC_REGION_BLOCKS);

	WRITE_ONCE(heap->space->reserve, max(blocks, heap->traits.compacts ? for_moving : 0));
}

int gc_space_init(struct gc_heap *heap, struct gc_space *space)
{
	heap->space = space;
	mutex_init(&space->lock);
	INIT_LIST_HEAD(&space->quarantine);
	INIT_LIST_HEAD(&space->snapshots);
	INIT_LIST_HEAD(&space->plan.survivors);
	/* As if a marking had just ended there, so that the first needs no flip. */
	gc_set_colours(heap, 0, plat_engine.has_views ? GCHEAP_MAPPED1 : 0, GC_NO_VIEW);
	space->span_regions = BIT(heap->config.span_shift - GCHEAP_REGION_SHIFT);
	space->max_regions = heap->config.max >> GCHEAP_REGION_SHIFT;
	gc_set_limit(heap, heap->config.max);
	space->regions = gc_alloc(heap, space->span_regions * sizeof(*space->regions));
	space->sets = gc_alloc(heap, sets_bytes(space));
	return space->regions && space->sets ? gc_types_init(heap) : -ENOMEM;
}

void gc_space_destroy(struct gc_heap *heap)
{
	struct gc_space *space = heap->space;
	struct gc_region *region;
	struct gc_block *block;

	gc_plan_end(heap);
	gc_for_each_region(region, heap) {
		gc_for_each_block(block, region)
			gc_free(heap, block->pin_counts, block->count * sizeof(u32));
		if (region->frames)
			plat_release(heap->platform, region->frames);
		mutex_destroy(&region->lock);
		gc_free(heap, region, sizeof(*region));
	}
	gc_free(heap, space->regions, space->span_regions * sizeof(*space->regions));
	gc_free(heap, space->sets, sets_bytes(space));
	gc_types_destroy(heap);
}

u64 gc_free_blocks(const struct gc_heap *heap)
{
	return (u64)heap->space->max_regions * GC_REGION_BLOCKS - READ_ONCE(heap->space->claimed);
}

static void put_in_set(struct gc_heap *heap, u32 set, const struct gc_region *region, bool member)
{
	if (member)
		__set_bit(region->index, gc_set(heap, set));
	else
		__clear_bit(region->index, gc_set(heap, set));
}

static void file_region(struct gc_heap *heap, const struct gc_region *region)
{
	bool unused = region->free == GC_ALL_BLOCKS;
	bool partial = region->frames && region->free && !unused;

	put_in_set(heap, region->pool, region, partial && !region->vacating);
	put_in_set(heap, GC_SET_PARTIAL, region, partial);
	put_in_set(heap, GC_SET_EMPTY, region, unused && region->frames);
	put_in_set(heap, GC_SET_VACANT, region, unused && !region->frames);
}

static void set_free(struct gc_heap *heap, struct gc_region *region, u64 free)
{
	struct gc_space *space = heap->space;

	lockdep_assert_held(&space->lock);
	WRITE_ONCE(space->claimed, space->claimed + hweight64(region->free) - hweight64(free));
	WRITE_ONCE(space->busy,
		   space->busy + (region->free == GC_ALL_BLOCKS) - (free == GC_ALL_BLOCKS));
	if (free == GC_ALL_BLOCKS)
		region->empty_since = ktime_get_ns();
	region->free = free;
	file_region(heap, region);
}

static void take(struct gc_heap *heap, struct gc_region *region, u8 pool, u64 blocks)
{
	if (region->free == GC_ALL_BLOCKS)
		region->pool = pool;
	set_free(heap, region, region->free & ~blocks);
}

void gc_unclaim(struct gc_heap *heap, struct gc_region *region, u64 blocks)
{
	WRITE_ONCE(region->pristine, region->pristine & ~blocks);
	set_free(heap, region, region->free | blocks);
}

void gc_unclaim_orphans(struct gc_heap *heap)
{
	struct gc_region *region;
	u32 i;

	guard(mutex)(&heap->space->lock);
	gc_for_each_region(region, heap) {
		gc_for_each_bit(i, ~region->free) {
			if (region->blocks[i].state == GC_FREE &&
			    list_empty(&region->blocks[i].link))
				gc_unclaim(heap, region, BIT_ULL(i));
		}
	}
}

void gc_set_vacating(struct gc_heap *heap, struct gc_region *region, bool vacating)
{
	guard(mutex)(&heap->space->lock);
	region->vacating = vacating;
	file_region(heap, region);
}

static struct gc_region *add_region(struct gc_heap *heap)
{
	struct gc_space *space = heap->space;
	u32 index = space->nr_regions;
	struct gc_region *region;

	if (index == space->span_regions)
		return NULL;
	region = gc_alloc(heap, sizeof(*region));
	if (!region)
		return NULL;
	mutex_init(&region->lock);
	region->index = index;
	region->free = GC_ALL_BLOCKS;
	for (u32 i = 0; i < GC_REGION_BLOCKS; i++) {
		struct gc_block *block = &region->blocks[i];

		block->number = index * GC_REGION_BLOCKS + i;
		block->head = block->number;
		block->marks = region->bitmaps[i];
		block->birth[GC_MARKING] = GC_NEVER;
		block->birth[GC_EVACUATION] = GC_NEVER;
		INIT_LIST_HEAD(&block->link);
	}
	file_region(heap, region);
	/* Pairs with the acquire in gc_block_at(). */
	smp_store_release(&space->regions[index], region);
	/* Pairs with the acquire in gc_nr_regions(). */
	smp_store_release(&space->nr_regions, index + 1);
	return region;
}

static bool add_regions(struct gc_heap *heap, u32 count)
{
	while (heap->space->nr_regions < count) {
		if (gc_breathe(heap) || !add_region(heap))
			return false;
	}
	return true;
}

static bool commit(struct gc_heap *heap, struct gc_region *region)
{
	struct gc_space *space = heap->space;
	struct gc_frames *frames;
	void *memory;

	if (region->frames)
		return true;
	if (space->committed == space->max_regions)
		return false;
	frames = plat_commit(heap->platform, region->index, &memory);
	if (!frames) {
		WRITE_ONCE(space->ceiling, (u64)space->committed << GCHEAP_REGION_SHIFT);
		return false;
	}
	for (u32 i = 0; i < GC_REGION_BLOCKS; i++)
		region->blocks[i].memory = (u64 *)memory + (size_t)i * GC_BLOCK_WORDS;
	/* Pairs with the acquire in gc_enter(). */
	smp_store_release(&region->frames, frames);
	WRITE_ONCE(region->pristine, GC_ALL_BLOCKS);
	region->empty_since = ktime_get_ns();
	WRITE_ONCE(space->committed, space->committed + 1);
	WRITE_ONCE(space->peak_committed, max(space->peak_committed, space->committed));
	file_region(heap, region);
	return true;
}

/* Rule "unmapped before freed": the platform takes the frames out of every view first. */
static bool release_if_idle(struct gc_heap *heap, struct gc_region *region, u64 before_ns)
{
	struct gc_space *space = heap->space;
	struct gc_block *block;

	guard(mutex)(&region->lock);
	guard(mutex)(&space->lock);
	if (!region->frames || region->free != GC_ALL_BLOCKS || region->empty_since > before_ns)
		return false;
	plat_release(heap->platform, region->frames);
	WRITE_ONCE(region->frames, NULL);
	region->premapped = 0;
	gc_for_each_block(block, region) {
		block->mapped = 0;
		block->writable = 0;
	}
	WRITE_ONCE(space->committed, space->committed - 1);
	file_region(heap, region);
	return true;
}

/* The highest go first. */
void gc_release_idle(struct gc_heap *heap, u32 keep, u64 before_ns)
{
	for (u32 i = gc_nr_regions(heap); i-- && READ_ONCE(heap->space->committed) > keep;) {
		release_if_idle(heap, heap->space->regions[i], before_ns);
		cond_resched();
	}
}

void gc_forget_ceiling(struct gc_heap *heap)
{
	WRITE_ONCE(heap->space->ceiling, 0);
}

void gc_set_starved(struct gc_heap *heap, bool starved)
{
	WRITE_ONCE(heap->space->starved, starved);
}

static struct gc_region *first_of(struct gc_heap *heap, u32 set, u32 from)
{
	u32 index = find_next_bit(gc_set(heap, set), heap->space->nr_regions, from);

	return index < heap->space->nr_regions ? heap->space->regions[index] : NULL;
}

static struct gc_region *unused_region(struct gc_heap *heap)
{
	struct gc_region *region;

	if (heap->space->busy >= heap->space->max_regions)
		return NULL;
	region = first_of(heap, GC_SET_EMPTY, 0) ?: first_of(heap, GC_SET_VACANT, 0);
	region = region ?: add_region(heap);
	return region && commit(heap, region) ? region : NULL;
}

/* The lowest bit that starts @length set bits in a row, as a mask of them all; 0 for none. */
static u64 find_run(u64 free, u32 length)
{
	if (hweight64(free) < length)
		return 0;
	for (u32 i = 1; i < length; i++)
		free &= free >> 1;
	return free ? GENMASK_ULL(length - 1, 0) << __ffs(free) : 0;
}

static struct gc_region *region_with_run(struct gc_heap *heap, u32 set, u32 length)
{
	struct gc_region *region = first_of(heap, set, 0), *vacating = NULL;

	for (; region; region = first_of(heap, set, region->index + 1)) {
		if (!find_run(region->free, length))
			continue;
		if (!region->vacating)
			return region;
		vacating = region;
	}
	return vacating;
}

static struct gc_block *claim_within_region(struct gc_heap *heap, u8 pool, u32 length, u64 spare)
{
	struct gc_region *region;
	u64 run;

	if (gc_free_blocks(heap) < length + spare)
		return NULL;
	region = region_with_run(heap, pool, length);
	if (!region && !heap->traits.compacts && heap->space->busy == heap->space->committed)
		region = region_with_run(heap, GC_SET_PARTIAL, length);
	region = region ?: unused_region(heap);
	region = region ?: region_with_run(heap, GC_SET_PARTIAL, length);
	if (!region)
		return NULL;
	run = find_run(region->free, length);
	take(heap, region, pool, run);
	return &region->blocks[__ffs(run)];
}

struct gc_block *gc_claim(struct gc_heap *heap, u8 pool, bool dig)
{
	return claim_within_region(heap, pool, 1, dig ? 0 : gc_reserve(heap));
}

/* Blocks in a row, by number. */
struct run {
	u32 start, end;
};

#define for_each_region_of(index, run)                                                         \
	for (u32 index = (run).start / GC_REGION_BLOCKS; index * GC_REGION_BLOCKS < (run).end; \
	     index++)

static u64 part_of_run(struct run run, u32 index)
{
	u32 first = index * GC_REGION_BLOCKS;

	return GENMASK_ULL(min(run.end - first, GC_REGION_BLOCKS) - 1,
			   max(run.start, first) - first);
}

/* The lowest run that lies in unused regions, but may start at the end of one of the pool's own. */
static struct run find_long_run(struct gc_heap *heap, u8 pool, u32 length)
{
	u32 start = 0;

	for (u32 i = 0; i < heap->space->nr_regions && i * GC_REGION_BLOCKS < start + length; i++) {
		const struct gc_region *region = heap->space->regions[i];

		if (region->free == GC_ALL_BLOCKS)
			continue;
		start = i * GC_REGION_BLOCKS;
		start += region->pool == pool && region->frames ? __fls(~region->free) + 1 :
								  GC_REGION_BLOCKS;
		if (start + length <= (i + 1) * GC_REGION_BLOCKS)
			break;
	}
	return (struct run){ start, start + length };
}

/* Claims a run whose regions may not be committed yet; it is empty if there is none. */
static struct run reserve_run(struct gc_heap *heap, u8 pool, u32 length)
{
	struct gc_space *space = heap->space;
	struct run run = find_long_run(heap, pool, length);
	u32 end = DIV_ROUND_UP(run.end, GC_REGION_BLOCKS);
	u32 unused = end - min(end, DIV_ROUND_UP(run.start, GC_REGION_BLOCKS));

	if (space->busy + unused > space->max_regions || end > space->span_regions ||
	    gc_free_blocks(heap) < length + gc_reserve(heap) || !add_regions(heap, end))
		return (struct run){};
	for_each_region_of(index, run)
		take(heap, space->regions[index], pool, part_of_run(run, index));
	return run;
}

/* Commits a reserved region, giving up an empty one elsewhere if the heap is at its limit. */
static bool commit_reserved(struct gc_heap *heap, struct gc_region *region)
{
	if (!READ_ONCE(region->frames))
		gc_release_idle(heap, heap->space->max_regions - 1, U64_MAX);
	guard(mutex)(&heap->space->lock);
	return commit(heap, region);
}

/* What was committed on the way may be all that the owner's cgroup had left, so it is released. */
static void abandon_run(struct gc_heap *heap, struct run run)
{
	for_each_region_of(index, run) {
		scoped_guard(mutex, &heap->space->lock)
			gc_unclaim(heap, heap->space->regions[index], part_of_run(run, index));
		release_if_idle(heap, heap->space->regions[index], U64_MAX);
		cond_resched();
	}
}

struct gc_block *gc_claim_run(struct gc_heap *heap, u8 pool, u32 length)
{
	struct run run = {};

	scoped_guard(mutex, &heap->space->lock) {
		if (length > GC_REGION_BLOCKS / 4 && !region_with_run(heap, pool, length))
			run = reserve_run(heap, pool, length);
		if (!run.end)
			return length > GC_REGION_BLOCKS ?
				       NULL :
				       claim_within_region(heap, pool, length, gc_reserve(heap));
	}
	for_each_region_of(index, run) {
		if (gc_breathe(heap) || !commit_reserved(heap, heap->space->regions[index])) {
			abandon_run(heap, run);
			return NULL;
		}
	}
	return gc_block(heap, run.start);
}

struct gc_region *gc_commit_spare(struct gc_heap *heap)
{
	struct gc_region *region;

	guard(mutex)(&heap->space->lock);
	region = first_of(heap, GC_SET_VACANT, 0) ?: add_region(heap);
	return region && commit(heap, region) ? region : NULL;
}

int gc_add_regions(struct gc_heap *heap, u32 count)
{
	guard(mutex)(&heap->space->lock);
	return add_regions(heap, count) ? 0 : -ENOMEM;
}

struct gc_region *gc_claim_at(struct gc_heap *heap, u32 index, u8 pool, u64 mask)
{
	struct gc_region *region;

	guard(mutex)(&heap->space->lock);
	if (!add_regions(heap, index + 1))
		return NULL;
	region = heap->space->regions[index];
	if (!commit(heap, region))
		return NULL;
	take(heap, region, pool, mask);
	return region;
}

struct gc_tallies gc_totals(struct gc_heap *heap)
{
	struct gc_tallies totals = {};

	for (u32 i = 0; i < gc_nr_regions(heap); i++)
		for (u32 what = 0; what < GC_NR_TALLIES; what++)
			totals.of[what] += READ_ONCE(heap->space->regions[i]->tally[what]);
	return totals;
}
