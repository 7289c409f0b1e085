// SPDX-License-Identifier: MIT
/*
 * The library's share of marking. It gathers the words that point into the heap and hands them to
 * the collector in batches, and it scans the objects whose kinds the collector cannot.
 */
#include <string.h>

#include "libgc.h"

#define BATCH	4096
#define STRETCH 16

static GC_word marks[BATCH];
static size_t nr_marks;
static struct lgc_object ignored;

/*
 * A mark procedure may read memory outside the heap, such as an interpreter's stack, where no write
 * is tracked. So it runs only while threads are stopped, and again at each later stop of the cycle.
 */
static struct lgc_map client_objects = LGC_MAP(void *);
static void *found[BATCH];
static bool procedure_ran;

size_t lgc_trace(enum gcheap_trace_op op, void *words, size_t count)
{
	struct gcheap_trace trace = { .address = (uintptr_t)words, .count = count, .op = op };

	lgc_command(GCHEAP_TRACE, &trace);
	return trace.count;
}

void lgc_flush_marks(void)
{
	if (nr_marks)
		lgc_trace(GCHEAP_TRACE_ROOTS, marks, nr_marks);
	nr_marks = 0;
}

static void add_mark(GC_word address)
{
	if (address - (uintptr_t)ignored.start < ignored.size)
		return;
	marks[nr_marks++] = address;
	if (nr_marks == BATCH)
		lgc_flush_marks();
}

void lgc_mark(const void *address)
{
	if (lgc_in_heap(address))
		add_mark((uintptr_t)address);
}

static void scan_words(const GC_word *word, const GC_word *end)
{
	const uintptr_t base = lgc_heap.space.config.base, extent = lgc_heap.extent;

	for (; word < end; word++) {
		GC_word value = __atomic_load_n(word, __ATOMIC_RELAXED);

		if (value - base < extent)
			add_mark(value);
	}
}

/* No word is above this. Most static data is zeros and small numbers, which it shows cheaply. */
static GC_word bound_of_stretch(const GC_word *words)
{
	GC_word bound = 0;

#pragma GCC unroll 16
	for (int i = 0; i < STRETCH; i++)
		bound |= words[i];
	return bound;
}

void lgc_scan(const void *from, const void *to)
{
	const GC_word *word = (const GC_word *)(((uintptr_t)from + LGC_WORD - 1) & -LGC_WORD);
	const GC_word *end = (const GC_word *)((uintptr_t)to & -LGC_WORD);

	for (; end - word >= STRETCH; word += STRETCH)
		if (bound_of_stretch(word) >= lgc_heap.space.config.base)
			scan_words(word, word + STRETCH);
	scan_words(word, end);
}

struct GC_ms_entry *GC_mark_and_push(void *object, struct GC_ms_entry *top,
				     struct GC_ms_entry *limit, void **source)
{
	lgc_mark(object);
	return top;
}

void GC_push_all(void *from, void *to)
{
	lgc_scan(from, to);
}

void GC_push_all_eager(void *from, void *to)
{
	lgc_scan(from, to);
}

void GC_push_conditional(void *from, void *to, int all)
{
	lgc_scan(from, to);
}

/* Follows GC_DS_PER_OBJECT. An object that is not set up yet has the descriptor 0. */
static GC_word own_descriptor(const char *object, GC_word descriptor)
{
	while ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT) {
		GC_signed_word offset = descriptor & ~(GC_word)GC_DS_TAGS;
		const char *type = *(char *const *)object;

		if (offset >= 0)
			descriptor = *(const GC_word *)(object + offset);
		else if (type)
			descriptor = *(const GC_word *)(type - offset - GC_INDIR_PER_OBJ_BIAS);
		else
			descriptor = 0;
	}
	return descriptor;
}

static void scan_described(char *object, size_t size, GC_word descriptor)
{
	/* The mark stack is opaque to procedures, which only pass these two pointers along. */
	static GC_word stack[4];
	long extent;

	descriptor = own_descriptor(object, descriptor);
	extent = lgc_fixed_extent(descriptor);
	if (extent < 0) {
		procedure_ran = true;
		lgc_mark_proc(descriptor)((GC_word *)object, (struct GC_ms_entry *)stack,
					  (struct GC_ms_entry *)(stack + 4),
					  lgc_proc_env(descriptor));
	}
	for (long word = 0; word < extent && (size_t)word < size / LGC_WORD; word++)
		if (lgc_may_point(descriptor, word))
			lgc_mark(((void **)object)[word]);
}

void lgc_scan_object(void *address, bool but_itself)
{
	struct lgc_object object = lgc_find_object(address);
	const struct lgc_kind *kind = &lgc_kinds[object.kind];
	size_t stride = kind->stride ? kind->stride : object.size;

	if (but_itself)
		ignored = object;
	for (size_t at = 0; at < object.size && at + stride <= object.size; at += stride)
		scan_described(object.start + at, stride,
			       kind->descriptor + (kind->add_size ? object.size : 0));
	ignored.size = 0;
}

/* Whether the object has to be scanned again whatever happens to its page. */
static bool scan_client_object(void *object)
{
	procedure_ran = false;
	lgc_scan_object(object, false);
	return procedure_ran;
}

void lgc_collect_client_objects(void)
{
	size_t count;

	while ((count = lgc_trace(GCHEAP_TRACE_DRAIN, found, BATCH)))
		for (size_t i = 0; i < count; i++)
			if (!lgc_map_find(&client_objects, found[i]) &&
			    !lgc_map_add(&client_objects, &found[i]))
				lgc_die("no memory for marking");
}

void lgc_scan_client_objects(void)
{
	for (size_t i = client_objects.items.count; i--;) {
		void **item = lgc_vector_at(&client_objects.items, i);

		if (!scan_client_object(*item))
			lgc_map_remove(&client_objects, item);
	}
}

void lgc_forget_client_objects(void)
{
	for (size_t i = client_objects.items.count; i--;)
		lgc_map_remove(&client_objects, lgc_vector_at(&client_objects.items, i));
}

void lgc_drain(void)
{
	size_t count;

	do {
		lgc_flush_marks();
		count = lgc_trace(GCHEAP_TRACE_DRAIN, found, BATCH);
		for (size_t i = 0; i < count; i++)
			scan_client_object(found[i]);
	} while (count);
}

/* This goes from the end, so that a removal fills its gap with an item that was already seen. */
void lgc_visit_unmarked(struct lgc_map *map, size_t field,
			void (*visit)(struct lgc_map *map, void *item))
{
	static GC_word words[BATCH];

	for (size_t end = map->items.count; end;) {
		size_t first = end > BATCH ? end - BATCH : 0, count = end - first;

		for (size_t i = 0; i < count; i++)
			memcpy(&words[i], (char *)lgc_vector_at(&map->items, first + i) + field,
			       LGC_WORD);
		lgc_trace(GCHEAP_TRACE_QUERY, words, count);
		while (count--)
			if (!words[count])
				visit(map, lgc_vector_at(&map->items, first + count));
		end = first;
	}
}
