// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The marker: follows references from grey objects until there are none.
 *
 * An object is marked when it is first seen, and its offset is pushed. Each slice works from a stack
 * of its own and ends by putting what is left on the shared one, where others can take it. When that
 * is full the object's block is flagged instead, and all its marked objects are scanned again later.
 */

#include "tracing.h"

#define SLICE_OBJECTS 4096
#define PREFETCH_DEPTH 16U
#define MIN_STACK 4096UL
#define PAGE_ITEM 1U /* on the stack: the offset is that of a page of a large object */

/* What a slice needs at every slot, copied to where the compiler can keep it. */
struct tracer {
	struct gc_colours colours;
	struct gc_region **regions;
	struct gc_trace *trace;
	struct gc_worker *worker;
	u64 limit;
	u8 id;
	u8 snapshots; /* masks `copied`, since an evacuation reads the pages themselves */
	bool doubtful; /* a word may point to a free slot */
	int budget;
};

static struct tracer new_tracer(struct gc_heap *heap, struct gc_trace *trace,
				struct gc_worker *worker)
{
	return (struct tracer){
		.colours = gc_colours(heap),
		.regions = heap->space.regions,
		.trace = trace,
		.worker = worker,
		.limit = READ_ONCE(trace->limit),
		.id = trace->id,
		.snapshots = trace->id == GC_MARKING ? GC_ALL_PAGES : 0,
		.doubtful = !worker || gc_has_flag(heap, GCHEAP_CONSERVATIVE),
		.budget = SLICE_OBJECTS,
	};
}

void gc_trace_begin(struct gc_trace *trace, u64 limit, enum gc_scan strongest)
{
	guard(mutex)(&trace->lock);
	trace->stack.count = 0;
	trace->strongest = strongest;
	WRITE_ONCE(trace->limit, limit);
	atomic64_set(&trace->scanned, 0);
}

static __always_inline bool is_traced(const struct tracer *tracer, const struct gc_block *block)
{
	/* Pairs with the release in gc_init_block(). */
	return smp_load_acquire(&block->birth[tracer->id]) < tracer->limit;
}

/* The block of an offset whose region is known to exist. */
static __always_inline struct gc_block *block_of(const struct tracer *tracer, u64 offset)
{
	return &tracer->regions[offset >> GCHEAP_REGION_SHIFT]
			->blocks[(offset >> GCHEAP_BLOCK_SHIFT) % GC_REGION_BLOCKS];
}

static size_t stack_limit(const struct gc_heap *heap)
{
	size_t entries_per_region = GCHEAP_REGION_SIZE / 512;

	return heap->config.mark_stack ?:
		       max(MIN_STACK, READ_ONCE(heap->space.committed) * entries_per_region);
}

static void share(const struct tracer *tracer, const u64 *items, size_t count)
{
	struct gc_heap *heap = tracer->colours.heap;
	struct gc_trace *trace = tracer->trace;
	size_t limit = stack_limit(heap), fit;

	guard(mutex)(&trace->lock);
	fit = min(count, limit - min(limit, trace->stack.count));
	if (!gc_vector_append(heap, &trace->stack, items, fit))
		fit = 0;
	if (fit < count)
		atomic64_inc(&heap->counters.overflows);
	for (; fit < count; fit++) {
		WRITE_ONCE(block_of(tracer, items[fit])->grey[trace->id], true);
		__set_bit(items[fit] >> GCHEAP_REGION_SHIFT, gc_set(heap, GC_SET_GREY + trace->id));
	}
}

static noinline void spill(const struct tracer *tracer)
{
	struct gc_worker *worker = tracer->worker;

	share(tracer, worker->stack, GC_LOCAL_STACK / 2);
	memcpy(worker->stack, worker->stack + GC_LOCAL_STACK / 2, sizeof(worker->stack) / 2);
	worker->depth = GC_LOCAL_STACK / 2;
}

static __always_inline void push(const struct tracer *tracer, u64 item)
{
	struct gc_worker *worker = tracer->worker;

	if (unlikely(worker->depth == GC_LOCAL_STACK))
		spill(tracer);
	worker->stack[worker->depth++] = item;
}

