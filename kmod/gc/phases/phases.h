/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 5: what a cycle can do. These verbs read the cycle's terms, and never ask why it came or
 * which collector runs it. One that the terms do not call for does nothing.
 */
/* checkpatch-ignore: COMPLEX_MACRO (lists of verbs) */
#ifndef GC_PHASES_H
#define GC_PHASES_H

#include "../run/run.h"

/* A round of incremental update. All but the times are in pages, or pages' worth of scanning. */
struct gc_round {
	u64 ns, work, written, allocated, stalled_ns;
};

struct gc_phases {
	u8 old_view; /* not yet torn down */
	u8 last_mapped;
	u32 healed_epoch; /* the last flip after which everything was healed */

	u32 left_dirty;	       /* blocks, after the last round of write-protecting */
	u64 faults_at_start;   /* of the marking */
	struct gc_round round; /* the running totals when it began */
	u64 last_work;	       /* of the round before */
	u32 allowance;	       /* pages' worth of work that the last pause may do */
	u64 scanned;	       /* when the library last gave its roots */
	u64 deadline_ns;       /* of the marking in a pause */
	atomic64_t incremental_markings, copied_ahead;

	u64 plan_floor;	 /* free blocks that the plan leaves to the program */
	u32 busy_before; /* regions, before it */
	bool gained;	 /* the last plan won back some memory */
};

/* views.c */

void gc_phases_init(struct gc_heap *heap, struct gc_phases *phases);
/** gc_adopt_view() - go on from whichever view is good, as a heap's copy has to */
void gc_adopt_view(struct gc_heap *heap);
/** gc_has_flipped() - whether the view before the last flip is still to be torn down */
bool gc_has_flipped(struct gc_heap *heap);

extern const struct gc_verb gc_aim_at_mapped;			/* if the marking flips */
extern const struct gc_verb gc_aim_at_remapped, gc_aim_at_next; /* if there is a plan */
extern const struct gc_verb gc_flip; /* paused; to the view that was aimed at, if any */
extern const struct gc_verb gc_tear_down, gc_heal;

/* protect.c */

extern const struct gc_verb gc_protect_new, gc_protect_all; /* for a snapshot without a flip */
extern const struct gc_verb gc_protect_rest; /* paused; GC_RETRY if too much has been written */
extern const struct gc_verb gc_track_survivors, gc_track_healed; /* for incremental update */
extern const struct gc_verb gc_copy_ahead; /* take the snapshots, if faults would take them all */
extern const struct gc_verb gc_unprotect;

/* mark.c */

extern const struct gc_verb gc_clear_marks;
extern const struct gc_verb gc_start_marking; /* paused */
extern const struct gc_verb gc_scan_roots;    /* paused; heals them, and marks them if marking */
extern const struct gc_verb gc_mark_other_roots, gc_mark_remembered, gc_mark;
extern const struct gc_verb gc_end_marking; /* paused; GC_RETRY if work is left */
extern const struct gc_verb gc_free_snapshots;

enum gc_slice gc_mark_slice(struct gc_worker *worker);
void gc_set_mark_deadline(struct gc_heap *heap, u64 ns);
enum gc_slice gc_mark_until_deadline(struct gc_worker *worker);
/** gc_rescan() - scan again the marked objects on pages that have been written */
void gc_rescan(struct gc_worker *worker, struct gc_block *block, u8 pages);
void gc_rescan_remembered(struct gc_worker *worker, struct gc_region *region);

/* update.c */

extern const struct gc_verb gc_rescan_written;
extern const struct gc_verb
	gc_end_round; /* GC_BACK for another; GC_FALL_BACK, if the terms say so */
extern const struct gc_verb gc_gather_written;	/* paused */
extern const struct gc_verb gc_remark;		/* paused; GC_RETRY if too much has been written */
extern const struct gc_verb gc_until_caught_up; /* GC_RETRY while a last pause would be long */

void gc_begin_updating(struct gc_heap *heap);
/** gc_allowance_ns() - for how long the last pause may mark */
u64 gc_allowance_ns(struct gc_heap *heap);
/** gc_put_off_remark() - give the next attempt at the last pause a better chance; returns GC_RETRY */
enum gc_outcome gc_put_off_remark(struct gc_heap *heap);
/** gc_rescan_dirty() - scan again the marked objects on a region's written pages; paused */
void gc_rescan_dirty(struct gc_worker *worker, struct gc_region *region);

static inline bool gc_marks_incrementally(struct gc_heap *heap)
{
	return gc_terms(heap)->tracking == GC_INCREMENTAL_UPDATE;
}

/* references.c, verify.c and sweep.c */

extern const struct gc_verb gc_clear_weak, gc_finalize, gc_clear_phantom;
extern const struct gc_verb gc_verify; /* paused */
extern const struct gc_verb gc_sweep;

bool gc_is_verifying(struct gc_heap *heap);

/* relocate.c */

extern const struct gc_verb gc_select, gc_relocate, gc_free_sources, gc_drop_forwarding;
extern const struct gc_verb gc_compact;	       /* paused; carries out the plan with no flip */
extern const struct gc_verb gc_end_compaction; /* once its sources are free */

/* The pages least likely to be written are protected first. */
#define GC_PREPARE_MARKING    &gc_clear_marks, &gc_protect_new, &gc_protect_all, &gc_track_survivors
#define GC_START_MARKING      &gc_protect_rest, &gc_start_marking, &gc_flip, &gc_scan_roots
#define GC_MARK		      &gc_copy_ahead, &gc_mark_other_roots, &gc_mark_remembered, &gc_mark
#define GC_PRECLEAN	      &gc_rescan_written, &gc_end_round
#define GC_END_MARKING	      &gc_gather_written, &gc_remark, &gc_end_marking
#define GC_PROCESS_REFERENCES &gc_clear_weak, &gc_finalize, &gc_clear_phantom

#endif
