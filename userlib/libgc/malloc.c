// SPDX-License-Identifier: MIT
/* The rest of the allocation family, in terms of lgc_alloc(). */
#include <errno.h>
#include <string.h>

#include "libgc.h"

#define SECTOR 512 /* the least alignment that O_DIRECT asks for */

void *GC_generic_malloc(size_t size, int kind)
{
	return lgc_alloc(size, lgc_check_kind(kind));
}

void *GC_malloc_kind(size_t size, int kind)
{
	return GC_generic_malloc(size, kind);
}

void *GC_malloc_kind_global(size_t size, int kind)
{
	return GC_generic_malloc(size, kind);
}

void *GC_generic_or_special_malloc(size_t size, int kind)
{
	return GC_generic_malloc(size, kind);
}

/* The promise to keep a pointer to an object's first page is of no use here. */
void *GC_generic_malloc_ignore_off_page(size_t size, int kind)
{
	return GC_generic_malloc(size, kind);
}

void *GC_malloc_ignore_off_page(size_t size)
{
	return GC_malloc(size);
}

void *GC_malloc_atomic_ignore_off_page(size_t size)
{
	return GC_malloc_atomic(size);
}

void *GC_malloc_stubborn(size_t size)
{
	return GC_malloc(size);
}

void *GC_malloc_uncollectable(size_t size)
{
	return GC_generic_malloc(size, LGC_UNCOLLECTABLE);
}

void *GC_malloc_atomic_uncollectable(size_t size)
{
	return GC_generic_malloc(size, LGC_ATOMIC_UNCOLLECTABLE);
}

void *GC_generic_malloc_uncollectable(size_t size, int kind)
{
	void *object = GC_generic_malloc(size, kind);

	return object && !lgc_keep(object) ? GC_oom_fn(size) : object;
}

/* An interior pointer keeps the object alive, and GC_free() and GC_realloc() accept one. */
void *GC_memalign(size_t alignment, size_t size)
{
	size_t room;
	char *object;

	if (alignment <= GCHEAP_GRANULE)
		return GC_malloc(size);
	if (__builtin_add_overflow(size, alignment, &room))
		return GC_oom_fn(size);
	object = GC_generic_malloc(room, alignment >= SECTOR ? LGC_RAW : LGC_NORMAL);
	return object ? object + (alignment - (uintptr_t)object % alignment) % alignment : NULL;
}

int GC_posix_memalign(void **result, size_t alignment, size_t size)
{
	void *object;

	if (alignment < sizeof(void *) || !powerof2(alignment))
		return EINVAL;
	object = GC_memalign(alignment, size);
	if (!object)
		return ENOMEM;
	*result = object;
	return 0;
}

char *GC_strndup(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	char *copy = GC_malloc_atomic(length + 1);

	if (copy)
		*(char *)mempcpy(copy, text, length) = '\0';
	return copy;
}

char *GC_strdup(const char *text)
{
	return text ? GC_strndup(text, PTRDIFF_MAX) : NULL;
}

void *GC_realloc(void *old, size_t size)
{
	struct lgc_object object;
	size_t room, usable;
	void *copy;

	if (!old)
		return GC_malloc(size);
	if (!size) {
		GC_free(old);
		return NULL;
	}
	object = lgc_require_object(old, "GC_realloc");
	room = object.start + object.size - (char *)old;
	usable = room - MAX(lgc_heap.padding, lgc_kinds[object.kind].tail);
	if (size <= usable && size >= usable / 2) {
		if (object.kind != LGC_ATOMIC)
			memset((char *)old + size, 0, room - size);
		return old;
	}
	copy = lgc_alloc(size, object.kind);
	if (copy) {
		memcpy(copy, old, MIN(size, room));
		GC_free(old);
	}
	return copy;
}

/* Writes are tracked by page, so these have nothing to tell the collector. */
void GC_change_stubborn(const void *object)
{
}

void GC_end_stubborn_change(const void *object)
{
}

void GC_ptr_store_and_dirty(void *place, const void *value)
{
	*(const void **)place = value;
}

/* Every interior pointer counts already. */
void GC_register_displacement(size_t offset)
{
}
