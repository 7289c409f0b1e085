// SPDX-License-Identifier: MIT
/* Soft, weak and phantom references, ephemerons and finalization. */
#include "heap.h"

struct gch_ref {
	void *target;
	union {
		void *value;
		uint64_t used; /* of a soft one: when, by the control block's clock */
	};
};

static gch_ref *make_ref(gch_thread *thread, gch_type type, void *target, void *value)
{
	GCH_ROOTS(thread, &target, &value);
	gch_ref *ref = gch_alloc(thread, type);

	if (ref)
		*ref = (gch_ref){ .target = target, .value = value };
	return ref;
}

/* It is seldom written, since that makes its page dirty. */
static void note_use(gch_heap *heap, gch_ref *ref)
{
	uint64_t now = __atomic_load_n(&heap->space.control->clock, __ATOMIC_RELAXED);

	if (__atomic_load_n(&ref->used, __ATOMIC_RELAXED) != now)
		__atomic_store_n(&ref->used, now, __ATOMIC_RELAXED);
}

gch_ref *gch_ref_new(gch_thread *thread, void *target, enum gch_strength strength)
{
	static const gch_type types[] = {
		[GCH_SOFT] = GCHEAP_TYPE_SOFT,
		[GCH_WEAK] = GCHEAP_TYPE_WEAK,
		[GCH_PHANTOM] = GCHEAP_TYPE_PHANTOM,
	};
	gch_ref *ref;

	if ((size_t)strength >= ARRAY_SIZE(types)) {
		gch_fail(EINVAL, "%s: the strength is GCH_SOFT, GCH_WEAK or GCH_PHANTOM", __func__);
		return NULL;
	}
	ref = make_ref(thread, types[strength], target, NULL);
	if (ref && strength == GCH_SOFT)
		note_use(gch_mutator(thread)->heap, ref);
	return ref;
}

gch_ref *gch_ephemeron_new(gch_thread *thread, void *key, void *value)
{
	return make_ref(thread, GCHEAP_TYPE_EPHEMERON, key, value);
}

static noinline void *ask_collector(gch_heap *heap, gch_ref *ref, void *target, uint32_t flags)
{
	uint64_t alive = (uintptr_t)target;

	if (gch_space_word(&heap->space, GCHEAP_KEEP, &alive, flags))
		gch_die("cannot read the reference at %p: %m", ref);
	return alive ? load_acquire(&ref->target) : NULL;
}

/* The barrier falls only after dead targets are cleared, so it is loaded before the target. */
static void *load_target(gch_heap *heap, gch_ref *ref, uint32_t flags)
{
	uint32_t barrier = load_acquire(&heap->space.control->weak_barrier);
	void *target = load_acquire(&ref->target);

	if (likely(!barrier) || gch_space_view(&heap->space, target) >= GCHEAP_RAW)
		return target;
	return ask_collector(heap, ref, target, flags);
}

static bool is_a(gch_heap *heap, gch_ref *ref, gch_type type)
{
	return gch_space_type(&heap->space, ref) == type;
}

void *gch_ref_get(gch_heap *heap, gch_ref *ref)
{
	if (is_a(heap, ref, GCHEAP_TYPE_SOFT))
		note_use(heap, ref);
	return is_a(heap, ref, GCHEAP_TYPE_PHANTOM) ? NULL : load_target(heap, ref, 0);
}

/* An unmarked target may yet be kept for a finalizer, so only clearing counts for a phantom. */
int gch_ref_cleared(gch_heap *heap, gch_ref *ref)
{
	if (is_a(heap, ref, GCHEAP_TYPE_PHANTOM))
		return !load_acquire(&ref->target);
	return !load_target(heap, ref, GCHEAP_KEEP_PEEK);
}

/* The caller may store the value anywhere. Keeping the key is what gets the value marked. */
void *gch_ephemeron_value(gch_heap *heap, gch_ref *ref)
{
	return is_a(heap, ref, GCHEAP_TYPE_EPHEMERON) && gch_ref_get(heap, ref) ?
		       load_acquire(&ref->value) :
		       NULL;
}

int gch_finalize(gch_heap *heap, void *object)
{
	uint64_t address = (uintptr_t)object;

	if (gch_space_word(&heap->space, GCHEAP_FINALIZE, &address, 0))
		return gch_fail_on_object(__func__, object);
	return 0;
}

void *gch_next_finalized(gch_thread *thread)
{
	gch_heap *heap = gch_mutator(thread)->heap;
	struct gcheap_word word = {};

	gch_poll(thread);
	if (!load_acquire(&heap->space.control->finalizable) ||
	    gch_command(heap, GCHEAP_NEXT_FINALIZED, &word))
		return NULL;
	return (void *)word.value;
}
