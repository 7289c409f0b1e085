// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The marker: follows references from grey objects until there are none.
 *
 * An object is marked when it is first seen. While references come one by one, as along a list, their
 * targets go on the worker's own stack. When they come in numbers, and at the end of each slice, they
 * go to the grey set, where any worker can take them.
 */
#include "mark.h"

#define SLICE_OBJECTS  2048
#define PREFETCH_DEPTH 16U
#define MANY_EDGES     (GC_EDGE_BATCH / 2)

/* What a slice needs at every slot, copied to where the compiler can keep it. */
struct tracer {
	struct gc_colours colours;
	struct gc_region **regions;
	struct gc_trace *trace;
	struct gc_worker *worker;
	u64 limit;
	u8 id;
	u8 snapshots;	/* masks `copied`, since an evacuation reads the pages themselves */
	bool ambiguous; /* a word may point to a free cell */
	u32 stack_size;
	int budget;
};

static struct tracer new_tracer(struct gc_heap *heap, struct gc_trace *trace,
				struct gc_worker *worker)
{
	return (struct tracer){
		.colours = gc_colours(heap),
		.regions = heap->space->regions,
		.trace = trace,
		.worker = worker,
		.limit = READ_ONCE(trace->limit),
		.id = trace->id,
		.snapshots = trace->id == GC_MARKING ? GC_ALL_PAGES : 0,
		.ambiguous = !worker || heap->traits.ambiguous,
		.stack_size = heap->config.mark_stack ?: GC_LOCAL_STACK,
		.budget = SLICE_OBJECTS,
	};
}

void gc_trace_begin(struct gc_trace *trace, u64 limit, enum gc_scan strongest)
{
	trace->strongest = strongest;
	WRITE_ONCE(trace->limit, limit);
	atomic64_set(&trace->scanned, 0);
}

static __always_inline bool is_traced(const struct tracer *tracer, const struct gc_block *block)
{
	return gc_is_traced(block, tracer->id, tracer->limit);
}

/* The block of an offset whose region is known to exist. */
static __always_inline struct gc_block *block_of(const struct tracer *tracer, u64 offset)
{
	return &tracer->regions[offset >> GCHEAP_REGION_SHIFT]
			->blocks[(offset >> GCHEAP_BLOCK_SHIFT) % GC_REGION_BLOCKS];
}

static void add_grey(const struct tracer *tracer, u64 item)
{
	gc_add_grey(tracer->colours.heap, tracer->trace, block_of(tracer, item), item);
}

static __always_inline void push(const struct tracer *tracer, u64 item)
{
	struct gc_worker *worker = tracer->worker;

	if (likely(worker->depth < tracer->stack_size)) {
		worker->stack[worker->depth++] = item;
		return;
	}
	atomic64_inc(&worker->heap->marking->overflows);
	add_grey(tracer, item);
}

/* The object around @offset, if it is one that this trace can mark. */
static __always_inline struct gc_object find(const struct tracer *tracer, struct gc_block *block,
					     u64 offset)
{
	if (unlikely(!block) || !is_traced(tracer, block))
		return (struct gc_object){};
	if (unlikely(block->state == GC_TAIL)) {
		block = block_of(tracer, (u64)block->head << GCHEAP_BLOCK_SHIFT);
		if (!is_traced(tracer, block))
			return (struct gc_object){};
	}
	return (struct gc_object){ block, gc_cell_of(block, offset) };
}

/* Returns the object's offset if it was white and now has to be scanned. */
static __always_inline u64 mark(const struct tracer *tracer, struct gc_object object)
{
	struct gc_block *block = object.block;
	u32 cell = object.cell;

	if (test_bit(cell, block->marks) || unlikely(cell >= block->count))
		return GC_NOWHERE;
	if (tracer->ambiguous && !gc_is_allocated(block, cell))
		return GC_NOWHERE;
	/* A full barrier, which pairs with the one in gc_await_key(). */
	if (test_and_set_bit(cell, block->marks))
		return GC_NOWHERE;
	if (unlikely(!READ_ONCE(block->survived)))
		gc_set_survived(tracer->colours.heap, block);
	if ((!block->scan || (READ_ONCE(block->scanned) && tracer->id == GC_MARKING)) &&
	    !READ_ONCE(block->awaited))
		return GC_NOWHERE;
	return gc_cell_offset(block, cell);
}

