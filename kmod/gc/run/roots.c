// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Roots: the slots that the program has registered, which lie in its own memory and may be garbage.
 */
#include "run.h"

int gc_add_roots(struct gc_heap *heap, struct gcheap_roots *set)
{
	struct gc_roots *roots = &heap->run->roots;

	if (!set->slots || set->slots % 8)
		return -EINVAL;
	guard(mutex)(&roots->lock);
	if (set->count > GCHEAP_MAX_ROOTS - roots->slots ||
	    roots->globals.count / 2 == GCHEAP_MAX_ROOT_SETS)
		return -E2BIG;
	if (!gc_vector_append(heap, &roots->globals, (u64[]){ set->slots, set->count }, 2))
		return -ENOMEM;
	roots->slots += set->count;
	return 0;
}

int gc_remove_roots(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_vector *globals = &heap->run->roots.globals;

	guard(mutex)(&heap->run->roots.lock);
	for (size_t i = globals->count; i; i -= 2) {
		if (globals->items[i - 2] != word->value)
			continue;
		heap->run->roots.slots -= globals->items[i - 1];
		globals->items[i - 1] = globals->items[--globals->count];
		globals->items[i - 2] = globals->items[--globals->count];
		return 0;
	}
	return -ENOENT;
}

int gc_roots_copy(struct gc_heap *heap, struct gc_heap *parent)
{
	const struct gc_vector *globals = &parent->run->roots.globals;

	heap->run->roots.slots = parent->run->roots.slots;
	return gc_vector_append(heap, &heap->run->roots.globals, globals->items, globals->count) ?
		       0 :
		       -ENOMEM;
}

static int visit_slot(struct gc_visitor *visitor, u64 address)
{
	u64 __user *slot = u64_to_user_ptr(address);
	u64 word, healed;

	if (get_user(word, slot))
		return -EFAULT;
	if (!gc_is_reference(&visitor->colours, word))
		return 0;
	healed = visitor->visit(visitor, word);
	return healed == word ? 0 : put_user(healed, slot);
}

static int visit_slots(struct gc_visitor *visitor, u64 address, u64 count, u64 stride)
{
	int error = 0;

	for (u64 i = 0; i < count && !error; i++) {
		error = visit_slot(visitor, address + i * stride);
		if (i % 1024 == 1023)
			error = error ?: gc_breathe(visitor->colours.heap);
	}
	return error;
}

static int spend(u64 *allowance, u64 count)
{
	if (count > *allowance)
		return -E2BIG;
	*allowance -= count;
	return 0;
}

static int visit_range(struct gc_visitor *visitor, u64 __user *pointer, u64 *allowance)
{
	struct gcheap_range range;
	u64 address;

	if (get_user(address, pointer) ||
	    copy_from_user(&range, u64_to_user_ptr(address), sizeof(range)))
		return -EFAULT;
	return spend(allowance, range.count) ?:
		       visit_slots(visitor, range.base, range.count, range.stride);
}

static int visit_frame(struct gc_visitor *visitor, u64 __user *slots, u64 count, u64 *allowance)
{
	u64 address;
	int error;

	if (count == GCHEAP_FRAME_RANGE)
		return visit_range(visitor, slots, allowance);
	error = spend(allowance, count);
	for (u64 i = 0; i < count && !error; i++) {
		error = get_user(address, slots + i) ?: visit_slot(visitor, address);
		if (i % 1024 == 1023)
			error = error ?: gc_breathe(visitor->colours.heap);
	}
	return error;
}

static int visit_frames(struct gc_visitor *visitor, u64 record)
{
	struct gcheap_thread __user *thread = u64_to_user_ptr(record);
	u64 allowance = GCHEAP_MAX_ROOTS, address, landmark = 0, count;
	int error = get_user(address, &thread->frames);

	for (u64 depth = 1; !error && address; depth++) {
		struct gcheap_frame __user *frame = u64_to_user_ptr(address);

		/* A list that loops comes back to a landmark that is moved at each power of two. */
		if (address == landmark)
			return -ELOOP;
		if (!(depth & (depth - 1)))
			landmark = address;
		if (get_user(count, &frame->count) || get_user(address, &frame->previous))
			return -EFAULT;
		error = spend(&allowance, 1) ?:
				visit_frame(visitor, (u64 __user *)(frame + 1), count, &allowance);
		if (depth % 16 == 0)
			error = error ?: gc_breathe(visitor->colours.heap);
	}
	return error;
}

static const char *complaint(int error)
{
	if (error == -ELOOP)
		return "form a loop";
	return error == -E2BIG ? "are more than the limit" : "are in memory that cannot be reached";
}

static void visit_thread(struct gc_heap *heap, struct gc_visitor *visitor,
			 const struct gc_thread *thread)
{
	int error = gc_breathe(heap) ?: visit_frames(visitor, thread->record);
	u32 tid = READ_ONCE(thread->tid);

	/* A thread that left without a word has taken its stack, and its roots, with it. */
	if (error == -EINTR)
		gc_heap_kill(heap);
	else if (error && plat_thread_exists(tid))
		gc_break(heap, "the roots of thread %u %s", tid, complaint(error));
}

static void visit_globals(struct gc_heap *heap, struct gc_visitor *visitor)
{
	const struct gc_vector *globals = &heap->run->roots.globals;

	for (size_t i = 0; i < globals->count; i += 2) {
		int error = visit_slots(visitor, globals->items[i], globals->items[i + 1], 8);

		if (error ?: gc_breathe(heap)) {
			gc_break(heap, "the global roots at %#llx %s",
				 (unsigned long long)globals->items[i], complaint(error));
			return;
		}
	}
}

/* Rule "all roots": a blocked thread's too, since a running one may have their addresses. */
static void visit_program(struct gc_heap *heap, struct gc_visitor *visitor)
{
	u32 index;

	guard(mutex)(&heap->run->roots.lock);
	gc_for_each_thread(index, heap)
		visit_thread(heap, visitor, &heap->run->threads.table[index]);
	visit_globals(heap, visitor);
}

void gc_fix_roots(struct gc_heap *heap)
{
	struct gc_visitor visitor =
		gc_marking_visitor(heap, gc_is_marking(heap) ? gc_main_trace(heap) : NULL);

	visit_program(heap, &visitor);
}

void gc_visit_all_roots(struct gc_heap *heap, struct gc_visitor *visitor)
{
	struct gc_region *region;

	visit_program(heap, visitor);
	gc_visit_finalizers(heap, visitor, true);
	if (atomic_read(&heap->space->pins))
		gc_for_each_region(region, heap)
			gc_visit_pins(region, visitor);
}

static u64 forward_root(struct gc_visitor *visitor, u64 address)
{
	const struct gc_colours *colours = &visitor->colours;
	u64 offset = gc_follow(colours->heap, gc_resolve(colours, address));

	return offset == GC_NOWHERE ? 0 : colours->good + offset;
}

void gc_forward_roots(struct gc_heap *heap)
{
	struct gc_visitor visitor = { forward_root, gc_colours(heap) };

	gc_visit_all_roots(heap, &visitor);
}
