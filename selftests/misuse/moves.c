// SPDX-License-Identifier: GPL-2.0
/*
 * The monkey's moves. Each builds a request that would be right, so that scripts get deep into the
 * collector; monkey_give() and the scribbling moves supply what is wrong.
 */
#include <sys/ioctl.h>
#include <stddef.h>

#include "monkey.h"

#define MAX_TYPES 32
#define WAIT_NS	  20000000

/* slot_size is 0 for an array type. */
static struct {
	uint32_t type;
	uint32_t slot_size;
} types[MAX_TYPES];

static uint32_t nr_types, threads[BARE_THREADS];
static __u64 ticket;
static bool accompanied;

static union bare_argument *blank_argument(void)
{
	return memset(&bare.memory->argument, 0, sizeof(bare.memory->argument));
}

static int give_word(unsigned int command, __u64 value, uint32_t thread, uint32_t flags)
{
	blank_argument()->word = (struct gcheap_word){ value, thread, flags };
	return monkey_give(command);
}

static __u64 *draw_root(void)
{
	return &bare.memory->roots[draw(BARE_ROOTS)];
}

/* Even an address from the engine is checked: a script can make its answers roots. */
static bool store_in_heap(__u64 address, __u64 value)
{
	bool stored = address - bare.config.base < GCHEAP_NR_VIEWS * bare_span() &&
		      try_store(address, value);

	monkey_tally.stores += stored;
	return stored;
}

static uint32_t draw_offsets(__u64 *offsets, __u64 size)
{
	uint32_t count = 0;

	for (__u64 offset = 0; offset + 8 <= size && count < 8; offset += 8 << draw(3))
		if (draw(4) != 3)
			offsets[count++] = offset;
	return count;
}

static uint32_t slot_size_for(__u64 size)
{
	return size ? (size + GCHEAP_GRANULE - 1) & -(__u64)GCHEAP_GRANULE : GCHEAP_GRANULE;
}

static void define(void)
{
	struct gcheap_layout *layout = &blank_argument()->layout;
	__u64 *offsets = bare.memory->scratch.words;

	layout->size = draw(8) == 7 ? 8 * draw(1 << 13) : 8 * draw(16);
	layout->elem_size = draw(3) == 2 ? 8 * draw(8) : 0;
	if (layout->elem_size && bare.config.flags & GCHEAP_CONSERVATIVE) {
		layout->flags = draw(3);
	} else {
		layout->nrefs = draw_offsets(offsets, layout->size);
		layout->nelem_refs = draw_offsets(offsets + 8, layout->elem_size);
	}
	layout->refs = address_of(offsets);
	layout->elem_refs = address_of(offsets + 8);
	if (monkey_give(GCHEAP_DEFINE) || nr_types == MAX_TYPES)
		return;
	types[nr_types].type = layout->type;
	types[nr_types++].slot_size = layout->elem_size ? 0 : slot_size_for(layout->size);
}

static void set_blocked(uint32_t index, bool blocked)
{
	__atomic_store_n(&bare.memory->threads[index].blocked, blocked, __ATOMIC_SEQ_CST);
	give_word(blocked ? GCHEAP_BLOCK : GCHEAP_UNBLOCK, 0, threads[index], 0);
}

/* Each record has a range of the first half of the roots; the second half is global. */
static void attach_record(uint32_t index)
{
	const __u64 share = BARE_ROOTS / 2 / BARE_THREADS;
	struct gcheap_thread *record = &bare.memory->threads[index];
	__u64 *frame = bare.memory->frames[index];

	*(struct gcheap_frame *)frame = (struct gcheap_frame){ .count = GCHEAP_FRAME_RANGE };
	frame[3] = address_of(&frame[4]);
	*(struct gcheap_range *)&frame[4] =
		(struct gcheap_range){ address_of(&bare.memory->roots[index * share]), share, 8 };
	*record = (struct gcheap_thread){ .blocked = 1,
					  .tid = gettid(),
					  .frames = address_of(frame) };
	if (give_word(GCHEAP_ATTACH, address_of(record), 0, 0))
		return;
	threads[index] = bare.memory->argument.word.value;
	set_blocked(index, false);
}

