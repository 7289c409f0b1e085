// SPDX-License-Identifier: MIT
/* gc_typed.h. Each descriptor, and each element size that it is used with, becomes a kind. */
#include <stdatomic.h>

#include "libgc.h"

#include <gc/gc_typed.h>

#define SHORT_BITMAP_WORDS (GC_WORDSZ - GC_DS_TAG_BITS)
/* Leaves kinds for GC_new_kind(), which has no way to do without. */
#define MAX_TYPED_KINDS (LGC_MAX_KINDS - 256)

/* Open addressing, never full, and only added to: readers need no lock. 0 is an empty cell. */
static _Atomic uint16_t typed_kinds[2 * LGC_MAX_KINDS];
static unsigned int nr_typed_kinds;

GC_descr GC_make_descriptor(const GC_word *bitmap, size_t words)
{
	GC_descr descriptor = GC_DS_BITMAP;

	while (words && !GC_get_bit(bitmap, words - 1))
		words--;
	if (!words)
		return GC_DS_LENGTH;
	if (words > SHORT_BITMAP_WORDS) {
		GC_alloc_lock();
		descriptor = lgc_long_descriptor(bitmap, words);
		GC_alloc_unlock();
		return descriptor;
	}
	for (size_t word = 0; word < words; word++)
		descriptor |= GC_get_bit(bitmap, word) << (GC_WORDSZ - 1 - word);
	return descriptor;
}

static unsigned int look_up(GC_descr descriptor, size_t stride, size_t *cell)
{
	const size_t nr_cells = ARRAY_SIZE(typed_kinds);
	unsigned int kind;

	*cell = ((descriptor ^ descriptor >> 32 ^ stride) * 0x9e3779b97f4a7c15UL >> 48) % nr_cells;
	while ((kind = typed_kinds[*cell]) &&
	       (lgc_kinds[kind].descriptor != descriptor || lgc_kinds[kind].stride != stride))
		*cell = (*cell + 1) % nr_cells;
	return kind;
}

/* When kinds run out, scanning every word is the safe approximation that gc_typed.h allows. */
static unsigned int add_kind(GC_descr descriptor, size_t stride)
{
	struct lgc_kind model = { .descriptor = descriptor, .stride = stride };
	size_t cell;
	int kind = look_up(descriptor, stride, &cell);

	if (kind)
		return kind;
	kind = nr_typed_kinds < MAX_TYPED_KINDS ? lgc_define_kind(&model) : -1;
	if (kind < 0)
		return LGC_NORMAL;
	nr_typed_kinds++;
	typed_kinds[cell] = kind;
	return kind;
}

static unsigned int kind_for(GC_descr descriptor, size_t stride)
{
	size_t cell;
	unsigned int kind = look_up(descriptor, stride, &cell);

	if (!kind) {
		GC_init();
		GC_alloc_lock();
		kind = add_kind(descriptor, stride);
		GC_alloc_unlock();
	}
	return kind;
}

void *GC_malloc_explicitly_typed(size_t size, GC_descr descriptor)
{
	return lgc_alloc(size, kind_for(descriptor, 0));
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_descr descriptor)
{
	return GC_malloc_explicitly_typed(size, descriptor);
}

void *GC_calloc_explicitly_typed(size_t count, size_t element_size, GC_descr descriptor)
{
	size_t size;

	if (__builtin_mul_overflow(count, element_size, &size))
		size = SIZE_MAX;
	if (count < 2 || !size || size > GCHEAP_MAX_HEAP)
		return GC_malloc_explicitly_typed(size, descriptor);
	if (element_size % LGC_WORD)
		return descriptor ? GC_malloc(size) : GC_malloc_explicitly_typed(size, descriptor);
	return lgc_alloc(size, kind_for(descriptor, element_size));
}
