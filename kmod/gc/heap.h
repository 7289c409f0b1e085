/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A heap, part by part.
 *
 * Locks, outermost first:
 *
 *   client.lock, roots.lock, finalizers.lock, lock, types.lock  user memory may be touched
 *   the mapper                                                  but not from here on
 *   a region's lock
 *   space.lock, marking.lock, ephemerons.lock, eden.lock, client.objects_lock
 *
 * A fault takes only those below the mapper, so it never waits for anyone who is waiting for it.
 */
#ifndef GC_HEAP_H
#define GC_HEAP_H

#include <linux/atomic.h>
#include <linux/cleanup.h>
#include <linux/errno.h>
#include <linux/ktime.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "script.h"

#define GC_NO_VIEW	 GCHEAP_NR_VIEWS
#define GC_TYPE_CHUNK	 256U
#define GC_NR_POOLS	 (2 * GCHEAP_ROLE_HUMONGOUS) /* by role, with slots or without */
#define GC_NR_EVENTS	 512U
#define GC_RECENT_BLOCKS 12U
#define GC_EDGE_BATCH	 64U
#define GC_CLIENT_BATCH	 256U
#define GC_LOCAL_STACK	 1024U

struct gc_types {
	struct mutex lock; /* for adding types and classes, which are read without it */
	u32 count;
	struct gc_type **chunks[GCHEAP_MAX_TYPES / GC_TYPE_CHUNK];
};

/* Sets of regions. The first GC_NR_POOLS hold each pool's regions that have free blocks. */
enum gc_region_set {
	GC_SET_PARTIAL = GC_NR_POOLS, /* has free blocks and used ones, whatever its pool */
	GC_SET_EMPTY,
	GC_SET_VACANT,	/* not committed */
	GC_SET_DIRTY,	/* this and the rest are changed atomically, without the space's lock */
	GC_SET_EXPOSED, /* may have a block that is dirty and has survived */
	GC_SET_GREY,
	GC_NR_SETS = GC_SET_GREY + GC_NR_TRACES
};

struct gc_space {
	struct mutex lock;
	struct gc_region **regions; /* one for each below nr_regions */
	unsigned long *sets;
	u32 span_regions;
	u32 max_regions;
	u32 nr_regions;
	u32 committed;
	u32 peak_committed;
	u32 busy;     /* regions that are not wholly free */
	u64 claimed;  /* blocks */
	u64 reserve;  /* blocks that the program cannot have */
	u64 holes;    /* bytes on the classes' lists */
	bool starved; /* a thread has had to wait for memory in this cycle */
	struct list_head quarantine;
	struct list_head snapshots;
	u32 spare_pages; /* in the newest block of snapshots */
};

enum gc_thread_state {
	GC_DETACHED,
	GC_BLOCKED,
	GC_RUNNING,
	GC_PARKED
};

struct gc_thread {
	u64 record;
	u32 tid;
	u32 host; /* while it is running or parked */
	u8 state;
	bool polled;
	bool freezing; /* its system thread is in GCHEAP_FREEZE */
};

/* A system thread that has a running or parked record. Hosts are numbered from 1. */
struct gc_host {
	u32 tid;
	u32 next; /* in its bucket, or among the unused */
	u32 running, parked, freezing;
	bool late;  /* the others have backed off for it */
	u32 bucket; /* the first host whose tid hashes to this entry */
};

enum gc_stop {
	GC_STOP_NONE,
	GC_STOP_REQUESTED,
	GC_STOP_BACKED_OFF,
	GC_STOP_STOPPED
};

/* Under the heap's lock. The table moves only under roots.lock as well. */
struct gc_threads {
	struct gc_thread *table;
	struct gc_host *hosts;
	unsigned long *attached;
	u32 capacity; /* of those three; a power of two */
	u32 count;
	u32 unused_host;
	u32 busy_hosts;	    /* that have a running record and no parked one */
	u32 freezing_hosts; /* of those */
	bool active;
	u32 stop;
	u32 freezer;  /* tid that a stop leaves running */
	bool noticed; /* the program has been told who is late */
	u64 requested_ns;
	u64 arrived_ns; /* when the first thread that wanted to run was kept waiting */
	u64 stopped_ns;
	u64 patience_ns;
	u64 chase_ns; /* when to look for threads that are gone */
};

struct gc_roots {
	struct mutex lock;	  /* also held while any thread's roots are visited */
	struct gc_vector globals; /* address and count, in pairs */
	u64 slots;
	atomic_t pins;
	bool frozen; /* the heap is ready to be cloned */
};

