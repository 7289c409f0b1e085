// SPDX-License-Identifier: GPL-2.0
/*
 * libgc.so.1: the allocation family, the heap's size, statistics and the environment.
 * Needs: plain
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "libgc/probe.h"

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

TEST(the_library_is_ours_and_starts_itself)
{
	Dl_info library;

	ASSERT_TRUE(dladdr(dlsym(RTLD_DEFAULT, "GC_malloc"), &library));
	ASSERT_CONTAINS(library.dli_fname, "/lib/gcheap/libgc.so.1");
	ASSERT_FALSE(GC_is_init_called());
	ASSERT_EQ(NULL, GC_base(&library));
	ASSERT_TRUE(GC_is_heap_ptr(GC_malloc(1)));
	ASSERT_TRUE(GC_is_init_called());
	ASSERT_EQ(0x0802, GC_get_version() >> 8);
	ASSERT_EQ(NULL, dlsym(RTLD_DEFAULT, "GC_clear_mark_bit"));
}

TEST(every_size_is_zeroed_aligned_and_found_from_inside)
{
	for (int round = 0; round < 3; round++) {
		for (size_t size = 0; size < 3 * MIB; size += 1 + size / 9) {
			char *object = GC_malloc(size), *bytes = GC_malloc_atomic(size);

			ASSERT_EQ(0, (uintptr_t)object % 16 + (uintptr_t)bytes % 16);
			ASSERT_TRUE(is_zero(object, size));
			ASSERT_LT(size, GC_size(object));
			ASSERT_EQ(object, GC_base(object + size / 2));
			ASSERT_EQ(object, GC_base(object + size));
			ASSERT_EQ(bytes, GC_base(bytes + size));
			ASSERT_EQ(GC_I_NORMAL, GC_get_kind_and_size(object, NULL));
			ASSERT_EQ(GC_I_PTRFREE, GC_get_kind_and_size(bytes, NULL));
			memset(object, 0xa5, size);
			memset(bytes, 0xa5, size);
		}
		GC_gcollect();
	}
}

TEST(no_byte_is_added_without_interior_pointers)
{
	GC_set_all_interior_pointers(0);
	ASSERT_EQ(16, GC_size(GC_malloc(0)));
	ASSERT_EQ(16, GC_size(GC_malloc(16)));
	ASSERT_EQ(256, GC_size(GC_malloc(256)));
}

TEST(atomic_objects_are_not_scanned)
{
	void *normal = GC_malloc(CROWD * sizeof(void *));
	void *atomic = GC_malloc_atomic(CROWD * sizeof(void *));
	void *large = GC_malloc_ignore_off_page(CROWD * KIB);
	struct crowd *kept = make_crowd(normal, 1), *lost = make_crowd(atomic, 1);
	struct crowd *spread = make_crowd(large, KIB / sizeof(void *));

	ASSERT_ALIVE(kept);
	ASSERT_ALIVE(spread);
	ASSERT_DEAD(lost);
	GC_reachable_here(normal);
	GC_reachable_here(atomic);
	GC_reachable_here(large);
}

TEST(an_uncollectable_object_is_a_root_until_freed)
{
	volatile GC_hidden_pointer hidden =
		GC_HIDE_POINTER(GC_malloc_uncollectable(CROWD * sizeof(void *)));
	volatile GC_hidden_pointer text =
		GC_HIDE_POINTER(strncpy(GC_malloc_atomic_uncollectable(32), "still here", 32));
	struct crowd *crowd = make_crowd(GC_REVEAL_POINTER(hidden), 1);

	ASSERT_LE(CROWD * sizeof(void *), GC_get_non_gc_bytes());
	litter_for(2);
	ASSERT_ALIVE(crowd);
	for (int i = 0; i < 1000; i++)
		memset(GC_malloc_atomic_uncollectable(32), 0, 32);
	ASSERT_STREQ("still here", GC_REVEAL_POINTER(text));
	GC_free(GC_REVEAL_POINTER(hidden));
	ASSERT_DEAD(crowd);
}

TEST(freed_memory_is_used_again_without_a_collection)
{
	GC_INIT();
	GC_disable();
	for (size_t i = 0; i < 2000; i++) {
		size_t size = i % 2 ? 20 * KIB : 100 * KIB;
		char *object = GC_malloc(size);

		ASSERT_TRUE(is_zero(object, size));
		memset(object, 1, size);
		GC_free(object);
	}
	GC_free(NULL);
	ASSERT_GT(16 * MIB, GC_get_heap_size());
	ASSERT_LT(0, GC_get_expl_freed_bytes_since_gc());
}

TEST(freeing_and_collecting_never_give_out_an_object_twice)
{
	enum {
		SLOTS = 512
	};
	static struct {
		char *bytes;
		size_t size;
		uint64_t seed;
	} live[SLOTS];
	uint64_t random = test_seed();

	while (GC_get_gc_no() < 10) {
		size_t i = next_random(&random) % SLOTS, choice = next_random(&random);

		ASSERT_TRUE(has_pattern(live[i].bytes, live[i].size, live[i].seed));
		if (choice % 2)
			GC_free(live[i].bytes);
		live[i].size = (choice >> 8) % (choice % 64 < 2 ? 80 * KIB : 600);
		live[i].bytes = (choice & 128 ? GC_malloc : GC_malloc_atomic)(live[i].size);
		live[i].seed = choice;
		fill_pattern(live[i].bytes, live[i].size, choice);
	}
}

TEST(realloc_keeps_contents_and_kind_and_zeroes_the_rest)
{
	char *object = GC_realloc(NULL, 10), *bytes = GC_malloc_atomic(10);
	size_t size = 10;

	for (size_t next = 11; next < MIB; size = next, next += 1 + next / 5) {
		fill_pattern(object, size, size);
		object = GC_realloc(object, next);
		bytes = GC_realloc(bytes, next);
		ASSERT_TRUE(has_pattern(object, size, size));
		ASSERT_TRUE(is_zero(object + size, next - size));
		ASSERT_EQ(GC_I_PTRFREE, GC_get_kind_and_size(bytes, NULL));
	}
	memset(object, 1, size);
	object = GC_realloc(GC_realloc(object, size - 100), size);
	ASSERT_TRUE(is_zero(object + size - 100, 100));
	ASSERT_EQ(NULL, GC_realloc(object, 0));
}

TEST(aligned_objects_and_strings)
{
	void *object = NULL;

	for (size_t alignment = 8; alignment <= PAGE; alignment *= 2) {
		ASSERT_EQ(0, GC_posix_memalign(&object, alignment, 100));
		ASSERT_EQ(0, (uintptr_t)object % alignment);
		ASSERT_EQ(GC_base(object), GC_base((char *)object + 99));
	}
	ASSERT_EQ(EINVAL, GC_posix_memalign(&object, 24, 100));
	ASSERT_STREQ("whole", GC_strdup("whole"));
	ASSERT_STREQ("wh", GC_strndup("whole", 2));
	ASSERT_EQ(NULL, GC_strdup(NULL));
}

/* They are in the raw view, where the collector sees no write. */
TEST(aligned_objects_are_scanned_whatever_is_written_during_marking)
{
	for (size_t stride = 1; stride <= 64; stride *= 64) {
		void **aligned = GC_memalign(PAGE, CROWD * stride * sizeof(void *));

		ASSERT_EQ(GC_I_NORMAL, GC_get_kind_and_size(aligned, NULL));
		for (GC_word until = GC_get_gc_no() + 3; GC_get_gc_no() < until; litter(16 * KIB)) {
			for (size_t i = 0; i < CROWD; i++) {
				struct node *old = aligned[i * stride];

				CHECK(!old || old->id == i);
				aligned[i * stride] = make_node(i);
			}
		}
		struct crowd *crowd = make_crowd(aligned, stride);

		ASSERT_ALIVE(crowd);
		explicit_bzero(aligned, CROWD * stride * sizeof(void *));
		ASSERT_DEAD(crowd);
		GC_reachable_here(aligned);
	}
}