static void change_thread(void)
{
	uint32_t index = draw(BARE_THREADS);

	if (!threads[index])
		attach_record(index);
	else if (draw(4) != 3)
		set_blocked(index, index && !bare.memory->threads[index].blocked);
	else if (index && !give_word(GCHEAP_DETACH, 0, threads[index], 0))
		threads[index] = 0;
}

static void add_roots(void)
{
	blank_argument()->roots = (struct gcheap_roots){
		address_of(&bare.memory->roots[BARE_ROOTS / 2]), BARE_ROOTS / 2
	};
	monkey_give(GCHEAP_ADD_ROOTS);
}

static void renew_roots(void)
{
	give_word(GCHEAP_REMOVE_ROOTS, address_of(&bare.memory->roots[BARE_ROOTS / 2]), 0, 0);
	add_roots();
}

/* Chains every @stride-th free slot of a grant onto @root, and gives each a word of @filler. */
static void use_grant(const struct gcheap_grant *grant, __u64 size, __u64 *root, uint32_t stride,
		      __u64 filler)
{
	for (uint32_t i = 0; i < GCHEAP_BLOCK_SIZE / size; i += stride) {
		__u64 object = grant->address + i * size;

		if (grant->taken[i / 64] >> i % 64 & 1)
			continue;
		if (!store_in_heap(object, *root) || !store_in_heap(object + 8, filler))
			return;
		__atomic_store_n(root, object, __ATOMIC_RELAXED);
	}
}

static void allocate_blocks(uint32_t count, uint32_t stride)
{
	struct gcheap_refill *refill = &blank_argument()->refill;
	uint32_t kind = draw(nr_types);
	__u64 size = types[kind].slot_size, *root = draw_root(), filler;

	if (!size && draw(8) == 7)
		size = GCHEAP_BLOCK_SIZE + 8 * draw(1 << 19);
	size = size ?: gcheap_class_size(draw(GCHEAP_NR_SIZE_CLASSES));
	*refill = (struct gcheap_refill){ threads[0], types[kind].type, size,
					  address_of(bare.memory->scratch.grants), count };
	if (monkey_give(GCHEAP_REFILL))
		return;
	if (size > GCHEAP_BLOCK_SIZE) {
		store_in_heap(refill->grants, *root);
		__atomic_store_n(root, refill->grants, __ATOMIC_RELAXED);
		return;
	}
	filler = draw_word();
	for (uint32_t i = 0; i < refill->count && i < count; i++)
		use_grant(&bare.memory->scratch.grants[i], size, root, stride, filler);
}

static void allocate(void)
{
	allocate_blocks(1, 1 + draw(16));
}

static void allocate_much(void)
{
	for (uint32_t times = 1 + draw(4); times; times--)
		allocate_blocks(GCHEAP_MAX_GRANTS, 200);
}

static void set_root(void)
{
	__u64 *root = draw_root();

	__atomic_store_n(root, draw(2) ? draw_word() : 0, __ATOMIC_RELAXED);
}

static void scribble_on_heap(void)
{
	__u64 address = *draw_root() + 8 * draw(16), value = draw_word();
	__u64 step = 8 << draw(10);

	for (uint32_t left = 1 + draw(32); left && store_in_heap(address, value); left--)
		address += step;
}

static void scribble_on_shared_memory(void)
{
	uint32_t words = offsetof(struct bare_memory, blocks[64]) / sizeof(__u64);
	__u64 address = address_of(bare.memory) + sizeof(__u64) * draw(words);

	try_store(address, draw_word());
}

