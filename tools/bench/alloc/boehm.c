// SPDX-License-Identifier: MIT
/* The benchmark's heap on the Boehm collector, in its best ordinary set-up. */
#include <sys/mman.h>
#include <unistd.h>

#include "allocator.h"

/* Written by the collecting thread, which holds the collector's lock. */
static uint64_t pauses, pause_start, pause_total_ns, pause_max_ns;

void out_of_memory(void)
{
	die("the heap of %zu bytes is full", GC_get_heap_size());
}

static void time_pause(GC_EventType event)
{
	if (event == GC_EVENT_PRE_STOP_WORLD) {
		pause_start = now_ns();
	} else if (event == GC_EVENT_POST_START_WORLD) {
		uint64_t pause = now_ns() - pause_start;

		pauses++;
		pause_total_ns += pause;
		keep_max(&pause_max_ns, pause);
	}
}

/* The collector does not say where its heap is, but an object that nearly fills it does. */
static void advise_huge_pages(size_t limit)
{
	size_t size = limit - limit / 64;
	char *object = checked(GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size));

	if (madvise(object - (uintptr_t)object % getpagesize(), size, MADV_HUGEPAGE))
		err(EXIT_FAILURE, "cannot ask for huge pages");
	GC_FREE(object);
}

void heap_open(const struct heap_config *config)
{
	/* Otherwise every object is padded by a byte, which often costs a size class. */
	GC_set_all_interior_pointers(0);
	GC_INIT();
	GC_allow_register_threads();
	GC_start_mark_threads();

	if (config->limit > GC_get_heap_size() && !GC_expand_hp(config->limit - GC_get_heap_size()))
		die("cannot grow the heap to its limit");
	GC_set_max_heap_size(GC_get_heap_size());
	/* A heap that may not grow must collect again before it gives up. */
	GC_set_max_retries(2);
	if (config->huge_pages)
		advise_huge_pages(config->limit);
	GC_set_on_collection_event(time_pause);
}

void heap_close(void)
{
}

void heap_reset_peaks(void)
{
	pause_max_ns = 0;
}

void heap_read_stats(struct heap_stats *stats)
{
	stats->cycles = GC_get_gc_no();
	stats->pauses = pauses;
	stats->pause_total_ns = pause_total_ns;
	stats->pause_max_ns = pause_max_ns;
}

struct mutator mutator_attach(void)
{
	struct GC_stack_base stack;

	if (GC_get_stack_base(&stack) != GC_SUCCESS || GC_register_my_thread(&stack) != GC_SUCCESS)
		die("cannot register a thread with the collector");
	return (struct mutator){};
}

void mutator_detach(struct mutator m)
{
	GC_unregister_my_thread();
}

void mutator_wait(struct mutator m, void (*wait)(void *), void *arg)
{
	wait(arg);
}
