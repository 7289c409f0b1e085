/* SPDX-License-Identifier: MIT */
/*
 * What the files of libgc.so.1 share. The exported functions are declared by libgc's own headers,
 * so the compiler checks each against the interface that programs were built for.
 *
 * One lock, libgc's "allocation lock", guards every table here and every command that can wait.
 * Whoever holds it may stop the other threads. While they stand still it must not call malloc(),
 * stdio or anything else whose lock one of them may hold.
 */
#ifndef LGC_LIBGC_H
#define LGC_LIBGC_H

#define GC_BUILD
#define GC_DLL
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS

#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include "space.h"
#include "table.h"

#pragma GCC visibility push(hidden)

#define LGC_WORD sizeof(GC_word)

/* Defines the getter and the setter of a variable that the lock guards. */
#define LGC_LOCKED_SETTING(type, name, variable) \
	void GC_set_##name(type value)           \
	{                                        \
		GC_alloc_lock();                 \
		(variable) = value;              \
		GC_alloc_unlock();               \
	}                                        \
	type GC_get_##name(void)                 \
	{                                        \
		type value;                      \
		GC_alloc_lock();                 \
		value = (variable);              \
		GC_alloc_unlock();               \
		return value;                    \
	}                                        \
	struct needs_a_semicolon

/* The same for one that libgc leaves to the program to synchronize. */
#define LGC_SETTING(type, name, variable) \
	void GC_set_##name(type value)    \
	{                                 \
		(variable) = value;       \
	}                                 \
	type GC_get_##name(void)          \
	{                                 \
		return variable;          \
	}                                 \
	struct needs_a_semicolon

/* heap.c: the heap behind it all. Until GC_init() its extent is 0, so no address is in it. */

struct lgc_heap {
	struct gch_space space;
	size_t extent;	/* of all the views */
	size_t padding; /* 1 if a pointer just past an object must keep it alive */
	unsigned int stress;
};

extern struct lgc_heap lgc_heap;

static inline bool lgc_in_heap(const void *address)
{
	return (uintptr_t)address - lgc_heap.space.config.base < lgc_heap.extent;
}

/** lgc_try_command() - 0, or the errno of a failure that the caller can meet; leaves errno alone */
int lgc_try_command(unsigned int command, void *argument);
/** lgc_command() - the same for a command whose failure is fatal */
void lgc_command(unsigned int command, void *argument);
/** lgc_quick_command() - the same for one that never waits for the cycle, and so needs no lock */
void lgc_quick_command(unsigned int command, void *argument);
/** lgc_inherit_heap() - in the child of a fork(), change to the copy if it was @frozen */
void lgc_inherit_heap(bool frozen);

/* settings.c */

/** lgc_configure() - before the heap exists: apply the GC_* variables and what the program set */
void lgc_configure(struct gcheap_config *config);
/** lgc_apply_sizes() - under the lock: tell the heap the sizes that were asked for */
void lgc_apply_sizes(void);
size_t lgc_min_heap_size(void);

/* kinds.c */

enum lgc_builtin_kind {
	LGC_ATOMIC = GC_I_PTRFREE,
	LGC_NORMAL = GC_I_NORMAL,
	LGC_UNCOLLECTABLE,
	LGC_ATOMIC_UNCOLLECTABLE,
	LGC_RAW, /* scanned like LGC_NORMAL, and in the raw view */
};

#define LGC_MAX_KINDS 4096

/**
 * struct lgc_kind - how some objects are scanned; each kind is one type of the heap
 * @descriptor: as gc_mark.h has it
 * @stride: if not 0, @descriptor describes each element of this size
 * @add_size: the object's size is added to @descriptor
 * @uncollectable: each object is a root until it is freed
 * @client: the collector cannot scan these objects, and hands them to lgc_scan_object()
 * @type: the heap's
 * @tail: bytes at the end of a slot that the type cannot scan
 * @least: the smallest slot that the type fits
 */
struct lgc_kind {
	GC_word descriptor;
	size_t stride;
	bool add_size;
	bool uncollectable;
	bool client;
	uint32_t type;
	uint32_t tail;
	size_t least;
};

extern struct lgc_kind lgc_kinds[LGC_MAX_KINDS];

void lgc_define_builtin_kinds(void);
/** lgc_define_kind() - from the first four fields of @kind; its number, or -1 if there is no room */
int lgc_define_kind(const struct lgc_kind *kind);
/** lgc_check_kind() - @kind, which came from the program */
unsigned int lgc_check_kind(int kind);
unsigned int lgc_kind_of_type(uint32_t type);
/** lgc_long_descriptor() - one for a bitmap of @words bits, too long for GC_DS_BITMAP */
GC_word lgc_long_descriptor(const GC_word *bitmap, size_t words);
/** lgc_fixed_extent() - the words that @descriptor covers, or -1 if that depends on the object */
long lgc_fixed_extent(GC_word descriptor);
/** lgc_may_point() - whether such a descriptor says that a word within its extent is scanned */
bool lgc_may_point(GC_word descriptor, size_t word);
GC_mark_proc lgc_mark_proc(GC_word descriptor);

