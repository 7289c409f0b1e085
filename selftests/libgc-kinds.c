// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: typed objects, custom kinds and mark procedures.
 * Needs: plain
 */
#include "libgc/probe.h"

#define WORD sizeof(GC_word)

/* A bitmap descriptor for an object whose second word is its one pointer. */
#define SECOND_WORD (1UL << 62 | GC_DS_BITMAP)

static void **volatile holders[CROWD];

/* Makes holders, and checks that @pointer is scanned in each while @integer is not. */
static void check_words(void *(*make)(void), size_t pointer, size_t integer)
{
	static void *volatile staging[2][CROWD];
	struct crowd *kept = make_crowd((void *)staging[0], 1);
	struct crowd *lost = make_crowd((void *)staging[1], 1);

	for (size_t i = 0; i < CROWD; i++) {
		holders[i] = make();
		CHECK(!holders[i][pointer] && !holders[i][integer]);
		holders[i][pointer] = staging[0][i];
		holders[i][integer] = staging[1][i];
		staging[0][i] = NULL;
		staging[1][i] = NULL;
	}
	litter_for(2);
	CHECK_EQ(CROWD, survivors(kept));
	CHECK(survivors(lost) <= STRAGGLERS);
}

static GC_descr descriptor;
static size_t words;
static int kind;

static void describe(size_t length, size_t pointer)
{
	GC_word bitmap[4] = {};

	GC_set_bit(bitmap, pointer);
	words = length;
	descriptor = GC_make_descriptor(bitmap, length);
}

static void *make_typed(void)
{
	return GC_malloc_explicitly_typed(words * WORD, descriptor);
}

static void *make_array(void)
{
	return GC_calloc_explicitly_typed(words, 3 * WORD, descriptor);
}

static void *make_of_kind(void)
{
	return GC_generic_malloc(words * WORD, kind);
}

TEST(typed_objects_are_scanned_by_their_bitmaps)
{
	GC_set_all_interior_pointers(0);
	GC_INIT();
	describe(4, 3);
	check_words(make_typed, 3, 2);
	describe(4, 0);
	check_words(make_typed, 0, 3);
	describe(200, 130);
	check_words(make_typed, 130, 66);
}

TEST(typed_arrays_repeat_the_bitmap)
{
	GC_set_all_interior_pointers(0);
	GC_INIT();
	describe(3, 2);
	words = 2;
	check_words(make_array, 5, 4);
	words = 2000;
	check_words(make_array, 3 * 1999 + 2, 3 * 1000);
}

static void make_kind(GC_word template, bool add_size, size_t length)
{
	GC_INIT();
	kind = GC_new_kind(GC_new_free_list(), template, add_size, 1);
	words = length;
	CHECK_EQ(kind, GC_get_kind_and_size(make_of_kind(), NULL));
}

TEST(kinds_with_lengths_and_bitmaps)
{
	make_kind(2 * WORD | GC_DS_LENGTH, false, 4);
	check_words(make_of_kind, 1, 2);
	make_kind(SECOND_WORD, false, 4);
	check_words(make_of_kind, 1, 0);
	make_kind(-3 * WORD | GC_DS_LENGTH, true, 5);
	check_words(make_of_kind, 2, 4);
}

static void *make_self_described(void)
{
	GC_word *object = make_of_kind();

	object[0] = SECOND_WORD;
	return object;
}

static void *make_with_type(void)
{
	static const GC_word type[2] = { 0, SECOND_WORD };
	const void **object = make_of_kind();

	object[0] = type;
	return object;
}

TEST(descriptors_in_the_object_or_in_its_type)
{
	make_kind(GC_DS_PER_OBJECT, false, 4);
	check_words(make_self_described, 1, 2);
	make_kind((-WORD - GC_INDIR_PER_OBJ_BIAS) | GC_DS_PER_OBJECT, false, 4);
	check_words(make_with_type, 1, 2);
}

static struct GC_ms_entry *mark_one_word(GC_word *object, struct GC_ms_entry *top,
					 struct GC_ms_entry *limit, GC_word word)
{
	return GC_MARK_AND_PUSH((void *)object[word], top, limit, NULL);
}

TEST(a_mark_procedure_chooses_the_pointers)
{
	make_kind(GC_MAKE_PROC(GC_new_proc(mark_one_word), 2), false, 4);
	check_words(make_of_kind, 2, 1);
	words = 6000;
	check_words(make_of_kind, 2, 5000);
}

TEST(a_long_chain_through_a_mark_procedure)
{
	struct node *list = NULL;
	size_t count;

	make_kind(GC_MAKE_PROC(GC_new_proc(mark_one_word), 0), false, 4);
	for (count = 0; count < 5000; count++) {
		struct node *node = count % 2 ? make_of_kind() : make_node(0);

		*node = (struct node){ .next = list, .id = count };
		list = node;
	}
	litter_for(3);
	for (; list; list = list->next)
		ASSERT_EQ(--count, list->id);
	ASSERT_EQ(0, count);
}

/* Like an interpreter's thread object, this owns a stack outside the heap. */
static struct GC_ms_entry *mark_outside(GC_word *object, struct GC_ms_entry *top,
					struct GC_ms_entry *limit, GC_word unused)
{
	void **outside = (void **)object[1];

	for (size_t i = 0; outside && i < CROWD; i++)
		top = GC_MARK_AND_PUSH(outside[i], top, limit, NULL);
	return top;
}

TEST(a_procedure_runs_again_though_its_object_was_not_written)
{
	struct node **outside = calloc(CROWD, sizeof(*outside));

	make_kind(GC_MAKE_PROC(GC_new_proc(mark_outside), 0), false, 2);
	holders[0] = make_of_kind();
	holders[0][1] = outside;
	for (size_t i = 0; GC_get_gc_no() < 20; i++) {
		ASSERT_TRUE(i < CROWD || outside[i % CROWD]->id == i - CROWD);
		outside[i % CROWD] = make_node(i);
		litter(4 * KIB);
	}
}

static size_t inspections;

static struct GC_ms_entry *insist_on_zero(GC_word *object, struct GC_ms_entry *top,
					  struct GC_ms_entry *limit, GC_word unused)
{
	CHECK(object[1] == 0 || object[1] == 1);
	inspections++;
	return top;
}

TEST(a_procedure_never_sees_the_leftovers_of_other_objects)
{
	make_kind(GC_MAKE_PROC(GC_new_proc(insist_on_zero), 0), false, 4);
	for (int round = 0; round < 8; round++) {
		for (size_t i = 0; i < 2 * MIB; i += 64)
			memset(GC_malloc(63), 0x55, 63);
		GC_gcollect();
		for (size_t i = 0; i < 2000; i++)
			holders[0] = make_of_kind();
		holders[0][1] = (void *)1;
		for (size_t i = 1; i < CROWD; i++)
			holders[i] = holders[0] + 16 * i;
		GC_gcollect();
	}
	ASSERT_LE(8, inspections);
}

TEST_HARNESS_MAIN
