/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface between /dev/gcheap and user space.
 *
 * Every field has a fixed width and its natural alignment. Unknown flags and reserved fields that
 * are not zero give EINVAL, so that they can be given a meaning later. Addresses travel as __u64.
 *
 * A heap comes to life in three steps: GCHEAP_CREATE, one mmap() of the three views and one of the
 * raw view, then GCHEAP_RUN.
 */
/* checkpatch-ignore: NEW_TYPEDEFS (size checks that every C and C++ dialect takes) */
/* checkpatch-ignore: MACRO_ARG_UNUSED (a column of the table of collectors) */
#ifndef GCHEAP_ABI_H
#define GCHEAP_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <gcheap_collectors.h>

#define GCHEAP_ABI_VERSION 1
#define GCHEAP_DEVICE	   "/dev/gcheap"

/*
 * The heap is `span` bytes of offsets, a power of two, and is seen four times in a row:
 *
 *   base        + span      + 2 * span   + 3 * span
 *   | mapped0   | mapped1   | remapped   | raw       |
 *
 *   address - base:  | colour | region | block: 6 | page: 3 | byte: 12 |
 *
 * The offset given to mmap() is the distance from base. Both mappings are MAP_SHARED.
 */
enum gcheap_view {
	GCHEAP_MAPPED0,
	GCHEAP_MAPPED1,
	GCHEAP_REMAPPED,
	GCHEAP_RAW,
	GCHEAP_NR_VIEWS
};

#define GCHEAP_GRANULE	    16U
#define GCHEAP_BLOCK_SHIFT  15
#define GCHEAP_BLOCK_SIZE   (1UL << GCHEAP_BLOCK_SHIFT)
#define GCHEAP_REGION_SHIFT 21
#define GCHEAP_REGION_SIZE  (1UL << GCHEAP_REGION_SHIFT)
#define GCHEAP_BITMAP_WORDS (GCHEAP_BLOCK_SIZE / GCHEAP_GRANULE / 64)

/* Limits. A request past one fails at once, with E2BIG. */
#define GCHEAP_MIN_HEAP	      (2 * GCHEAP_REGION_SIZE)
#define GCHEAP_MAX_SPAN_SHIFT 41
#define GCHEAP_MAX_HEAP	      (1ULL << 40)
#define GCHEAP_MAX_WORKERS    64U
#define GCHEAP_MAX_TYPES      65536U
#define GCHEAP_MAX_TYPE_REFS  65536U
#define GCHEAP_MAX_THREADS    65536U
#define GCHEAP_MAX_ROOT_SETS  65536U
#define GCHEAP_MAX_ROOTS      (1U << 26) /* slots and frames of one thread, and global slots */
#define GCHEAP_MAX_PINS	      (1U << 26)
#define GCHEAP_MAX_FINALIZERS (1U << 26)
#define GCHEAP_MAX_GRANTS     32U
#define GCHEAP_MAX_MARK_STACK 1024U
#define GCHEAP_MAX_TENURE     15U
#define GCHEAP_NAME_SIZE      48

/* Objects of an array type lie in slots of one of these sizes, or in whole blocks above them. */
#define GCHEAP_NR_SIZE_CLASSES 72U

/* gcheap_size_class() - the smallest class that holds @size bytes, from 1 to a block. */
static inline __u32 gcheap_size_class(__u32 size)
{
	__u32 log;

	if (size <= 256)
		return (size - 1) / GCHEAP_GRANULE;
	log = 31 - (__u32)__builtin_clz(size - 1);
	return 8 * (log - 7) + ((size - 1) >> (log - 3));
}

/* gcheap_class_size() - the slot size of a class: steps of 16 up to 256, then 8 per doubling. */
static inline __u32 gcheap_class_size(__u32 size_class)
{
	if (size_class < 16)
		return (size_class + 1) * GCHEAP_GRANULE;
	return (size_class % 8 + 9) << (size_class / 8 + 3);
}

/*
 * Memory that the process owns and the collector reads or writes. The collector trusts none of it.
 */

enum gcheap_client_request {
	GCHEAP_CLIENT_NONE,
	GCHEAP_CLIENT_ROOTS,
	GCHEAP_CLIENT_FINISH
};