static inline GC_word lgc_proc_env(GC_word descriptor)
{
	return descriptor >> (GC_DS_TAG_BITS + GC_LOG_MAX_MARK_PROCS);
}

/* objects.c */

struct lgc_object {
	char *start; /* NULL if there is none */
	size_t size;
	unsigned int kind;
};

struct lgc_object lgc_find_object(const void *address);
/** lgc_require_object() - the same for an argument of @call, which is fatal if it is no object */
struct lgc_object lgc_require_object(const void *address, const char *call);
/** lgc_keep() - make a new object a root until GC_free(); false if there is no memory to */
bool lgc_keep(void *object);
void lgc_scan_uncollectable(void);

/* alloc.c */

struct lgc_thread;

void *lgc_alloc(size_t size, unsigned int kind);
/** lgc_recycle() - offer a freed and cleared object to later allocations of this cycle */
void lgc_recycle(const struct lgc_object *object);
/** lgc_withdraw_memory() - forget all that was granted or freed; no other thread is running */
void lgc_withdraw_memory(void);
/** lgc_free_runs() - before @thread's record goes */
void lgc_free_runs(struct lgc_thread *thread) __attribute__((nonnull));

/* raw.c */

/** lgc_raw_address() - under the lock: where @object is in the raw view; NULL without memory */
void *lgc_raw_address(void *object);
/** lgc_scan_raw() - the mark procedure of LGC_RAW */
struct GC_ms_entry *lgc_scan_raw(GC_word *object, struct GC_ms_entry *top,
				 struct GC_ms_entry *limit, GC_word environment);

/* mark.c: all under the lock, while the cycle waits for the library. */

size_t lgc_trace(enum gcheap_trace_op op, void *words, size_t count);
void lgc_mark(const void *address);
void lgc_scan(const void *from, const void *to);
/** lgc_scan_object() - mark what the object points to; with @but_itself, other objects only */
void lgc_scan_object(void *address, bool but_itself);
/** lgc_flush_marks() - hand over what the three above have gathered */
void lgc_flush_marks(void);
/** lgc_collect_client_objects() - set aside those that are marked by now; threads may be running */
void lgc_collect_client_objects(void);
/** lgc_scan_client_objects() - scan those set aside, and earlier ones with a mark procedure */
void lgc_scan_client_objects(void);
/** lgc_drain() - mark until nothing new is found */
void lgc_drain(void);
void lgc_forget_client_objects(void);
/**
 * lgc_visit_unmarked() - visit the items of @map that point to an unmarked object
 * @map: the map
 * @field: the offset of that pointer in an item
 * @visit: may remove its item
 */
void lgc_visit_unmarked(struct lgc_map *map, size_t field,
			void (*visit)(struct lgc_map *map, void *item));

/* roots.c */

/** lgc_with_libraries_held() - call @work while no library can come or go */
void lgc_with_libraries_held(void (*work)(void));
void lgc_scan_static_roots(void);
/** lgc_scan_thread_roots() - stacks, registers, thread-local storage and the program's callback */
void lgc_scan_thread_roots(void);

/* cycle.c */

/** lgc_answer() - under the lock: do what the cycle is waiting for; false if that is disabled */
bool lgc_answer(void);
/** lgc_make_room() - under the lock: collect first, if an object is huge beside the heap */
void lgc_make_room(size_t size);
/** lgc_poll() - without the lock: answer the cycle, and see to finalizers */
void lgc_poll(void);
void lgc_announce(GC_EventType event);

/* links.c and finalize.c */

void lgc_clear_short_links(void);
void lgc_finish_links(void);
void lgc_scan_finalizer_roots(void);
/** lgc_queue_finalizers() - queue those that are due, and mark all that the others need */
void lgc_queue_finalizers(void);
/** lgc_announce_finalizers() - after that, with threads running again and the lock still held */
void lgc_announce_finalizers(void);
/** lgc_dispatch_finalizers() - without the lock: run the queue, or tell the program to */
void lgc_dispatch_finalizers(void);

/* stats.c */

void lgc_count_freed(size_t size);
/** lgc_inherit_count() - in the child of a fork(), whose copy counts from 0, go on from @allocated */
void lgc_inherit_count(size_t allocated);
/** lgc_count_cycle() - under the lock, once marking has ended */
void lgc_count_cycle(uint64_t pause_ns);
/** lgc_notice_heap_size() - under the lock: tell the program if the size has changed */
void lgc_notice_heap_size(void);

/* report.c */

extern bool lgc_print_stats;

void lgc_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
/** lgc_warn() - through the program's warning procedure; @format takes one word */
void lgc_warn(const char *format, GC_word argument);
void lgc_die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

#pragma GCC visibility pop

#endif
