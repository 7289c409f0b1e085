// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Finalization. One array holds the queue and then the objects that are still waiting to die, so
 * queueing is a swap and cannot fail.
 *
 * Passes over it drop the lock now and then, and go from the end to the start: taking from the queue
 * only ever moves an entry toward the start, so none is missed.
 */
#include "mark.h"

#define ENTRIES_PER_HOLD 1024
#define DOOMED		 1ULL /* an entry is an object's start, so its low bit is free */

static void announce(struct gc_heap *heap)
{
	struct gc_finalizers *finalizers = &heap->marking->finalizers;

	lockdep_assert_held(&finalizers->lock);
	gc_tell(heap, finalizable, finalizers->queued != 0);
	WRITE_ONCE(finalizers->announced, finalizers->queued != 0);
	gc_wake_waiters(heap);
	plat_notify(heap->platform);
}

void gc_announce_finalizable(struct gc_heap *heap)
{
	guard(mutex)(&heap->marking->finalizers.lock);
	announce(heap);
}

int gc_add_finalizer(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_finalizers *finalizers = &heap->marking->finalizers;
	struct gc_colours colours = gc_colours(heap);
	struct gc_object object = gc_object_of(&colours, word->value);
	u64 offset;

	if (!object.block)
		return -EINVAL;
	offset = gc_cell_offset(object.block, object.cell);
	WRITE_ONCE(finalizers->used, true);
	/* A young marking takes the whole array as roots, and may have been through it already. */
	if (READ_ONCE(heap->marking->young))
		gc_keep_alive(heap, offset);

	guard(mutex)(&finalizers->lock);
	if (finalizers->objects.count == GCHEAP_MAX_FINALIZERS)
		return -E2BIG;
	return gc_vector_push(heap, &finalizers->objects, colours.good + offset) ? 0 : -ENOMEM;
}

int gc_next_finalized(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_finalizers *finalizers = &heap->marking->finalizers;
	struct gc_vector *objects = &finalizers->objects;
	struct gc_colours colours;
	size_t last;

	guard(mutex)(&finalizers->lock);
	word->value = 0;
	if (!finalizers->queued)
		return 0;
	colours = gc_colours(heap);
	last = finalizers->queued - 1;
	if (objects->items[last])
		word->value = gc_heal_address(&colours, objects->items[last]);
	if (word->value)
		gc_keep_alive(heap, word->value - colours.good);
	objects->items[last] = objects->items[--objects->count];
	finalizers->queued = last;
	if (!last)
		announce(heap);
	return 0;
}

#define QUEUE	1U
#define WAITING 2U

/* Calls @fn for each entry of the @parts. It returns true to be given the same place again. */
static void visit_entries(struct gc_heap *heap, u32 parts, struct gc_visitor *visitor,
			  bool (*fn)(struct gc_visitor *visitor, u64 *entry))
{
	struct gc_finalizers *finalizers = &heap->marking->finalizers;
	size_t next = SIZE_MAX;

	for (; !gc_dead(heap); cond_resched()) {
		guard(mutex)(&finalizers->lock);
		next = min(next, parts & WAITING ? finalizers->objects.count : finalizers->queued);
		for (int i = 0; i < ENTRIES_PER_HOLD; i++) {
			if (next <= (parts & QUEUE ? 0 : finalizers->queued))
				return;
			next -= !fn(visitor, &finalizers->objects.items[next - 1]);
		}
	}
}

static bool visit_entry(struct gc_visitor *visitor, u64 *entry)
{
	if (*entry)
		*entry = visitor->visit(visitor, *entry);
	return false;
}

void gc_visit_finalizers(struct gc_heap *heap, struct gc_visitor *visitor, bool all)
{
	visit_entries(heap, all ? QUEUE | WAITING : QUEUE, visitor, visit_entry);
}

static bool doom_if_dead(struct gc_visitor *visitor, u64 *entry)
{
	struct gc_heap *heap = visitor->colours.heap;

	if (*entry && !gc_is_live(heap, gc_resolve(&visitor->colours, *entry))) {
		*entry |= DOOMED;
		heap->marking->finalizers.doomed = true;
	}
	return false;
}

static bool shade_if_doomed(struct gc_visitor *visitor, u64 *entry)
{
	if (*entry & DOOMED)
		visitor->visit(visitor, *entry);
	return false;
}

static bool queue_if_doomed(struct gc_visitor *visitor, u64 *entry)
{
	struct gc_finalizers *finalizers = &visitor->colours.heap->marking->finalizers;

	if (!(*entry & DOOMED))
		return false;
	*entry &= ~DOOMED;
	swap(*entry, finalizers->objects.items[finalizers->queued]);
	finalizers->queued++;
	return true;
}

/* All the dead are found before any is traced from, so that an unreachable cycle is queued whole. */
bool gc_doom_finalizable(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, gc_main_trace(heap));
	struct gc_finalizers *finalizers = &heap->marking->finalizers;

	finalizers->doomed = false;
	visit_entries(heap, WAITING, &visitor, doom_if_dead);
	if (finalizers->doomed)
		visit_entries(heap, WAITING, &visitor, shade_if_doomed);
	return finalizers->doomed;
}

void gc_queue_doomed(struct gc_heap *heap)
{
	struct gc_visitor visitor = gc_marking_visitor(heap, NULL);

	visit_entries(heap, WAITING, &visitor, queue_if_doomed);
	gc_announce_finalizable(heap);
}

int gc_copy_finalizers(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_vector *objects = &heap->marking->finalizers.objects;

	guard(mutex)(&parent->marking->finalizers.lock);
	if (!gc_vector_append(heap, objects, parent->marking->finalizers.objects.items,
			      parent->marking->finalizers.objects.count))
		return -ENOMEM;
	for (size_t i = 0; i < objects->count; i++)
		objects->items[i] &= ~DOOMED;
	heap->marking->finalizers.queued = parent->marking->finalizers.queued;
	heap->marking->finalizers.used = READ_ONCE(parent->marking->finalizers.used);
	return 0;
}