/* Marks the object around @offset. Returns its start if it now has to be scanned. */
static __always_inline u64 mark(const struct tracer *tracer, u64 offset)
{
	/* Pairs with the release in add_region(). */
	struct gc_region *region = smp_load_acquire(&tracer->regions[offset >> GCHEAP_REGION_SHIFT]);
	struct gc_block *block;
	u32 slot;

	if (unlikely(!region))
		return GC_NOWHERE;
	block = &region->blocks[(offset >> GCHEAP_BLOCK_SHIFT) % GC_REGION_BLOCKS];
	if (!is_traced(tracer, block))
		return GC_NOWHERE;
	if (unlikely(block->state == GC_TAIL)) {
		offset = (u64)block->head << GCHEAP_BLOCK_SHIFT;
		block = block_of(tracer, offset);
		if (!is_traced(tracer, block))
			return GC_NOWHERE;
	}
	slot = gc_slot_of(block, offset);
	if (test_bit(slot, block->marks) || unlikely(slot >= block->count))
		return GC_NOWHERE;
	if (tracer->doubtful && !gc_is_allocated(block, slot))
		return GC_NOWHERE;
	/* A full barrier, which pairs with the one in gc_await_key(). */
	if (test_and_set_bit(slot, block->marks))
		return GC_NOWHERE;
	if (!block->scan && !READ_ONCE(block->awaited))
		return GC_NOWHERE;
	return (offset & ~GC_BLOCK_MASK) + (slot * block->size & GC_BLOCK_MASK);
}

/* The marker heals nothing: it reads each word by its colour. */
static __always_inline void visit(const struct tracer *tracer, u64 word)
{
	const struct gc_colours *colours = &tracer->colours;
	u64 offset = word - colours->good;

	if (offset >= colours->span) {
		if (likely(!gc_is_reference(colours, word)))
			return;
		offset = gc_resolve(colours, word);
		if (offset == GC_NOWHERE)
			return;
	} else if (unlikely(!gc_has_reference_tag(colours, word))) {
		return;
	}
	offset = mark(tracer, array_index_nospec(offset, colours->span));
	if (offset != GC_NOWHERE)
		push(tracer, offset);
}

static __always_inline const u64 *page_to_read(const struct tracer *tracer, struct gc_block *block,
					       u32 page)
{
	/* Pairs with the release in snapshot(). */
	if (smp_load_acquire(&block->copied) & tracer->snapshots & BIT(page))
		return *gc_copy_of(block, page);
	return gc_page_memory(block, page);
}

/*
 * Visits the words of a page that @slots names, counting from @first. Rule "copy before write": if a
 * snapshot has appeared meanwhile, a word may have been overwritten, so the snapshot is read too.
 */
static __always_inline void scan_words(const struct tracer *tracer, struct gc_block *block, u32 page,
				       u32 first, u64 slots)
{
	const u64 *words, *now = page_to_read(tracer, block, page);
	u32 bit;

	do {
		words = now;
		gc_for_each_bit(bit, slots)
			visit(tracer, READ_ONCE(words[first + bit]));
		smp_rmb(); /* The words, then `copied`; pairs with the release in snapshot(). */
		now = page_to_read(tracer, block, page);
	} while (unlikely(now != words));
}

static noinline void scan_some(struct tracer *tracer, struct gc_block *block, u32 word, u64 slots)
{
	scan_words(tracer, block, word / GC_PAGE_WORDS, word % GC_PAGE_WORDS, slots);
	tracer->budget -= hweight64(slots) / 4;
}

static void scan_page(void *tracer, struct gc_block *block, u32 page, const unsigned long *slots)
{
	for (u32 i = 0; i < GC_PAGE_BITMAP_WORDS; i++)
		if (slots[i])
			scan_some(tracer, block, page * GC_PAGE_WORDS + i * 64, slots[i]);
}

/* Scans a page of a large object, leaving the next on the stack for whoever gets there first. */
static void scan_large(struct tracer *tracer, struct gc_block *block, u32 page, u8 pages)
{
	u64 next = gc_block_offset(block) + (page + 1UL) * GC_PAGE_SIZE;

	if (next < (u64)(block->head + block->length) << GCHEAP_BLOCK_SHIFT)
		push(tracer, next | PAGE_ITEM);
	gc_visit_pages(block, pages, NULL, scan_page, tracer);
	tracer->budget -= 16;
}

static void scan_slots(struct tracer *tracer, struct gc_block *block, u32 first)
{
	u32 end = min(first + block->size / 8U, GC_BLOCK_WORDS);

	for (u32 word = round_down(first, 64); word < end; word += 64) {
		u64 slots = block->class->slots[word / 64];

		if (word < first)
			slots &= ~0ULL << (first - word);
		if (end - word < 64)
			slots &= BIT_ULL(end - word) - 1;
		scan_some(tracer, block, word, slots);
	}
}