/* Each stage fetches what the next needs, for the whole batch, so that the misses overlap. */
static noinline void mark_edges(const struct tracer *tracer)
{
	struct gc_worker *worker = tracer->worker;
	struct gc_object *objects = worker->targets;
	u32 count = worker->nr_edges, found = 0;

	worker->nr_edges = 0;
	for (u32 i = 0; i < count; i++) {
		objects[i].block = gc_block_in(tracer->regions, worker->edges[i]);
		__builtin_prefetch(objects[i].block);
	}
	for (u32 i = 0; i < count; i++) {
		struct gc_object object = find(tracer, objects[i].block, worker->edges[i]);

		if (!object.block)
			continue;
		__builtin_prefetch(object.block->marks + object.cell / 64);
		objects[found++] = object;
	}
	while (found--) {
		u64 item = mark(tracer, objects[found]);

		if (item == GC_NOWHERE)
			continue;
		if (count >= MANY_EDGES)
			gc_add_grey(worker->heap, tracer->trace, objects[found].block, item);
		else
			push(tracer, item);
	}
}

/* The marker heals nothing: it reads each word by its colour. */
static __always_inline void visit(const struct tracer *tracer, u64 word)
{
	const struct gc_colours *colours = &tracer->colours;
	struct gc_worker *worker = tracer->worker;
	u64 offset = word - colours->good;

	if (!gc_is_reference(colours, word))
		return;
	if (unlikely(offset >= colours->span)) {
		offset = gc_resolve(colours, word);
		if (offset == GC_NOWHERE)
			return;
	}
	worker->edges[worker->nr_edges++] = offset & (colours->span - 1);
	if (unlikely(worker->nr_edges == GC_EDGE_BATCH))
		mark_edges(tracer);
}

static const u64 *snapshot_of(const struct tracer *tracer, struct gc_block *block, u32 page)
{
	return gc_numbered_page(tracer->colours.heap, *gc_copy_number(block, page));
}

static __always_inline const u64 *page_to_read(const struct tracer *tracer, struct gc_block *block,
					       u32 page)
{
	/* Pairs with the release in gc_take_snapshot(). */
	if (smp_load_acquire(&block->copied) & tracer->snapshots & BIT(page))
		return snapshot_of(tracer, block, page);
	return gc_page_memory(block, page);
}

/*
 * Visits the words of a page that @slots names, counting from @first. Rule "copy before write": if a
 * snapshot has appeared meanwhile, a word may have been overwritten, so the snapshot is read too.
 */
