// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: finalizers in their orderings, and disappearing links.
 * Needs: plain
 * checkpatch-ignore: SPACING (it takes libgc's type names for factors)
 */
#include "libgc/probe.h"

#include <gc/javaxfc.h>

typedef void registrar(void *object, GC_finalization_proc finalize, void *data,
		       GC_finalization_proc *old_finalize, void **old_data);

enum shape {
	CHAIN,
	RING,
	LOOPS
};

/* The collection after which each object of each pair was finalized, or 0. */
static GC_word finalized_in[2][CROWD];
static size_t notices, awaited;

static void note_finalized(void *object, void *side)
{
	struct node *node = object;

	CHECK(node->value == ~node->id && !finalized_in[(uintptr_t)side][node->id]);
	CHECK(!node->next || node->next->value == ~node->id);
	finalized_in[(uintptr_t)side][node->id] = GC_get_gc_no();
}

static NOINLINE void make_pairs(enum shape shape, registrar *for_first, registrar *for_second)
{
	GC_set_finalize_on_demand(1);
	for (size_t i = 0; i < CROWD; i++) {
		struct node *first = make_node(i), *second = make_node(i);

		first->next = second;
		second->next = shape == RING ? first : NULL;
		first->other = shape == LOOPS ? first : NULL;
		second->other = shape == LOOPS ? &second->id : NULL;
		for_first(first, note_finalized, (void *)0, NULL, NULL);
		for_second(second, note_finalized, (void *)1, NULL, NULL);
	}
}

static void run_finalizers(void)
{
	for (int round = 0; round < 4; round++) {
		GC_gcollect();
		GC_invoke_finalizers();
		litter(256 * KIB);
	}
}

/* Counts the pairs that were wholly finalized; in each, the second must wait if @ordered. */
static size_t finalized_pairs(bool ordered)
{
	size_t count = 0;

	run_finalizers();
	for (size_t i = 0; i < CROWD; i++) {
		GC_word first = finalized_in[0][i], second = finalized_in[1][i];

		CHECK(!ordered || !second || (first && first < second));
		count += first && (ordered ? second : second == first);
	}
	return count;
}

TEST(an_object_is_finalized_before_what_it_points_to)
{
	make_pairs(CHAIN, GC_register_finalizer, GC_register_finalizer);
	ASSERT_LE(CROWD - STRAGGLERS, finalized_pairs(true));
}

TEST(ordered_cycles_are_never_finalized)
{
	make_pairs(RING, GC_register_finalizer, GC_register_finalizer);
	make_pairs(LOOPS, GC_register_finalizer, GC_register_finalizer);
	run_finalizers();
	for (size_t i = 0; i < CROWD; i++)
		ASSERT_EQ(0, finalized_in[0][i] + finalized_in[1][i]);
}

TEST(ignore_self_overlooks_an_objects_pointers_to_itself)
{
	make_pairs(LOOPS, GC_register_finalizer_ignore_self, GC_register_finalizer_ignore_self);
	ASSERT_LE(CROWD - STRAGGLERS, finalized_pairs(true));
}

TEST(no_order_finalizes_a_cycle_at_once)
{
	make_pairs(RING, GC_register_finalizer_no_order, GC_register_finalizer_no_order);
	ASSERT_LE(CROWD - STRAGGLERS, finalized_pairs(false));
}

TEST(unreachable_waits_for_unordered_referrers)
{
	make_pairs(CHAIN, GC_register_finalizer_no_order, GC_register_finalizer_unreachable);
	ASSERT_LE(CROWD - STRAGGLERS, finalized_pairs(true));
}

static void count_notice(void)
{
	notices++;
}

static void count_awaited(void *object)
{
	awaited++;
}

TEST(queued_objects_wait_intact_for_the_programs_demand)
{
	GC_set_finalizer_notifier(count_notice);
	GC_set_await_finalize_proc(count_awaited);
	make_pairs(RING, GC_register_finalizer_no_order, GC_register_finalizer_no_order);
	GC_gcollect();
	ASSERT_EQ(1, notices);
	litter_for(3);
	ASSERT_TRUE(GC_should_invoke_finalizers());
	ASSERT_LE(2 * (CROWD - STRAGGLERS), awaited);
	ASSERT_EQ(awaited, GC_invoke_finalizers());
	ASSERT_FALSE(GC_should_invoke_finalizers());
}

static struct node *volatile revived[CROWD];
static size_t revivals;

static void revive(void *object, void *data)
{
	struct node *node = object;

	CHECK(!data || ((struct node *)data)->value == ~node->id);
	litter(KIB);
	revived[node->id] = node;
	revivals++;
}

TEST(allocation_runs_finalizers_and_their_data_is_kept)
{
	for (size_t i = 0; i < CROWD; i++)
		GC_register_finalizer(revived[i] = make_node(i), revive, make_node(i), NULL, NULL);
	litter_for(2);
	ASSERT_EQ(0, revivals);
	memset((void *)revived, 0, sizeof(revived));
	litter_for(4);
	ASSERT_LE(CROWD - STRAGGLERS, revivals);
	GC_finalize_all();
	ASSERT_EQ(CROWD, revivals);
	for (size_t i = 0; i < CROWD; i++)
		ASSERT_EQ(~i, revived[i]->value);
}

TEST(a_finalizer_is_replaced_and_removed)
{
	struct node *node = make_node(0);
	GC_finalization_proc old = revive;
	void *data = node;

	GC_register_finalizer(node, note_finalized, &notices, &old, &data);
	ASSERT_TRUE(!old && !data);
	GC_register_finalizer_no_order(node, revive, NULL, &old, &data);
	ASSERT_TRUE(old == note_finalized && data == &notices);
	GC_register_finalizer(node, NULL, NULL, &old, NULL);
	ASSERT_TRUE(old == revive);
	GC_register_finalizer(&notices, revive, NULL, &old, NULL);
	ASSERT_TRUE(!old);
	GC_finalize_all();
	ASSERT_EQ(0, revivals);
}

TEST(short_links_clear_before_finalization_and_long_ones_after)
{
	struct crowd *short_links = make_crowd((void *)revived, 1);
	struct crowd *long_links = malloc(sizeof(*long_links));

	for (size_t i = 0; i < CROWD; i++) {
		long_links->members[i] = revived[i];
		ASSERT_EQ(GC_SUCCESS,
			  GC_register_long_link((void **)&long_links->members[i], revived[i]));
		GC_register_finalizer(revived[i], revive, NULL, NULL, NULL);
		revived[i] = NULL;
	}
	ASSERT_DEAD(short_links);
	ASSERT_ALIVE(long_links);
	memset((void *)revived, 0, sizeof(revived));
	ASSERT_DEAD(long_links);
}

TEST(links_are_moved_and_unregistered)
{
	struct crowd *from = make_crowd((void *)revived, 1), *to = malloc(sizeof(*to));
	void **first = (void **)from->members, **second = first + 1;
	struct crowd *dropped = make_crowd(NULL, 0);

	ASSERT_EQ(GC_DUPLICATE, GC_general_register_disappearing_link(first, *first));
	ASSERT_EQ(GC_DUPLICATE, GC_move_disappearing_link(first, second));
	ASSERT_EQ(GC_SUCCESS, GC_move_disappearing_link(first, first));
	ASSERT_EQ(GC_NOT_FOUND, GC_move_long_link(first, second));
	*to = *from;
	for (size_t i = 0; i < CROWD; i++) {
		ASSERT_EQ(GC_SUCCESS,
			  GC_move_disappearing_link(first + i, (void **)to->members + i));
		ASSERT_EQ(0, GC_unregister_disappearing_link(first + i));
		ASSERT_EQ(1, GC_unregister_disappearing_link((void **)dropped->members + i));
		revived[i] = NULL;
	}
	ASSERT_DEAD(to);
	for (size_t i = 0; i < CROWD; i++)
		ASSERT_TRUE(from->members[i] && dropped->members[i]);
}

TEST(a_link_goes_with_the_object_that_holds_it)
{
	static GC_hidden_pointer places[CROWD];
	struct node *target = make_node(0);
	size_t left = 0;

	for (size_t i = 0; i < CROWD; i++) {
		void **place = GC_malloc_atomic(sizeof(*place));

		places[i] = GC_HIDE_POINTER(place);
		GC_general_register_disappearing_link(place, target);
	}
	GC_gcollect();
	for (size_t i = 0; i < CROWD; i++)
		left += GC_unregister_disappearing_link(GC_REVEAL_POINTER(places[i]));
	ASSERT_GE(STRAGGLERS, left);
	GC_reachable_here(target);
}

/* A snapshot would lose these: the program reads a link, and stores the target in a scanned object. */
TEST(a_link_that_is_read_during_marking_keeps_its_target)
{
	enum {
		COUNT = 20000
	};
	struct node **links = calloc(COUNT, sizeof(*links));
	struct node **holders = GC_malloc(COUNT * sizeof(*holders));
	uint64_t random = test_seed();
	size_t rescued = 0, cleared = 0;

	while (GC_get_gc_no() < 20) {
		size_t i = next_random(&random) % COUNT;
		struct node *target = *(struct node *volatile *)&links[i];

		ASSERT_TRUE(!holders[i] || holders[i] == target);
		ASSERT_TRUE(!target || target->id == i);
		rescued += target && !holders[i];
		cleared += !target && GC_get_gc_no() > 10;
		if (!target) {
			links[i] = target = make_node(i);
			GC_general_register_disappearing_link((void **)&links[i], target);
		}
		holders[i] = holders[i] ? NULL : target;
		litter(128);
	}
	ASSERT_TRUE(rescued && cleared);
}

static size_t depth, deepest, collecting_calls;

static void collect_inside(void *object, void *unused)
{
	if (++depth > deepest)
		deepest = depth;
	collecting_calls++;
	GC_gcollect();
	depth--;
}

TEST(finalizers_that_collect_do_not_nest_deeply)
{
	for (size_t i = 0; i < 40; i++)
		GC_register_finalizer(make_node(i), collect_inside, NULL, NULL, NULL);
	GC_gcollect();
	ASSERT_LE(40 - STRAGGLERS, collecting_calls);
	ASSERT_GE(6, deepest);
}

TEST_HARNESS_MAIN