static void visit_value(void *tracer, u64 value)
{
	visit(tracer, value);
}

static void scan_ephemeron(struct tracer *tracer, const u64 *words)
{
	struct gc_heap *heap = tracer->colours.heap;
	u64 key = READ_ONCE(words[0]), value = READ_ONCE(words[1]);
	u64 offset = gc_is_reference(&tracer->colours, key) ? gc_resolve(&tracer->colours, key) :
							      GC_NOWHERE;

	if (!gc_is_live(heap, offset)) {
		if (gc_await_key(heap, gc_object_at(heap, offset), value))
			return;
		visit(tracer, key);
	}
	visit(tracer, value);
}

static noinline void scan_uncommon(struct tracer *tracer, struct gc_block *block, u64 item)
{
	struct gc_heap *heap = tracer->colours.heap;
	u32 word = (item & GC_BLOCK_MASK) / 8, page = word / GC_PAGE_WORDS;

	if (!(item & PAGE_ITEM)) {
		if (READ_ONCE(block->awaited) && tracer->id == GC_MARKING)
			gc_take_values(heap, item, visit_value, tracer);
		if (block->scan == GC_SCAN_CLIENT && gc_hand_to_client(heap, item))
			return;
	}
	if (block->scan == GC_SCAN_NONE)
		return;
	if (!block->size)
		scan_large(tracer, block, page, BIT(page));
	else if (block->scan <= tracer->trace->strongest || block->scan == GC_SCAN_CLIENT)
		scan_slots(tracer, block, word);
	else if (block->scan == GC_SCAN_EPHEMERON)
		scan_ephemeron(tracer, block->memory + round_down(word, 2));
}

static __always_inline void scan(struct tracer *tracer, struct gc_block *block, u64 item)
{
	u32 word = (item & GC_BLOCK_MASK) / 8, first = word % GC_PAGE_WORDS;
	u32 words = block->size / 8U;

	if (likely(block->scan == GC_SCAN_PLAIN && !READ_ONCE(block->awaited) && words - 1 < 64 &&
		   first + words <= GC_PAGE_WORDS))
		scan_words(tracer, block, word / GC_PAGE_WORDS, first, block->class->pattern);
	else
		scan_uncommon(tracer, block, item);
	tracer->budget--;
}

/* Objects wait in a short queue between the stack and their scan, while their memory is fetched. */
static void drain(struct tracer *tracer)
{
	struct gc_worker *worker = tracer->worker;
	struct gc_block *blocks[PREFETCH_DEPTH];
	u64 items[PREFETCH_DEPTH];
	u32 in = 0, out = 0;

	for (;;) {
		while (in - out < PREFETCH_DEPTH && worker->depth && tracer->budget > 0) {
			u64 item = worker->stack[--worker->depth];
			struct gc_block *block = block_of(tracer, item);

			/* Its block may have been freed since a stray thread pushed it. */
			if (unlikely(!is_traced(tracer, block)))
				continue;
			__builtin_prefetch((char *)block->memory + (item & GC_BLOCK_MASK));
			blocks[in % PREFETCH_DEPTH] = block;
			items[in++ % PREFETCH_DEPTH] = item;
		}
		if (in == out)
			return;
		scan(tracer, blocks[out % PREFETCH_DEPTH], items[out % PREFETCH_DEPTH]);
		out++;
	}
}

static void rescan_block(struct tracer *tracer, struct gc_block *block)
{
	u32 slot;

	if (!is_traced(tracer, block))
		return;
	if (gc_has_objects(block))
		for_each_set_bit(slot, block->marks, block->count)
			scan_uncommon(tracer, block, gc_slot_offset(block, slot));
	if (!block->size && block->scan)
		scan_large(tracer, block, GC_BLOCK_PAGES - 1, GC_ALL_PAGES);
}

/* Under the trace's lock: a flagged block, whose flag is taken down. */
static struct gc_block *take_grey_block(struct gc_heap *heap, u8 id)
{
	unsigned long *set = gc_set(heap, GC_SET_GREY + id);
	struct gc_block *block;
	u32 index;

