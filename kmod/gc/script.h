/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The language that collectors are written in. A cycle is a table of steps, and a step is a list of
 * verbs. No verb waits for the program, so any worker or waiting thread can carry a cycle on from
 * where another left it, and all of them stay free to be stopped, frozen or killed.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of verbs) */
#ifndef GC_SCRIPT_H
#define GC_SCRIPT_H

#include "block.h"

struct gc_worker;

enum gc_outcome {
	GC_NEXT,
	GC_SKIP,  /* from begin: the verb has nothing to do */
	GC_WAIT,  /* from begin: ask again when something has changed */
	GC_AGAIN, /* run this verb once more */
	GC_BACK,  /* give up this step, and go to the one before it */
};

enum gc_slice {
	GC_IDLE,
	GC_BUSY,
	GC_PLENTY /* there is enough left to wake others for */
};

/**
 * struct gc_verb - a mechanism; each part is optional
 * @begin: run by one thread
 * @region: then called for every region, by many threads
 * @slice: then called by many threads, for some microseconds of work, until all find none
 * @end: run by one thread
 * @set: if not 0, @region is called only for those in this enum gc_region_set
 */
struct gc_verb {
	enum gc_outcome (*begin)(struct gc_heap *heap);
	void (*region)(struct gc_worker *worker, struct gc_region *region);
	enum gc_slice (*slice)(struct gc_worker *worker);
	enum gc_outcome (*end)(struct gc_heap *heap);
	u8 set;
};

enum gc_step_kind {
	GC_CONCURRENT,
	GC_YIELDING, /* concurrent, and the collector's interrupt may run in the middle of it */
	GC_PAUSE,
	GC_PART, /* goes on with the pause before it */
};

/**
 * struct gc_step - a phase
 * @name: for the log
 * @kind: enum gc_step_kind
 * @phase: enum gcheap_phase
 * @when: whether it is run, or NULL for always
 * @verbs: ends in NULL
 */
struct gc_step {
	const char *name;
	u8 kind;
	u8 phase;
	bool (*when)(struct gc_heap *heap);
	const struct gc_verb *const *verbs;
};

#define GC_STEP_IF(condition, step_kind, step_phase, step_name, ...)                      \
	{                                                                                 \
		.name = step_name, .kind = step_kind, .phase = GCHEAP_PHASE_##step_phase, \
		.when = condition, .verbs = (const struct gc_verb *const[])               \
		{                                                                         \
			__VA_ARGS__, NULL                                                 \
		}                                                                         \
	}
#define GC_STEP(...) GC_STEP_IF(NULL, __VA_ARGS__)

/* Why a cycle is wanted. The first three are GCHEAP_START's flags. */
#define GC_WANT_YOUNG	    GCHEAP_START_YOUNG
#define GC_WANT_MOVE_ALL    GCHEAP_START_MOVE_ALL
#define GC_WANT_CONCURRENT  GCHEAP_START_CONCURRENT /* a full marking, as cheaply as may be */
#define GC_START_FLAGS	    (GC_WANT_YOUNG | GC_WANT_MOVE_ALL | GC_WANT_CONCURRENT)
#define GC_WANT_FULL	    0x08U /* a full marking, and compaction if that pays */
#define GC_WANT_LAST_RESORT 0x10U /* paused, clearing soft references and compacting all it can */
#define GC_WANT_DUE	    0x20U /* whatever the collector thinks best */
#define GC_WANT_THOROUGH    (GC_WANT_MOVE_ALL | GC_WANT_FULL | GC_WANT_LAST_RESORT)

/**
 * struct gc_script - a collector's answer to a request
 * @steps: ends in one with no name
 * @young: only objects that no collection has seen can die in it
 */
struct gc_script {
	const struct gc_step *steps;
	bool young;
};

