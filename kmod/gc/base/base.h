/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The ground floor: the heap's handle, the collector's own memory, failure, waking and the log.
 *
 * kmod/gc is a building. A folder calls only the folders below it, offers its calls in the header
 * that has its name, and alone writes its state:
 *
 *   8  api                     commands, refills, statistics, fork
 *   7  collectors              one file each
 *   6  eden, conservative      evacuation pauses; marking with a library that finds the roots
 *   5  phases, pace            what a cycle can do; when it starts and how large the heap is
 *   4  run                     threads, safepoints, roots, the driver of a cycle, sharing work
 *   3  barrier                 faults, write tracking, pins
 *   2  mark                    the tracer, the grey set, ephemerons, finalizers
 *   1  space                   regions, blocks, types, cells, grants, page states, forwarding
 *   0  base
 *
 * Locks, outermost first:
 *
 *   conservative.lock, roots.lock, finalizers.lock, run.lock, types.lock  user memory may be touched
 *   the mapper                                                            but not from here on
 *   a region's lock
 *   space.lock, marking.lock, ephemerons.lock, marking.foreign_lock, pacer.lock, eden.lock
 *
 * A fault takes only those below the mapper, so it never waits for anyone who is waiting for it.
 */
#ifndef GC_BASE_H
#define GC_BASE_H

#include <linux/atomic.h>
#include <linux/cleanup.h>
#include <linux/errno.h>
#include <linux/ktime.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "../platform.h"

#define GC_MIB	     (1ULL << 20)
#define GC_NR_EVENTS 512U

/**
 * struct gc_traits - what the mechanisms have to allow for throughout a heap's life
 * @compacts: objects move, so blocks are kept back for destinations and pools are kept apart
 * @ambiguous: any word may look like a reference, and one into the raw view is one
 * @self_stopping: no thread attaches. The library stops them, and grants last until it does.
 */
struct gc_traits {
	bool compacts;
	bool ambiguous;
	bool self_stopping;
};

struct gc_log {
	spinlock_t lock;
	struct gcheap_event *events;
	u64 next;
	atomic_t readers; /* that are waiting for an event */
};

/* A floor sees the state of those below it, since only their headers say what it is. */
struct gc_heap {
	struct gcheap_config config;
	struct gc_traits traits;
	struct gc_platform *platform;
	int dead; /* the error that commands give */

	struct gc_space *space;
	struct gc_marking *marking;
	struct gc_barrier *barrier;
	struct gc_run *run;
	struct gc_phases *phases;
	struct gc_pacer *pacer;
	struct gc_eden *eden;
	struct gc_conservative *conservative;
	struct gc_policy *policy;

	atomic_t changes __aligned(64);
	wait_queue_head_t worker_queue;
	wait_queue_head_t volunteer_queue; /* the waiting threads that are woken to help */
	wait_queue_head_t waiter_queue;	   /* the rest */
	atomic64_t metadata;
	struct gc_log log;
};

/* heap.c */

/** gc_base_init() - the first step in making a heap, which starts zeroed */
int gc_base_init(struct gc_heap *heap, struct gc_platform *platform,
		 const struct gcheap_config *config, struct gc_traits traits);
void gc_base_destroy(struct gc_heap *heap);
/** gc_break() - stop the heap for good, and tell the program why; touches user memory */
__printf(2, 3) void gc_break(struct gc_heap *heap, const char *format, ...);

void gc_tell_word(struct gc_heap *heap, size_t offset, u32 value);
/* gc_tell() - set a field of the control block. */
#define gc_tell(heap, field, value) \
	gc_tell_word(heap, offsetof(struct gcheap_control, field), value)

static inline int gc_dead(const struct gc_heap *heap)
{
	return READ_ONCE(heap->dead);
}

/* gc_breathe() - for a loop whose length the program chooses; -EINTR if it is to be given up. */
static inline int gc_breathe(const struct gc_heap *heap)
{
	cond_resched();
	return fatal_signal_pending(current) || gc_dead(heap) ? -EINTR : 0;
}

static inline bool gc_has_flag(const struct gc_heap *heap, u32 flag)
{
	return heap->config.flags & flag;
}

static inline void gc_raise_peak(atomic64_t *peak, s64 value)
{
	s64 old = atomic64_read(peak);

	while (old < value && !atomic64_try_cmpxchg(peak, &old, value))
		;
}

/* memory.c */

/** gc_alloc() - zeroed memory for the collector's own use, or NULL */
void *gc_alloc(struct gc_heap *heap, size_t size);
/** gc_free() - undo gc_alloc(); @memory may be NULL */
void gc_free(struct gc_heap *heap, void *memory, size_t size);

/* A growing array of words. All zeroes is an empty one. */
struct gc_vector {
	u64 *items;
	size_t count;
	size_t capacity;
};

/** gc_vector_reserve() - make room for @capacity items in all; false if there is no memory */
bool gc_vector_reserve(struct gc_heap *heap, struct gc_vector *vector, size_t capacity);
/** gc_vector_append() - add @count items, or none if there is no memory */
bool gc_vector_append(struct gc_heap *heap, struct gc_vector *vector, const u64 *items,
		      size_t count);
/** gc_vector_sort() - put the items in rising order, and drop repeats */
void gc_vector_sort(struct gc_vector *vector);
/** gc_vector_free() - leave it empty */
void gc_vector_free(struct gc_heap *heap, struct gc_vector *vector);

static inline bool gc_vector_push(struct gc_heap *heap, struct gc_vector *vector, u64 item)
{
	return gc_vector_append(heap, vector, &item, 1);
}

/* wake.c */

/** gc_changed() - make those who are about to sleep look again */
void gc_changed(struct gc_heap *heap);
void gc_wake_workers(struct gc_heap *heap);
/** gc_wake_helpers() - the workers, and the few waiting threads that help them */
void gc_wake_helpers(struct gc_heap *heap);
void gc_wake_waiters(struct gc_heap *heap);
/** gc_forget_sleepers() - after fork(), in the child, which has none of them */
void gc_forget_sleepers(struct gc_heap *heap);
/** gc_sleep() - for up to @ns, unless gc_heap.changes is no longer @changes */
void gc_sleep(struct gc_heap *heap, wait_queue_head_t *queue, int changes, u64 ns);

/* log.c */

/** gc_log_event() - number @event and keep it */
void gc_log_event(struct gc_heap *heap, struct gcheap_event *event);
/** gc_next_event() - the event numbered @sequence, or the oldest after it that is still kept */
bool gc_next_event(struct gc_heap *heap, u64 sequence, struct gcheap_event *event);
/** gc_count_reader() - a thread starts (1) or stops (-1) waiting for an event */
void gc_count_reader(struct gc_heap *heap, int change);

#endif