static void check_and_reuse_large_bytes(void *holder)
{
	char *bytes = *(char **)holder;

	GC_gcollect();
	memset(GC_malloc_atomic(MIB), 0, MIB);
	CHECK(GC_base(bytes + MIB / 2) == bytes && has_pattern(bytes, MIB, 1));
	GC_free(bytes);
	CHECK(GC_malloc_atomic(MIB) == bytes);
}

TEST(large_pointer_free_objects_live_die_and_are_inherited_like_others)
{
	char **holder = GC_malloc(sizeof(*holder));

	*holder = GC_malloc_atomic(MIB);
	fill_pattern(*holder, MIB, 1);
	for (int i = 0; i < 100; i++)
		GC_malloc_atomic(MIB);
	ASSERT_LT(GC_get_heap_size(), 64 * MIB);
	ASSERT_EQ(0, wait_for_child(start_child(check_and_reuse_large_bytes, holder)));
	check_and_reuse_large_bytes(holder);
}

TEST(debug_calls_allocate_as_the_ordinary_ones_do)
{
	char *text = GC_debug_strdup("short", GC_EXTRAS);

	text = GC_debug_realloc(text, 1000, GC_EXTRAS);
	ASSERT_STREQ("short", text);
	ASSERT_EQ(text, GC_USR_PTR_FROM_BASE(GC_base(text + 999)));
	ASSERT_EQ(GC_I_PTRFREE, GC_get_kind_and_size(text, NULL));
	GC_debug_free(text);
}

