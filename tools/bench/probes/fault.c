// SPDX-License-Identifier: MIT
/*
 * Times a healing fault on a page full of references, and the first touch of a page of anonymous
 * memory. The cycle is held just after a flip, so that no worker heals a page first.
 */
#include <gcheap_debug.h>
#include <sys/mman.h>

#include "probe.h"

#define PAGE_BYTES 4096
#define PAGES	   1024
#define BYTES	   (PAGES * PAGE_BYTES)
#define STRIDE	   (GCHEAP_BLOCK_SIZE / 2) /* any denser, and a fault would heal a whole block */
#define SLOTS	   (BYTES / sizeof(void *))

struct timing {
	uint64_t ns, faults, pages;
};

static uint64_t time_first_touches(void)
{
	char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t start, elapsed;

	if (pages == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map anonymous memory");
	/* This fails only where there are no huge pages to refuse. */
	madvise(pages, BYTES, MADV_NOHUGEPAGE);

	start = now_ns();
	for (size_t offset = 0; offset < BYTES; offset += PAGE_BYTES)
		*(volatile char *)&pages[offset] = 1;
	elapsed = now_ns() - start;
	munmap(pages, BYTES);
	return elapsed;
}

/* The array is too large to be moved itself, so its faults heal and do not copy. */
static struct node **make_references(gch_heap *heap, gch_thread *thread)
{
	gch_type type = GCH_DEFINE(heap, struct node, left, right);
	struct node **slots = gch_alloc_refs(thread, SLOTS);

	GCH_ROOTS(thread, &slots);
	require(type && slots);
	for (size_t i = 0; i < SLOTS; i++) {
		struct node *node = gch_alloc(thread, type);

		require(node);
		slots[i] = node;
	}
	return slots;
}

static struct timing time_healing(gch_heap *heap, gch_thread *thread, struct node **slots,
				  enum gcheap_phase phase, unsigned int flags)
{
	struct timing timing;
	int held;

	GCH_ROOTS(thread, &slots);
	held = gch_run_to(thread, phase, flags);
	require(held >= 0);

	timing.pages = stats_of(heap).pages_healed;
	timing.faults = stats_of(heap).heal_faults;
	timing.ns = now_ns();
	for (size_t offset = PAGE_BYTES; offset < BYTES; offset += STRIDE)
		(void)((volatile char *)slots)[offset];
	timing.ns = now_ns() - timing.ns;
	timing.faults = stats_of(heap).heal_faults - timing.faults;
	timing.pages = stats_of(heap).pages_healed - timing.pages;

	if (!held || !timing.faults)
		die("no page needed healing in phase %d: this needs collector=zgc", phase);
	require(gch_run_to(thread, GCHEAP_PHASE_NONE, 0) >= 0);
	return timing;
}

int main(void)
{
	gch_heap *heap = gch_open("min=256m,max=256m");
	struct timing forward, recolour;
	struct node **slots;
	gch_thread *thread;
	uint64_t touch_ns;

	require(heap);
	thread = gch_attach(heap);
	require(thread);
	slots = make_references(heap, thread);
	GCH_ROOTS(thread, &slots);

	/* The second pass counts: under emulation the first pays for translating the code. */
	for (int pass = 0; pass < 2; pass++) {
		forward = time_healing(heap, thread, slots, GCHEAP_PHASE_RELOCATE,
				       GCHEAP_START_MOVE_ALL);
		recolour = time_healing(heap, thread, slots, GCHEAP_PHASE_MARK, 0);
		touch_ns = time_first_touches();
	}

	printf("{\"elapsed_ns\": %" PRIu64 ", \"heal_ns\": %" PRIu64 ", \"recolour_ns\": %" PRIu64
	       ", \"touch_ns\": %" PRIu64 ", \"pages_per_fault\": %.2f}\n",
	       forward.ns, forward.ns / forward.faults, recolour.ns / recolour.faults,
	       touch_ns / PAGES, (double)forward.pages / forward.faults);
	gch_detach(thread);
	gch_close(heap);
	return EXIT_SUCCESS;
}
