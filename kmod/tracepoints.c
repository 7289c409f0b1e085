// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Turns the collector's reports into trace events.
 */
#include "device.h"

#define CREATE_TRACE_POINTS
#include "tracepoints.h"

void plat_trace_phase(struct gc_platform *platform, const struct gcheap_event *event)
{
	trace_gcheap_phase(platform->id, event);
}

void plat_trace_flip(struct gc_platform *platform, u32 from_view, u32 to_view)
{
	trace_gcheap_flip(platform->id, from_view, to_view);
}

void plat_trace_fault(struct gc_platform *platform, u64 offset, bool write, bool healed, u64 ns)
{
	trace_gcheap_fault(platform->id, offset, write, healed, ns);
}
