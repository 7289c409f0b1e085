/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The state of the threads and of the cycle.
 */
#ifndef GC_RUN_STATE_H
#define GC_RUN_STATE_H

#include "script.h"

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

/* Under the run's lock. The table moves only under roots.lock as well. */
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
	bool frozen; /* the heap is ready to be cloned */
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
	struct gc_terms terms;
	const struct gc_step *steps;
	const struct gc_step *step;
	const struct gc_step *retried; /* the step whose `retry` this is */
	const struct gc_verb *const *verb;
	u8 stage;
	u32 wanted;
	u32 number;
	u32 retries;
	u32 phases_entered;
	atomic_t next_region;
	u64 serves[2];
	struct gc_lap whole, of_step;
};

/* Under the run's lock, or else the driver's alone. */
struct gc_schedule {
	struct gc_cycle *cycle; /* one of the next two, or NULL */
	struct gc_cycle main, interrupt;
	bool driving;
	bool sharing;	     /* the cycle's verb takes helpers */
	bool is_concurrent;  /* the program runs during the present step */
	bool awaits_program; /* to answer a request, so that threads must not wait for it */
	bool held;
	bool frozen;
	u32 freezers; /* threads that are waiting to freeze the heap */
	u8 hold;
	u8 phase;
	u32 helpers;
	u32 started;
	u64 ended;
	u64 slices;
	const struct gc_step *pause;
	struct gc_lap of_pause;
	struct gc_worker *workers;
	struct list_head idle_workers;

	spinlock_t request_lock; /* for the next two, which observers change too */
	u32 wanted;
	u64 asked[2]; /* tickets, for full cycles and for young ones */
	u64 served[2];
	atomic_t volunteers; /* waiting threads that are woken to help */
};

/* The stalls that have not been logged yet. */
struct gc_stalls {
	spinlock_t lock;
	u64 start_ns, end_ns;
	u64 total_ns;
};

struct gc_counters {
	atomic64_t young_cycles, fallbacks, work_ns;
	atomic64_t pauses, pause_total_ns, pause_max_ns, backoffs;
	atomic64_t stalls, stall_total_ns, stall_max_ns;
	u64 acknowledged;     /* cycles */
	u64 faults, fault_ns; /* as last added up */
};

struct gc_run {
	struct mutex lock; /* for the threads and the schedule */
	const struct gc_director *director;
	struct gc_threads threads;
	struct gc_roots roots;
	struct gc_schedule schedule;
	struct gc_counters counters;
	struct gc_stalls stalls;
};

#endif