static __always_inline void scan_words(const struct tracer *tracer, struct gc_block *block,
				       u32 page, u32 first, u64 slots)
{
	const u64 *words, *now = page_to_read(tracer, block, page);
	u32 bit;

	do {
		words = now;
		gc_for_each_bit(bit, slots)
			visit(tracer, READ_ONCE(words[first + bit]));
		smp_rmb(); /* The words, then `copied`; pairs with the release in gc_take_snapshot(). */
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
		push(tracer, next | GC_PAGE_ITEM);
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

/* One that was made or used since the marking began is ahead of its clock. */
static void scan_soft(struct tracer *tracer, struct gc_block *block, u32 word)
{
	const struct gc_trace *trace = tracer->trace;

	if (trace->soft_age &&
	    (int)(trace->clock - READ_ONCE(block->memory[word | 1])) < (int)trace->soft_age)
		scan_slots(tracer, block, word);
}

static noinline void scan_uncommon(struct tracer *tracer, struct gc_block *block, u64 item)
{
	struct gc_heap *heap = tracer->colours.heap;
	u32 word = (item & GC_BLOCK_MASK) / 8, page = word / GC_PAGE_WORDS;

	if (!(item & GC_PAGE_ITEM)) {
		if (READ_ONCE(block->awaited) && tracer->id == GC_MARKING)
			gc_take_values(heap, item, visit_value, tracer);
		if (block->scan == GC_SCAN_FOREIGN && gc_add_foreign(heap, item))
			return;
	}
	if (block->scan == GC_SCAN_NONE)
		return;
	if (!block->size)
		scan_large(tracer, block, page, BIT(page));
	else if (block->scan <= tracer->trace->strongest || block->scan == GC_SCAN_FOREIGN)
		scan_slots(tracer, block, word);
	else if (block->scan == GC_SCAN_SOFT)
		scan_soft(tracer, block, word);
	else if (block->scan == GC_SCAN_EPHEMERON)
		scan_ephemeron(tracer, block->memory + round_down(word, 2));
}

/* A word of a block's marks, which are set in memory only when another word is wanted. */
struct mark_cache {
	u32 index;
	unsigned long taken; /* marked, or not to be */
	unsigned long added;
};

static __always_inline void write_back(struct gc_block *block, struct mark_cache *cache)
{
	if (cache->added)
		atomic64_or(cache->added, (atomic64_t *)&block->marks[cache->index]);
}

/* Two markers may both find an object white, and then both scan it. */
static __always_inline bool mark_cached(const struct tracer *tracer, struct gc_block *block,
					struct mark_cache *cache, u32 cell)
{
	if (unlikely(cell / 64 != cache->index)) {
		write_back(block, cache);
		*cache = (struct mark_cache){ cell / 64, READ_ONCE(block->marks[cell / 64]) };
		if (tracer->ambiguous && !READ_ONCE(block->fresh))
			cache->taken |= ~READ_ONCE(gc_used(block)[cell / 64]);
	}
	if (cache->taken & BIT(cell % 64))
		return false;
	cache->taken |= BIT(cell % 64);
	cache->added |= BIT(cell % 64);
	return true;
}

/*
 * Scans a small, plain object and all that it leads to within its block. Objects that were made
 * together mostly point to each other, and this needs no lookup and no atomic operation for them.
 * It takes the block's snapshots as they stand; if one appears meanwhile, the block is done again.
 */
static __always_inline void scan_neighbours(struct tracer *tracer, struct gc_block *block, u32 at,
					    u8 copied)
{
	const u64 start = tracer->colours.good + gc_block_offset(block),
		  pattern = block->class->pattern;
	const u32 size = block->size, reciprocal = block->reciprocal, end = size * block->count;
	struct mark_cache cache = { .index = U32_MAX };
	u16 *stack = tracer->worker->neighbours;
	u32 depth = 0, scanned = 0;

	for (;; at = stack[--depth]) {
		const u64 *words = block->memory + at / 8;
		u64 slots = pattern;

		if (copied && at % GC_PAGE_SIZE + size > GC_PAGE_SIZE) {
			scan_slots(tracer, block, at / 8);
			slots = 0;
		} else if (copied & BIT(at / GC_PAGE_SIZE)) {
			words = snapshot_of(tracer, block, at / GC_PAGE_SIZE) +
				at % GC_PAGE_SIZE / 8;
		}
		/* The first slot comes off the stack first, which is the usual order of allocation. */
		for (; slots; slots ^= BIT_ULL(__fls(slots))) {
			u64 word = READ_ONCE(words[__fls(slots)]);
			u32 cell = (word - start) * reciprocal >> 32;

			if (word - start >= end)
				visit(tracer, word);
			else if (gc_has_reference_tag(&tracer->colours, word) &&
				 mark_cached(tracer, block, &cache, cell % GC_BLOCK_CELLS))
				stack[depth++] = cell * size;
		}
		scanned++;
		if (!depth)
			break;
	}
	tracer->budget -= scanned;
	write_back(block, &cache);
	if (scanned > 1)
		smp_mb__after_atomic(); /* Pairs with the barrier in gc_await_key(). */
	smp_rmb(); /* The words, then `copied`; pairs with the release in gc_take_snapshot(). */
	if (unlikely((READ_ONCE(block->copied) & tracer->snapshots) != copied ||
		     READ_ONCE(block->awaited)))
		gc_grey_block(tracer->colours.heap, tracer->trace, block);
}

static __always_inline void scan(struct tracer *tracer, struct gc_block *block, u64 item)
{
	u32 at = item & GC_BLOCK_MASK;

	if (likely(block->scan == GC_SCAN_PLAIN && !READ_ONCE(block->awaited) &&
		   block->size - 1U < 64 * 8 && at + block->size <= GCHEAP_BLOCK_SIZE)) {
		/* Pairs with the release in gc_take_snapshot(). */
		u8 copied = smp_load_acquire(&block->copied);

		scan_neighbours(tracer, block, at, copied & tracer->snapshots);
	} else {
		scan_uncommon(tracer, block, item);
		tracer->budget--;
	}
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

			/* Only a stray thread can have left a large object without its next block. */
			if (unlikely(!is_traced(tracer, block)))
				continue;
			__builtin_prefetch(
				(char *)page_to_read(tracer, block,
						     (item & GC_BLOCK_MASK) / GC_PAGE_SIZE) +
				item % GC_PAGE_SIZE);
			blocks[in % PREFETCH_DEPTH] = block;
			items[in++ % PREFETCH_DEPTH] = item;
		}
		if (in == out) {
			if (!worker->nr_edges)
				return;
			mark_edges(tracer);
			continue;
		}
		scan(tracer, blocks[out % PREFETCH_DEPTH], items[out % PREFETCH_DEPTH]);
		out++;
	}
}