TEST(lists_of_objects_survive_until_they_are_used)
{
	static void *free_lists[GC_TINY_FREELISTS];
	struct node *list = NULL, *node;
	size_t count = 0;

	for (void *many = GC_malloc_many(40); many; many = GC_NEXT(many), count++)
		ASSERT_TRUE(GC_size(many) > 40 && is_zero((char *)many + 8, 32));
	ASSERT_LT(1, count);
	for (count = 0; GC_get_gc_no() < 5; count++) {
		GC_MALLOC_WORDS(node, 6, free_lists);
		ASSERT_TRUE(is_zero((char *)node, 48));
		*node = (struct node){ .next = count % 1000 ? list : NULL, .id = count };
		list = node;
	}
	for (; list; list = list->next)
		ASSERT_EQ(--count, list->id);
	ASSERT_EQ(0, count % 1000);
}

static size_t refused_size;

static void *note_refusal(size_t size)
{
	refused_size = size;
	return NULL;
}

TEST(a_full_heap_calls_the_program_and_recovers)
{
	static void *volatile held[100];
	size_t count = 0;

	GC_INIT();
	GC_set_max_heap_size(16 * MIB);
	GC_set_warn_proc(GC_ignore_warn_proc);
	GC_set_oom_fn(note_refusal);
	litter(64 * MIB);
	while (count < 100 && (held[count] = GC_malloc_atomic(MIB - 1)))
		count++;
	ASSERT_TRUE(count >= 6 && count <= 16) TH_LOG("%zu fitted", count);
	ASSERT_EQ(MIB - 1, refused_size);
	ASSERT_EQ(0, GC_expand_hp(32 * MIB));
	memset((void *)held, 0, sizeof(held));
	ASSERT_NE(NULL, GC_malloc_atomic(MIB - 1));
	for (volatile size_t huge = SIZE_MAX; huge > 1UL << 39; huge /= 3)
		ASSERT_EQ(NULL, GC_malloc(huge));
	ASSERT_EQ(NULL, GC_calloc_explicitly_typed(refused_size << 40, 64, 0));
}

static GC_word resized_to;

static void note_size(GC_word size)
{
	resized_to = size;
}

TEST(an_expanded_heap_fills_before_it_is_collected)
{
	GC_word before;

	GC_set_on_heap_resize(note_size);
	ASSERT_EQ(1, GC_expand_hp(64 * MIB));
	ASSERT_LE(64 * MIB, GC_get_heap_size());
	ASSERT_EQ(GC_get_heap_size(), resized_to);
	before = GC_get_gc_no();
	litter(12 * MIB);
	ASSERT_EQ(before, GC_get_gc_no());
	litter_for(1);
}

static int always(void)
{
	return 1;
}

TEST(large_objects_that_die_at_once_do_not_pile_up)
{
	for (int i = 0; i < 12; i++)
		CHECK(GC_malloc_atomic(16 * MIB));
	ASSERT_GE(5 * 16 * MIB, GC_get_obtained_from_os_bytes());
}

TEST(an_idle_program_is_not_asked_for_a_collection)
{
	void *volatile kept = GC_malloc_atomic(40 * MIB);

	GC_gcollect();
	GC_gcollect();
	GC_word collections = GC_get_gc_no();

	sleep(4);
	ASSERT_FALSE(GC_collect_a_little());
	ASSERT_EQ(collections, GC_get_gc_no());
	ASSERT_NE(NULL, kept);
}