struct gc_trace {
	u8 id;
	u8 strongest;	    /* enum gc_scan */
	u64 limit;	    /* blocks born before it are traced */
	atomic64_t scanned; /* a measure of progress */
	u32 cursor;	    /* the block from which grey objects are taken next */
};

enum gc_mark_state {
	GC_NOT_MARKING,
	GC_SNAPSHOTTING,
	GC_REGREYING,
	GC_CLEARING, /* marking has ended, and weak references to the unmarked remain */
};

struct gc_marking {
	struct mutex lock; /* keeps the state from changing under gc_keep() */
	u8 state;
	bool young;
	bool judged;   /* the marks say what is live: from the end of marking to the sweep */
	u64 birth;     /* of new blocks */
	u64 run_epoch; /* what was granted in it or later is new */
	u64 allocated; /* bytes, before that epoch */
	u64 scanned;   /* by the end of the last round of precleaning */
	u64 deadline_ns;
};

/* The blocks that write faults have dirtied since they were watched for a snapshot. */
struct gc_recent {
	bool capped;
	u32 left; /* dirty blocks, after the last round of watching */
	atomic_t next;
	struct gc_block *blocks[GC_RECENT_BLOCKS];
};

struct gc_ephemerons {
	struct mutex lock;
	struct gc_vector entries;
	struct gc_vector buckets;
};

struct gc_finalizers {
	struct mutex lock;
	struct gc_vector objects; /* the queue, then those still reachable */
	size_t queued;
	bool announced; /* the program has been told that the queue is not empty */
	bool doomed;	/* this cycle has found something to queue */
};

/* Where the marked objects of one source block go. */
struct gc_forward {
	unsigned long live[GCHEAP_BITMAP_WORDS];
	u16 rank[GCHEAP_BITMAP_WORDS]; /* destination slot of each word's first object */
	u64 to[2]; /* offsets of blocks; slots past the first one's end go on in the second */
	u32 reciprocal;
	u16 size;
	u16 count;
	struct gc_block *source;
	struct gc_forward *next; /* of the same class */
};

struct gc_plan {
	struct gc_forward *forwards;
	size_t count;
	size_t capacity;
	u64 stamp;
	u32 epoch; /* from this flip on, sources are vacated and destinations may be filled */
	u64 unused_holes; /* bytes that were offered for a whole cycle and not taken */
	u64 floor;	  /* free blocks that it leaves to the program */
	size_t destinations;
	u32 busy_before; /* regions */
	bool gained;	 /* the last plan won back some memory */
};

/* For collectors with an eden. */
struct gc_eden {
	struct mutex lock;	/* for remembered sets */
	struct list_head young; /* under the space's lock */
	struct list_head collected;
	u64 allocated;	      /* blocks, since the last pause */
	u64 survivor_limit;   /* blocks */
	u64 survivors;	      /* blocks */
	u64 copied;	      /* bytes, by the last pause */
	u64 rescanned;	      /* pages, by the last pause */
	atomic64_t old_pages; /* with slots, when remembered sets were last rebuilt */
	u64 copied_young;     /* bytes of `copied` */
	u64 collected_young;  /* blocks, by the last pause */
	u8 to_space;
	bool forgot; /* a remembered set has lost an entry */
	bool failed; /* the last pause had to leave objects where they were, for want of memory */
};