static void start_cycle(void)
{
	static const uint32_t flags[] = { 0, GCHEAP_START_YOUNG, GCHEAP_START_MOVE_ALL,
					  GCHEAP_START_CONCURRENT };
	uint32_t kind = draw(ARRAY_SIZE(flags) + 2);

	if (!give_word(GCHEAP_START, 0, 0,
		       kind < ARRAY_SIZE(flags) ? flags[kind] : draw(GCHEAP_START_FLAGS + 1)))
		ticket = bare.memory->argument.word.value;
}

static int wait_until(uint32_t condition)
{
	blank_argument()->wait = (struct gcheap_wait){ ticket, WAIT_NS * slowdown(), threads[0],
						       condition };
	return monkey_give(GCHEAP_WAIT);
}

static void trace(uint32_t op, const __u64 *words)
{
	blank_argument()->trace = (struct gcheap_trace){ address_of(words), BARE_ROOTS, op };
	monkey_give(GCHEAP_TRACE);
}

static void trace_at_random(void)
{
	trace(draw(GCHEAP_NR_TRACE_OPS), draw(2) ? bare.memory->roots : bare.memory->scratch.words);
}

static void run_cycle_to(enum gcheap_phase phase)
{
	give_word(GCHEAP_HOLD, phase, 0, 0);
	start_cycle();
	for (int answers = 0; answers < 3 && wait_until(GCHEAP_UNTIL_HELD) == EAGAIN; answers++) {
		trace(GCHEAP_TRACE_RESCAN, NULL);
		trace(GCHEAP_TRACE_ROOTS, bare.memory->roots);
		trace(GCHEAP_TRACE_DRAIN, bare.memory->scratch.words);
		trace(GCHEAP_TRACE_DONE, NULL);
	}
}

static void collect_whole(void)
{
	run_cycle_to(GCHEAP_PHASE_NONE);
}

/* The hold is soon lifted, since allocation can wait for the cycle. */
static void play_in_phase(void)
{
	static bool holding;

	if (holding)
		return;
	holding = true;
	run_cycle_to(draw(GCHEAP_NR_PHASES));
	for (uint32_t moves = draw(12); moves && bare.device; moves--)
		monkey_step();
	if (bare.device)
		give_word(GCHEAP_HOLD, GCHEAP_PHASE_NONE, 0, 0);
	holding = false;
}

static void play_with_stray(void)
{
	if (accompanied)
		return;
	accompanied = true;
	start_stray(threads[draw(2)], draw(1 << 16));
	for (uint32_t moves = 2 + draw(8); moves; moves--) {
		monkey_step();
		collect_whole();
	}
	stop_stray();
	accompanied = false;
}

static void pin(void)
{
	__u64 *root = draw_root();

	if (draw(3) == 2) {
		give_word(GCHEAP_UNPIN, bare_recolour(*root, GCHEAP_RAW), 0, 0);
	} else if (!give_word(GCHEAP_PIN, *root, 0, 0)) {
		__u64 pinned = bare.memory->argument.word.value;

		store_in_heap(pinned, draw_word());
		if (draw(2))
			give_word(GCHEAP_UNPIN, pinned, 0, 0);
	}
}

static void ask_about_object(void)
{
	static const unsigned int commands[] = { GCHEAP_FINALIZE, GCHEAP_KEEP, GCHEAP_ROLE,
						 GCHEAP_ACCOUNT };
	unsigned int command = commands[draw(ARRAY_SIZE(commands))];
	__u64 object = draw_word();

	give_word(command, object, 0, command == GCHEAP_KEEP ? draw(2) : 0);
}

static void take_finalized(void)
{
	if (!give_word(GCHEAP_NEXT_FINALIZED, 0, 0, 0))
		__atomic_store_n(draw_root(), bare.memory->argument.word.value, __ATOMIC_RELAXED);
}

