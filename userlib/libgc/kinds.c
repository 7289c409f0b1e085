// SPDX-License-Identifier: MIT
/*
 * Kinds and their descriptors. A kind whose pointers lie at fixed places becomes a layout that the
 * collector scans by itself; the objects of any other come back to the library.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libgc.h"

/* The procedure number, among the reserved ones, whose environment indexes long_bitmaps. */
#define LONG_BITMAP (GC_RESERVED_MARK_PROCS - 1)
#define RAW_PROC    (GC_RESERVED_MARK_PROCS - 2)
#define WORD_BITS   (8 * LGC_WORD)

struct long_bitmap {
	size_t words;
	GC_word *bits;
};

struct lgc_kind lgc_kinds[LGC_MAX_KINDS];

static unsigned int nr_kinds, nr_procs = GC_RESERVED_MARK_PROCS;
static uint16_t kind_by_type[GCHEAP_MAX_TYPES];
static GC_mark_proc procs[GC_MAX_MARK_PROCS] = { [RAW_PROC] = lgc_scan_raw };
static struct lgc_vector long_bitmaps = LGC_VECTOR(struct long_bitmap);

static unsigned int proc_number(GC_word descriptor)
{
	return (descriptor >> GC_DS_TAG_BITS) % GC_MAX_MARK_PROCS;
}

GC_word lgc_long_descriptor(const GC_word *bitmap, size_t words)
{
	size_t size = (words + WORD_BITS - 1) / WORD_BITS * LGC_WORD;
	struct long_bitmap copy = { words, malloc(size) };

	if (!copy.bits || !lgc_vector_add(&long_bitmaps, &copy)) {
		free(copy.bits);
		return words * LGC_WORD | GC_DS_LENGTH;
	}
	memcpy(copy.bits, bitmap, size);
	return GC_MAKE_PROC(LONG_BITMAP, long_bitmaps.count - 1);
}

static const struct long_bitmap *long_bitmap_of(GC_word descriptor)
{
	return lgc_vector_at(&long_bitmaps, lgc_proc_env(descriptor));
}

long lgc_fixed_extent(GC_word descriptor)
{
	GC_word payload = descriptor & ~(GC_word)GC_DS_TAGS;

	switch (descriptor & GC_DS_TAGS) {
	case GC_DS_LENGTH:
		return payload / LGC_WORD;
	case GC_DS_BITMAP:
		return payload ? WORD_BITS - __builtin_ctzl(payload) : 0;
	case GC_DS_PROC:
		if (proc_number(descriptor) == LONG_BITMAP)
			return long_bitmap_of(descriptor)->words;
	}
	return -1;
}

bool lgc_may_point(GC_word descriptor, size_t word)
{
	switch (descriptor & GC_DS_TAGS) {
	case GC_DS_BITMAP:
		return descriptor >> (WORD_BITS - 1 - word) & 1;
	case GC_DS_PROC:
		return long_bitmap_of(descriptor)->bits[word / WORD_BITS] >> word % WORD_BITS & 1;
	}
	return true;
}

GC_mark_proc lgc_mark_proc(GC_word descriptor)
{
	GC_mark_proc proc = procs[proc_number(descriptor)];

	if (!proc)
		lgc_die("the descriptor %#lx names no mark procedure", descriptor);
	return proc;
}

static __u32 list_pointers(GC_word descriptor, long extent, __u64 *offsets)
{
	__u32 count = 0;

	for (long word = 0; word < extent; word++)
		if (lgc_may_point(descriptor, word))
			offsets[count++] = word * LGC_WORD;
	return count;
}

