/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The gcheap trace events. `heap` is the gcheap-id of fdinfo.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gcheap

#if !defined(GCHEAP_TRACEPOINTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define GCHEAP_TRACEPOINTS_H

#include <linux/tracepoint.h>

#include <gcheap_abi.h>

/* clang-format off */
TRACE_DEFINE_ENUM(GCHEAP_MAPPED0);
TRACE_DEFINE_ENUM(GCHEAP_MAPPED1);
TRACE_DEFINE_ENUM(GCHEAP_REMAPPED);

#define show_view(view)						\
	__print_symbolic(view, { GCHEAP_MAPPED0, "mapped0" },	\
			 { GCHEAP_MAPPED1, "mapped1" }, { GCHEAP_REMAPPED, "remapped" })

#define show_event_flags(flags)								\
	__print_flags(flags, "|", { GCHEAP_EVENT_PAUSE, "pause" },			\
		      { GCHEAP_EVENT_PART, "part" }, { GCHEAP_EVENT_CYCLE, "cycle" },	\
		      { GCHEAP_EVENT_YOUNG, "young" })

TRACE_EVENT(gcheap_phase,
	TP_PROTO(u64 heap, const struct gcheap_event *event),
	TP_ARGS(heap, event),
	TP_STRUCT__entry(__field(u64, heap)
			 __field(u64, ns)
			 __field(u64, used_before)
			 __field(u64, used_after)
			 __field(u64, committed)
			 __field(u32, cycle)
			 __field(u16, phase)
			 __field(u16, flags)
			 __array(char, name, GCHEAP_NAME_SIZE)),
	TP_fast_assign(__entry->heap = heap;
		       __entry->ns = event->duration_ns;
		       __entry->used_before = event->used_before;
		       __entry->used_after = event->used_after;
		       __entry->committed = event->committed;
		       __entry->cycle = event->cycle;
		       __entry->phase = event->phase;
		       __entry->flags = event->flags;
		       strscpy_pad(__entry->name, event->name, GCHEAP_NAME_SIZE);),
	TP_printk("heap=%llu cycle=%u name=\"%s\" ns=%llu used=%llu->%llu committed=%llu flags=%s",
		  __entry->heap, __entry->cycle, __entry->name, __entry->ns, __entry->used_before,
		  __entry->used_after, __entry->committed, show_event_flags(__entry->flags))
);

TRACE_EVENT(gcheap_flip,
	TP_PROTO(u64 heap, u32 from, u32 to),
	TP_ARGS(heap, from, to),
	TP_STRUCT__entry(__field(u64, heap)
			 __field(u32, from)
			 __field(u32, to)),
	TP_fast_assign(__entry->heap = heap;
		       __entry->from = from;
		       __entry->to = to;),
	TP_printk("heap=%llu from=%s to=%s", __entry->heap, show_view(__entry->from),
		  show_view(__entry->to))
);

TRACE_EVENT(gcheap_fault,
	TP_PROTO(u64 heap, u64 offset, bool write, bool healed, u64 ns),
	TP_ARGS(heap, offset, write, healed, ns),
	TP_STRUCT__entry(__field(u64, heap)
			 __field(u64, offset)
			 __field(u64, ns)
			 __field(bool, write)
			 __field(bool, healed)),
	TP_fast_assign(__entry->heap = heap;
		       __entry->offset = offset;
		       __entry->ns = ns;
		       __entry->write = write;
		       __entry->healed = healed;),
	TP_printk("heap=%llu offset=0x%llx write=%d healed=%d ns=%llu", __entry->heap,
		  __entry->offset, __entry->write, __entry->healed, __entry->ns)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE tracepoints
#include <trace/define_trace.h>
