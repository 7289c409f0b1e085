/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The seam between the collector and the engine that runs it: the module or the hosted library.
 * The engine defines the plat_ functions and calls the gc_ ones. Locks, waits and access to user
 * memory come from the kernel's headers, or from stand-ins on the hosted include path.
 */
#ifndef GC_PLATFORM_H
#define GC_PLATFORM_H

#include <linux/types.h>

#include <gcheap_abi.h>

struct gc_heap;
struct gc_platform; /* the engine's state for one heap */
struct gc_frames;   /* the memory of one region */

/**
 * struct gc_mapper - the right to add page-table entries, which is taken before any region's lock
 * @platform: the heap's engine
 * @context: the engine's own
 * @error: set by the engine when a page could not be mapped; a later fault will try again
 */
struct gc_mapper {
	struct gc_platform *platform;
	void *context;
	int error;
};

/**
 * struct gc_engine - what an engine can do
 * @id: enum gcheap_engine
 * @has_views: it has four views, and calls gc_fault(). If not, the heap is ordinary memory at the
 *	first view's address, the collector sees it there too, and objects move only in pauses.
 * @fails_syscalls: a system call fails on a page that is absent or write-protected
 */
struct gc_engine {
	u8 id;
	bool has_views;
	bool fails_syscalls;
};

extern const struct gc_engine plat_engine;

/** plat_alloc() - zeroed memory charged to the heap's owner, or NULL; may sleep */
void *plat_alloc(struct gc_platform *platform, size_t size);
/** plat_free() - undo plat_alloc() of @size bytes; @memory is not NULL */
void plat_free(struct gc_platform *platform, void *memory, size_t size);

/** plat_commit() - zeroed frames for region @index, or NULL; the collector sees them at *@memory */
struct gc_frames *plat_commit(struct gc_platform *platform, u32 index, void **memory);
/** plat_release() - take @frames out of all four views, and then free them */
void plat_release(struct gc_platform *platform, struct gc_frames *frames);

/** plat_map_begin() - fill in @mapper. User memory is not touched until plat_map_end(). */
void plat_map_begin(struct gc_platform *platform, struct gc_mapper *mapper);
void plat_map_end(struct gc_mapper *mapper);

/**
 * struct gc_extent - whole pages of one region, in one view
 * @frames: the region's
 * @view: enum gcheap_view
 * @offset: from the start of the heap
 * @size: in bytes
 */
struct gc_extent {
	struct gc_frames *frames;
	u32 view;
	u64 offset;
	u64 size;
};

/*
 * Without views a committed page is always there, and no page is ever made read-only. plat_map() is
 * then a hint that pages will be written, and plat_protect() that their writes need not be seen until
 * after the next plat_gather(). Only under GCHEAP_STRESS does plat_unmap() come, to make any access
 * fail until plat_map(); extent->frames may be NULL in either.
 */

/** plat_map() - map pages that should be absent; any that are present gain write access if asked */
void plat_map(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable);
/** plat_protect() - change present pages; on return no CPU can write to one made read-only */
void plat_protect(struct gc_mapper *mapper, const struct gc_extent *extent, bool writable);
/** plat_unmap() - on return no CPU can reach the pages through this view */
void plat_unmap(struct gc_platform *platform, const struct gc_extent *extent);

/**
 * plat_tracking() - the enum gcheap_tracking by which writes are best seen; it may change at any time
 * @platform: the heap's engine
 * @write_ns: set to what the program pays, unseen by gc_fault(), for a write that is gathered later
 */
u8 plat_tracking(struct gc_platform *platform, u32 *write_ns);

/**
 * plat_gather() - find the pages that have been written, without ever making a write wait
 * @platform: the heap's engine, whose tracking is or was GCHEAP_DIRTY_BITS or GCHEAP_ASYNC_PROTECTION
 * @extent: in the good view; its region's lock is held
 * @written: gains a bit, counted from the region's start, for each page that may have been written
 * @clear: the pages are to count as unwritten from now on; an engine may do so in any case
 *
 * A page that was never cleared counts as written, and so does every page if the engine cannot tell.
 * Rule "cleared before scanned": a write to a cleared page is visible on return, or is gathered later.
 */
void plat_gather(struct gc_platform *platform, const struct gc_extent *extent,
		 unsigned long *written, bool clear);