struct gc_pacer {
	u64 min;
	u32 growth; /* percent of the live data */
	u64 capacity;
	u64 in_blocks; /* the same, for blocks with their holes */
	u64 ceiling;   /* as much as could be committed, when that was less than max */
	u64 live;
	u64 headroom[2]; /* for a full cycle and for a young one */
	u64 expected_work[2];
	u64 runway; /* room at the cycle's start */
	u64 due_at_room;
	u64 due_at_free;       /* bytes in free blocks, for a class that has no holes */
	u64 ended_ns;	       /* the last cycle */
	u64 allocated_at_rest; /* when it did */
	bool is_outrun;	       /* for this cycle's kind */
	bool outrun[2];	   /* the program could fill the heap within a full cycle, or a young one */
	u64 for_snapshots; /* bytes, in the last full cycle */
	u64 snapshot_floor; /* free blocks that snapshots leave alone */
	u64 expected_ns;
	u64 expected;		 /* work of this marking */
	u64 write_faults_before; /* at the start of the cycle before this one */
	u64 write_faults_at_start;
	u64 write_faults_at_end;
	u64 allocated_at_start;
	u64 allocated_at_full;
	u64 snapshots_at_start;
	u64 young_bytes;     /* that this sweep judges for the first time, under the space's lock */
	u64 young_survivors; /* bytes of them */
	u64 cost_at_end;
	u64 old; /* what the last marking of either kind left */
	u64 used_at_end;
	u64 allocated_at_end;
	u64 full_cost; /* per MiB freed */
	atomic64_t helped_ns;
	atomic64_t external;
	s64 external_at_full;
	u32 young_penalty;
	u32 young_cooldown;
	bool growing;	   /* a worker has been asked to commit ahead of the program */
	bool chasing;	   /* a marking with no snapshot cannot catch up with the program */
	u64 marking_ns[2]; /* from the start of the last full cycle, and young one, to its sweep */
	bool young_ready;
	bool has_weak; /* something that only a full cycle clears was made */
	u64 tick_ns;
	u64 allocated_at_tick;
	u32 idle_ticks;
	u64 allocated_at_last_resort;
};

struct gc_worker {
	struct gc_heap *heap;
	struct list_head link;
	u32 depth;
	u32 nr_edges;
	u64 edges[GC_EDGE_BATCH]; /* offsets that have been read and not yet marked */
	struct gc_object targets[GC_EDGE_BATCH];
	u16 neighbours[GC_BLOCK_SLOTS]; /* a stack within one block, where no slot comes twice */
	u64 stack[GC_LOCAL_STACK];
};

enum gc_stage {
	GC_ENTERING,
	GC_STOPPING,
	GC_BEGINNING,
	GC_SHARING,
	GC_ENDING
};

/* A span of time for the log. */
struct gc_lap {
	u64 start_ns;
	u64 used;
};

struct gc_cycle {
	const struct gc_step *step;
	const struct gc_verb *const *verb;
	u8 stage;
	bool young;
	u32 wanted;
	u32 number;
	u32 retries;
	u32 phases_entered;
	atomic_t next_region;
	u64 serves[2];
	struct gc_lap whole, of_step;
};

/* Under the heap's lock, or else the driver's alone. */
struct gc_schedule {
	struct gc_cycle *cycle; /* one of the next two, or NULL */
	struct gc_cycle main, interrupt;
	bool driving;
	bool sharing;	    /* the cycle's verb takes helpers */
	bool is_concurrent; /* the program runs during the present step */
	bool held;
	bool frozen;
	u32 freezers; /* threads that are waiting to freeze the heap */
	u8 hold;
	u8 phase;
	u32 helpers;
	u32 started;
	u64 slices;
	const struct gc_step *pause;
	struct gc_lap of_pause;
	struct gc_worker *workers;
	struct list_head idle_workers;

	spinlock_t request_lock; /* for the next two, which observers change too */
	u32 wanted;
	u64 asked[2]; /* tickets, for full cycles and for young ones */
	u64 served[2];

	atomic_t changes;
	wait_queue_head_t worker_queue;
	atomic_t volunteers; /* waiting threads that are woken to help */
	wait_queue_head_t volunteer_queue;
	wait_queue_head_t waiter_queue; /* the rest */
};

struct gc_client {
	struct mutex lock;	    /* one operation at a time */
	u64 batch[GC_CLIENT_BATCH]; /* on its way from or to the library */
	u32 request;
	u32 op; /* what the cycle is to do next, or GCHEAP_NR_TRACE_OPS */
	struct mutex objects_lock;
	struct gc_vector objects;
};

struct gc_log {
	spinlock_t lock;
	struct gcheap_event *events;
	u64 next;
	atomic_t readers; /* that are waiting for an event */
	u64 acknowledged; /* cycles */
	u64 faults, fault_ns;
};

struct gc_counters {
	atomic64_t cycles, young_cycles, mixed_cycles, evacuations, evacuation_failures;
	atomic64_t used, allocated, moved, promoted, metadata;
	atomic64_t pauses, pause_total_ns, pause_max_ns, backoffs, stalls, stall_max_ns;
	atomic64_t work_ns, rescanned, overflows;
};

struct gc_heap {
	struct gcheap_config config;
	struct gc_platform *platform;
	const struct gc_collector *collector;
	void *policy;
	u64 colouring; /* see struct gc_colours */
	u64 run_epoch;
	u8 next_view; /* pointer-free blocks are mapped there too */
	u8 old_view;  /* not yet torn down */
	u8 last_mapped;
	bool watching;	  /* writes to pages with slots have to be seen */
	u32 healed_epoch; /* the last flip after which everything was healed */
	int dead;	  /* the error that commands give */

