// SPDX-License-Identifier: MIT
/* libgc's statistics, worked out from the heap's. The getters may be called with the lock or without. */
#include <string.h>

#include "threads.h"

GC_word GC_gc_no;
GC_on_heap_resize_proc GC_on_heap_resize;

static size_t inherited, allocated_before_cycle, reclaimed_before_cycle, announced_size;
static atomic_size_t freed_since_cycle;
static uint64_t measured_ns;
static bool measuring;

LGC_LOCKED_SETTING(GC_on_heap_resize_proc, on_heap_resize, GC_on_heap_resize);

static struct gcheap_stats read_stats(void)
{
	struct gcheap_stats stats = {};

	if (lgc_heap.extent)
		lgc_quick_command(GCHEAP_STATS, &stats);
	stats.bytes_allocated += inherited;
	return stats;
}

void lgc_inherit_count(size_t allocated)
{
	inherited = allocated;
}

/* Memory is committed as it is needed, so the heap counts as being at least as large as was asked. */
static size_t heap_size(const struct gcheap_stats *stats)
{
	return MAX(stats->committed, lgc_min_heap_size());
}

static size_t reclaimed(const struct gcheap_stats *stats)
{
	return stats->bytes_allocated - MIN(stats->used, stats->bytes_allocated);
}

static struct GC_prof_stats_s read_profile(void)
{
	size_t before = allocated_before_cycle;
	struct gcheap_stats stats = read_stats();
	size_t size = heap_size(&stats);

	return (struct GC_prof_stats_s){
		.heapsize_full = size,
		.free_bytes_full = size - MIN(stats.used, size),
		.bytes_allocd_since_gc = stats.bytes_allocated - before,
		.allocd_bytes_before_gc = before,
		.non_gc_bytes = GC_non_gc_bytes,
		.gc_no = GC_gc_no,
		.markers_m1 = GC_parallel,
		.bytes_reclaimed_since_gc = MAX(reclaimed(&stats), reclaimed_before_cycle) -
					    reclaimed_before_cycle,
		.reclaimed_bytes_before_gc = reclaimed_before_cycle,
		.expl_freed_bytes_since_gc = freed_since_cycle,
		.obtained_from_os_bytes = MAX(stats.peak_committed, size),
	};
}

/* An estimate for programs to show, so a lost update costs less than an atomic one. */
void lgc_count_freed(size_t size)
{
	size += atomic_load_explicit(&freed_since_cycle, memory_order_relaxed);
	atomic_store_explicit(&freed_since_cycle, size, memory_order_relaxed);
}

void lgc_count_cycle(uint64_t pause_ns)
{
	struct gcheap_stats stats = read_stats();

	GC_gc_no++;
	if (lgc_print_stats)
		lgc_log("GC #%lu: paused %.3f ms; heap %zu KiB; %llu KiB allocated since the last\n",
			GC_gc_no, pause_ns / 1e6, heap_size(&stats) >> 10,
			(stats.bytes_allocated - allocated_before_cycle) >> 10);
	allocated_before_cycle = stats.bytes_allocated;
	reclaimed_before_cycle = reclaimed(&stats);
	freed_since_cycle = 0;
	if (measuring)
		measured_ns += pause_ns;
}

void lgc_notice_heap_size(void)
{
	size_t size = GC_on_heap_resize ? GC_get_heap_size() : announced_size;

	if (size != announced_size) {
		announced_size = size;
		GC_on_heap_resize(size);
	}
}

GC_word GC_get_gc_no(void)
{
	return GC_gc_no;
}

size_t GC_get_heap_size(void)
{
	return read_profile().heapsize_full;
}

size_t GC_get_free_bytes(void)
{
	return read_profile().free_bytes_full;
}

/* What is given back to the system stops being part of the heap. */
size_t GC_get_unmapped_bytes(void)
{
	return read_profile().unmapped_bytes;
}

size_t GC_get_bytes_since_gc(void)
{
	return read_profile().bytes_allocd_since_gc;
}

size_t GC_get_expl_freed_bytes_since_gc(void)
{
	return freed_since_cycle;
}

size_t GC_get_total_bytes(void)
{
	return read_stats().bytes_allocated;
}

size_t GC_get_obtained_from_os_bytes(void)
{
	return read_profile().obtained_from_os_bytes;
}

size_t GC_get_memory_use(void)
{
	return read_stats().used;
}

size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *result, size_t size)
{
	struct GC_prof_stats_s profile = read_profile();
	size_t known = MIN(size, sizeof(profile));

	memset(mempcpy(result, &profile, known), 0xff, size - known);
	return known;
}

size_t GC_get_prof_stats(struct GC_prof_stats_s *result, size_t size)
{
	GC_alloc_lock();
	size = GC_get_prof_stats_unsafe(result, size);
	GC_alloc_unlock();
	return size;
}

static void report(GC_word *place, GC_word value)
{
	if (place)
		*place = value;
}

void GC_get_heap_usage_safe(GC_word *size, GC_word *free_bytes, GC_word *unmapped,
			    GC_word *since_cycle, GC_word *total)
{
	struct GC_prof_stats_s profile;

	GC_get_prof_stats(&profile, sizeof(profile));
	report(size, profile.heapsize_full);
	report(free_bytes, profile.free_bytes_full);
	report(unmapped, profile.unmapped_bytes);
	report(since_cycle, profile.bytes_allocd_since_gc);
	report(total, profile.allocd_bytes_before_gc + profile.bytes_allocd_since_gc);
}

void GC_start_performance_measurement(void)
{
	measuring = true;
}

unsigned long GC_get_full_gc_total_time(void)
{
	return measured_ns / 1000000;
}

size_t GC_get_size_map_at(int size)
{
	if (size < 0 || size + lgc_heap.padding > GCHEAP_BLOCK_SIZE)
		return -1;
	return gcheap_class_size(gcheap_size_class(MAX(size + lgc_heap.padding, 1)));
}

void GC_dump_named(const char *name)
{
	struct gcheap_census census;
	struct gcheap_list list = { .address = (uintptr_t)&census, .count = 1 };
	struct gcheap_stats stats = read_stats();

	lgc_log("Heap %s after %lu collections: %zu bytes, %llu in use\n", name ?: "dump", GC_gc_no,
		heap_size(&stats), stats.used);
	while (lgc_heap.extent && list.count) {
		lgc_quick_command(GCHEAP_CENSUS, &list);
		if (list.count && census.objects)
			lgc_log("%12llu bytes %10llu objects  %s\n", census.bytes, census.objects,
				census.name);
	}
}

void GC_dump(void)
{
	GC_dump_named(NULL);
}
