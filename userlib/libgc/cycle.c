// SPDX-License-Identifier: MIT
/*
 * The library's part in a cycle. The collector marks by itself and asks for roots through the
 * control block; whichever thread next runs out of memory to allocate from gives the answer.
 */
#include <errno.h>
#include <time.h>

#include "threads.h"

#define STATICS_REST 16 /* times as long as their last scan took */

static int never_stop(void);

int GC_dont_gc;

static int no_automatic_cycles;
static GC_stop_func default_stop_func = never_stop;
static GC_start_callback_proc start_callback;
static GC_on_collection_event_proc on_event;
static uint64_t last_pause_ns, statics_due_ns;
static bool marking;

LGC_LOCKED_SETTING(int, disable_automatic_collection, no_automatic_cycles);
LGC_LOCKED_SETTING(GC_stop_func, stop_func, default_stop_func);
LGC_LOCKED_SETTING(GC_start_callback_proc, start_callback, start_callback);
LGC_LOCKED_SETTING(GC_on_collection_event_proc, on_collection_event, on_event);

static int never_stop(void)
{
	return 0;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void lgc_announce(GC_EventType event)
{
	if (on_event)
		on_event(event);
}

static uint32_t pending_request(void)
{
	return load_acquire(&lgc_heap.space.control->client_request);
}

/* As in libgc, a mark that is set between collections is forgotten by the next. */
void GC_set_mark_bit(const void *object)
{
	if (marking)
		lgc_mark(object);
}

/* Some programs have megabytes of it, which only a long marking is worth scanning again for. */
static void offer_static_roots(void)
{
	uint64_t start = now_ns(), end;

	if (start < statics_due_ns)
		return;
	lgc_scan_static_roots();
	end = now_ns();
	statics_due_ns = end + STATICS_REST * (end - start);
}

/* What these roots lead to is marked while the program runs, which keeps the last pause short. */
static void give_head_start(void)
{
	lgc_collect_client_objects();
	lgc_stop_world();
	marking = true;
	lgc_scan_thread_roots();
	lgc_scan_client_objects();
	marking = false;
	lgc_start_world();
	offer_static_roots();
	lgc_flush_marks();
	lgc_trace(GCHEAP_TRACE_DONE, NULL, 0);
}

static void finish_marking(void)
{
	uint64_t start = now_ns();

	lgc_stop_world();
	lgc_trace(GCHEAP_TRACE_RESCAN, NULL, 0);
	marking = true;
	lgc_announce(GC_EVENT_MARK_START);
	lgc_scan_thread_roots();
	lgc_scan_static_roots();
	lgc_scan_client_objects();
	lgc_drain();
	marking = false;
	lgc_announce(GC_EVENT_MARK_END);

	lgc_clear_short_links();
	lgc_queue_finalizers();
	lgc_finish_links();

	lgc_trace(GCHEAP_TRACE_DONE, NULL, 0);
	lgc_withdraw_memory();
	lgc_start_world();
	last_pause_ns = now_ns() - start;
}

/* To the program's callbacks, a collection is this last step: nothing dies before it. */
static void finish_cycle(void)
{
	if (start_callback)
		start_callback();
	lgc_announce(GC_EVENT_START);
	lgc_with_libraries_held(finish_marking);
	lgc_announce(GC_EVENT_RECLAIM_START);
	lgc_forget_client_objects();
	statics_due_ns = 0;
	lgc_count_cycle(last_pause_ns);
	lgc_announce_finalizers();
	lgc_announce(GC_EVENT_RECLAIM_END);
	lgc_announce(GC_EVENT_END);
}

static void *answer_request(void *unused)
{
	switch (pending_request()) {
	case GCHEAP_CLIENT_ROOTS:
		lgc_with_libraries_held(give_head_start);
		break;
	case GCHEAP_CLIENT_FINISH:
		finish_cycle();
		break;
	}
	return NULL;
}

bool lgc_answer(void)
{
	int cancel_state, saved = errno;

	if (GC_dont_gc)
		return false;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lgc_with_registers_saved(answer_request, NULL);
	pthread_setcancelstate(cancel_state, NULL);
	/* The frames just left hold addresses that a later scan would take for roots. */
	GC_clear_stack(NULL);
	errno = saved;
	return true;
}

void lgc_poll(void)
{
	if (pending_request() && !GC_dont_gc && !no_automatic_cycles) {
		GC_alloc_lock();
		lgc_answer();
		GC_alloc_unlock();
	}
	lgc_dispatch_finalizers();
}

static bool run_cycle(GC_stop_func give_up, uint32_t flags)
{
	struct gcheap_wait wait = { .condition = GCHEAP_UNTIL_CYCLE };
	struct gcheap_word start = { .flags = flags };

	if (GC_dont_gc || give_up())
		return false;
	lgc_command(GCHEAP_START, &start);
	wait.value = start.value;
	while (lgc_try_command(GCHEAP_WAIT, &wait))
		if (give_up() || !lgc_answer())
			return false;
	return true;
}

/* With one answer for each such object, a cycle that paced itself would last for several heapfuls. */
void lgc_make_room(size_t size)
{
	struct gcheap_stats stats;

	if (size < GCHEAP_REGION_SIZE || no_automatic_cycles)
		return;
	lgc_command(GCHEAP_STATS, &stats);
	if (size > stats.capacity / 8 && stats.used + size > stats.capacity &&
	    stats.used - MIN(stats.live, stats.used) > size / 2)
		run_cycle(never_stop, GCHEAP_START_CONCURRENT);
}

int GC_try_to_collect(GC_stop_func give_up)
{
	bool collected;

	lgc_enter();
	GC_clear_stack(NULL);
	GC_alloc_lock();
	collected = run_cycle(give_up, 0);
	GC_alloc_unlock();
	lgc_dispatch_finalizers();
	return collected;
}

void GC_gcollect(void)
{
	GC_try_to_collect(GC_get_stop_func());
}

void GC_gcollect_and_unmap(void)
{
	GC_try_to_collect(never_stop);
}

int GC_collect_a_little(void)
{
	lgc_enter();
	GC_alloc_lock();
	lgc_answer();
	GC_alloc_unlock();
	lgc_dispatch_finalizers();
	return !GC_dont_gc && load_acquire(&lgc_heap.space.control->active);
}

void GC_start_incremental_collection(void)
{
	struct gcheap_word start = { .flags = GCHEAP_START_CONCURRENT };

	lgc_enter();
	GC_alloc_lock();
	if (GC_is_incremental_mode())
		lgc_command(GCHEAP_START, &start);
	GC_alloc_unlock();
}

void GC_disable(void)
{
	GC_alloc_lock();
	GC_dont_gc++;
	GC_alloc_unlock();
}

void GC_enable(void)
{
	GC_alloc_lock();
	GC_dont_gc--;
	GC_alloc_unlock();
}

int GC_is_disabled(void)
{
	return GC_dont_gc != 0;
}