/**
 * struct gc_collector - a policy
 * @name: as in the collector option
 * @moves: it needs some memory kept back for destinations
 * @has_eden: new objects get blocks of their own, which evacuation pauses empty
 * @state_size: of gc_heap.policy, which starts zeroed
 * @is_due: asked before each grant, with no lock held; @has_holes if that needs no free block
 * @choose: the cycle that meets @wanted, which is made of GC_WANT_ flags
 * @interrupt: a young collection that may run during a GC_YIELDING step, or NULL
 */
struct gc_collector {
	const char *name;
	bool moves;
	bool has_eden;
	size_t state_size;
	bool (*is_due)(struct gc_heap *heap, bool has_holes);
	struct gc_script (*choose)(struct gc_heap *heap, u32 wanted);
	const struct gc_step *interrupt;
};

/** gc_collector() - the one with this enum gcheap_collector, or NULL */
const struct gc_collector *gc_collector(u32 number);

/* Conditions. */
bool gc_is_retrying(struct gc_heap *heap); /* the step after this one gave GC_BACK */
bool gc_is_regreying(struct gc_heap *heap);
bool gc_is_undecided(struct gc_heap *heap); /* this cycle's marking has not ended */
bool gc_is_verifying(struct gc_heap *heap);
bool gc_has_plan(struct gc_heap *heap);
bool gc_has_forwarding(struct gc_heap *heap); /* some pages still point to where objects were */

/* Views. */
extern const struct gc_verb gc_aim_at_mapped, gc_aim_at_remapped, gc_aim_at_next;
extern const struct gc_verb gc_flip; /* paused; to the view that was aimed at */
extern const struct gc_verb gc_tear_down, gc_heal;

/* Watching for writes: write-protecting pages, and remembering those that were dirty. */
extern const struct gc_verb gc_watch_new, gc_watch_all, gc_watch_survivors;
#define GC_WATCH &gc_watch_new, &gc_watch_all /* the pages least likely to be written come first */
extern const struct gc_verb gc_copy_ahead; /* take the snapshots, if faults would take them all */
extern const struct gc_verb gc_unwatch;	   /* unless a young cycle may follow */
extern const struct gc_verb gc_watch_rest; /* paused; GC_BACK if too much has been written */

/* Marking. */
extern const struct gc_verb gc_prepare_marking;
extern const struct gc_verb gc_start_marking;	/* paused; takes the snapshot */
extern const struct gc_verb gc_start_regreying; /* paused; marks with no snapshot */
extern const struct gc_verb gc_mark_roots;	/* paused; running threads' and global ones */
extern const struct gc_verb gc_mark_other_roots, gc_mark_remembered, gc_mark;
extern const struct gc_verb gc_regrey;		  /* paused; GC_BACK if too much has been written */
extern const struct gc_verb gc_until_caught_up;	  /* GC_BACK while a final pause would be long */
extern const struct gc_verb gc_give_up_regreying; /* if the final pause keeps being put off */
extern const struct gc_verb gc_end_marking;	  /* paused; GC_BACK if work is left */
extern const struct gc_verb gc_free_snapshots;
extern const struct gc_verb gc_clear_weak, gc_finalize, gc_clear_phantom;
#define GC_PROCESS_REFERENCES &gc_clear_weak, &gc_finalize, &gc_clear_phantom
extern const struct gc_verb gc_ask_client_roots, gc_ask_client_finish;
extern const struct gc_verb gc_verify; /* paused */
extern const struct gc_verb gc_sweep;

/* Relocation. */
extern const struct gc_verb gc_select, gc_relocate, gc_free_sources, gc_drop_forwarding;

/* Evacuation. All but the last two are paused. */
extern const struct gc_verb gc_evacuate_roots, gc_update_remembered, gc_scan_remembered;
extern const struct gc_verb gc_trace_survivors, gc_copy_survivors, gc_end_evacuation;
extern const struct gc_verb gc_compact, gc_end_compaction; /* carry out gc_select's plan */
extern const struct gc_verb gc_tenure_all, gc_watch_old, gc_root_survivors;
extern const struct gc_verb gc_scan_survivors, gc_rebuild_remembered;

#endif
