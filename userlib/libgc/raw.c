// SPDX-License-Identifier: MIT
/*
 * Objects that the kernel may hold on to, as O_DIRECT does. Only the raw view allows that, so the
 * program knows them by their addresses there.
 *
 * No write through that view is seen. That is harmless for a pointer-free object, and any other is
 * scanned by a mark procedure, which runs again in the last pause. A heap without views needs no
 * other address, but it needs that procedure: it does not see a device's writes either.
 */
#include "libgc.h"

/* In a conservative heap, what has once been pinned stays in the raw view until it dies. */
void *lgc_raw_address(void *object)
{
	struct gcheap_word word = { .value = (uintptr_t)object };

	if (!object || gch_space_view(&lgc_heap.space, object) == GCHEAP_RAW)
		return object;
	if (lgc_try_command(GCHEAP_PIN, &word))
		return NULL;
	lgc_command(GCHEAP_UNPIN, &(struct gcheap_word){ .value = word.value });
	return (void *)word.value;
}

struct GC_ms_entry *lgc_scan_raw(GC_word *object, struct GC_ms_entry *top,
				 struct GC_ms_entry *limit, GC_word environment)
{
	lgc_scan(object, (char *)object + GC_size(object));
	return top;
}