void gc_trace_flush(struct gc_worker *worker, struct gc_trace *trace)
{
	struct tracer tracer = new_tracer(worker->heap, trace, worker);

	mark_edges(&tracer);
	while (worker->depth)
		add_grey(&tracer, worker->stack[--worker->depth]);
}

enum gc_slice gc_trace_slice(struct gc_worker *worker, struct gc_trace *trace)
{
	struct tracer tracer = new_tracer(worker->heap, trace, worker);
	enum gc_slice result = GC_IDLE;

	while (tracer.budget > 0) {
		bool more = gc_take_grey(worker, trace);

		if (!worker->depth)
			break;
		drain(&tracer);
		tracer.budget--;
		result = tracer.budget <= 0 && (more || worker->depth > 3) ? GC_PLENTY : GC_BUSY;
	}
	gc_trace_flush(worker, trace);
	atomic64_add(SLICE_OBJECTS - tracer.budget, &trace->scanned);
	return result;
}

struct foreign_pages {
	struct tracer *tracer;
	u64 last;
};

/* The library reads its objects whole, so each one that touches the page goes back on the stack. */
static void requeue_page(void *context, struct gc_block *block, u32 page,
			 const unsigned long *slots)
{
	struct foreign_pages *pages = context;
	u32 bit;

	for_each_set_bit(bit, slots, GC_PAGE_WORDS) {
		u64 item = ((u64)block->head << GCHEAP_BLOCK_SHIFT) +
			   (u64)gc_cell_of(block, page * GC_PAGE_SIZE + bit * 8) * block->size;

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
	struct foreign_pages foreign = { &tracer, GC_NOWHERE };

	if (!objects) {
		objects = gc_block(worker->heap, block->head)->marks;
		if (!is_traced(&tracer, block) || (!block->size && !test_bit(0, objects)))
			return;
	}
	if (block->scan == GC_SCAN_FOREIGN)
		gc_visit_pages(block, pages, objects, requeue_page, &foreign);
	else
		gc_visit_pages(block, pages, objects, scan_page, &tracer);
	atomic64_add(SLICE_OBJECTS - tracer.budget, &trace->scanned);
}

void gc_rescan_pages(struct gc_worker *worker, struct gc_trace *trace, struct gc_block *block,
		     u8 pages, const unsigned long *objects)
{
	gc_trace_pages(worker, trace, block, pages, objects);
	atomic64_add(hweight8(pages), &worker->heap->marking->rescanned);
}

static __always_inline void shade(const struct tracer *tracer, u64 offset)
{
	struct gc_block *block = offset == GC_NOWHERE ? NULL :
							gc_block_at(tracer->colours.heap, offset);
	struct gc_object object = find(tracer, block, offset);
	u64 item = object.block ? mark(tracer, object) : GC_NOWHERE;

	if (item != GC_NOWHERE)
		add_grey(tracer, item);
}

void gc_shade(struct gc_heap *heap, struct gc_trace *trace, u64 offset)
{
	struct tracer tracer = new_tracer(heap, trace, NULL);

	shade(&tracer, offset);
}

void gc_shade_words(struct gc_heap *heap, struct gc_trace *trace, const u64 *words, u32 count)
{
	struct tracer tracer = new_tracer(heap, trace, NULL);

	for (u32 i = 0; i < count; i++)
		if (gc_is_reference(&tracer.colours, words[i]))
			shade(&tracer, gc_resolve(&tracer.colours, words[i]));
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
