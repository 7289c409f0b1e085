/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 6: marking with a library that finds the roots, stops the threads and scans some objects.
 */
#ifndef GC_CONSERVATIVE_H
#define GC_CONSERVATIVE_H

#include "../phases/phases.h"

#define GC_WORD_BATCH 256U

struct gc_conservative {
	struct mutex lock;	  /* one operation at a time */
	u64 batch[GC_WORD_BATCH]; /* on its way from or to the library */
	u32 request;
	u32 op; /* what the cycle is to do next, or GCHEAP_NR_TRACE_OPS */
};

int gc_conservative_init(struct gc_heap *heap);
void gc_conservative_destroy(struct gc_heap *heap);
/** gc_answer() - GCHEAP_TRACE */
int gc_answer(struct gc_heap *heap, struct gcheap_trace *trace);

extern const struct gc_verb gc_ask_for_roots, gc_ask_to_finish;

#endif
