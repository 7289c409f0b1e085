// SPDX-License-Identifier: GPL-2.0
/*
 * The memory-management calls, aimed at the views while a cycle stands at each of its phases.
 *
 * Needs: module
 */
#include <sys/mman.h>

#include "fixture.h"
#include "misuse/bare.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS  (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

HEAP_FIXTURE(mappings);
EVERY_COLLECTOR(mappings);

struct area {
	char *start;
	size_t size;
	char *page; /* one that is in use */
};

static struct area views_area(void)
{
	return (struct area){ bare_view(0), GCHEAP_RAW * bare_span(),
			      (char *)(bare.memory->roots[0] & -PAGE) };
}

static struct area raw_area(void)
{
	CHECK_EQ(0, bare_word(GCHEAP_PIN, bare.memory->roots[0], 0, 0));
	return (struct area){ bare_view(GCHEAP_RAW), bare_span(),
			      (char *)(bare.memory->argument.word.value & -PAGE) };
}

/* The heap must come through @abuse whole. */
static void in_each_phase(void (*abuse)(struct area area))
{
	const enum gcheap_phase *phase = gc.collector->holds;

	bare_open_filled("verify=1");
	do {
		bare_hold_at(*phase);
		abuse(views_area());
		abuse(raw_area());
	} while (*phase++);
	bare_check();
}

