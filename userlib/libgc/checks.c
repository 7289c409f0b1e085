// SPDX-License-Identifier: MIT
/* The checks that a program can make of its own pointers. */
#include "libgc.h"

static void report_different_objects(void *one, void *other)
{
	lgc_die("GC_same_obj: %p and %p are not in the same object", one, other);
}

static void report_bad_displacement(void *address)
{
	lgc_die("GC_is_valid_displacement: %p is in the heap, but in no object", address);
}

static void report_invisible(void *address)
{
	lgc_die("GC_is_visible: the collector does not look for a pointer at %p", address);
}

void (*GC_same_obj_print_proc)(void *one, void *other) = report_different_objects;
void (*GC_is_valid_displacement_print_proc)(void *address) = report_bad_displacement;
void (*GC_is_visible_print_proc)(void *address) = report_invisible;

void *GC_same_obj(void *one, void *other)
{
	if (GC_base(one) != GC_base(other))
		GC_same_obj_print_proc(one, other);
	return one;
}

void *GC_pre_incr(void **pointer, ptrdiff_t bytes)
{
	*pointer = GC_same_obj((char *)*pointer + bytes, *pointer);
	return *pointer;
}

void *GC_post_incr(void **pointer, ptrdiff_t bytes)
{
	return (char *)GC_pre_incr(pointer, bytes) - bytes;
}

void *GC_is_valid_displacement(void *address)
{
	if (GC_is_heap_ptr(address) && !GC_base(address))
		GC_is_valid_displacement_print_proc(address);
	return address;
}

/* Any address outside the heap might be in some thread's stack. */
void *GC_is_visible(void *address)
{
	struct lgc_object object = lgc_find_object(address);
	const struct lgc_kind *kind = &lgc_kinds[object.kind];

	if ((uintptr_t)address % LGC_WORD || (object.start && !kind->descriptor && !kind->add_size))
		GC_is_visible_print_proc(address);
	return address;
}

/* GC_reachable_here() for compilers other than this one, so gc.h does not declare it. */
GC_API void GC_noop1(GC_word value);

void GC_noop1(GC_word value)
{
	__asm__ volatile("" : : "r"(value));
}