/** plat_thread_exists() - whether the calling process has a live thread @tid */
bool plat_thread_exists(u32 tid);
/** plat_signal_if_throttled() - true, with a signal pending, if the caller's CPU quota is spent */
bool plat_signal_if_throttled(void);
/** plat_notify() - gc_ready() or gc_readable() may have changed; may sleep */
void plat_notify(struct gc_platform *platform);

void plat_trace_phase(struct gc_platform *platform, const struct gcheap_event *event);
void plat_trace_flip(struct gc_platform *platform, u32 from_view, u32 to_view);
void plat_trace_fault(struct gc_platform *platform, u64 offset, bool write, bool healed, u64 ns);

/** gc_heap_create() - a heap, or an ERR_PTR(); checks all of @config and touches no user memory */
struct gc_heap *gc_heap_create(struct gc_platform *platform, const struct gcheap_config *config);
/** gc_heap_clone() - a copy of the frozen @parent, or an ERR_PTR(); touches no user memory */
struct gc_heap *gc_heap_clone(struct gc_platform *platform, struct gc_heap *parent);
/**
 * gc_heap_inherit() - in the child of a fork(), go on with a heap that lies in ordinary memory
 * @heap: frozen by the thread that forked, at a time when every other was outside the collector or
 *	asleep in a wait queue, so that none held a lock
 *
 * The forking thread's records say its new tid. The heap is left thawed, with no other thread.
 *
 * Return: 0 or a negative errno.
 */
int gc_heap_inherit(struct gc_heap *heap);
/** gc_heap_config() - what the heap was made with */
const struct gcheap_config *gc_heap_config(const struct gc_heap *heap);
/** gc_heap_run() - called once by the owner, with the views mapped, before commands and workers */
int gc_heap_run(struct gc_heap *heap);
/** gc_heap_kill() - make all waits and work end soon; takes no sleeping lock, and can be repeated */
void gc_heap_kill(struct gc_heap *heap);
/** gc_heap_destroy() - free everything, once no worker, command or fault can run */
void gc_heap_destroy(struct gc_heap *heap);

/**
 * gc_worker() - the body of a worker, a thread of the owning process
 * @heap: its heap
 *
 * Return: true, to be called again, when a signal is pending and after an idle second; false once
 * the heap is killed.
 */
bool gc_worker(struct gc_heap *heap);

/** gc_needs_workers() - an engine may put off starting them until a command leaves this true */
bool gc_needs_workers(struct gc_heap *heap);

/**
 * gc_command() - run a command numbered 0x10 or above
 * @heap: a running heap
 * @command: its ioctl number
 * @argument: its argument
 * @owner: whether the caller has the owner's address space
 *
 * Nobody but the owner touches a region's memory, so the engine may free it once the owner has gone.
 *
 * Return: 0 or a negative errno, which is -ERESTARTNOINTR when a signal is pending.
 */
long gc_command(struct gc_heap *heap, unsigned int command, void __user *argument, bool owner);

/**
 * gc_fault() - the barrier
 * @heap: the heap
 * @mapper: for the faulting thread
 * @distance: of the address from the heap's base, in any of the four views
 * @write: whether the access was a store
 *
 * Return: 0 when the access can be tried again, -EFAULT for a stale pointer, or @mapper's error.
 */
int gc_fault(struct gc_heap *heap, struct gc_mapper *mapper, u64 distance, bool write);

/** gc_peek() - for debuggers: copy out healed bytes of one page of the good view, or -EFAULT */
int gc_peek(struct gc_heap *heap, u64 distance, void *buffer, size_t size);

/** gc_start() - ask for a cycle with GCHEAP_START's @flags; returns a ticket or a negative errno */
s64 gc_start(struct gc_heap *heap, u32 flags);
/** gc_ready() - 1 if an enum gcheap_condition holds, 0 if not, or a negative errno; never sleeps */
int gc_ready(struct gc_heap *heap, u32 condition, u64 value);
/** gc_readable() - whether the heap's descriptor polls readable; never sleeps */
bool gc_readable(struct gc_heap *heap);
/** gc_read_events() - GCHEAP_EVENTS, with its argument already copied in */
int gc_read_events(struct gc_heap *heap, struct gcheap_list *list);
/** gc_read_stats() - GCHEAP_STATS; never waits for the owner */
void gc_read_stats(struct gc_heap *heap, struct gcheap_stats *stats);
/** gc_collector_name() - "zgc", "g1" and so on */
const char *gc_collector_name(const struct gc_heap *heap);

#endif
