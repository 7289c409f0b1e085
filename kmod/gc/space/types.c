// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Types and their size classes: which words of a block are reference slots.
 */
#include <linux/err.h>

#include "space.h"

static u32 nr_classes(u64 elem_size)
{
	return elem_size ? GCHEAP_NR_SIZE_CLASSES + 1 : 1;
}

static size_t type_bytes(u64 elem_size)
{
	return sizeof(struct gc_type) + nr_classes(elem_size) * sizeof(struct gc_class *);
}

static struct gc_type *new_type(struct gc_heap *heap, const char *name, u64 size, u64 elem_size)
{
	struct gc_type *type = gc_alloc(heap, type_bytes(elem_size));

	if (type) {
		snprintf(type->name, sizeof(type->name), "%.*s", GCHEAP_NAME_SIZE - 1, name);
		type->size = size;
		type->elem_size = elem_size;
	}
	return type;
}

static void free_type(struct gc_heap *heap, struct gc_type *type)
{
	for (u32 i = 0; i < nr_classes(type->elem_size); i++)
		gc_free(heap, type->classes[i], sizeof(struct gc_class));
	gc_vector_free(heap, &type->refs);
	gc_vector_free(heap, &type->elem_refs);
	gc_free(heap, type, type_bytes(type->elem_size));
}

static int publish_type(struct gc_heap *heap, struct gc_type *type)
{
	struct gc_types *types = &heap->space->types;
	struct gc_type ***chunk;

	guard(mutex)(&types->lock);
	if (types->count == GCHEAP_MAX_TYPES)
		return -E2BIG;
	chunk = &types->chunks[types->count / GC_TYPE_CHUNK];
	if (!*chunk)
		*chunk = gc_alloc(heap, GC_TYPE_CHUNK * sizeof(**chunk));
	if (!*chunk)
		return -ENOMEM;
	type->id = types->count;
	(*chunk)[type->id % GC_TYPE_CHUNK] = type;
	/* Pairs with the acquire in gc_type(). */
	smp_store_release(&types->count, type->id + 1);
	return 0;
}

/* Takes @type over, unless @error already says that it is no good. */
static int add_type(struct gc_heap *heap, struct gc_type *type, int error)
{
	error = error ?: publish_type(heap, type);
	if (error)
		free_type(heap, type);
	return error;
}

struct gc_type *gc_type(const struct gc_heap *heap, u32 id)
{
	/* Pairs with the release in publish_type(). */
	if (!id || id >= smp_load_acquire(&heap->space->types.count))
		return NULL;
	id = array_index_nospec(id, GCHEAP_MAX_TYPES);
	return heap->space->types.chunks[id / GC_TYPE_CHUNK][id % GC_TYPE_CHUNK];
}

static int copy_type(struct gc_heap *heap, const struct gc_type *model)
{
	struct gc_type *type = new_type(heap, model->name, model->size, model->elem_size);
	bool copied;

	if (!type)
		return -ENOMEM;
	type->scan = model->scan;
	type->all_words = model->all_words;
	copied = gc_vector_append(heap, &type->refs, model->refs.items, model->refs.count) &&
		 gc_vector_append(heap, &type->elem_refs, model->elem_refs.items,
				  model->elem_refs.count);
	return add_type(heap, type, copied ? 0 : -ENOMEM);
}

static u64 first_words[] = { 0, 1 };

#define REFERENCE_TYPE(type_name, kind)                   \
	(&(const struct gc_type){ .name = type_name,      \
				  .scan = kind,           \
				  .size = GCHEAP_GRANULE, \
				  .refs = { first_words, 2 } })

static const struct gc_type *const builtin_types[GCHEAP_FIRST_TYPE] = {
	[GCHEAP_TYPE_BYTES] = &(const struct gc_type){ .name = "bytes", .elem_size = 1 },
	[GCHEAP_TYPE_REFS] = &(const struct gc_type){ .name = "refs",
						      .scan = GC_SCAN_PLAIN,
						      .elem_size = 8,
						      .elem_refs = { first_words, 1 } },
	[GCHEAP_TYPE_SOFT] = REFERENCE_TYPE("soft reference", GC_SCAN_SOFT),
	[GCHEAP_TYPE_WEAK] = REFERENCE_TYPE("weak reference", GC_SCAN_WEAK),
	[GCHEAP_TYPE_PHANTOM] = REFERENCE_TYPE("phantom reference", GC_SCAN_PHANTOM),
	[GCHEAP_TYPE_EPHEMERON] = REFERENCE_TYPE("ephemeron", GC_SCAN_EPHEMERON),
};

