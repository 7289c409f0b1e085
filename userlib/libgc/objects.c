// SPDX-License-Identifier: MIT
/* Finding the object around an address, keeping uncollectable ones, and freeing. */
#include <string.h>

#include "libgc.h"

void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX;
void *GC_greatest_plausible_heap_addr;
GC_word GC_non_gc_bytes;

static struct lgc_map uncollectable = LGC_MAP(void *);
static bool kept_kinds[LGC_MAX_KINDS];

LGC_SETTING(GC_word, non_gc_bytes, GC_non_gc_bytes);

/* The table's entry for a block that was freed is stale, and may describe memory far from it. */
struct lgc_object lgc_find_object(const void *address)
{
	const struct gch_space *space = &lgc_heap.space;
	struct lgc_object object = {};
	size_t in_block;

	if (!lgc_in_heap(address))
		return object;
	object.start = gch_space_slot(space, address, &object.size);
	in_block = (uintptr_t)object.start % GCHEAP_BLOCK_SIZE;
	if (!object.start || (size_t)((const char *)address - object.start) >= object.size ||
	    (in_block && in_block + object.size > GCHEAP_BLOCK_SIZE))
		return (struct lgc_object){};
	object.kind = lgc_kind_of_type(gch_space_type(space, object.start));
	return object;
}

struct lgc_object lgc_require_object(const void *address, const char *call)
{
	struct lgc_object object = lgc_find_object(address);

	if (!object.start)
		lgc_die("%s: %p is not an object of the collected heap", call, address);
	return object;
}

void *GC_base(void *address)
{
	return lgc_find_object(address).start;
}

size_t GC_size(const void *address)
{
	return lgc_find_object(address).size;
}

int GC_get_kind_and_size(const void *address, size_t *size)
{
	struct lgc_object object = lgc_require_object(address, "GC_get_kind_and_size");

	if (size)
		*size = object.size;
	return object.kind == LGC_RAW ? LGC_NORMAL : object.kind;
}

int GC_is_heap_ptr(const void *address)
{
	return lgc_in_heap(address) && gch_space_type(&lgc_heap.space, address);
}

bool lgc_keep(void *address)
{
	struct lgc_object object = lgc_find_object(address);
	bool kept = true;

	GC_alloc_lock();
	if (!lgc_map_find(&uncollectable, address)) {
		kept = lgc_map_add(&uncollectable, &address);
		kept_kinds[object.kind] = true;
		GC_non_gc_bytes += kept ? object.size : 0;
	}
	GC_alloc_unlock();
	return kept;
}

void lgc_scan_uncollectable(void)
{
	const struct lgc_vector *items = &uncollectable.items;

	if (items->count)
		lgc_scan(lgc_vector_at(items, 0), lgc_vector_at(items, items->count));
}

static void stop_keeping(const struct lgc_object *object)
{
	void *item;

	GC_alloc_lock();
	item = lgc_map_find(&uncollectable, object->start);
	if (item) {
		lgc_map_remove(&uncollectable, item);
		GC_non_gc_bytes -= object->size;
	}
	GC_alloc_unlock();
}

void GC_free(void *address)
{
	struct lgc_object object;

	if (!address)
		return;
	object = lgc_require_object(address, "GC_free");
	/* A stale pointer can get it marked, so it must hold no pointers, nor upset a procedure. */
	if (object.kind != LGC_ATOMIC)
		memset(object.start, 0, object.size);
	if (kept_kinds[object.kind])
		stop_keeping(&object);
	lgc_count_freed(object.size);
	lgc_recycle(&object);
}