/**
 * struct gcheap_control - what the collector tells the library; only the collector writes it
 * @active: a cycle is under way, so blocking and unblocking need their commands
 * @run_epoch: changes when all grants are withdrawn; compare after each safepoint and unblock
 * @good_view: the view that running threads point into
 * @weak_barrier: reading a reference's target needs GCHEAP_KEEP; load this before the target
 * @finalizable: GCHEAP_NEXT_FINALIZED has an object to give
 * @client_request: enum gcheap_client_request, for a GCHEAP_CONSERVATIVE heap
 * @broken: @message says why the heap has stopped; its commands now give EUCLEAN
 * @clock: counts allocation, roughly. The second word of a soft reference holds its value when
 *	the reference was last used, and those unused for longest are cleared first.
 * @reserved: zero
 * @message: text, ending in NUL
 */
struct gcheap_control {
	__u32 active;
	__u32 run_epoch;
	__u32 good_view;
	__u32 weak_barrier;
	__u32 finalizable;
	__u32 client_request;
	__u32 broken;
	__u32 clock;
	__u32 reserved[8];
	char message[192];
};

#define GCHEAP_BLOCK_HEAD      0x40000000U /* first block of a large object; size counts its blocks */
#define GCHEAP_BLOCK_TAIL      0x80000000U /* a later one; size counts the blocks back to the head */
#define GCHEAP_BLOCK_TYPE_MASK (GCHEAP_MAX_TYPES - 1)

/* One per block of the span, written when the block is put to use and stale once it is freed. */
struct gcheap_block_info {
	__u32 type;
	__u32 size; /* of a slot in bytes, unless type has one of the two flags */
};

/**
 * struct gcheap_thread - a thread's record
 * @poll: set by the collector to ask for GCHEAP_POLL, and cleared by it
 * @blocked: set by the thread, which then fences and gives GCHEAP_BLOCK or GCHEAP_UNBLOCK if
 *	gcheap_control.active is set
 * @tid: the system thread that runs it; when one record stops at a safepoint, so do all the
 *	unblocked ones with the same @tid
 * @reserved: zero
 * @frames: the newest struct gcheap_frame, or 0
 */
struct gcheap_thread {
	__u32 poll;
	__u32 blocked;
	__u32 tid;
	__u32 reserved;
	__u64 frames;
};

/* As a frame's count: the one address that follows is that of a struct gcheap_range. */
#define GCHEAP_FRAME_RANGE (~(__u64)0)

/* A frame of roots. The addresses of `count` slots follow it. */
struct gcheap_frame {
	__u64 previous;
	__u64 library; /* not read */
	__u64 count;
};

struct gcheap_range {
	__u64 base;
	__u64 count;
	__u64 stride;
};

/*
 * Making a heap.
 */

#define GCHEAP_COLLECTOR_NUMBER(number, name, traits) GCHEAP_##number,

enum gcheap_collector {
	GCHEAP_COLLECTORS(GCHEAP_COLLECTOR_NUMBER) GCHEAP_NR_COLLECTORS
};

enum gcheap_young {
	GCHEAP_YOUNG_AUTO,
	GCHEAP_YOUNG_ON,
	GCHEAP_YOUNG_OFF
};

#define GCHEAP_VERIFY	      0x01U
#define GCHEAP_STRESS	      0x02U /* freed memory is unmapped or poisoned for 16 cycles */
#define GCHEAP_REGREY	      0x04U /* marksweep only */
#define GCHEAP_CONSERVATIVE   0x08U /* with GCHEAP_REGREY only; see GCHEAP_TRACE */
#define GCHEAP_NO_HEALING     0x10U /* wrecks the heap, to show that a test can fail */
#define GCHEAP_NO_SNAPSHOTS   0x20U /* likewise */
#define GCHEAP_NO_GATHERING   0x40U /* likewise */
#define GCHEAP_BASIC_TRACKING 0x80U /* as where written pages cannot be gathered */
#define GCHEAP_CONFIG_FLAGS   0xffU

