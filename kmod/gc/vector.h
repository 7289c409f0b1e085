/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A growing array of words, charged to the heap's owner. All zeroes is an empty one.
 */
#ifndef GC_VECTOR_H
#define GC_VECTOR_H

#include <linux/types.h>

struct gc_heap;

struct gc_vector {
	u64 *items;
	size_t count;
	size_t capacity;
};

/** gc_vector_reserve() - make room for @capacity items in all; false if there is no memory */
bool gc_vector_reserve(struct gc_heap *heap, struct gc_vector *vector, size_t capacity);
/** gc_vector_append() - add @count items, or none if there is no memory */
bool gc_vector_append(struct gc_heap *heap, struct gc_vector *vector, const u64 *items,
		      size_t count);
/** gc_vector_sort() - put the items in rising order, and drop repeats */
void gc_vector_sort(struct gc_vector *vector);
/** gc_vector_free() - leave it empty */
void gc_vector_free(struct gc_heap *heap, struct gc_vector *vector);

static inline bool gc_vector_push(struct gc_heap *heap, struct gc_vector *vector, u64 item)
{
	return gc_vector_append(heap, vector, &item, 1);
}

#endif
