// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What the driver and the threads record of their doings: events and counts.
 */
#include "run.h"

/* Stalls come by the thousand, so one event stands for those of about this long. */
#define STALLS_SPAN_NS (10 * NSEC_PER_MSEC)

struct gc_lap gc_lap(struct gc_heap *heap)
{
	return (struct gc_lap){ ktime_get_ns(), atomic64_read(&heap->space->used) };
}

void gc_count_pause(struct gc_heap *heap, u64 ns)
{
	atomic64_inc(&heap->run->counters.pauses);
	atomic64_add(ns, &heap->run->counters.pause_total_ns);
	gc_raise_peak(&heap->run->counters.pause_max_ns, ns);
}

static struct gcheap_event event_for_now(struct gc_heap *heap, const char *name)
{
	struct gcheap_event event = {
		.used_after = gc_used_bytes(heap),
		.committed = (u64)READ_ONCE(heap->space->committed) << GCHEAP_REGION_SHIFT,
		.faults = READ_ONCE(heap->run->counters.faults),
		.fault_ns = READ_ONCE(heap->run->counters.fault_ns),
		.bytes_moved = atomic64_read(&heap->space->moved),
	};

	strscpy(event.name, name, sizeof(event.name));
	return event;
}

void gc_log_stalls(struct gc_heap *heap)
{
	struct gcheap_event event = event_for_now(heap, "Allocation Stalls");
	struct gc_stalls *stalls = &heap->run->stalls;

	scoped_guard(spinlock, &stalls->lock) {
		event.start_ns = stalls->start_ns;
		event.duration_ns = stalls->end_ns - stalls->start_ns;
		event.stalled_ns = stalls->total_ns;
		stalls->total_ns = 0;
	}
	event.cycle = READ_ONCE(heap->run->schedule.started) - 1;
	event.flags = GCHEAP_EVENT_STALL;
	if (event.stalled_ns)
		gc_log_event(heap, &event);
}

void gc_count_stall(struct gc_heap *heap, u64 start_ns)
{
	struct gc_counters *counters = &heap->run->counters;
	struct gc_stalls *stalls = &heap->run->stalls;
	u64 now = ktime_get_ns(), span_ns;

	atomic64_inc(&counters->stalls);
	atomic64_add(now - start_ns, &counters->stall_total_ns);
	gc_raise_peak(&counters->stall_max_ns, now - start_ns);
	scoped_guard(spinlock, &stalls->lock) {
		stalls->start_ns = stalls->total_ns ? min(stalls->start_ns, start_ns) : start_ns;
		stalls->end_ns = max(stalls->end_ns, now);
		stalls->total_ns += now - start_ns;
		span_ns = stalls->end_ns - stalls->start_ns;
	}
	if (span_ns >= STALLS_SPAN_NS || !READ_ONCE(heap->run->schedule.cycle))
		gc_log_stalls(heap);
}

void gc_reset_peaks(struct gc_heap *heap)
{
	atomic64_set(&heap->run->counters.pause_max_ns, 0);
	atomic64_set(&heap->run->counters.stall_max_ns, 0);
}

void gc_acknowledge(struct gc_heap *heap)
{
	WRITE_ONCE(heap->run->counters.acknowledged, READ_ONCE(heap->run->schedule.ended));
	plat_notify(heap->platform);
}

void gc_log(struct gc_heap *heap, const struct gc_lap *lap, const char *name, u8 phase, u16 flags)
{
	u64 now = ktime_get_ns();
	struct gcheap_event event;

	/* Adding up the regions is not worth a stopped thread's time. */
	if (!(flags & (GCHEAP_EVENT_PAUSE | GCHEAP_EVENT_PART))) {
		struct gc_tallies totals = gc_totals(heap);

		WRITE_ONCE(heap->run->counters.faults, totals.of[GC_FAULTS]);
		WRITE_ONCE(heap->run->counters.fault_ns, totals.of[GC_FAULT_NS]);
	}
	event = event_for_now(heap, name);
	event.start_ns = lap->start_ns;
	event.duration_ns = now - lap->start_ns;
	event.used_before = lap->used;
	event.cycle = gc_cycle(heap)->number;
	event.phase = phase;
	event.flags = flags | (gc_terms(heap)->young ? GCHEAP_EVENT_YOUNG : 0);
	gc_log_event(heap, &event);
}