/**
 * struct gcheap_config - argument of GCHEAP_CREATE
 * @version: GCHEAP_ABI_VERSION, or the command gives EPROTO
 * @flags: from GCHEAP_CONFIG_FLAGS
 * @base: where the views will be mapped; a multiple of the region size
 * @control: address of a zeroed struct gcheap_control
 * @blocks: address of one struct gcheap_block_info per block of the span
 * @max: most bytes of heap, a multiple of the region size from GCHEAP_MIN_HEAP to the span
 * @min: bytes that may fill before a cycle is due, and that are never given back; 0 for default
 * @pause_ns: g1's pause goal
 * @span_shift: log2 of the span
 * @collector: enum gcheap_collector
 * @young: enum gcheap_young
 * @workers: 1 to GCHEAP_MAX_WORKERS
 * @tags: bit n is set if a word whose low three bits are n can be a reference; not 0
 * @ihop: percentage of the heap in old regions at which g1 starts marking
 * @tenure: the collection that an object survives to become old, 1 to GCHEAP_MAX_TENURE
 * @mark_stack: most entries of each marker's own stack, up to 1024; 0 for that many
 * @reserved: zero
 */
struct gcheap_config {
	__u32 version;
	__u32 flags;
	__u64 base;
	__u64 control;
	__u64 blocks;
	__u64 max;
	__u64 min;
	__u64 pause_ns;
	__u32 span_shift;
	__u32 collector;
	__u32 young;
	__u32 workers;
	__u32 tags;
	__u32 ihop;
	__u32 tenure;
	__u32 mark_stack;
	__u64 reserved[5];
};

/* What the caller may still have. Needs no heap. */
struct gcheap_limits {
	__u32 version;
	__u32 heaps;
	__u32 workers;
	__u32 reserved;
	__u64 memory;
};

/* The argument of the commands that take one word, give one, or both. */
struct gcheap_word {
	__u64 value;
	__u32 thread; /* 0 where the command takes none */
	__u32 flags;
};

/*
 * Types and allocation.
 */

enum gcheap_builtin_type {
	GCHEAP_TYPE_BYTES = 1,
	GCHEAP_TYPE_REFS,
	GCHEAP_TYPE_SOFT, /* these four are 16 bytes: the target or key, then the value */
	GCHEAP_TYPE_WEAK,
	GCHEAP_TYPE_PHANTOM,
	GCHEAP_TYPE_EPHEMERON,
	GCHEAP_FIRST_TYPE
};

/* For array types of a GCHEAP_CONSERVATIVE heap, which then list no references. */
#define GCHEAP_LAYOUT_ALL_WORDS 0x1U /* every word of the slot may be a reference */
#define GCHEAP_LAYOUT_CLIENT	0x2U /* a marked object is handed to GCHEAP_TRACE_DRAIN */

/*
 * Argument of GCHEAP_DEFINE. refs and elem_refs are addresses of arrays of __u64 byte offsets, each
 * a multiple of 8, in any order. A type with an elem_size is an array type: the last word of its
 * objects' slots is never a reference, and is the library's to keep the length in.
 */
struct gcheap_layout {
	char name[GCHEAP_NAME_SIZE];
	__u64 size;
	__u64 elem_size;
	__u64 refs;
	__u64 elem_refs;
	__u32 nrefs;
	__u32 nelem_refs;
	__u32 flags;
	__u32 type; /* out */
};

/* A block to allocate from. Slot i is the thread's if bit i is clear; the thread zeroes it. */
struct gcheap_grant {
	__u64 address;
	__u64 taken[GCHEAP_BITMAP_WORDS]; /* the bits past the last slot are set */
};

/**
 * struct gcheap_refill - argument of GCHEAP_REFILL
 * @thread: the caller
 * @type: of the objects
 * @size: of a slot. Up to a block, it is the type's size rounded up to a granule (at least one),
 *	or for an array type a gcheap_class_size(). Above, it asks for one large object, which comes
 *	zeroed and fills whole blocks.
 * @grants: address of an array of struct gcheap_grant; for a large object, out: its address
 * @count: in, the length of that array; out, the blocks granted, at least one
 * @attempt: with @ticket, how far a wait for memory has come; start at 0 and leave as returned
 * @ticket: see @attempt
 */
