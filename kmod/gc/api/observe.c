// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What can be seen from outside: the log of phases, statistics, regions and the census of types.
 * An observer takes no lock that the owner could keep, so it sees a heap that is changing.
 */
#include "api.h"

#define CENSUS_BATCH 4096U /* types counted in one pass over the heap */

static u64 region_bytes(u32 regions)
{
	return (u64)regions << GCHEAP_REGION_SHIFT;
}

static int put_record(struct gcheap_list *list, u32 index, const void *record, size_t size)
{
	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	return copy_to_user(u64_to_user_ptr(list->address + index * size), record, size) ? -EFAULT :
											   0;
}

int gc_read_events(struct gc_heap *heap, struct gcheap_list *list)
{
	struct gcheap_event event;
	u32 count = 0;
	int error = list->flags ? -EINVAL : 0;

	while (!error && count < list->count && gc_next_event(heap, list->next, &event)) {
		error = put_record(list, count++, &event, sizeof(event));
		list->next = event.sequence + 1;
	}
	list->count = count;
	return error;
}

int gc_ready(struct gc_heap *heap, u32 condition, u64 value)
{
	bool ready;

	switch (condition) {
	case GCHEAP_UNTIL_HELD:
	case GCHEAP_UNTIL_CYCLE:
		ready = gc_is_served(heap, value) ||
			(condition == GCHEAP_UNTIL_HELD && READ_ONCE(heap->run->schedule.held));
		break;
	case GCHEAP_UNTIL_FINALIZABLE:
		ready = READ_ONCE(heap->marking->finalizers.announced);
		break;
	case GCHEAP_UNTIL_EVENT:
		ready = READ_ONCE(heap->log.next) > value;
		break;
	default:
		return -EINVAL;
	}
	return ready ? 1 : gc_dead(heap);
}

bool gc_readable(struct gc_heap *heap)
{
	return READ_ONCE(heap->marking->finalizers.announced) ||
	       READ_ONCE(heap->run->schedule.ended) != READ_ONCE(heap->run->counters.acknowledged);
}

void gc_read_stats(struct gc_heap *heap, struct gcheap_stats *stats)
{
	const struct gc_collector *collector = heap->policy->collector;
	const struct gc_counters *counters = &heap->run->counters;
	struct gc_colours colours = gc_colours(heap);
	struct gc_tallies totals = gc_totals(heap);
	u32 write_ns;

	*stats = (struct gcheap_stats){
		.cycles = READ_ONCE(heap->run->schedule.ended),
		.used = atomic64_read(&heap->space->used),
		.max = heap->config.max,
		.committed = region_bytes(READ_ONCE(heap->space->committed)),
		.peak_committed = region_bytes(READ_ONCE(heap->space->peak_committed)),
		.young_cycles = atomic64_read(&counters->young_cycles),
		.pauses = atomic64_read(&counters->pauses),
		.pause_total_ns = atomic64_read(&counters->pause_total_ns),
		.pause_max_ns = atomic64_read(&counters->pause_max_ns),
		.stalls = atomic64_read(&counters->stalls),
		.stall_max_ns = atomic64_read(&counters->stall_max_ns),
		.faults = totals.of[GC_FAULTS],
		.heal_faults = totals.of[GC_HEAL_FAULTS],
		.write_faults = totals.of[GC_WRITE_FAULTS],
		.fault_ns = totals.of[GC_FAULT_NS],
		.snapshots = totals.of[GC_SNAPSHOTS],
		.bytes_moved = atomic64_read(&heap->space->moved),
		.bytes_allocated = atomic64_read(&heap->space->allocated),
		.flips = colours.epoch,
		.capacity = gc_size(heap).capacity,
		.live = gc_size(heap).live,
		.metadata = atomic64_read(&heap->metadata),
		.threads = READ_ONCE(heap->run->threads.count),
		.pages_healed = totals.of[GC_PAGES_HEALED],
		.pages_greyed = totals.of[GC_PAGES_GREYED],
		.pages_rescanned = atomic64_read(&heap->marking->rescanned),
		.mark_overflows = atomic64_read(&heap->marking->overflows),
		.backoffs = atomic64_read(&counters->backoffs),
		.work_ns = atomic64_read(&counters->work_ns),
		.collector = heap->config.collector,
		.phase = READ_ONCE(heap->run->schedule.phase),
		.good_view = colours.view,
		.next_event = READ_ONCE(heap->log.next),
		.incremental_markings = atomic64_read(&heap->phases->incremental_markings),
		.fallbacks = atomic64_read(&counters->fallbacks),
		.pages_copied_ahead = atomic64_read(&heap->phases->copied_ahead),
		.stall_total_ns = atomic64_read(&counters->stall_total_ns),
		.engine = plat_engine.id,
		.tracking = gc_tracking_means(heap, &write_ns),
		.pages_gathered = totals.of[GC_PAGES_GATHERED],
	};
	if (collector->nursery->read_stats)
		collector->nursery->read_stats(heap, stats);
	if (collector->read_stats)
		collector->read_stats(heap, stats);
}

