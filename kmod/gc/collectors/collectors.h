/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 7: the collectors, and the steps that more than one of them has.
 */
/* checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,TRAILING_SEMICOLON (lists and tables) */
#ifndef GC_COLLECTORS_H
#define GC_COLLECTORS_H

#include "../conservative/conservative.h"
#include "../eden/eden.h"

/**
 * struct gc_collector - a policy
 * @nursery: where its new objects go
 * @is_due: asked before each grant, with no lock held; @has_holes if that needs no free block
 * @choose: the cycle that meets @wanted, which is made of GC_WANT_ flags
 * @interrupt: optional; a young collection that may run during a GC_YIELDING step
 * @state_size: of what gc_state() gives, which starts zeroed
 * @init: optional
 * @destroy: optional; also after @init has failed
 * @read_stats: optional
 */
struct gc_collector {
	const struct gc_nursery *nursery;
	bool (*is_due)(struct gc_heap *heap, bool has_holes);
	struct gc_script (*choose)(struct gc_heap *heap, u32 wanted);
	const struct gc_step *interrupt;
	size_t state_size;
	int (*init)(struct gc_heap *heap);
	void (*destroy)(struct gc_heap *heap);
	void (*read_stats)(struct gc_heap *heap, struct gcheap_stats *stats);
};

struct gc_policy {
	const struct gc_collector *collector;
	u64 allocated_at_last_resort;
	u64 state[];
};

#define GC_DECLARE_COLLECTOR(number, name, traits) extern const struct gc_collector gc_##name;
GCHEAP_COLLECTORS(GC_DECLARE_COLLECTOR)

/* What GCHEAP_CONSERVATIVE makes of marksweep. */
extern const struct gc_collector gc_conservative;

/* table.c */

extern const struct gc_director gc_director;

/** gc_collector_for() - the collector of a configuration that has been checked */
const struct gc_collector *gc_collector_for(const struct gcheap_config *config);
struct gc_traits gc_traits_for(const struct gcheap_config *config);
/** gc_policy_init() - the last step in making a heap, which is a copy of @parent if that is set */
int gc_policy_init(struct gc_heap *heap, struct gc_heap *parent);
void gc_policy_destroy(struct gc_heap *heap);

static inline void *gc_state(const struct gc_heap *heap)
{
	return heap->policy->state;
}

/* terms.c */

/** gc_terms_for() - the usual terms for @wanted, with the given enum gc_tracking if that can be */
struct gc_terms gc_terms_for(struct gc_heap *heap, u32 wanted, bool young, u8 tracking);
/** gc_sticky_terms() - for a collector with sticky marks, which would choose @tracking itself */
struct gc_terms gc_sticky_terms(struct gc_heap *heap, u32 wanted, u8 tracking);
/** gc_quick_terms() - the same, trying incremental update for cycles that come by themselves */
struct gc_terms gc_quick_terms(struct gc_heap *heap, u32 wanted);

/* compacting.c */

/* The full cycle of a collector that would relocate while the program runs, had the engine views. */
extern const struct gc_step gc_compacting_cycle[];

#define GC_EVACUATE                                                                          \
	&gc_evacuate_roots, &gc_update_remembered, &gc_scan_remembered, &gc_trace_survivors, \
		&gc_copy_survivors, &gc_end_evacuation
#define GC_SWEEP	 &gc_time_marking, &gc_sweep, &gc_repace
#define GC_STOP_TRACKING &gc_unless_young_follows, &gc_unprotect

/* clang-format off */
#define GC_VERIFY_STEP { GC_STEP(PAUSE, VERIFY, "Pause Verify", &gc_verify), .when = gc_is_verifying }

/* The parts of an evacuation pause. */
#define GC_EVACUATION_STEPS \
	{ GC_STEP(PART, EVACUATE, "Root Scanning", &gc_evacuate_roots) }, \
	{ GC_STEP(PART, EVACUATE, "Update RS", &gc_update_remembered) }, \
	{ GC_STEP(PART, EVACUATE, "Scan RS", &gc_scan_remembered) }, \
	{ GC_STEP(PART, EVACUATE, "Object Copy", &gc_trace_survivors, &gc_copy_survivors) }, \
	{ GC_STEP(PART, EVACUATE, "Termination", &gc_end_evacuation, &gc_verify) }

/* The parts of a pause that marks and compacts a heap with an eden, and leaves all of it old. */
#define GC_FULL_STEPS \
	{ GC_STEP(PART, MARK, "Mark Live Objects", &gc_tenure_all, &gc_clear_marks, \
		  &gc_start_marking, &gc_scan_roots, &gc_mark_other_roots, &gc_mark, \
		  &gc_end_marking) }, \
	{ GC_STEP(PART, REFERENCES, "Reference Processing", GC_PROCESS_REFERENCES, &gc_verify) }, \
	{ GC_STEP(PART, SWEEP, "Prepare Compaction", GC_SWEEP, &gc_select) }, \
	{ GC_STEP(PART, RELOCATE, "Compact Heap", &gc_compact, &gc_free_sources, \
		  &gc_end_compaction, &gc_verify), .when = gc_has_plan }, \
	{ GC_STEP(PART, RESET, "Reset Remembered Sets", &gc_protect_old) }
/* clang-format on */

#endif