struct gcheap_refill {
	__u32 thread;
	__u32 type;
	__u64 size;
	__u64 grants;
	__u32 count;
	__u32 attempt;
	__u64 ticket;
};

/* Argument of GCHEAP_RESIZE. */
struct gcheap_sizing {
	__u64 min;	/* as in struct gcheap_config */
	__u64 max;	/* a limit below the configured one, or 0 for that one */
	__u32 headroom; /* percentage of the live data to allocate between cycles; 0 for default */
	__u32 reserved;
};

struct gcheap_roots {
	__u64 slots;
	__u64 count;
};

/*
 * Cycles.
 */

/* Flags of GCHEAP_START. With none of these four it asks for a full cycle that compacts if that pays. */
#define GCHEAP_START_YOUNG    0x1U /* a young collection, where the collector can run one now */
#define GCHEAP_START_MOVE_ALL 0x2U /* move every object that can move */
#define GCHEAP_START_CONCURRENT \
	0x4U		      /* a full marking with the shortest pauses; never a young one */
#define GCHEAP_START_DUE 0x8U /* whichever cycle allocation would start now */

/* For tests, these overrule how a concurrent marking sees writes, where the collector has a choice. */
#define GCHEAP_START_SNAPSHOT	 0x10U
#define GCHEAP_START_COPY_AHEAD	 0x20U /* a snapshot, which workers take before any write */
#define GCHEAP_START_INCREMENTAL 0x40U /* incremental update, to the end */
#define GCHEAP_START_FALL_BACK \
	0x80U /* incremental update, given up for a snapshot after one round */
#define GCHEAP_START_FLAGS 0xffU

#define GCHEAP_KEEP_PEEK 0x1U /* ask only: keep nothing alive */

/* The collectors' own names for their phases are in the events. These are what they share. */
enum gcheap_phase {
	GCHEAP_PHASE_NONE,
	GCHEAP_PHASE_PREPARE,
	GCHEAP_PHASE_MARK_START,
	GCHEAP_PHASE_MARK,
	GCHEAP_PHASE_MARK_END,
	GCHEAP_PHASE_MARK_FREE,
	GCHEAP_PHASE_REFERENCES,
	GCHEAP_PHASE_RESET,
	GCHEAP_PHASE_VERIFY,
	GCHEAP_PHASE_SWEEP,
	GCHEAP_PHASE_RELOCATE_START,
	GCHEAP_PHASE_RELOCATE,
	GCHEAP_PHASE_UPDATE_REFS,
	GCHEAP_PHASE_EVACUATE,
	GCHEAP_NR_PHASES
};

enum gcheap_condition {
	GCHEAP_UNTIL_CYCLE,	  /* the cycle whose ticket is the value has ended */
	GCHEAP_UNTIL_HELD,	  /* a cycle stands at the held phase, or else GCHEAP_UNTIL_CYCLE */
	GCHEAP_UNTIL_FINALIZABLE, /* an object is queued */
	GCHEAP_UNTIL_EVENT,	  /* the event with this sequence number, or a later one, exists */
	GCHEAP_NR_CONDITIONS
};

/* Argument of GCHEAP_WAIT. With a thread, that thread is at a safepoint and helps the cycle. */
struct gcheap_wait {
	__u64 value;
	__u64 timeout_ns; /* then ETIME; 0 for none */
	__u32 thread;
	__u32 condition;
};

/*
 * A GCHEAP_CONSERVATIVE heap has no attached threads: its commands take thread 0, and the library
 * stops the program itself. While gcheap_control.client_request is set the cycle waits for the
 * library, and commands that would wait give EAGAIN. The library answers with these operations.
 *
 * GCHEAP_CLIENT_ROOTS asks for a head start: roots and client objects may be given while the
 * program runs. GCHEAP_CLIENT_FINISH is the final pause: stop the program, RESCAN, give every root,
 * DRAIN until nothing comes back, QUERY, and say DONE, which withdraws all grants.
 *
 * In such a heap an address in the raw view is a reference too, and an object that has once been
 * pinned stays in that view until it dies.
 */
