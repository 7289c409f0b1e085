/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 8: what an engine calls, as platform.h declares it. These are what its files share.
 */
#ifndef GC_API_H
#define GC_API_H

#include "../collectors/collectors.h"

int gc_refill(struct gc_heap *heap, struct gcheap_refill *refill);
/** gc_wait_for_memory() - after a refill has found none; -ENOMEM once no collection can help */
int gc_wait_for_memory(struct gc_heap *heap, struct gcheap_refill *refill);
/** gc_refuse_if_futile() - before a refill; -ENOMEM if collecting no longer pays */
int gc_refuse_if_futile(struct gc_heap *heap, struct gcheap_refill *refill);
int gc_list_regions(struct gc_heap *heap, struct gcheap_list *list);
int gc_take_census(struct gc_heap *heap, struct gcheap_list *list);

#endif
