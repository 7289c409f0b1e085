// SPDX-License-Identifier: MIT
/*
 * What a program that was built with GC_DEBUG calls. Objects get no header and are not checked for
 * overruns, so each of these is the ordinary call, and a correct program sees no difference.
 * checkpatch-ignore: SPACING (it takes libgc's type names for factors)
 */
#include "libgc.h"

/* clang-format off */
#define ALLOCATOR(type, name, arguments, ...) \
	type GC_debug_##name(__VA_ARGS__, GC_EXTRA_PARAMS) { return GC_##name arguments; } \
	struct needs_a_semicolon

#define PROCEDURE(name, arguments, ...) \
	void GC_debug_##name(__VA_ARGS__) { GC_##name arguments; } \
	struct needs_a_semicolon

#define REGISTRAR(name) \
	PROCEDURE(name, (object, finalize, data, old_finalize, old_data), void *object, \
		  GC_finalization_proc finalize, void *data, GC_finalization_proc *old_finalize, \
		  void **old_data)
/* clang-format on */

ALLOCATOR(void *, malloc, (size), size_t size);
ALLOCATOR(void *, malloc_atomic, (size), size_t size);
ALLOCATOR(void *, malloc_uncollectable, (size), size_t size);
ALLOCATOR(void *, malloc_atomic_uncollectable, (size), size_t size);
ALLOCATOR(void *, malloc_ignore_off_page, (size), size_t size);
ALLOCATOR(void *, malloc_atomic_ignore_off_page, (size), size_t size);
ALLOCATOR(void *, malloc_stubborn, (size), size_t size);
ALLOCATOR(void *, generic_or_special_malloc, (size, kind), size_t size, int kind);
ALLOCATOR(void *, realloc, (old, size), void *old, size_t size);
ALLOCATOR(char *, strdup, (text), const char *text);
ALLOCATOR(char *, strndup, (text, limit), const char *text, size_t limit);

PROCEDURE(free, (object), void *object);
PROCEDURE(change_stubborn, (object), const void *object);
PROCEDURE(end_stubborn_change, (object), const void *object);
PROCEDURE(ptr_store_and_dirty, (place, value), void *place, const void *value);
PROCEDURE(register_displacement, (offset), size_t offset);

REGISTRAR(register_finalizer);
REGISTRAR(register_finalizer_ignore_self);
REGISTRAR(register_finalizer_no_order);
REGISTRAR(register_finalizer_unreachable);

const size_t GC_debug_header_size;

size_t GC_get_debug_header_size(void)
{
	return GC_debug_header_size;
}

void *GC_debug_malloc_replacement(size_t size)
{
	return GC_malloc(size);
}

void *GC_debug_realloc_replacement(void *old, size_t size)
{
	return GC_realloc(old, size);
}
