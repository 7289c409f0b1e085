/* SPDX-License-Identifier: MIT */
/*
 * A garbage-collected heap for C and C++. gcheap(7) is the overview.
 *
 * Only a call that takes a gch_thread * can move objects. A heap pointer that is used after such a
 * call must sit in a root or in a heap object. Let the call stand alone in its statement, as
 * `local = call(...)`: in `n->left = build(t)`, C may read n first.
 *
 * A call that gives a status gives 0, or -1 with errno set and a reason in gch_error().
 */
#ifndef GCHEAP_H
#define GCHEAP_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <gcheap_inline.h>

#pragma GCC visibility push(default)

typedef struct gch_heap gch_heap;
typedef struct gch_thread gch_thread;
typedef struct gch_ref gch_ref;
typedef uint32_t gch_type;
typedef uintptr_t gch_mark;

/** gch_open() - a new heap, or NULL; $GCHEAP_OPTIONS overrides @options, which may be NULL */
gch_heap *gch_open(const char *options);
/** gch_close() - free the heap with all its objects, and detach its threads */
void gch_close(gch_heap *heap);
/** gch_error() - why this thread's last failed call failed */
const char *gch_error(void);

/** gch_attach() - let the calling thread use the heap; NULL on error */
gch_thread *gch_attach(gch_heap *heap);
/** gch_detach() - drop the thread and its roots; safe inside a GCH_ROOTS() block */
void gch_detach(gch_thread *thread);
/** gch_block() - let cycles go on alone: touch no root, and only pinned bytes; keeps errno */
void gch_block(gch_thread *thread);
/** gch_unblock() - end gch_block(), on any system thread; keeps errno */
void gch_unblock(gch_thread *thread);
/** gch_mutex_lock() - pthread_mutex_lock(), blocked while it waits */
int gch_mutex_lock(gch_thread *thread, pthread_mutex_t *mutex);
/** gch_cond_wait() - pthread_cond_wait(), blocked while it waits */
int gch_cond_wait(gch_thread *thread, pthread_cond_t *cond, pthread_mutex_t *mutex);

void gch_poll_slow(gch_thread *thread);

/** gch_poll() - a safepoint, for long loops that do not allocate */
static inline void gch_poll(gch_thread *thread)
{
	uint32_t asked = __atomic_load_n(&thread->record.poll, __ATOMIC_RELAXED);

	if (__builtin_expect((asked | thread->always_poll) != 0, 0))
		gch_poll_slow(thread);
}

/**
 * struct gch_layout - where a type's references are
 * @name: for messages and tools
 * @size: of the fixed part; may be 0
 * @refs: byte offsets of its reference slots
 * @nrefs: how many
 * @elem_size: of an element of the array that starts at offset @size, or 0 for no array
 * @elem_refs: byte offsets of the reference slots within an element
 * @nelem_refs: how many
 */
struct gch_layout {
	const char *name;
	size_t size;
	const size_t *refs;
	size_t nrefs;
	size_t elem_size;
	const size_t *elem_refs;
	size_t nelem_refs;
};

/** gch_define() - a type with a copy of @layout, or 0 */
gch_type gch_define(gch_heap *heap, const struct gch_layout *layout);
gch_type gch_define_struct(gch_heap *heap, const char *name, size_t size, int nrefs, ...);

/* GCH_DEFINE(heap, struct node, left, right) defines a struct by naming up to 31 references. */
#define GCH_DEFINE(heap, ...) gch_define_struct(heap, GCH_DESCRIBE(__VA_ARGS__))

void *gch_alloc_slow(gch_thread *thread, gch_type type);

/** gch_alloc() - a zeroed object, or NULL with ENOMEM when the heap is full */
static inline void *gch_alloc(gch_thread *thread, gch_type type)
{
	if (__builtin_expect(type < thread->nr_runs, 1)) {
		struct gch_run *run = &thread->runs[type];
		char *object = run->cursor;

		if (__builtin_expect(object != run->limit, 1)) {
			run->cursor = object + run->size;
			if (!object)
				__builtin_unreachable();
			return object;
		}
	}
	return gch_alloc_slow(thread, type);
}

/** gch_alloc_array() - an object of an array type, with @count elements */
void *gch_alloc_array(gch_thread *thread, gch_type type, size_t count);
/** gch_alloc_refs() - an array of @count reference slots */
void *gch_alloc_refs(gch_thread *thread, size_t count);
/** gch_alloc_bytes() - @size bytes that hold no references */
void *gch_alloc_bytes(gch_thread *thread, size_t size);
/** gch_type_of() - the type of the object that @object points into; 0 outside every heap */
gch_type gch_type_of(const void *object);
/** gch_length() - the count or size that was asked for; 0 unless the object is an array */
size_t gch_length(const void *object);

