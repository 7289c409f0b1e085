// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A marking's states, and what the program may see of the heap in each.
 *
 *   not marking --> snapshotting, or updating --> clearing --> not marking
 *
 * A full marking starts with no marks. A young one keeps them, so that what is marked is old.
 */
#include "mark.h"

void gc_marking_init(struct gc_heap *heap, struct gc_marking *marking)
{
	heap->marking = marking;
	mutex_init(&marking->lock);
	mutex_init(&marking->ephemerons.lock);
	mutex_init(&marking->finalizers.lock);
	mutex_init(&marking->foreign_lock);
	for (u32 id = 0; id < GC_NR_TRACES; id++)
		marking->traces[id].id = id;
}

void gc_marking_destroy(struct gc_heap *heap)
{
	gc_forget_ephemerons(heap);
	gc_vector_free(heap, &heap->marking->finalizers.objects);
	gc_vector_free(heap, &heap->marking->foreign);
}

void gc_set_lagging(struct gc_heap *heap, bool lagging)
{
	WRITE_ONCE(heap->marking->lagging, lagging);
}

void gc_set_outwritten(struct gc_heap *heap, bool outwritten)
{
	heap->marking->outwritten = outwritten;
}

static void set_state(struct gc_heap *heap, enum gc_mark_state state)
{
	guard(mutex)(&heap->marking->lock);
	WRITE_ONCE(heap->marking->state, state);
	gc_set_lagging(heap, false);
}

void gc_plan_marking(struct gc_heap *heap, bool young)
{
	WRITE_ONCE(heap->marking->young, young);
}

void gc_note_inexact(struct gc_heap *heap)
{
	if (!heap->marking->young)
		WRITE_ONCE(heap->marking->inexact, true);
}

void gc_close_generation(struct gc_heap *heap)
{
	if (heap->marking->run_epoch != GC_NEVER)
		return;
	gc_next_generation(heap);
	WRITE_ONCE(heap->marking->run_epoch, heap->space->run_epoch);
	heap->marking->allocated = gc_allocated(heap);
}

void gc_begin_marking(struct gc_heap *heap, enum gc_mark_state state, enum gc_scan strongest)
{
	gc_trace_begin(gc_main_trace(heap), heap->space->birth + 1, strongest);
	WRITE_ONCE(heap->marking->run_epoch, GC_NEVER);
	if (!heap->marking->young)
		WRITE_ONCE(heap->marking->inexact, false);
	set_state(heap, state);
	gc_tell(heap, weak_barrier, !heap->marking->young);
	if (state == GC_SNAPSHOTTING)
		gc_close_generation(heap);
}

void gc_spare_soft(struct gc_heap *heap, u32 age)
{
	gc_main_trace(heap)->soft_age = age;
	gc_main_trace(heap)->clock = gc_clock(heap);
}

void gc_finish_marking(struct gc_heap *heap)
{
	gc_close_generation(heap);
	heap->marking->judged = true;
	if (!heap->marking->young)
		heap->marking->inexact_run = READ_ONCE(heap->marking->inexact) ?
						     min(heap->marking->inexact_run + 1, U8_MAX) :
						     0;
	set_state(heap, heap->marking->young ? GC_NOT_MARKING : GC_CLEARING);
}

void gc_stop_marking(struct gc_heap *heap)
{
	gc_forget_ephemerons(heap);
	set_state(heap, GC_NOT_MARKING);
	gc_tell(heap, weak_barrier, 0);
}

void gc_marks_are_spent(struct gc_heap *heap)
{
	heap->marking->judged = false;
}

bool gc_is_live(struct gc_heap *heap, u64 offset)
{
	struct gc_object object = gc_object_at(heap, offset);
	struct gc_block *block = object.block;

	if (!block || READ_ONCE(block->birth[GC_MARKING]) >= READ_ONCE(gc_main_trace(heap)->limit))
		return true;
	if (test_bit(object.cell, block->marks))
		return true;
	return gc_granted_since_marking(heap, block) && !test_bit(object.cell, gc_used(block));
}

void gc_keep_alive(struct gc_heap *heap, u64 offset)
{
	if (gc_is_marking(heap))
		gc_shade(heap, gc_main_trace(heap), offset);
}

/* Rule "weak read": while marking the target is kept, and afterwards an unmarked one is not shown. */
int gc_keep(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_colours colours = gc_colours(heap);
	u64 offset = word->value - colours.good;

	if (!gc_is_good(&colours, word->value) || !gc_has_reference_tag(&colours, word->value))
		return 0;
	if (!(word->flags & GCHEAP_KEEP_PEEK))
		gc_keep_alive(heap, offset);

	guard(mutex)(&heap->marking->lock);
	if (heap->marking->state == GC_CLEARING && !gc_is_live(heap, offset))
		word->value = 0;
	return 0;
}

bool gc_add_foreign(struct gc_heap *heap, u64 offset)
{
	guard(mutex)(&heap->marking->foreign_lock);
	return gc_vector_push(heap, &heap->marking->foreign, offset);
}

size_t gc_take_foreign(struct gc_heap *heap, u64 *addresses, size_t most)
{
	struct gc_vector *objects = &heap->marking->foreign;
	u64 good = gc_colours(heap).good;

	guard(mutex)(&heap->marking->foreign_lock);
	most = min(most, objects->count);
	for (size_t i = 0; i < most; i++)
		addresses[i] = good + objects->items[--objects->count];
	return most;
}
