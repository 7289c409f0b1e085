/* SPDX-License-Identifier: MIT */
/* The fast paths of allocator.h on gcheap. */
#include <gcheap.h>

#define ALLOCATOR_NAME	   "gcheap"
#define ALLOCATOR_COLLECTS true
#define ALLOCATOR_FREES	   false

#define ROOTS(m, ...) GCH_ROOTS((m).thread, __VA_ARGS__)

struct mutator {
	gch_thread *thread;
};

extern gch_type shape_types[NR_SHAPES];

static inline void *alloc_object(struct mutator m, enum shape shape, size_t size)
{
	return checked(gch_alloc(m.thread, shape_types[shape]));
}

static inline void *alloc_refs(struct mutator m, size_t count)
{
	return checked(gch_alloc_refs(m.thread, count));
}

static inline void *alloc_bytes(struct mutator m, size_t size)
{
	return checked(gch_alloc_bytes(m.thread, size));
}

static inline void release(void *object)
{
}

static inline void safepoint(struct mutator m)
{
	gch_poll(m.thread);
}