/* GCH_ROOTS(t, &a, &b) makes up to 32 variables roots until the end of the enclosing block. */
#define GCH_ROOTS(thread, ...) GCH_CHECKED_FRAME(thread, __VA_ARGS__)

/* `count` slots, one every `stride` bytes from `base`. It is read afresh at each safepoint. */
struct gch_range {
	void *base;
	size_t count, stride;
};

/* GCH_ROOT_RANGE(t, &range) is like GCH_ROOTS(), for the slots of a struct gch_range. */
#define GCH_ROOT_RANGE(thread, range) \
	GCH_FRAME(thread, GCHEAP_FRAME_RANGE, 1, gch_range_address(range))

/** gch_roots_save() - note the thread's roots, before setjmp() */
static inline gch_mark gch_roots_save(gch_thread *thread)
{
	return (gch_mark)thread->record.frames;
}

/** gch_roots_restore() - drop the roots of the blocks that longjmp() has left */
static inline void gch_roots_restore(gch_thread *thread, gch_mark mark)
{
	thread->record.frames = mark;
}

/** gch_add_roots() - make @count words at @slots, outside the heap, roots */
int gch_add_roots(gch_heap *heap, void *slots, size_t count);
/** gch_remove_roots() - undo gch_add_roots() */
int gch_remove_roots(gch_heap *heap, void *slots);

/** gch_pin() - keep @object alive, and give a lasting address for its non-reference bytes; nests */
void *gch_pin(gch_heap *heap, void *object);
/** gch_unpin() - undo one gch_pin(), given what it returned; works from any thread */
void gch_unpin(gch_heap *heap, void *pinned);

enum gch_strength {
	GCH_SOFT,
	GCH_WEAK,
	GCH_PHANTOM
};

/** gch_ref_new() - a reference, itself a heap object, that does not keep @target alive */
gch_ref *gch_ref_new(gch_thread *thread, void *target, enum gch_strength strength);
/** gch_ref_get() - the target or key; NULL once cleared, and always for a phantom */
void *gch_ref_get(gch_heap *heap, gch_ref *ref);
/** gch_ref_cleared() - whether the target is gone; keeps nothing alive */
int gch_ref_cleared(gch_heap *heap, gch_ref *ref);
/** gch_ephemeron_new() - a reference that keeps @value alive while @key lives by another path */
gch_ref *gch_ephemeron_new(gch_thread *thread, void *key, void *value);
/** gch_ephemeron_value() - the value; NULL once cleared */
void *gch_ephemeron_value(gch_heap *heap, gch_ref *ref);
/** gch_finalize() - queue @object once it is unreachable; may be asked again afterwards */
int gch_finalize(gch_heap *heap, void *object);
/** gch_next_finalized() - take an object from that queue; NULL if there is none */
void *gch_next_finalized(gch_thread *thread);

/** gch_collect() - run a fresh full cycle; references are cleared and queued when it returns */
int gch_collect(gch_thread *thread);
/** gch_account() - tell pacing of memory that finalizers would free, or have freed if negative */
void gch_account(gch_heap *heap, ptrdiff_t external_bytes);

/* Sizes are in bytes, and times in nanoseconds. gch_stats(3) explains each field. */
struct gch_stats {
	uint64_t cycles, used, max;
	uint64_t committed, peak_committed;
	uint64_t young_cycles;
	uint64_t pauses, pause_total_ns, pause_max_ns;
	uint64_t stalls, stall_max_ns;
	uint64_t faults, heal_faults, write_faults, fault_ns;
	uint64_t snapshots, bytes_moved, bytes_allocated, flips;
	uint64_t capacity, live, metadata, threads;
	uint64_t pages_healed, pages_greyed, pages_rescanned, mark_overflows;
	uint64_t bytes_promoted, mixed_cycles, evacuation_failures;
	uint64_t backoffs, work_ns;
	uint64_t collector, phase, good_view, next_event;
	uint64_t incremental_markings, fallbacks, pages_copied_ahead, stall_total_ns;
	uint64_t engine, tracking, pages_gathered;
	uint64_t reserved[5];
};

/* C++ warns of a function with a struct's name, as it would of stat(). */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/** gch_stats() - read the heap's counters; works from any thread */
int gch_stats(gch_heap *heap, struct gch_stats *stats);
#pragma GCC diagnostic pop
/** gch_stats_reset_peaks() - start pause_max_ns and stall_max_ns afresh */
int gch_stats_reset_peaks(gch_heap *heap);

/** gch_fd() - polls readable while objects are queued, or a cycle has ended unacknowledged */
int gch_fd(gch_heap *heap);
/** gch_acknowledge() - the cycles that have ended so far no longer make gch_fd() readable */
int gch_acknowledge(gch_heap *heap);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