static void resize(void)
{
	struct gcheap_sizing *sizing = &blank_argument()->sizing;

	sizing->min = draw(8) * MIB;
	sizing->max = draw(8) * MIB;
	sizing->headroom = draw(256);
	monkey_give(GCHEAP_RESIZE);
}

static void poll_once(void)
{
	give_word(GCHEAP_POLL, 0, threads[draw(BARE_THREADS)], 0);
}

static void read_list(void)
{
	static const unsigned int commands[] = { GCHEAP_EVENTS, GCHEAP_REGIONS, GCHEAP_CENSUS };

	blank_argument()->list = (struct gcheap_list){ address_of(bare.memory->scratch.words),
						       draw(16), 100 };
	monkey_give(commands[draw(ARRAY_SIZE(commands))]);
}

/* Any number, with any of the sizes and directions that commands have. */
static void give_anything(void)
{
	static const unsigned int sizes[] = { 0, 16, 16, 24, 40, 96, 128, 384 };
	unsigned int number = draw(0x50), direction = draw(4);
	union bare_argument *argument = blank_argument();

	for (uint32_t i = draw(6); i--;)
		argument->words[i] = draw_word();
	monkey_give(_IOC(direction, GCHEAP_IOCTL, number, sizes[draw(ARRAY_SIZE(sizes))]));
	bare_command(GCHEAP_THAW, NULL);
}

/* Carries on in the copy, as the child of a fork() would. */
static void clone_heap(void)
{
	struct gch_device *copy;

	if (give_word(GCHEAP_FREEZE, gettid(), 0, 0)) {
		bare_command(GCHEAP_THAW, NULL);
		return;
	}
	copy = bare.engine->clone(bare.device);
	bare_command(GCHEAP_THAW, NULL);
	if (!copy)
		return;
	if (draw(2) || accompanied) {
		bare.engine->close(copy);
		return;
	}
	bare.engine->close(bare.device);
	bare.device = copy;
	if (bare_map() || bare_command(GCHEAP_RUN, NULL)) {
		bare.engine->close(copy);
		bare.device = NULL;
	}
}

static void fail_allocation(void)
{
	unsigned int nth = 1 + draw(16);

	if (monkey_fail_allocation)
		monkey_fail_allocation(nth);
}

void monkey_step(void)
{
	static const struct {
		void (*make)(void);
		uint32_t weight;
	} moves[] = {
		{ allocate, 54 },
		{ play_with_stray, 6 },
		{ allocate_much, 8 },
		{ scribble_on_heap, 40 },
		{ set_root, 16 },
		{ collect_whole, 14 },
		{ play_in_phase, 18 },
		{ start_cycle, 4 },
		{ poll_once, 6 },
		{ define, 8 },
		{ change_thread, 10 },
		{ renew_roots, 2 },
		{ pin, 14 },
		{ ask_about_object, 20 },
		{ take_finalized, 6 },
		{ read_list, 4 },
		{ trace_at_random, 4 },
		{ give_anything, 10 },
		{ resize, 2 },
		{ clone_heap, 2 },
		{ fail_allocation, 4 },
		{ scribble_on_shared_memory, 4 },
	};
	uint32_t choice = draw(256);

	for (size_t i = 0; i < ARRAY_SIZE(moves); choice -= moves[i++].weight) {
		if (choice < moves[i].weight) {
			moves[i].make();
			return;
		}
	}
}

void monkey_begin(void)
{
	memset(threads, 0, sizeof(threads));
	ticket = 0;
	for (nr_types = 0; nr_types < GCHEAP_FIRST_TYPE - 1; nr_types++) {
		types[nr_types].type = nr_types + 1;
		types[nr_types].slot_size = nr_types + 1 > GCHEAP_TYPE_REFS ? 16 : 0;
	}
	for (int i = 0; i < 3; i++)
		define();
	if (!(bare.config.flags & GCHEAP_CONSERVATIVE))
		attach_record(0);
	add_roots();
}