static struct gcheap_region_info describe_region(struct gc_region *region)
{
	struct gcheap_region_info info = { .index = region->index };
	struct gc_block *block;

	gc_for_each_block(block, region) {
		if (READ_ONCE(block->state) == GC_FREE)
			continue;
		info.used += READ_ONCE(block->size) ? gc_live_bytes(block) : GCHEAP_BLOCK_SIZE;
		info.blocks[READ_ONCE(block->role)]++;
		info.pointer_free_blocks += !READ_ONCE(block->scan);
		info.pinned_blocks += READ_ONCE(block->pins) != 0;
		info.max_age = max_t(u8, info.max_age, READ_ONCE(block->age));
	}
	return info;
}

int gc_list_regions(struct gc_heap *heap, struct gcheap_list *list)
{
	int error = list->flags ? -EINVAL : 0;
	u32 count = 0;

	for (; !error && count < list->count && list->next < gc_nr_regions(heap); list->next++) {
		struct gc_region *region = gc_region_numbered(heap, list->next);
		struct gcheap_region_info info;

		if (!READ_ONCE(region->frames))
			continue;
		info = describe_region(region);
		error = put_record(list, count++, &info, sizeof(info));
	}
	list->count = count;
	return error;
}

struct totals {
	u64 objects;
	u64 bytes;
};

static void count_types(struct gc_heap *heap, u32 first, u32 count, struct totals *totals)
{
	struct gc_region *region;
	struct gc_block *block;

	gc_for_each_region(region, heap) {
		gc_for_each_block(block, region) {
			u32 index;

			/* Pairs with the release in gc_init_block(). */
			if (smp_load_acquire(&block->birth[GC_MARKING]) == GC_NEVER)
				continue;
			index = READ_ONCE(block->class)->type->id - first;
			if (index < count) {
				totals[index].objects += READ_ONCE(block->live);
				totals[index].bytes += gc_live_bytes(block);
			}
		}
	}
}

int gc_take_census(struct gc_heap *heap, struct gcheap_list *list)
{
	u32 first = clamp_t(u64, list->next, 1, GCHEAP_MAX_TYPES), count = 0;
	struct totals *totals;
	int error = 0;

	if (list->flags)
		return -EINVAL;
	while (count < min(list->count, CENSUS_BATCH) && gc_type(heap, first + count))
		count++;
	list->count = count;
	list->next = first + count;
	if (!count)
		return 0;
	totals = gc_alloc(heap, count * sizeof(*totals));
	if (!totals)
		return -ENOMEM;
	count_types(heap, first, count, totals);
	for (u32 i = 0; i < count && !error; i++) {
		struct gcheap_census record = { {}, totals[i].objects, totals[i].bytes, first + i };

		memcpy(record.name, gc_type(heap, first + i)->name, sizeof(record.name));
		error = put_record(list, i, &record, sizeof(record));
	}
	gc_free(heap, totals, count * sizeof(*totals));
	return error;
}