enum gcheap_trace_op {
	GCHEAP_TRACE_ROOTS,  /* mark what the `count` words at `address` point into */
	GCHEAP_TRACE_RESCAN, /* scan again the marked objects on pages written since their scan */
	GCHEAP_TRACE_DRAIN, /* finish marking; store up to `count` client objects and set `count` */
	GCHEAP_TRACE_QUERY, /* zero those of the `count` words that point to unmarked heap memory */
	GCHEAP_TRACE_DONE,
	GCHEAP_NR_TRACE_OPS
};

struct gcheap_trace {
	__u64 address;
	__u64 count;
	__u32 op;
	__u32 flags;
};

/*
 * Watching a heap. Any holder of the descriptor may do so.
 */

enum gcheap_engine {
	GCHEAP_KERNEL = 1,
	GCHEAP_HOSTED,
	GCHEAP_USERFAULT,
};

/* How the collector learns of the program's writes. */
enum gcheap_tracking {
	GCHEAP_UNTRACKED = 1, /* it cannot, so it marks in a pause */
	GCHEAP_WRITE_FAULTS,
	GCHEAP_DIRTY_BITS,
	GCHEAP_ASYNC_PROTECTION,
};

/* Sizes are in bytes, and times in nanoseconds. */
struct gcheap_stats {
	__u64 cycles;
	__u64 used; /* objects not yet found dead, and granted slots */
	__u64 max;
	__u64 committed;
	__u64 peak_committed;
	__u64 young_cycles;
	__u64 pauses;
	__u64 pause_total_ns;
	__u64 pause_max_ns;
	__u64 stalls; /* allocations that had to help or to wait */
	__u64 stall_max_ns;
	__u64 faults;
	__u64 heal_faults;
	__u64 write_faults;
	__u64 fault_ns;
	__u64 snapshots; /* pages copied for the marker */
	__u64 bytes_moved;
	__u64 bytes_allocated;
	__u64 flips;
	__u64 capacity; /* the size that pacing aims for */
	__u64 live;	/* used, as the last full marking found it */
	__u64 metadata;
	__u64 threads;
	__u64 pages_healed;
	__u64 pages_greyed;    /* scanned whole, dead objects too, in place of a snapshot */
	__u64 pages_rescanned; /* dirty or remembered pages that were scanned */
	__u64 mark_overflows;
	__u64 bytes_promoted;
	__u64 mixed_cycles;
	__u64 evacuation_failures;
	__u64 backoffs; /* pauses put off because a thread was late */
	__u64 work_ns;	/* collecting, by workers and helping threads */
	__u64 collector;
	__u64 phase;
	__u64 good_view;
	__u64 next_event;	    /* the sequence number that the next event will have */
	__u64 incremental_markings; /* that ended by incremental update while the program ran */
	__u64 fallbacks;	    /* markings that gave it up for a snapshot */
	__u64 pages_copied_ahead;   /* snapshots that workers took before a write */
	__u64 stall_total_ns;
	__u64 engine;	      /* enum gcheap_engine */
	__u64 tracking;	      /* enum gcheap_tracking */
	__u64 pages_gathered; /* found written, with no fault that the collector served */
	__u64 reserved[5];
};

#define GCHEAP_EVENT_PAUSE 0x1U	 /* a whole pause */
#define GCHEAP_EVENT_PART  0x2U	 /* a phase within the pause whose event follows */
#define GCHEAP_EVENT_CYCLE 0x4U	 /* a whole cycle, after its phases */
#define GCHEAP_EVENT_YOUNG 0x8U	 /* belongs to a young collection */
#define GCHEAP_EVENT_STALL 0x10U /* no phase, but a time in which allocating threads stalled */

/* The end of a phase. faults, fault_ns and bytes_moved are totals since the heap was made. */
struct gcheap_event {
	__u64 sequence;
	__u64 start_ns; /* CLOCK_MONOTONIC */
	__u64 duration_ns;
	union {
		__u64 used_before;
		__u64 stalled_ns; /* with GCHEAP_EVENT_STALL: summed over the threads */
	};
	__u64 used_after;
	__u64 committed;
	__u64 faults;
	__u64 fault_ns;
	__u64 bytes_moved;
	__u32 cycle;
	__u16 phase;
	__u16 flags;
	char name[GCHEAP_NAME_SIZE];
};

