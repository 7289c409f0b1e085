// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The log: a ring of the latest events, which never waits for a reader.
 */
#include "base.h"

void gc_log_event(struct gc_heap *heap, struct gcheap_event *event)
{
	struct gc_log *log = &heap->log;

	scoped_guard(spinlock, &log->lock) {
		event->sequence = log->next;
		log->events[event->sequence % GC_NR_EVENTS] = *event;
		WRITE_ONCE(log->next, event->sequence + 1);
	}
	plat_trace_phase(heap->platform, event);
	/* Waking readers is not worth a stopped thread's time, and a cycle's end wakes everyone. */
	if (event->flags & (GCHEAP_EVENT_PAUSE | GCHEAP_EVENT_PART | GCHEAP_EVENT_CYCLE))
		return;
	if (atomic_read(&log->readers))
		gc_wake_waiters(heap);
	plat_notify(heap->platform);
}

bool gc_next_event(struct gc_heap *heap, u64 sequence, struct gcheap_event *event)
{
	struct gc_log *log = &heap->log;

	if (sequence >= READ_ONCE(log->next))
		return false;
	scoped_guard(spinlock, &log->lock) {
		if (log->next - sequence > GC_NR_EVENTS)
			sequence = log->next - GC_NR_EVENTS;
		*event = log->events[sequence % GC_NR_EVENTS];
	}
	return true;
}

void gc_count_reader(struct gc_heap *heap, int change)
{
	atomic_add(change, &heap->log.readers);
}