	struct mutex lock; /* for threads and the schedule */
	struct gc_types types;
	struct gc_space space;
	struct gc_threads threads;
	struct gc_roots roots;
	struct gc_recent recent;
	struct gc_marking marking;
	struct gc_trace traces[GC_NR_TRACES];
	struct gc_ephemerons ephemerons;
	struct gc_finalizers finalizers;
	struct gc_plan plan;
	struct gc_eden eden;
	struct gc_pacer pacer;
	struct gc_schedule schedule;
	struct gc_client client;
	struct gc_log log;
	struct gc_counters counters;
};

/** gc_alloc() - zeroed memory for the collector's own use, or NULL */
void *gc_alloc(struct gc_heap *heap, size_t size);
/** gc_free() - undo gc_alloc(); @memory may be NULL */
void gc_free(struct gc_heap *heap, void *memory, size_t size);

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

/* gc_wanted() - whether the cycle was asked for with any of @flags; for verbs. */
static inline bool gc_wanted(const struct gc_heap *heap, u32 flags)
{
	return heap->schedule.cycle->wanted & flags;
}

static inline u32 gc_nr_regions(const struct gc_heap *heap)
{
	/* Pairs with the release in add_region(). */
	return smp_load_acquire(&heap->space.nr_regions);
}

#define gc_for_each_region(region, heap)                                                           \
	for (u32 region##_at = 0;                                                                  \
	     region##_at < gc_nr_regions(heap) && ((region) = (heap)->space.regions[region##_at]); \
	     region##_at++, cond_resched())

/* gc_region_numbered() - for an @index that the program chose, and that was checked. */
static inline struct gc_region *gc_region_numbered(const struct gc_heap *heap, u64 index)
{
	return heap->space.regions[array_index_nospec(index, (u64)heap->space.span_regions)];
}

/* gc_region_at() - the region of an offset that is known to have one. */
static inline struct gc_region *gc_region_at(const struct gc_heap *heap, u64 offset)
{
	return heap->space.regions[offset >> GCHEAP_REGION_SHIFT];
}

/* gc_block_at() - the block of an offset within the span, or NULL if it was never committed. */
static inline struct gc_block *gc_block_at(const struct gc_heap *heap, u64 offset)
{
	struct gc_region **entry = &heap->space.regions[offset >> GCHEAP_REGION_SHIFT];
	/* Pairs with the release in add_region(). */
	struct gc_region *region = smp_load_acquire(entry);

	return region ? &region->blocks[(offset >> GCHEAP_BLOCK_SHIFT) % GC_REGION_BLOCKS] : NULL;
}

/* gc_block() - the block with a number that is known to exist. */
static inline struct gc_block *gc_block(const struct gc_heap *heap, u32 number)
{
	return &heap->space.regions[number / GC_REGION_BLOCKS]->blocks[number % GC_REGION_BLOCKS];
}

static inline u64 *gc_numbered_page(const struct gc_heap *heap, u32 number)
{
	return gc_page_memory(gc_block(heap, number / GC_BLOCK_PAGES), number % GC_BLOCK_PAGES);
}

static inline unsigned long *gc_set(const struct gc_heap *heap, u32 set)
{
	return heap->space.sets + (size_t)set * BITS_TO_LONGS(heap->space.span_regions);
}

/* gc_next_in_set() - the first region from @index on in a set that others are changing, or U32_MAX. */
static inline u32 gc_next_in_set(const struct gc_heap *heap, u32 set, u32 index)
{
	for (u32 count = gc_nr_regions(heap); index < count; index = (index | 63) + 1) {
		unsigned long word = READ_ONCE(gc_set(heap, set)[index / 64]) >> index % 64;

		if (word)
			return index + __ffs(word);
	}
	return U32_MAX;
}

#define gc_for_each_in_set(index, heap, set)                             \
	for ((index) = gc_next_in_set(heap, set, 0); (index) != U32_MAX; \
	     (index) = gc_next_in_set(heap, set, (index) + 1))

static inline void gc_raise_peak(atomic64_t *peak, s64 value)
{
	s64 old = atomic64_read(peak);

	while (old < value && !atomic64_try_cmpxchg(peak, &old, value))
		;
}

#endif
