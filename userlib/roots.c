// SPDX-License-Identifier: MIT
/* Global roots and pins: the ways to keep an object alive from outside any thread. */
#include "heap.h"

int gch_add_roots(gch_heap *heap, void *slots, size_t count)
{
	struct gcheap_roots roots = { .slots = (uintptr_t)slots, .count = count };

	if (!slots || (uintptr_t)slots % sizeof(void *))
		return gch_fail(EINVAL, "%s: %p is not an aligned address", __func__, slots);
	if (gch_space_of(slots))
		return gch_fail(EINVAL, "%s: %p lies inside a heap", __func__, slots);
	if (!gch_space_command(&heap->space, GCHEAP_ADD_ROOTS, &roots))
		return 0;
	if (errno == E2BIG)
		return gch_fail(errno, "%s: a heap has at most %u roots, in %u sets", __func__,
				GCHEAP_MAX_ROOTS, GCHEAP_MAX_ROOT_SETS);
	return gch_fail(errno, "%s: cannot add %zu roots at %p: %m", __func__, count, slots);
}

int gch_remove_roots(gch_heap *heap, void *slots)
{
	uint64_t address = (uintptr_t)slots;

	if (gch_space_word(&heap->space, GCHEAP_REMOVE_ROOTS, &address, 0))
		return gch_fail(errno, "%s: no roots were added at %p", __func__, slots);
	return 0;
}

void *gch_pin(gch_heap *heap, void *object)
{
	uint64_t address = (uintptr_t)object;

	if (!gch_space_word(&heap->space, GCHEAP_PIN, &address, 0))
		return (void *)address;
	gch_fail_on_object(__func__, object);
	return NULL;
}

void gch_unpin(gch_heap *heap, void *pinned)
{
	uint64_t address = (uintptr_t)pinned;

	if (pinned && gch_space_word(&heap->space, GCHEAP_UNPIN, &address, 0))
		gch_fail(errno, "%s: %p is not an address that gch_pin() gave", __func__, pinned);
}
