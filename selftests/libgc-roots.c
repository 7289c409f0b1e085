// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: each kind of root keeps objects alive, and stops doing so when it goes.
 * Needs: plain
 */
#include <dlfcn.h>
#include <sys/mman.h>

#include "libgc/probe.h"

static void *volatile statics[CROWD];
static __thread void *volatile locals[CROWD];

static void wipe(void *volatile *slots)
{
	for (size_t i = 0; i < CROWD; i++)
		slots[i] = NULL;
}

static void check_roots(void *volatile *slots)
{
	struct crowd *crowd = make_crowd((void *)slots, 1);

	litter_for(2);
	CHECK_EQ(CROWD, survivors(crowd));
	wipe(slots);
	CHECK(survivors(crowd) <= STRAGGLERS);
}

TEST(stack_statics_and_thread_locals)
{
	void *volatile on_stack[CROWD];

	check_roots(on_stack);
	check_roots(statics);
	check_roots(locals);
}

TEST(interior_pointers_and_those_just_past_the_end)
{
	struct crowd *crowd = make_crowd((void *)statics, 1);

	for (size_t i = 0; i < CROWD; i++)
		statics[i] = (char *)statics[i] + i % (sizeof(struct node) + 1);
	ASSERT_ALIVE(crowd);
}

static void **(*plugin_slots)(bool local);

static void *load_plugin(void)
{
	void *plugin = dlopen("libgc-plugin.so", RTLD_NOW);

	if (!plugin)
		FAIL("%s", dlerror());
	plugin_slots = dlsym(plugin, "plugin_slots");
	return plugin;
}

TEST(a_library_that_is_loaded_and_unloaded_later)
{
	struct crowd *crowd;
	void *plugin;

	GC_gcollect();
	plugin = load_plugin();
	check_roots(plugin_slots(false));
	check_roots(plugin_slots(true));
	crowd = make_crowd(plugin_slots(false), 1);
	ASSERT_EQ(0, dlclose(plugin));
	ASSERT_DEAD(crowd);
}

static atomic_int stage;
static struct crowd *crowds[2];

static void *fill_locals(void *unused)
{
	crowds[0] = make_crowd((void *)locals, 1);
	crowds[1] = make_crowd(plugin_slots(true), 1);
	stage = 1;
	await(NULL, &stage, 2);
	return NULL;
}

TEST(thread_locals_of_another_thread)
{
	pthread_t thread;

	load_plugin();
	thread = spawn(fill_locals, NULL);
	await(NULL, &stage, 1);
	ASSERT_ALIVE(crowds[0]);
	ASSERT_ALIVE(crowds[1]);
	stage = 2;
	join(thread);
	ASSERT_DEAD(crowds[0]);
	ASSERT_DEAD(crowds[1]);
}

static void come_and_go_for(GC_word cycles)
{
	for (GC_word until = GC_get_gc_no() + cycles; GC_get_gc_no() < until;) {
		void *plugin = load_plugin();

		CHECK(!plugin_slots(false)[0]);
		plugin_slots(false)[0] = make_node(0);
		CHECK_EQ(0, dlclose(plugin));
	}
}

/* After many short stays the library has a long one, in which its roots must count. */
static void *load_and_unload(void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++) {
		come_and_go_for(scaled(100, 10));
		void *plugin = load_plugin();

		crowds[i] = make_crowd(plugin_slots(false), 1);
		CHECK_EQ(CROWD, survivors(crowds[i]));
		CHECK_EQ(0, dlclose(plugin));
	}
	stage = 1;
	return NULL;
}

TEST(libraries_come_and_go_during_cycles)
{
	pthread_t thread = spawn(load_and_unload, NULL);

	for (; !stage; nap(NULL))
		GC_gcollect();
	join(thread);
	ASSERT_DEAD(crowds[0]);
	ASSERT_DEAD(crowds[1]);
}

TEST(added_removed_and_excluded_ranges)
{
	void **range = calloc(CROWD, sizeof(*range));
	struct crowd *crowd;

	GC_add_roots(range, range + CROWD);
	check_roots(range);
	crowd = make_crowd(range, 1);
	GC_remove_roots(range + 1, range + CROWD);
	ASSERT_ALIVE(crowd);
	GC_remove_roots(range, range + CROWD);
	ASSERT_DEAD(crowd);

	crowd = make_crowd((void *)statics, 1);
	GC_exclude_static_roots((void *)(statics + 50), (void *)(statics + 150));
	ASSERT_GE(100 + STRAGGLERS, survivors(crowd));
	for (size_t i = 0; i < 50; i++)
		ASSERT_TRUE(crowd->members[i] && crowd->members[150 + i]);
}

static GC_push_other_roots_proc push_the_usual;
static void **pushed;

static void push_more(void)
{
	GC_push_all(pushed, pushed + CROWD / 2);
	for (size_t i = CROWD / 2; i < CROWD; i++)
		if (pushed[i])
			GC_set_mark_bit(pushed[i]);
	push_the_usual();
}

TEST(a_callback_pushes_roots)
{
	void *volatile on_stack[CROWD];

	GC_INIT();
	pushed = calloc(CROWD, sizeof(*pushed));
	push_the_usual = GC_get_push_other_roots();
	GC_set_push_other_roots(push_more);
	check_roots(pushed);
	check_roots(on_stack);
}

TEST(words_that_point_at_dead_or_free_memory_do_no_harm)
{
	enum {
		WORDS = 4096
	};
	uintptr_t *words = GC_malloc(WORDS * sizeof(*words));
	struct crowd *crowd = make_crowd((void *)statics, 1);
	uint64_t random = test_seed();

	for (int round = 0; round < 10; round++) {
		uintptr_t near = (uintptr_t)make_node(0) - 4 * MIB;

		for (size_t i = 0; i < WORDS; i++) {
			words[i] = near + next_random(&random) % (i % 2 ? 16 * MIB : 1UL << 38);
			CHECK((uintptr_t)GC_base((void *)words[i]) <= words[i]);
		}
		litter_for(1);
	}
	ASSERT_ALIVE(crowd);
}

/* Each move leaves the only pointer to a node in a place that marking may already have passed. */
TEST(pointers_that_move_during_marking_are_found)
{
	size_t count = scaled(200000, 40000);
	struct node **table = GC_malloc(count * sizeof(*table));
	uint64_t random = test_seed();
	GC_word until;

	CHECK(table && count);
	for (size_t i = 0; i < count; i++) {
		table[i] = make_node(0);
		table[i]->next = make_node(i);
	}
	for (until = GC_get_gc_no() + 10; GC_get_gc_no() < until;) {
		struct node *one = table[next_random(&random) % count];
		struct node *other = table[next_random(&random) % count];
		struct node *moved = one->next;

		one->next = other->next;
		other->next = NULL;
		litter(128);
		other->next = random % 4 ? moved : make_node(moved->id);
	}
	random = 0;
	for (size_t i = 0; i < count; i++) {
		ASSERT_EQ(~table[i]->next->id, table[i]->next->value);
		random += table[i]->next->id;
	}
	ASSERT_EQ(count * (count - 1) / 2, random);
}

TEST_HARNESS_MAIN