/*
 * Argument of GCHEAP_EVENTS, GCHEAP_REGIONS and GCHEAP_CENSUS: store up to `count` records, starting
 * with number `next`, at `address`; then set `count` and move `next` on. Events that were
 * overwritten before they were read are passed over, which their sequence numbers show.
 */
struct gcheap_list {
	__u64 address;
	__u64 next;
	__u32 count;
	__u32 flags;
};

enum gcheap_role {
	GCHEAP_ROLE_OLD, /* everything, under a collector that has no eden */
	GCHEAP_ROLE_EDEN,
	GCHEAP_ROLE_SURVIVOR0,
	GCHEAP_ROLE_SURVIVOR1,
	GCHEAP_ROLE_HUMONGOUS,
	GCHEAP_NR_ROLES
};

/* A committed region. */
struct gcheap_region_info {
	__u32 index;
	__u32 used;
	__u8 blocks[GCHEAP_NR_ROLES]; /* in use, by role */
	__u8 pointer_free_blocks;
	__u8 pinned_blocks;
	__u8 max_age;
};

/* A type's objects that are not yet found dead, granted slots included. Records count types. */
struct gcheap_census {
	char name[GCHEAP_NAME_SIZE];
	__u64 objects;
	__u64 bytes;
	__u32 type;
	__u32 reserved;
};

/*
 * Commands.
 *
 * Those marked "safepoint" can move objects. They may fail with EINPROGRESS after a long wait, when
 * GCHEAP_NOTICE has something to say; give them again with the argument as it was returned.
 */
#define GCHEAP_IOCTL 0xb9

#define GCHEAP_LIMITS _IOR(GCHEAP_IOCTL, 0x00, struct gcheap_limits)
#define GCHEAP_CREATE _IOW(GCHEAP_IOCTL, 0x01, struct gcheap_config)
/* In place of GCHEAP_CREATE: copy the frozen heap whose descriptor is the value, for a child. */
#define GCHEAP_CLONE _IOW(GCHEAP_IOCTL, 0x02, struct gcheap_word)
#define GCHEAP_RUN   _IO(GCHEAP_IOCTL, 0x03)

#define GCHEAP_DEFINE _IOWR(GCHEAP_IOCTL, 0x10, struct gcheap_layout)
/* value: the record's address; gives the thread's number there. The thread starts blocked. */
#define GCHEAP_ATTACH	    _IOWR(GCHEAP_IOCTL, 0x11, struct gcheap_word)
#define GCHEAP_DETACH	    _IOW(GCHEAP_IOCTL, 0x12, struct gcheap_word)
#define GCHEAP_BLOCK	    _IOW(GCHEAP_IOCTL, 0x13, struct gcheap_word)
#define GCHEAP_UNBLOCK	    _IOW(GCHEAP_IOCTL, 0x14, struct gcheap_word)    /* safepoint */
#define GCHEAP_POLL	    _IOW(GCHEAP_IOCTL, 0x15, struct gcheap_word)    /* safepoint */
#define GCHEAP_REFILL	    _IOWR(GCHEAP_IOCTL, 0x16, struct gcheap_refill) /* safepoint */
#define GCHEAP_ADD_ROOTS    _IOW(GCHEAP_IOCTL, 0x17, struct gcheap_roots)
#define GCHEAP_REMOVE_ROOTS _IOW(GCHEAP_IOCTL, 0x18, struct gcheap_word) /* value: the slots */
/* value: a pointer into the object; gives its start in the raw view */
#define GCHEAP_PIN   _IOWR(GCHEAP_IOCTL, 0x19, struct gcheap_word)
#define GCHEAP_UNPIN _IOW(GCHEAP_IOCTL, 0x1a, struct gcheap_word)
/* value: a reference's target; gives 0 if it is dead, and else the caller loads the target again */
#define GCHEAP_KEEP	      _IOWR(GCHEAP_IOCTL, 0x1b, struct gcheap_word)
#define GCHEAP_FINALIZE	      _IOW(GCHEAP_IOCTL, 0x1c, struct gcheap_word)
#define GCHEAP_NEXT_FINALIZED _IOWR(GCHEAP_IOCTL, 0x1d, struct gcheap_word) /* gives it, or 0 */
#define GCHEAP_ACCOUNT	      _IOW(GCHEAP_IOCTL, 0x1e, struct gcheap_word) /* value: signed bytes */
/* value: a phase to stop before, or GCHEAP_PHASE_NONE to go on. A cycle never stops mid-pause. */
#define GCHEAP_HOLD _IOW(GCHEAP_IOCTL, 0x1f, struct gcheap_word)
/* value: the caller's tid. Stops the collector and every other thread, and moves nothing. */
#define GCHEAP_FREEZE	   _IOW(GCHEAP_IOCTL, 0x20, struct gcheap_word)
#define GCHEAP_THAW	   _IO(GCHEAP_IOCTL, 0x21)
#define GCHEAP_TRACE	   _IOWR(GCHEAP_IOCTL, 0x22, struct gcheap_trace)
#define GCHEAP_RESET_PEAKS _IO(GCHEAP_IOCTL, 0x23)
/* Gives the tid of a thread that is keeping a pause waiting, or 0. */
#define GCHEAP_NOTICE _IOWR(GCHEAP_IOCTL, 0x24, struct gcheap_word)
/* The descriptor polls readable while objects are queued, or a cycle has ended since this. */
#define GCHEAP_ACKNOWLEDGE _IO(GCHEAP_IOCTL, 0x25)
/* value: an object; gives its block's enum gcheap_role, plus its age times 256 */
#define GCHEAP_ROLE   _IOWR(GCHEAP_IOCTL, 0x26, struct gcheap_word)
#define GCHEAP_RESIZE _IOW(GCHEAP_IOCTL, 0x27, struct gcheap_sizing)

