/* SPDX-License-Identifier: MIT */
/* The fast paths of allocator.h on the C library's malloc, with each dead object freed at once. */
#include <string.h>

#define ALLOCATOR_NAME	   "malloc"
#define ALLOCATOR_COLLECTS false
#define ALLOCATOR_FREES	   true

struct mutator {
};

#include "unrooted.h"

/* Not calloc(), which passes by glibc's per-thread cache. */
static inline void *alloc_object(struct mutator m, enum shape shape, size_t size)
{
	return memset(checked(malloc(size)), 0, size);
}

static inline void *alloc_refs(struct mutator m, size_t count)
{
	return checked(calloc(count, sizeof(void *)));
}

static inline void *alloc_bytes(struct mutator m, size_t size)
{
	return checked(malloc(size));
}

static inline void release(void *object)
{
	free(object);
}