TEST(nothing_dies_while_collection_is_disabled)
{
	struct crowd *crowd;
	GC_word before;

	GC_INIT();
	ASSERT_EQ(0, GC_try_to_collect(always));
	GC_disable();
	GC_disable();
	GC_enable();
	before = GC_get_gc_no();
	crowd = make_crowd(NULL, 0);
	litter(32 * MIB);
	GC_gcollect();
	ASSERT_EQ(before, GC_get_gc_no());
	for (size_t i = 0; i < CROWD; i++)
		ASSERT_EQ(i, crowd->members[i]->id);
	GC_enable();
	ASSERT_DEAD(crowd);
}

static size_t events[GC_EVENT_THREAD_UNSUSPENDED + 1], starts;

static void count_event(GC_EventType event)
{
	events[event]++;
}

static void count_start(void)
{
	starts++;
}

TEST(callbacks_and_statistics_follow_the_collections)
{
	struct GC_prof_stats_s stats[2];
	GC_word first;

	GC_INIT();
	first = GC_get_gc_no();
	GC_set_on_collection_event(count_event);
	GC_set_start_callback(count_start);
	litter(32 * MIB);
	GC_gcollect();
	ASSERT_LT(2, starts);
	ASSERT_EQ(GC_get_gc_no() - first, starts);
	ASSERT_EQ(starts, events[GC_EVENT_START]);
	ASSERT_EQ(starts, events[GC_EVENT_END]);
	ASSERT_LE(starts, events[GC_EVENT_PRE_STOP_WORLD]);
	ASSERT_EQ(events[GC_EVENT_PRE_STOP_WORLD], events[GC_EVENT_POST_START_WORLD]);

	ASSERT_EQ(sizeof(stats[0]), GC_get_prof_stats(stats, sizeof(stats)));
	ASSERT_EQ(-1UL, stats[1].gc_no);
	ASSERT_EQ(GC_get_gc_no(), stats[0].gc_no);
	ASSERT_LE(32 * MIB, GC_get_total_bytes());
	ASSERT_GT(MIB, GC_get_bytes_since_gc());
	ASSERT_GT(32 * MIB, GC_get_heap_size());
	ASSERT_LT(GC_get_heap_size() / 2, GC_get_free_bytes());
}

static void allocate_with_settings(void *unused)
{
	setenv("GC_INITIAL_HEAP_SIZE", "20M", 1);
	setenv("GC_MAXIMUM_HEAP_SIZE", "24 MiB", 1);
	setenv("GC_FREE_SPACE_DIVISOR", "many", 1);
	setenv("GC_PRINT_STATS", "1", 1);
	GC_gcollect();
	CHECK_EQ(20 * MIB, GC_get_heap_size());
	CHECK(!GC_malloc(25 * MIB));
	GC_dump();
}

static void free_a_stranger(void *stranger)
{
	GC_INIT();
	GC_free(stranger);
}

TEST(the_environment_is_read_and_mistakes_are_named)
{
	struct outcome outcome = run_child(allocate_with_settings, NULL);

	ASSERT_EQ(0, outcome.status) TH_LOG("%s", outcome.text);
	ASSERT_CONTAINS(outcome.text, "ignoring GC_FREE_SPACE_DIVISOR=many");
	ASSERT_CONTAINS(outcome.text, "GC #1: paused");
	ASSERT_CONTAINS(outcome.text, "out of memory");
	ASSERT_CONTAINS(outcome.text, "Heap dump after");
	outcome = run_child(free_a_stranger, &outcome);
	ASSERT_EQ(SIGABRT, WTERMSIG(outcome.status));
	ASSERT_CONTAINS(outcome.text, "is not an object of the collected heap");
}

TEST(system_calls_read_and_write_objects_during_cycles)
{
	enum {
		BUFFERS = 256,
		SIZE = 3000
	};
	char **buffers = GC_malloc(BUFFERS * sizeof(*buffers));
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	for (size_t i = 0; i < BUFFERS; i++)
		buffers[i] = (i % 2 ? GC_malloc : GC_malloc_atomic)(SIZE);
	for (size_t i = 0; GC_get_gc_no() < 10; i++) {
		char *source = GC_malloc(SIZE);

		fill_pattern(source, SIZE, i);
		ASSERT_EQ(SIZE, write(ends[1], source, SIZE));
		ASSERT_EQ(SIZE, read(ends[0], buffers[i % BUFFERS], SIZE));
		ASSERT_TRUE(has_pattern(buffers[i % BUFFERS], SIZE, i));
	}
}

TEST_HARNESS_MAIN