/* These work from any process. Once the owner is gone, those that wait or start give ESRCH. */
#define GCHEAP_START   _IOWR(GCHEAP_IOCTL, 0x40, struct gcheap_word) /* gives a ticket */
#define GCHEAP_WAIT    _IOW(GCHEAP_IOCTL, 0x41, struct gcheap_wait)  /* with a thread: safepoint */
#define GCHEAP_STATS   _IOR(GCHEAP_IOCTL, 0x42, struct gcheap_stats)
#define GCHEAP_EVENTS  _IOWR(GCHEAP_IOCTL, 0x43, struct gcheap_list)
#define GCHEAP_REGIONS _IOWR(GCHEAP_IOCTL, 0x44, struct gcheap_list)
#define GCHEAP_CENSUS  _IOWR(GCHEAP_IOCTL, 0x45, struct gcheap_list)

#define GCHEAP_CHECK_SIZE(name, bytes) \
	typedef char name##_has_its_size[sizeof(struct name) == (bytes) ? 1 : -1]

GCHEAP_CHECK_SIZE(gcheap_control, 256);
GCHEAP_CHECK_SIZE(gcheap_block_info, 8);
GCHEAP_CHECK_SIZE(gcheap_thread, 24);
GCHEAP_CHECK_SIZE(gcheap_frame, 24);
GCHEAP_CHECK_SIZE(gcheap_range, 24);
GCHEAP_CHECK_SIZE(gcheap_config, 128);
GCHEAP_CHECK_SIZE(gcheap_limits, 24);
GCHEAP_CHECK_SIZE(gcheap_word, 16);
GCHEAP_CHECK_SIZE(gcheap_layout, 96);
GCHEAP_CHECK_SIZE(gcheap_grant, 264);
GCHEAP_CHECK_SIZE(gcheap_refill, 40);
GCHEAP_CHECK_SIZE(gcheap_sizing, 24);
GCHEAP_CHECK_SIZE(gcheap_roots, 16);
GCHEAP_CHECK_SIZE(gcheap_wait, 24);
GCHEAP_CHECK_SIZE(gcheap_trace, 24);
GCHEAP_CHECK_SIZE(gcheap_stats, 384);
GCHEAP_CHECK_SIZE(gcheap_event, 128);
GCHEAP_CHECK_SIZE(gcheap_list, 24);
GCHEAP_CHECK_SIZE(gcheap_region_info, 16);
GCHEAP_CHECK_SIZE(gcheap_census, 72);

#endif
