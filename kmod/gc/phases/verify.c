// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * verify=1: marking again with the program stopped.
 * The second marking shares nothing with the first but the layouts: it has its own bits and stack,
 * and reads the pages themselves.
 */
#include "phases.h"

#define VISITED_BYTES (GCHEAP_BITMAP_WORDS * sizeof(long) * GC_REGION_BLOCKS)

bool gc_is_verifying(struct gc_heap *heap)
{
	return gc_has_flag(heap, GCHEAP_VERIFY);
}

struct verifier {
	struct gc_visitor visitor;
	struct gc_vector stack;
	u64 holder; /* the offset of the page that is being read, or GC_NOWHERE for a root */
	const char *fault;
	u64 bad_word;
	u64 bad_holder;
	bool short_of_memory;
};

static const char *fault_of(struct verifier *verifier, u64 address, struct gc_object *object)
{
	const struct gc_colours *colours = &verifier->visitor.colours;
	struct gc_heap *heap = colours->heap;
	u64 offset = gc_resolve(colours, address);

	if (!gc_is_good(colours, address) && !gc_has_forwarding(heap))
		return "has a stale colour";
	*object = gc_object_at(heap, offset);
	if (!object->block || !gc_is_allocated(object->block, object->cell))
		return "points to free memory";
	if (heap->marking->judged && !gc_is_live(heap, offset))
		return "points to an object that marking missed";
	return NULL;
}

static u64 reach(struct gc_visitor *visitor, u64 address)
{
	struct verifier *verifier = container_of(visitor, struct verifier, visitor);
	struct gc_heap *heap = visitor->colours.heap;
	struct gc_object object;
	struct gc_region *region;
	u32 bit;

	if (verifier->fault)
		return address;
	verifier->fault = fault_of(verifier, address, &object);
	if (verifier->fault) {
		verifier->bad_word = address;
		verifier->bad_holder = verifier->holder;
		return address;
	}
	region = gc_region_of(object.block);
	region->visited = region->visited ?: gc_alloc(heap, VISITED_BYTES);
	bit = object.block->number % GC_REGION_BLOCKS * GC_BLOCK_CELLS + object.cell;
	if (region->visited && (!object.block->scan || test_and_set_bit(bit, region->visited)))
		return address;
	if (!region->visited ||
	    !gc_vector_push(heap, &verifier->stack, gc_cell_offset(object.block, object.cell)))
		verifier->short_of_memory = true;
	return address;
}

/* Reads the slots in [from, to) of one page. */
static void read_slots(struct verifier *verifier, u64 from, u64 to)
{
	struct gc_block *block = gc_block_at(verifier->visitor.colours.heap, from);
	u32 page = (from & GC_BLOCK_MASK) / GC_PAGE_SIZE, bit = from % GC_PAGE_SIZE / 8;
	unsigned long buffer[GC_PAGE_BITMAP_WORDS];
	const unsigned long *slots;
	u32 end = bit + (to - from) / 8;

	/* Pairs with the release in gc_init_block(). */
	if (!block || smp_load_acquire(&block->birth[GC_MARKING]) == GC_NEVER)
		return;
	slots = gc_page_slots(block, page, buffer);
	for (; (bit = find_next_bit(slots, end, bit)) < end; bit++) {
		u64 word = READ_ONCE(gc_page_memory(block, page)[bit]);

		verifier->holder = round_down(from, GC_PAGE_SIZE) + bit * 8ULL;
		if (gc_is_reference(&verifier->visitor.colours, word))
			reach(&verifier->visitor, word);
	}
}

static void read_object(struct verifier *verifier, u64 offset)
{
	u64 end = offset + gc_object_size(gc_block_at(verifier->visitor.colours.heap, offset));

	while (offset < end) {
		u64 next = min(end, round_down(offset, GC_PAGE_SIZE) + GC_PAGE_SIZE);

		read_slots(verifier, offset, next);
		offset = next;
		cond_resched();
	}
}

static void report(struct gc_heap *heap, const struct verifier *verifier)
{
	struct gc_block *block = gc_object_at(heap, verifier->bad_holder).block;
	unsigned long long word = verifier->bad_word;

	if (block)
		gc_break(
			heap, "verification failed: %#llx, at %#llx in an object of type %s, %s",
			word,
			(unsigned long long)(verifier->visitor.colours.good + verifier->bad_holder),
			block->class->type->name, verifier->fault);
	else
		gc_break(heap, "verification failed: the root %#llx %s", word, verifier->fault);
}

/* By now every reference that points to a dead object has been cleared, so all count as strong. */
static enum gc_outcome verify(struct gc_heap *heap)
{
	struct verifier verifier = { { reach, gc_colours(heap) }, .holder = GC_NOWHERE };
	struct gc_region *region;

	if (!gc_is_verifying(heap) || heap->traits.self_stopping)
		return GC_SKIP;
	gc_visit_all_roots(heap, &verifier.visitor);
	while (verifier.stack.count && !verifier.fault && !verifier.short_of_memory &&
	       !gc_dead(heap))
		read_object(&verifier, verifier.stack.items[--verifier.stack.count]);
	if (verifier.fault)
		report(heap, &verifier);
	else if (verifier.short_of_memory)
		gc_break(heap, "verification ran out of memory");
	gc_vector_free(heap, &verifier.stack);
	gc_for_each_region(region, heap) {
		gc_free(heap, region->visited, VISITED_BYTES);
		region->visited = NULL;
	}
	return GC_NEXT;
}

const struct gc_verb gc_verify = { .begin = verify };
