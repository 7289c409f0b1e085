/* SPDX-License-Identifier: MIT */
/* The fast paths of allocator.h on the Boehm collector, which allocates from thread-local lists. */
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

#define ALLOCATOR_NAME	   "boehm"
#define ALLOCATOR_COLLECTS true
#define ALLOCATOR_FREES	   false

struct mutator {
};

#include "unrooted.h"

static inline void *alloc_object(struct mutator m, enum shape shape, size_t size)
{
	return checked(GC_MALLOC(size));
}

static inline void *alloc_refs(struct mutator m, size_t count)
{
	return checked(GC_MALLOC(count * sizeof(void *)));
}

static inline void *alloc_bytes(struct mutator m, size_t size)
{
	return checked(GC_MALLOC_ATOMIC(size));
}

static inline void release(void *object)
{
}
