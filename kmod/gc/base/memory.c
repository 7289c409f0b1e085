// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The collector's own memory: counted allocations, and arrays that grow by doubling.
 */
#include <linux/sort.h>

#include "base.h"

void *gc_alloc(struct gc_heap *heap, size_t size)
{
	void *memory = plat_alloc(heap->platform, size);

	if (memory)
		atomic64_add(size, &heap->metadata);
	return memory;
}

void gc_free(struct gc_heap *heap, void *memory, size_t size)
{
	if (!memory)
		return;
	plat_free(heap->platform, memory, size);
	atomic64_sub(size, &heap->metadata);
}

bool gc_vector_reserve(struct gc_heap *heap, struct gc_vector *vector, size_t capacity)
{
	u64 *items;

	if (capacity <= vector->capacity)
		return true;
	capacity = max(capacity, 2 * vector->capacity);
	items = gc_alloc(heap, capacity * sizeof(u64));
	if (!items)
		return false;
	if (vector->count)
		memcpy(items, vector->items, vector->count * sizeof(u64));
	gc_free(heap, vector->items, vector->capacity * sizeof(u64));
	vector->items = items;
	vector->capacity = capacity;
	return true;
}

bool gc_vector_append(struct gc_heap *heap, struct gc_vector *vector, const u64 *items,
		      size_t count)
{
	if (!count)
		return true;
	if (!gc_vector_reserve(heap, vector, vector->count + count))
		return false;
	memcpy(vector->items + vector->count, items, count * sizeof(u64));
	vector->count += count;
	return true;
}

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

void gc_vector_sort(struct gc_vector *vector)
{
	size_t count = vector->count;

	sort(vector->items, count, sizeof(u64), compare, NULL);
	vector->count = min(count, 1UL);
	for (size_t i = 1; i < count; i++)
		if (vector->items[i] != vector->items[vector->count - 1])
			vector->items[vector->count++] = vector->items[i];
}

void gc_vector_free(struct gc_heap *heap, struct gc_vector *vector)
{
	gc_free(heap, vector->items, vector->capacity * sizeof(u64));
	*vector = (struct gc_vector){};
}
