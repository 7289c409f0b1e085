/* SPDX-License-Identifier: MIT */
/* The fast paths of allocator.h on a pointer that only moves forward: the floor for allocation. */

#define ALLOCATOR_NAME	   "bump"
#define ALLOCATOR_COLLECTS false
#define ALLOCATOR_FREES	   false

struct arena {
	char *next, *end;
};

struct mutator {
	struct arena *arena;
};

#include "unrooted.h"

static inline void *alloc_bytes(struct mutator m, size_t size)
{
	char *object = m.arena->next;

	size = (size + sizeof(void *) - 1) & -sizeof(void *);
	if (size > (size_t)(m.arena->end - object))
		out_of_memory();
	m.arena->next = object + size;
	return object;
}

static inline void *alloc_object(struct mutator m, enum shape shape, size_t size)
{
	return alloc_bytes(m, size);
}

static inline void *alloc_refs(struct mutator m, size_t count)
{
	return alloc_bytes(m, count * sizeof(void *));
}

static inline void release(void *object)
{
}
