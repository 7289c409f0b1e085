// SPDX-License-Identifier: GPL-2.0
/*
 * A process can be killed in any phase; everything is freed, and the module can be unloaded.
 *
 * Needs: module guest
 */
#include "fixture.h"
#include "lib/guest.h"
#include "shadow/shadow.h"

static int ready[2];

static void say_ready(void)
{
	CHECK_EQ(1, write(ready[1], "", 1));
}

static void stand_in_a_phase(void *phase)
{
	struct node *list = NULL;

	open_heap(QUIET ",verify=0");
	GCH_ROOTS(gc.thread, &list);
	list = new_sparse_list(gc.thread, 2000, 1);
	CHECK(gch_pin(gc.heap, list) && !gch_finalize(gc.heap, list));
	hold_at((uintptr_t)phase);
	list->next->value++;
	say_ready();
	gch_collect(gc.thread);
	FAIL("a held cycle ended");
}

static void mutate_for_ever(void *seed)
{
	open_heap("min=8m,max=64m,verify=0");
	say_ready();
	run_shadow((uintptr_t)seed, 3, UINT32_MAX);
}

static void start_and_kill(void (*body)(void *), uintptr_t argument, useconds_t delay)
{
	char byte;

	CHECK(pipe(ready) == 0);
	pid_t child = start_child(body, (void *)argument);

	close(ready[1]);
	CHECK_EQ(1, read(ready[0], &byte, 1));
	close(ready[0]);
	usleep(delay);
	kill_child(child);
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, killing_frees_the_heap_in_any_phase)
{
	uint64_t random = test_seed();

	for (const enum gcheap_phase *phase = gc.collector->holds; *phase; phase++)
		start_and_kill(stand_in_a_phase, *phase, 0);
	for (size_t i = 0; i < scaled(40, 2); i++)
		start_and_kill(mutate_for_ever, next_random(&random),
			       next_random(&random) % (8000 * slowdown()));
	await_unused_module();
}

TEST(the_module_unloads_once_unused_and_is_then_missed)
{
	open_heap(QUIET);
	ASSERT_FAILS(unload_module(), -1, EWOULDBLOCK);
	close_heap();
	start_and_kill(stand_in_a_phase, GCHEAP_PHASE_RELOCATE, 0);
	await_unused_module();
	ASSERT_EQ(0, unload_module());
	gch_heap *heap = gch_open("engine=kernel");
	int error = errno;

	unsetenv("GCHEAP_OPTIONS");
	open_heap(QUIET);
	uint64_t fallback = heap_stats().engine;

	close_heap();
	load_module();
	ASSERT_EQ(GCHEAP_HOSTED, fallback);
	ASSERT_EQ(NULL, heap);
	ASSERT_EQ(ENOENT, error);
	ASSERT_CONTAINS(gch_error(), GCHEAP_DEVICE);
	ASSERT_CONTAINS(gch_error(), "modprobe gcheap");
	ASSERT_CONTAINS(gch_error(), "engine=hosted");
	open_heap(QUIET);
	ASSERT_EQ(GCHEAP_KERNEL, heap_stats().engine);
	collect();
}

TEST_HARNESS_MAIN