	for_each_set_bit(index, set, gc_nr_regions(heap)) {
		gc_for_each_block(block, heap->space.regions[index]) {
			if (block->grey[id]) {
				WRITE_ONCE(block->grey[id], false);
				return block;
			}
		}
		__clear_bit(index, set);
	}
	return NULL;
}

static bool take_work(struct tracer *tracer)
{
	struct gc_vector *stack = &tracer->trace->stack;
	struct gc_worker *worker = tracer->worker;
	struct gc_block *block;

	scoped_guard(mutex, &tracer->trace->lock) {
		worker->depth = min_t(size_t, DIV_ROUND_UP(stack->count, 2), GC_LOCAL_STACK / 4);
		if (worker->depth) {
			stack->count -= worker->depth;
			memcpy(worker->stack, stack->items + stack->count, worker->depth * sizeof(u64));
			return true;
		}
		block = take_grey_block(worker->heap, tracer->id);
	}
	if (block)
		rescan_block(tracer, block);
	return block;
}

void gc_trace_flush(struct gc_worker *worker, struct gc_trace *trace)
{
	struct tracer tracer = new_tracer(worker->heap, trace, worker);

	if (worker->depth)
		share(&tracer, worker->stack, worker->depth);
	worker->depth = 0;
}

enum gc_slice gc_trace_slice(struct gc_worker *worker, struct gc_trace *trace)
{
	struct tracer tracer = new_tracer(worker->heap, trace, worker);
	enum gc_slice result = GC_IDLE;

	while (tracer.budget > 0 && take_work(&tracer)) {
		drain(&tracer);
		tracer.budget--;
		result = GC_BUSY;
	}
	if (worker->depth > 3)
		result = GC_PLENTY;
	gc_trace_flush(worker, trace);
	atomic64_add(SLICE_OBJECTS - tracer.budget, &trace->scanned);
	return result;
}

bool gc_trace_is_done(struct gc_heap *heap, struct gc_trace *trace)
{
	guard(mutex)(&trace->lock);
	return !trace->stack.count &&
	       bitmap_empty(gc_set(heap, GC_SET_GREY + trace->id), gc_nr_regions(heap));
}

struct client_pages {
	struct tracer *tracer;
	u64 last;
};

/* The client reads its objects whole, so each one that touches the page goes back on the stack. */
static void requeue_page(void *context, struct gc_block *block, u32 page, const unsigned long *slots)
{
	struct client_pages *pages = context;
	u32 bit;

	for_each_set_bit(bit, slots, GC_PAGE_WORDS) {
		u64 item = ((u64)block->head << GCHEAP_BLOCK_SHIFT) +
			   (u64)gc_slot_of(block, page * GC_PAGE_SIZE + bit * 8) * block->size;

		if (item != pages->last)
			push(pages->tracer, item);
		pages->last = item;
	}
}

/* Rule "marked only": a dirty page is scanned only through its objects that are known to be live. */
void gc_trace_pages(struct gc_worker *worker, struct gc_trace *trace, struct gc_block *block,
		    u8 pages, const unsigned long *objects)
{
	struct tracer tracer = new_tracer(worker->heap, trace, worker);
	struct client_pages client = { &tracer, GC_NOWHERE };

	if (!objects) {
		objects = gc_block(worker->heap, block->head)->marks;
		if (!is_traced(&tracer, block) || (!block->size && !test_bit(0, objects)))
			return;
	}
	if (block->scan == GC_SCAN_CLIENT)
		gc_visit_pages(block, pages, objects, requeue_page, &client);
	else
		gc_visit_pages(block, pages, objects, scan_page, &tracer);
	atomic64_add(SLICE_OBJECTS - tracer.budget, &trace->scanned);
}

void gc_shade(struct gc_heap *heap, struct gc_trace *trace, u64 offset)
{
	struct tracer tracer = new_tracer(heap, trace, NULL);
	u64 item = offset == GC_NOWHERE ? GC_NOWHERE : mark(&tracer, offset);

	if (item != GC_NOWHERE)
		share(&tracer, &item, 1);
}

static u64 heal_and_shade(struct gc_visitor *visitor, u64 address)
{
	address = gc_heal_address(&visitor->colours, address);
	if (address && visitor->trace)
		gc_shade(visitor->colours.heap, visitor->trace, address - visitor->colours.good);
	return address;
}

struct gc_visitor gc_marking_visitor(struct gc_heap *heap, struct gc_trace *trace)
{
	return (struct gc_visitor){ heal_and_shade, gc_colours(heap), trace };
}
