// SPDX-License-Identifier: GPL-2.0
/*
 * Every call that needs the engine to allocate. A call may fail with ENOMEM, but must work when it
 * is tried again, and no failure may cost an object.
 */
#include "starve.h"

#define NODES 3000
#define BYTES (100 * KIB)

/* In the module, the page that fails may be one of the program's own, on its first use. */
static bool lacked_memory(void)
{
	return errno == ENOMEM || (errno == EFAULT && on_module());
}

/* Only one allocation fails, so a second try is enough. */
#define TWICE(success)                  \
	do {                            \
		if (success)            \
			break;          \
		CHECK(lacked_memory()); \
		CHECK(success);         \
	} while (0)

static struct {
	struct node *list;
	void *bytes;
	gch_ref *weak;
	gch_ref *ephemeron;
} kept;

/* Without the verifier, which stops the heap when it has no memory for its own marks. */
static void open_starved(void)
{
	char options[128];

	memset(&kept, 0, sizeof(kept));
	snprintf(options, sizeof(options), "%s,verify=0,workers=1,min=16m,max=16m",
		 gc.collector->options);
	TWICE((gc.heap = gch_open(options)));
	TWICE((gc.node = GCH_DEFINE(gc.heap, struct node, next, other)));
	TWICE((gc.thread = gch_attach(gc.heap)));
	TWICE(gch_add_roots(gc.heap, &kept, sizeof(kept) / sizeof(void *)) == 0);
}

static void build(void)
{
	struct node *node;
	void *made;

	for (size_t i = 1; i <= 4 * NODES; i++) {
		TWICE((node = gch_alloc(gc.thread, gc.node)));
		if (i % 4)
			continue;
		node->id = i / 4;
		node->next = kept.list;
		kept.list = node;
	}
	TWICE((made = gch_alloc_bytes(gc.thread, BYTES)));
	kept.bytes = made;
	fill_pattern(kept.bytes, BYTES, 1);
	TWICE((made = gch_ref_new(gc.thread, kept.bytes, GCH_WEAK)));
	kept.weak = made;
	TWICE((made = gch_ephemeron_new(gc.thread, kept.bytes, kept.list)));
	kept.ephemeron = made;
	TWICE((node = gch_alloc(gc.thread, gc.node)));
	TWICE(gch_finalize(gc.heap, node) == 0);
	TWICE(gch_pin(gc.heap, kept.bytes));
}

/* Each store is a write fault, which wants a snapshot or a remembered-set entry. */
static void write_everywhere(void)
{
	for (struct node *node = kept.list; node; node = node->next)
		node->other = kept.list;
}

static void check_kept(void)
{
	check_list(kept.list, NODES);
	for (struct node *node = kept.list; node; node = node->next)
		CHECK(!node->other || node->other == kept.list);
	CHECK(has_pattern(kept.bytes, BYTES, 1));
	CHECK(gch_ref_get(gc.heap, kept.weak) == kept.bytes);
	CHECK(gch_ephemeron_value(gc.heap, kept.ephemeron) == kept.list);
}

/* A starved cycle may leave out its relocation, and so end before it meets @phase. */
static void run_to(enum gcheap_phase phase)
{
	CHECK(gch_run_to(gc.thread, phase, gc.collector->held_flags) >= 0);
}

static void finish_life(void)
{
	run_to(GCHEAP_PHASE_NONE);
	move_all();
	check_kept();
	CHECK(gch_next_finalized(gc.thread));
	close_heap();
}

static bool live_once(unsigned int nth)
{
	bool failed;

	fail_nth(nth);
	open_starved();
	build();
	collect_young();
	write_everywhere();
	run_to(GCHEAP_PHASE_MARK);
	write_everywhere();
	run_to(GCHEAP_PHASE_NONE);
	write_everywhere();
	collect_young();
	check_kept();
	move_all();
	failed = nth_has_failed();
	fail_nth(0);
	finish_life();
	return failed;
}

unsigned int starve_each_site(unsigned int stride)
{
	unsigned int lives = 0, first = 1 + test_seed() % stride;

	while (live_once(first + lives * stride))
		lives++;
	return lives;
}

void starve_each_step(void)
{
	const enum gcheap_phase *holds = gc.collector->holds;

	open_starved();
	build();
	for (size_t step = 0; !step || holds[step - 1]; step++) {
		if (step)
			run_to(holds[step - 1]);
		/* A fault needs a page table, and would be retried for ever if all failed. */
		fail_share(50);
		write_everywhere();
		fail_share(100);
		run_to(holds[step]);
		fail_share(0);
		run_to(GCHEAP_PHASE_NONE);
		check_kept();
	}
	write_everywhere();
	fail_share(100);
	collect_young();
	move_all();
	fail_share(0);
	check_kept();
	finish_life();
}