static void try_to_split(struct area area)
{
	CHECK(munmap(area.page, PAGE) == -1 && errno == EINVAL);
	CHECK(mmap(area.page, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED);
}

TEST_F(mappings, cannot_be_split)
{
	in_each_phase(try_to_split);
}

static void try_to_move(struct area area)
{
	char *elsewhere = mmap(NULL, area.size, PROT_NONE, ANONYMOUS, -1, 0);
	int fixed = MREMAP_MAYMOVE | MREMAP_FIXED;

	CHECK(elsewhere != MAP_FAILED);
	CHECK(mremap(area.start, area.size, area.size, fixed, elsewhere) == MAP_FAILED);
	CHECK(mremap(area.page, PAGE, PAGE, fixed, elsewhere) == MAP_FAILED);
	CHECK(mremap(area.start, area.size, area.size + PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK(mremap(area.start, area.size, PAGE, 0) == MAP_FAILED);
	CHECK(mremap(area.page, 0, PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK(mremap(area.start, area.size, area.size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) ==
	      MAP_FAILED);
	munmap(elsewhere, area.size);
}

TEST_F(mappings, cannot_be_moved_or_resized)
{
	in_each_phase(try_to_move);
}

static void try_to_protect(struct area area)
{
	CHECK(mprotect(area.start, area.size, PROT_READ) == -1 && errno == EACCES);
	CHECK(mprotect(area.start, area.size, READ_WRITE | PROT_EXEC) == -1);
	CHECK(mprotect(area.page, PAGE, PROT_NONE) == -1);
}

TEST_F(mappings, cannot_be_protected)
{
	in_each_phase(try_to_protect);
}

/* Advice may be taken or refused, but the bytes stay. */
static void give_advice(struct area area)
{
	static const int advice[] = { MADV_DONTNEED,	    MADV_FREE,	    MADV_REMOVE,
				      MADV_WILLNEED,	    MADV_COLD,	    MADV_PAGEOUT,
				      MADV_HUGEPAGE,	    MADV_MERGEABLE, MADV_WIPEONFORK,
				      MADV_DONTNEED_LOCKED, MADV_DOFORK,    MADV_DODUMP,
				      MADV_POPULATE_WRITE };
	char before[PAGE];

	memcpy(before, area.page, PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++) {
		madvise(area.page, PAGE, advice[i]);
		madvise(area.start, area.size, advice[i]);
	}
	mlock(area.page, PAGE);
	msync(area.start, area.size, MS_SYNC | MS_INVALIDATE);
	CHECK(!memcmp(before, area.page, PAGE));
}

static bool is_inherited;

static void store_through_raw_view(void *address)
{
	CHECK_EQ(is_inherited, madvise(address, PAGE, MADV_DONTNEED) == 0);
	CHECK(!try_store(address_of(address), 1));
}

TEST_F(mappings, keep_their_bytes_under_any_advice)
{
	in_each_phase(give_advice);
	/* Where the kernel takes MADV_DOFORK, a child gets the pinned pages, but can fault in no more. */
	is_inherited = !madvise(raw_area().start, bare_span(), MADV_DOFORK);
	ASSERT_EQ(0, run_child(store_through_raw_view, raw_area().page).status);
	bare_check();
}

TEST_F(mappings, are_made_once_and_as_specified)
{
	const int shared = MAP_SHARED | MAP_FIXED;
	size_t size;
	int fd;

	bare_open(gc.collector->options);
	ASSERT_EQ(0, bare_command(GCHEAP_CREATE, &bare.config));
	fd = bare.device->fd;
	size = GCHEAP_RAW * bare_span();
	ASSERT_EQ(MAP_FAILED, mmap(bare_view(0), size, READ_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0));
	ASSERT_EQ(MAP_FAILED, mmap(bare_view(0), size, PROT_READ, shared, fd, 0));
	ASSERT_EQ(MAP_FAILED, mmap(bare_view(0), size - PAGE, READ_WRITE, shared, fd, 0));
	ASSERT_EQ(MAP_FAILED, mmap(bare_view(0), size, READ_WRITE, shared, fd, PAGE));
	ASSERT_EQ(MAP_FAILED, mmap(bare_view(1), size, READ_WRITE, shared, fd, 0));
	ASSERT_EQ(0, bare_map());
	/* Until it runs, the heap has no pages. */
	ASSERT_FALSE(try_store(bare.config.base, 1));
	ASSERT_EQ(0, bare_command(GCHEAP_RUN, NULL));
	ASSERT_EQ(MAP_FAILED, mmap(NULL, size, READ_WRITE, MAP_SHARED, fd, 0));
	bare_fill(500);
	bare_check();
}

/* What the program then keeps at those addresses is its own, and the collector leaves it alone. */
static void replace_in_phase(enum gcheap_phase phase, bool raw, bool unmap_first)
{
	struct area area;

	bare_open_filled("");
	bare_hold_at(phase);
	area = raw ? raw_area() : views_area();
	CHECK_EQ(0, bare_word(GCHEAP_START, 0, 0, GCHEAP_START_MOVE_ALL));
	CHECK_EQ(0, bare_word(GCHEAP_HOLD, GCHEAP_PHASE_NONE, 0, 0));
	CHECK(!unmap_first || munmap(area.start, area.size) == 0);
	CHECK(mmap(area.start, area.size, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == area.start);
	CHECK(!area.page[0] && !memcmp(area.page, area.page + 1, PAGE - 1));
	fill_pattern(area.page, PAGE, phase);
	CHECK_EQ(ESRCH, bare_word(GCHEAP_START, 0, 0, 0));
	bare.engine->close(bare.device);
	bare.device = NULL;
	CHECK(has_pattern(area.page, PAGE, phase));
	bare_close();
}

TEST_F(mappings, take_the_heap_with_them)
{
	const enum gcheap_phase *phase = gc.collector->holds;
	unsigned int way = 0;

	do {
		replace_in_phase(*phase, false, way++ % 2);
		replace_in_phase(*phase, true, way % 2);
	} while (*phase++);
}

TEST_F(mappings, outlive_the_descriptor)
{
	const enum gcheap_phase *phase = gc.collector->holds;

	do {
		bare_open_filled("");
		bare_hold_at(*phase);
		ASSERT_EQ(0, bare_word(GCHEAP_HOLD, GCHEAP_PHASE_NONE, 0, 0));
		ASSERT_EQ(0, close(bare.device->fd));
		free(bare.device);
		bare.device = NULL;
		/* With no safepoint to come, the list stays where it is. */
		check_list((struct node *)bare.memory->roots[0], bare.nodes);
		bare_close();
	} while (*phase++);
}

TEST_HARNESS_MAIN