int gc_types_init(struct gc_heap *heap)
{
	int error = 0;

	mutex_init(&heap->space->types.lock);
	heap->space->types.count = 1;
	for (u32 id = 1; id < GCHEAP_FIRST_TYPE && !error; id++)
		error = copy_type(heap, builtin_types[id]);
	return error;
}

int gc_types_copy(struct gc_heap *heap, struct gc_heap *parent)
{
	int error = 0;

	for (u32 id = GCHEAP_FIRST_TYPE; gc_type(parent, id) && !error; id++) {
		error = copy_type(heap, gc_type(parent, id));
		cond_resched();
	}
	return error;
}

void gc_types_destroy(struct gc_heap *heap)
{
	for (u32 id = 1; gc_type(heap, id); id++) {
		free_type(heap, gc_type(heap, id));
		cond_resched();
	}
	for (u32 i = 0; i < ARRAY_SIZE(heap->space->types.chunks); i++)
		gc_free(heap, heap->space->types.chunks[i],
			GC_TYPE_CHUNK * sizeof(struct gc_type *));
}

/* Turns the program's byte offsets into rising word offsets with no repeats. */
static int read_refs(struct gc_heap *heap, struct gc_vector *refs, u64 address, u32 count, u64 size)
{
	if (!count)
		return 0;
	if (!gc_vector_reserve(heap, refs, count))
		return -ENOMEM;
	if (copy_from_user(refs->items, u64_to_user_ptr(address), count * sizeof(u64)))
		return -EFAULT;
	refs->count = count;
	gc_vector_sort(refs);
	for (size_t i = 0; i < refs->count; i++) {
		if (refs->items[i] % 8 || refs->items[i] / 8 >= size / 8)
			return -EINVAL;
		refs->items[i] /= 8;
	}
	return 0;
}

static int check_layout(const struct gc_heap *heap, const struct gcheap_layout *layout)
{
	if (layout->flags & ~(GCHEAP_LAYOUT_ALL_WORDS | GCHEAP_LAYOUT_CLIENT))
		return -EINVAL;
	if (layout->flags && (!heap->traits.ambiguous || layout->nrefs || layout->nelem_refs))
		return -EINVAL;
	if (layout->size > GCHEAP_MAX_HEAP || layout->elem_size > GCHEAP_MAX_HEAP ||
	    layout->nrefs > GCHEAP_MAX_TYPE_REFS || layout->nelem_refs > GCHEAP_MAX_TYPE_REFS)
		return -E2BIG;
	if (layout->nelem_refs && (layout->size % 8 || layout->elem_size % 8))
		return -EINVAL;
	return 0;
}

int gc_define(struct gc_heap *heap, struct gcheap_layout *layout)
{
	int error = check_layout(heap, layout);
	struct gc_type *type;

	if (error)
		return error;
	type = new_type(heap, layout->name, layout->size, layout->elem_size);
	if (!type)
		return -ENOMEM;
	type->all_words = layout->flags;
	if (layout->flags & GCHEAP_LAYOUT_CLIENT)
		type->scan = GC_SCAN_FOREIGN;
	else if (layout->flags || layout->nrefs || layout->nelem_refs)
		type->scan = GC_SCAN_PLAIN;
	error = read_refs(heap, &type->refs, layout->refs, layout->nrefs, layout->size) ?:
			read_refs(heap, &type->elem_refs, layout->elem_refs, layout->nelem_refs,
				  layout->elem_size);
	error = add_type(heap, type, error);
	if (!error)
		layout->type = type->id;
	return error;
}

/* Words [from, to) of an object, which stand in a bitmap from bit `at` on. */
struct window {
	u64 from, to;
	unsigned long *bitmap;
	u32 at;
};

/* Sets the bits of @refs, which count from word @origin of the object. */
static void set_refs(const struct window *window, const struct gc_vector *refs, u64 origin)
{
	size_t low = 0, high = refs->count;

	while (origin < window->from && low < high) {
		size_t middle = (low + high) / 2;

		if (origin + refs->items[middle] < window->from)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < refs->count && origin + refs->items[low] < window->to; low++)
		__set_bit(origin + refs->items[low] - window->from + window->at, window->bitmap);
}

static void set_words(const struct window *window, u64 from, u64 to)
{
	from = max(from, window->from);
	to = min(to, window->to);
	if (from < to)
		bitmap_set(window->bitmap, from - window->from + window->at, to - from);
}

/* Sets the bits of the slots of an object that fills @words. */
static void set_slots(const struct window *window, const struct gc_type *type, u64 words)
{
	u64 first = type->size / 8, stride = type->elem_size / 8, end;

	if (type->all_words) {
		set_words(window, 0, words);
		return;
	}
	set_refs(window, &type->refs, 0);
	if (!type->elem_refs.count || words <= first)
		return;
	end = first + (words - 1 - first) / stride * stride;
	if (type->elem_refs.count == stride) {
		set_words(window, first, end);
		return;
	}
	if (window->from > first)
		first += (window->from - first) / stride * stride;
	for (; first < min(end, window->to); first += stride)
		set_refs(window, &type->elem_refs, first);
}

