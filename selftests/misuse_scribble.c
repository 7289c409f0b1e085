// SPDX-License-Identifier: GPL-2.0
/*
 * A thread overwrites the heap, the roots or the shared tables while a cycle runs from each phase
 * to its end; and root lists that loop or lead nowhere. Another heap must be none the worse.
 *
 * The races are the point, so this is not for sanitizers. The fuzzer runs under those.
 * Needs: plain
 */
/* checkpatch-ignore: COMPLEX_MACRO (PART() is two arguments) */
#include <stddef.h>

#include "fixture.h"
#include "misuse/bare.h"
#include "misuse/work.h"

#define LEAST_STORES 500

HEAP_FIXTURE(scribble);
EVERY_COLLECTOR(scribble);

/* @size bytes at @offset in bare.memory, or with no size the heap. */
static struct {
	size_t offset;
	size_t size;
	uint64_t random;
	__u64 first_object;
	atomic_int stores;
	atomic_bool stop;
} target;

static __u64 near_an_object(unsigned int view)
{
	return address_of(bare_view(view)) + target.first_object +
	       next_random(&target.random) % (512 * KIB);
}

static __u64 random_value(void)
{
	uint64_t word = next_random(&target.random);

	switch (word % 8) {
	case 0:
		return word >> word / 8 % 64;
	case 1:
		return address_of(bare.memory) + word / 8 % PAGE;
	default:
		return near_an_object(word / 8 % GCHEAP_NR_VIEWS);
	}
}

static void *scribble(void *unused)
{
	while (!target.stop) {
		__u64 address = near_an_object(*(volatile __u32 *)&bare.memory->control.good_view);

		if (target.size)
			address = address_of(bare.memory) + target.offset +
				  next_random(&target.random) % target.size;
		target.stores += try_store(address, random_value());
	}
	return NULL;
}

static int finish_within(uint64_t timeout_ns)
{
	int error = bare_word(GCHEAP_HOLD, GCHEAP_PHASE_NONE, 0, 0) ?:
			    bare_word(GCHEAP_START, 0, 0, GCHEAP_START_MOVE_ALL);
	__u64 ticket = bare.memory->argument.word.value;

	bare.memory->argument.wait = (struct gcheap_wait){ ticket, timeout_ns, bare.thread };
	return error ?: bare_give(GCHEAP_WAIT);
}

/* The held cycle ends, and another runs whole, while the scribbling goes on. */
static int scribble_from(enum gcheap_phase phase, uint64_t timeout_ns)
{
	pthread_t scribbler;
	int error;

	bare_open_filled("");
	bare_hold_at(phase);
	target.first_object = (bare.memory->roots[0] - bare.config.base) % bare_span() &
			      -GCHEAP_REGION_SIZE;
	target.stores = 0;
	target.stop = false;
	scribbler = start_thread(scribble, NULL);
	await(NULL, &target.stores, LEAST_STORES);
	error = finish_within(timeout_ns);
	target.stop = true;
	join_thread(scribbler);
	bare_close();
	return error;
}

/* With @may_break, the heap may stop itself, or wait for a thread that its record now denies. */
static void scribble_in_each_phase(size_t offset, size_t size, bool may_break)
{
	const enum gcheap_phase *phase = gc.collector->holds;

	target.offset = offset;
	target.size = size;
	target.random = test_seed();
	open_heap("max=16m");
	do {
		int error = scribble_from(*phase, may_break ? 100000000 : 0);

		if (error &&
		    !(may_break && (error == EUCLEAN || error == ETIME || error == EINVAL)))
			FAIL("the cycle from phase %d gave errno %d", *phase, error);
	} while (*phase++);
	work_one_round(target.random);
}

#define PART(first, next)                    \
	offsetof(struct bare_memory, first), \
		offsetof(struct bare_memory, next) - offsetof(struct bare_memory, first)

TEST_F(scribble, on_the_heap)
{
	scribble_in_each_phase(0, 0, false);
}

TEST_F(scribble, on_the_roots)
{
	scribble_in_each_phase(PART(roots[0], roots[1]), false);
}

TEST_F(scribble, on_the_control_block)
{
	scribble_in_each_phase(PART(control, threads), false);
}

TEST_F(scribble, on_the_block_table)
{
	scribble_in_each_phase(PART(blocks[0], blocks[256]), false);
}

/* An engine in user space would follow a wild frame into a crash, so there it is the flags alone. */
TEST_F(scribble, on_the_thread_record)
{
	if (!on_module())
		scribble_in_each_phase(PART(threads[0], threads[0].frames), true);
	else
		scribble_in_each_phase(PART(threads[0], frames[1]), true);
}

static void break_with_frame(__u64 previous, __u64 count, __u64 slot, struct gcheap_range range)
{
	__u64 *frame;

	bare_open_filled("");
	frame = bare.memory->frames[0];
	*(struct gcheap_frame *)frame = (struct gcheap_frame){
		.previous = previous == 1 ? address_of(frame) : previous, .count = count
	};
	frame[3] = slot ?: address_of(&frame[4]);
	range.base = range.base ?: address_of(bare.memory->roots);
	*(struct gcheap_range *)&frame[4] = range;
	CHECK_EQ(EUCLEAN, finish_within(0));
	CHECK(bare.memory->control.broken && bare.memory->control.message[0]);
	CHECK_EQ(EUCLEAN, bare_word(GCHEAP_POLL, 0, bare.thread, 0));
	bare_close();
}

TEST_F(scribble, looping_frames_break_the_heap)
{
	break_with_frame(1, 0, 0, (struct gcheap_range){});
}

TEST_F(scribble, unmapped_frames_break_the_heap)
{
	const struct gcheap_range none = {};

	break_with_frame(LOW_ADDRESS, 0, 0, none);
	break_with_frame(KERNEL_ADDRESS, 0, 0, none);
	break_with_frame(0, 1, KERNEL_ADDRESS, none);
	break_with_frame(0, GCHEAP_FRAME_RANGE, NON_CANONICAL_ADDRESS, none);
	break_with_frame(0, GCHEAP_FRAME_RANGE, 0, (struct gcheap_range){ KERNEL_ADDRESS, 1, 8 });
	break_with_frame(0, GCHEAP_FRAME_RANGE, 0, (struct gcheap_range){ 0, 2, 1UL << 62 });
}

TEST_F(scribble, endless_frames_break_the_heap)
{
	break_with_frame(0, GCHEAP_FRAME_RANGE - 1, 0, (struct gcheap_range){});
	break_with_frame(0, GCHEAP_FRAME_RANGE, 0, (struct gcheap_range){ 0, ~0UL, 0 });
}

TEST_HARNESS_MAIN
