// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The eden and the survivor spaces: the blocks that are young, how many there may be, and what a
 * marking makes of them.
 */
#include <linux/build_bug.h>

#include "eden.h"

static_assert(sizeof(struct gc_region_notes) <= GC_REGION_NOTES * sizeof(u64));

static void admit(struct gc_heap *heap, struct gc_block *block)
{
	list_add_tail(&block->link, &heap->eden->young);
	WRITE_ONCE(heap->eden->allocated, heap->eden->allocated + block->length);
}

static void inherit(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_region *region;
	struct gc_block *block;

	heap->eden->to_space = parent->eden->to_space;
	gc_for_each_region(region, heap) {
		gc_for_each_block(block, region) {
			if (block->young && gc_has_objects(block))
				admit(heap, block);
		}
	}
}

static int init(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_eden *eden = gc_alloc(heap, sizeof(*eden));

	if (!eden)
		return -ENOMEM;
	heap->eden = eden;
	mutex_init(&eden->lock);
	INIT_LIST_HEAD(&eden->young);
	INIT_LIST_HEAD(&eden->collected);
	eden->to_space = GCHEAP_ROLE_SURVIVOR0;
	gc_set_tracker(heap, plat_engine.has_views ? GC_TRAPPED : GC_GATHERED);
	if (parent)
		inherit(heap, parent);
	return 0;
}

static void destroy(struct gc_heap *heap)
{
	struct gc_region *region;

	gc_for_each_region(region, heap)
		gc_vector_free(heap, &gc_notes(region)->remembered_set);
	gc_free(heap, heap->eden, sizeof(*heap->eden));
}

static u8 role(u32 blocks)
{
	return blocks > GC_REGION_BLOCKS / 2 ? GCHEAP_ROLE_HUMONGOUS : GCHEAP_ROLE_EDEN;
}

/* A cycle that is one pause is waited for to its end, and a longer one until its pause is over. */
static bool may_go_on(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	const struct gc_schedule *schedule = &heap->run->schedule;

	/* While another thread is late, the eden grows for as long as memory lasts. */
	if (gc_is_served(heap, waiter->detail) || READ_ONCE(schedule->held) ||
	    gc_stop_state(heap) == GC_STOP_BACKED_OFF)
		return true;
	return atomic64_read(&heap->eden->evacuations) != waiter->value &&
	       READ_ONCE(schedule->is_concurrent);
}

/* The pause itself is waited for as at any safepoint, which backs off if it is long in coming. */
static int wait_is_over(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	return gc_stop_state(heap) == GC_STOP_REQUESTED || may_go_on(heap, waiter);
}

static int throttle(struct gc_heap *heap, u32 thread, bool due, bool *waited)
{
	struct gc_waiter waiter = { wait_is_over, atomic64_read(&heap->eden->evacuations),
				    .help = GC_HELP_FULLY };
	int error;

	if (!due)
		return 0;
	waiter.detail = gc_request(heap, GC_WANT_DUE);
	do
		error = gc_wait_parked(heap, thread, &waiter);
	while (!error && !may_go_on(heap, &waiter));
	return error;
}

/* A full eden stops the program instead. */
static bool is_behind(struct gc_heap *heap)
{
	return false;
}

static u64 unjudged(struct gc_heap *heap)
{
	return READ_ONCE(heap->eden->allocated) << GCHEAP_BLOCK_SHIFT;
}

static void read_stats(struct gc_heap *heap, struct gcheap_stats *stats)
{
	stats->bytes_promoted = atomic64_read(&heap->eden->promoted);
	stats->evacuation_failures = atomic64_read(&heap->eden->evacuation_failures);
}

const struct gc_nursery gc_eden_nursery = {
	.init = init,
	.destroy = destroy,
	.role = role,
	.admit = admit,
	.throttle = throttle,
	.is_behind = is_behind,
	.unjudged = unjudged,
	.read_stats = read_stats,
};

u64 gc_old_bytes(struct gc_heap *heap)
{
	u64 young = READ_ONCE(heap->eden->allocated) + heap->eden->survivors;
	u64 claimed = READ_ONCE(heap->space->claimed);

	return (claimed - min(claimed, young)) << GCHEAP_BLOCK_SHIFT;
}

u64 gc_eden_room(struct gc_heap *heap)
{
	const struct gc_eden *eden = heap->eden;
	u64 free = (gc_room(heap) >> GCHEAP_BLOCK_SHIFT) + READ_ONCE(eden->allocated);
	u64 collected = READ_ONCE(eden->collected_young) << GCHEAP_BLOCK_SHIFT;
	/* Of the eden, in 16ths: twice what survived last time, and never less than a quarter. */
	u64 survivors = collected ?
				clamp(32 * READ_ONCE(eden->copied_young) / collected, 4ULL, 17ULL) :
				17;

	return free * 16 / (16 + survivors);
}

void gc_limit_survivors(struct gc_heap *heap, u64 blocks)
{
	heap->eden->survivor_limit = blocks;
}

void gc_make_old(struct gc_block *block)
{
	if (READ_ONCE(block->role) != GCHEAP_ROLE_HUMONGOUS)
		WRITE_ONCE(block->role, GCHEAP_ROLE_OLD);
	WRITE_ONCE(block->age, 0);
	WRITE_ONCE(block->young, false);
	WRITE_ONCE(block->root, false);
}

static enum gc_outcome empty_eden(struct gc_heap *heap)
{
	struct gc_block *block, *next;

	guard(mutex)(&heap->space->lock);
	list_for_each_entry_safe(block, next, &heap->eden->young, link)
		list_del_init(&block->link);
	WRITE_ONCE(heap->eden->allocated, 0);
	heap->eden->survivors = 0;
	heap->eden->failed = false;
	heap->eden->forgot = false;
	gc_not_due(heap);
	atomic64_inc(&heap->eden->evacuations);
	return GC_NEXT;
}

static void tenure(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_block *block;

	gc_notes(region)->tracked = false;
	gc_forget_remembered(worker->heap, region);
	guard(mutex)(&region->lock);
	gc_for_each_block(block, region)
		gc_make_old(block);
}

const struct gc_verb gc_tenure_all = { .begin = empty_eden, .region = tenure };

/* The marking that is about to start leaves the survivors alone, and takes their slots as roots. */
static enum gc_outcome root_survivors(struct gc_heap *heap)
{
	struct gc_block *block;

	guard(mutex)(&heap->space->lock);
	list_for_each_entry(block, &heap->eden->young, link) {
		WRITE_ONCE(block->birth[GC_MARKING], heap->space->birth + 1);
		WRITE_ONCE(block->root, true);
	}
	return GC_NEXT;
}

const struct gc_verb gc_root_survivors = { .begin = root_survivors, .region = gc_tidy_region };

static enum gc_outcome spare_new(struct gc_heap *heap)
{
	gc_close_generation(heap);
	return GC_NEXT;
}

const struct gc_verb gc_spare_new = { .begin = spare_new };

static void scan_survivors(struct gc_worker *worker, struct gc_region *region)
{
	struct gc_trace *trace = gc_main_trace(worker->heap);
	struct gc_block *block;

	gc_for_each_block(block, region) {
		if (!READ_ONCE(block->root))
			continue;
		if (block->scan)
			gc_trace_pages(worker, trace, block, GC_ALL_PAGES, gc_used(block));
		/* Once this is seen a writer takes no snapshot, so the scan has to be over. */
		smp_store_release(&block->root, false);
	}
	gc_trace_flush(worker, trace);
}

const struct gc_verb gc_scan_survivors = { .region = scan_survivors };