/* Every kind is an array type, since its objects come in all sizes. */
static void lay_out(struct lgc_kind *kind, struct gcheap_layout *layout)
{
	static __u64 offsets[GCHEAP_MAX_TYPE_REFS];
	long extent = lgc_fixed_extent(kind->descriptor);

	layout->elem_size = LGC_WORD;
	if (kind->add_size && !kind->descriptor) {
		layout->flags = GCHEAP_LAYOUT_ALL_WORDS;
	} else if (kind->add_size || extent < 0 || extent > GCHEAP_MAX_TYPE_REFS) {
		layout->flags = GCHEAP_LAYOUT_CLIENT;
		kind->client = true;
	} else if (extent && kind->stride) {
		layout->elem_size = kind->stride;
		layout->elem_refs = (uintptr_t)offsets;
		layout->nelem_refs = list_pointers(kind->descriptor, extent, offsets);
		kind->tail = LGC_WORD;
	} else if (extent) {
		layout->size = extent * LGC_WORD;
		layout->refs = (uintptr_t)offsets;
		layout->nrefs = list_pointers(kind->descriptor, extent, offsets);
		kind->least = layout->size + LGC_WORD;
	}
}

static int define(const struct lgc_kind *model, const char *name)
{
	struct gcheap_layout layout = {};
	struct lgc_kind kind = *model;

	if (nr_kinds == LGC_MAX_KINDS)
		return -1;
	snprintf(layout.name, sizeof(layout.name), "%s (kind %u)", name, nr_kinds);
	lay_out(&kind, &layout);
	lgc_command(GCHEAP_DEFINE, &layout);
	kind.type = layout.type;
	kind_by_type[kind.type] = nr_kinds;
	lgc_kinds[nr_kinds] = kind;
	return nr_kinds++;
}

int lgc_define_kind(const struct lgc_kind *kind)
{
	return define(kind, "typed");
}

void lgc_define_builtin_kinds(void)
{
	define(&(struct lgc_kind){}, "atomic");
	define(&(struct lgc_kind){ .add_size = true }, "normal");
	define(&(struct lgc_kind){ .add_size = true, .uncollectable = true }, "uncollectable");
	define(&(struct lgc_kind){ .uncollectable = true }, "atomic uncollectable");
	define(&(struct lgc_kind){ .descriptor = GC_MAKE_PROC(RAW_PROC, 0) }, "aligned");
}

unsigned int lgc_check_kind(int kind)
{
	if (!lgc_kinds[LGC_NORMAL].type)
		GC_init();
	if (kind < 0 || kind >= LGC_MAX_KINDS || !lgc_kinds[kind].type)
		lgc_die("there is no kind %d", kind);
	return kind;
}

unsigned int lgc_kind_of_type(uint32_t type)
{
	return kind_by_type[type];
}

unsigned int GC_new_kind_inner(void **free_lists, GC_word descriptor, int add_size, int clear)
{
	struct lgc_kind model = { .descriptor = descriptor, .add_size = add_size };
	int kind = define(&model, "custom");

	if (kind < 0)
		lgc_die("GC_new_kind: all %d kinds are in use", LGC_MAX_KINDS);
	return kind;
}

unsigned int GC_new_kind(void **free_lists, GC_word descriptor, int add_size, int clear)
{
	unsigned int kind;

	GC_init();
	GC_alloc_lock();
	kind = GC_new_kind_inner(free_lists, descriptor, add_size, clear);
	GC_alloc_unlock();
	return kind;
}

/* No free list is threaded through the heap here, so all kinds share one array that stays empty. */
void **GC_new_free_list_inner(void)
{
	static void *empty[GCHEAP_BLOCK_SIZE / GCHEAP_GRANULE + 1];

	return empty;
}

void **GC_new_free_list(void)
{
	return GC_new_free_list_inner();
}

unsigned int GC_new_proc_inner(GC_mark_proc proc)
{
	if (nr_procs == GC_MAX_MARK_PROCS)
		lgc_die("GC_new_proc: all %d mark procedures are in use", GC_MAX_MARK_PROCS);
	procs[nr_procs] = proc;
	return nr_procs++;
}

unsigned int GC_new_proc(GC_mark_proc proc)
{
	unsigned int number;

	GC_alloc_lock();
	number = GC_new_proc_inner(proc);
	GC_alloc_unlock();
	return number;
}
