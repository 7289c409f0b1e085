// SPDX-License-Identifier: MIT
/* Tracepoints are the kernel's. The same phases are in the heap's events. */
#include "platform.h"

void plat_trace_phase(struct gc_platform *platform, const struct gcheap_event *event)
{
}

void plat_trace_flip(struct gc_platform *platform, u32 from_view, u32 to_view)
{
}

void plat_trace_fault(struct gc_platform *platform, u64 offset, bool write, bool healed, u64 ns)
{
}
