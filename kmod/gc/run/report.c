// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What the driver and the threads record of their doings: events and counts.
 */
#include "run.h"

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

void gc_count_stall(struct gc_heap *heap, u64 ns)
{
	struct gc_counters *counters = &heap->run->counters;

	atomic64_inc(&counters->stalls);
	atomic64_add(ns, &counters->stall_total_ns);
	gc_raise_peak(&counters->stall_max_ns, ns);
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
	struct gc_counters *counters = &heap->run->counters;
	struct gcheap_event event = {
		.start_ns = lap->start_ns,
		.duration_ns = ktime_get_ns() - lap->start_ns,
		.used_before = lap->used,
		.used_after = gc_used_bytes(heap),
		.committed = (u64)READ_ONCE(heap->space->committed) << GCHEAP_REGION_SHIFT,
		.bytes_moved = atomic64_read(&heap->space->moved),
		.cycle = gc_cycle(heap)->number,
		.phase = phase,
		.flags = flags | (gc_terms(heap)->young ? GCHEAP_EVENT_YOUNG : 0),
	};

	/* Adding up the regions is not worth a stopped thread's time. */
	if (!(flags & (GCHEAP_EVENT_PAUSE | GCHEAP_EVENT_PART))) {
		struct gc_tallies totals = gc_totals(heap);

		counters->faults = totals.of[GC_FAULTS];
		counters->fault_ns = totals.of[GC_FAULT_NS];
	}
	event.faults = counters->faults;
	event.fault_ns = counters->fault_ns;
	strscpy(event.name, name, sizeof(event.name));
	gc_log_event(heap, &event);
}