static struct gc_class *new_class(struct gc_heap *heap, const struct gc_type *type, u32 size)
{
	struct gc_class *class = gc_alloc(heap, sizeof(*class));
	struct window window = { .to = size / 8 };

	if (!class)
		return NULL;
	class->type = type;
	class->size = size;
	INIT_LIST_HEAD(&class->holes);
	if (!size || type->scan == GC_SCAN_NONE)
		return class;
	window.bitmap = class->slots;
	for (; window.at + window.to <= GC_BLOCK_WORDS; window.at += window.to)
		set_slots(&window, type, window.to);
	class->pattern = class->slots[0] & GENMASK(min_t(u32, size / 8, 64) - 1, 0);
	return class;
}

/* Where @type keeps its class for @size, or a negative errno if its objects do not fit such cells. */
static int class_index(const struct gc_type *type, u64 size)
{
	u32 index;

	if (!type->elem_size)
		return size == round_up(type->size ?: 1, (u64)GCHEAP_GRANULE) ||
				       (type->size > GCHEAP_BLOCK_SIZE && size >= type->size) ?
			       0 :
			       -EINVAL;
	if (size < type->size + 8)
		return -EINVAL;
	if (size > GCHEAP_BLOCK_SIZE)
		return GCHEAP_NR_SIZE_CLASSES;
	index = array_index_nospec(gcheap_size_class(size), GCHEAP_NR_SIZE_CLASSES);
	return gcheap_class_size(index) == size ? (int)index : -EINVAL;
}

struct gc_class *gc_class(struct gc_heap *heap, u32 id, u64 size)
{
	struct gc_type *type = gc_type(heap, id);
	int index = type ? class_index(type, size) : -EINVAL;
	struct gc_class *class;

	if (index < 0)
		return ERR_PTR(index);
	/* Pairs with the release below. */
	class = smp_load_acquire(&type->classes[index]);
	if (class)
		return class;

	guard(mutex)(&heap->space->types.lock);
	class = type->classes[index] ?: new_class(heap, type, size > GCHEAP_BLOCK_SIZE ? 0 : size);
	if (!class)
		return ERR_PTR(-ENOMEM);
	/* Pairs with the acquire above. */
	smp_store_release(&type->classes[index], class);
	if (type->scan > GC_SCAN_PLAIN)
		WRITE_ONCE(heap->space->types.has_weak, true);
	return class;
}

const unsigned long *gc_page_slots(const struct gc_block *block, u32 page, unsigned long *buffer)
{
	struct window window = { .bitmap = buffer };

	if (block->size)
		return block->class->slots + (size_t)page * GC_PAGE_BITMAP_WORDS;
	window.from = (u64)(block->number - block->head) * GC_BLOCK_WORDS + page * GC_PAGE_WORDS;
	window.to = window.from + GC_PAGE_WORDS;
	bitmap_zero(buffer, GC_PAGE_WORDS);
	set_slots(&window, block->class->type, (u64)block->length * GC_BLOCK_WORDS);
	return buffer;
}

/* Sets the bits of the words that @objects cover on @page; false if there are none. */
static bool cover_objects(const struct gc_block *block, u32 page, const unsigned long *objects,
			  unsigned long *covered)
{
	struct window window = { page * GC_PAGE_WORDS, (page + 1) * GC_PAGE_WORDS, covered };
	u32 end = gc_cell_of(block, window.to * 8 - 1) + 1, words = block->size / 8;
	u32 cell = gc_cell_of(block, window.from * 8), first = cell;
	bool any = false;

	bitmap_zero(covered, GC_PAGE_WORDS);
	for (; cell <= end; cell++) {
		if (cell < end && test_bit(cell, objects))
			continue;
		if (first < cell) {
			set_words(&window, (u64)first * words, (u64)cell * words);
			any = true;
		}
		first = cell + 1;
	}
	return any;
}

void gc_visit_pages(struct gc_block *block, u8 pages, const unsigned long *objects, gc_page_fn fn,
		    void *context)
{
	unsigned long buffer[GC_PAGE_BITMAP_WORDS];
	u32 page;

	gc_for_each_bit(page, pages) {
		const unsigned long *slots = gc_page_slots(block, page, buffer);

		if (block->size && objects) {
			if (!cover_objects(block, page, objects, buffer))
				continue;
			for (u32 i = 0; i < GC_PAGE_BITMAP_WORDS; i++)
				buffer[i] &= slots[i];
			slots = buffer;
		}
		fn(context, block, page, slots);
	}
}
