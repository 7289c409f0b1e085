// SPDX-License-Identifier: GPL-2.0
/*
 * The rounds of a run. The main thread mutates like the others, and also conducts: it starts
 * cycles of every kind, and holds some of them so that each phase is sure to meet mutation.
 */
#include "shadow.h"

#define BURST		  48
#define CYCLES_PER_ROUND  12
#define OBJECTS_PER_ROUND 8000
#define EXACT_EVERY	  4
#define OVERTIME_CYCLES	  100

struct world world;

static pthread_barrier_t barrier;
static atomic_bool round_over;
static bool finished;

static void meet(struct mutator *self)
{
	gch_block(self->thread);
	pthread_barrier_wait(&barrier);
	gch_unblock(self->thread);
}

unsigned int paths_not_taken(void)
{
	struct gcheap_stats stats = heap_stats();

	if (!gc.collector->can_be_overruled)
		return 0;
	return (stats.incremental_markings ? 0 : GCHEAP_START_INCREMENTAL) |
	       (stats.fallbacks ? 0 : GCHEAP_START_FALL_BACK) |
	       (stats.pages_copied_ahead ? 0 : GCHEAP_START_COPY_AHEAD);
}

/* A short run goes into overtime if chance has left a path out. */
static bool has_run_enough(uint64_t last_cycle)
{
	return heap_stats().cycles >= last_cycle + (paths_not_taken() ? OVERTIME_CYCLES : 0);
}

/* Any kind of cycle with any way of seeing writes, but first the ways that have not yet run. */
static unsigned int pick_flags(struct mutator *self)
{
	static const unsigned int kinds[] = {
		0,
		GCHEAP_START_MOVE_ALL,
		GCHEAP_START_MOVE_ALL,
		GCHEAP_START_CONCURRENT,
		GCHEAP_START_CONCURRENT,
		GCHEAP_START_YOUNG,
		GCHEAP_START_YOUNG,
		GCHEAP_START_YOUNG,
		GCHEAP_START_DUE,
		GCHEAP_START_DUE,
	};
	static const unsigned int ways[] = {
		0,
		0,
		0,
		GCHEAP_START_SNAPSHOT,
		GCHEAP_START_COPY_AHEAD,
		GCHEAP_START_INCREMENTAL,
		GCHEAP_START_FALL_BACK,
	};
	unsigned int missing = paths_not_taken(), way;

	do
		way = ways[below(self, sizeof(ways) / sizeof(*ways))];
	while (missing && !(way & missing));
	return kinds[below(self, sizeof(kinds) / sizeof(*kinds))] | way;
}

/*
 * Memory may run out while a cycle is held, so the thread that must let it go does not allocate.
 * Returns false if the cycle has ended instead.
 */
static bool mutate_at(struct mutator *self, enum gcheap_phase phase, unsigned int flags)
{
	int held = gch_run_to(self->thread, phase, flags);

	CHECK(held >= 0);
	world.totals.held += held;
	if (phase == GCHEAP_PHASE_MARK)
		hide_objects(self, 4 * BURST);
	mutate(self, 3 * BURST, false);
	return held;
}

static void conduct_held_cycle(struct mutator *self)
{
	unsigned int flags = pick_flags(self);
	bool marks_twice = gc.collector->can_be_overruled && flags & GCHEAP_START_FALL_BACK;
	bool held = true;

	for (const enum gcheap_phase *phase = gc.collector->holds; *phase && held; phase++) {
		if (below(self, *phase == GCHEAP_PHASE_MARK ? 2 : 4))
			continue;
		held = mutate_at(self, *phase, flags);
		if (held && marks_twice && *phase == GCHEAP_PHASE_MARK)
			held = mutate_at(self, GCHEAP_PHASE_MARK_START, flags) &&
			       mutate_at(self, GCHEAP_PHASE_MARK, flags);
	}
	if (held)
		CHECK_EQ(0, gch_run_to(self->thread, GCHEAP_PHASE_NONE, flags));
	else
		CHECK(gch_hold(gc.heap, GCHEAP_PHASE_NONE) == 0);
}

static void conduct_background_cycle(struct mutator *self)
{
	uint64_t cycles = heap_stats().cycles;

	request_cycle(pick_flags(self));
	while (heap_stats().cycles == cycles && !round_over)
		mutate(self, BURST, self->made_this_round < OBJECTS_PER_ROUND);
}

static void conduct_automatic_cycle(struct mutator *self)
{
	uint64_t cycles = heap_stats().cycles;

	while (heap_stats().cycles == cycles && !round_over) {
		for (int i = 0; i < 32; i++)
			CHECK(gch_alloc_refs(self->thread, 1000));
		mutate(self, BURST / 4, true);
	}
}

static void conduct_round(struct mutator *self, uint64_t last_cycle)
{
	for (int i = 0; i < CYCLES_PER_ROUND && !has_run_enough(last_cycle); i++) {
		unsigned int dice = below(self, 24);

		mutate(self, 4 * BURST, true);
		if (dice == 0)
			conduct_automatic_cycle(self);
		else if (dice < 8)
			conduct_background_cycle(self);
		else if (dice < 17)
			conduct_held_cycle(self);
		else
			CHECK(gch_collect_with(self->thread, pick_flags(self)) == 0);
		if (round_over)
			break;
	}
	round_over = true;
}

/* Queued objects keep others alive, so the heap is exact once a full cycle queues none. */
static void settle(struct mutator *self)
{
	size_t taken;

	do {
		collect();
		for (taken = 0; take_finalized(self).pointer;)
			taken++;
	} while (taken);
}

static void prepare_audit(struct mutator *self, uint64_t last_cycle)
{
	world.round++;
	finished = has_run_enough(last_cycle);
	world.exact = finished || world.round % EXACT_EVERY == 0;
	if (world.exact)
		settle(self);
	mark_shadows();
}

static void prepare_round(struct mutator *self)
{
	if (!world.exact && below(self, 2))
		collect();
	resurrect(self);
	for (size_t i = 0; i < NR_GLOBALS && world.crowded; i++)
		if (below(self, 8))
			exchange(&world.globals[i], &world.global_edges[i], (struct value){ 0 });
	round_over = false;
}

static void mutate_round(struct mutator *self)
{
	while (!round_over) {
		mutate(self, BURST, true);
		if (self->made_this_round > OBJECTS_PER_ROUND)
			round_over = true;
	}
}

static void play(struct mutator *self, uint64_t last_cycle)
{
	bool conducts = self == world.mutators;

	self->range = (struct gch_range){ self->registers, NR_REGISTERS, sizeof(struct value) };
	GCH_ROOT_RANGE(self->thread, &self->range);
	do {
		self->made_this_round = 0;
		if (conducts)
			conduct_round(self, last_cycle);
		else
			mutate_round(self);
		meet(self);
		if (conducts)
			prepare_audit(self, last_cycle);
		meet(self);
		compare_graph(self);
		meet(self);
		if (conducts)
			prepare_round(self);
		meet(self);
		if (world.crowded || finished)
			drop_roots(self);
		free_shadows(self);
	} while (!finished);
}

static void *play_in_thread(void *argument)
{
	struct mutator *self = argument;

	self->thread = attach();
	play(self, 0);
	gch_detach(self->thread);
	return NULL;
}

void run_shadow(uint64_t seed, unsigned int threads, uint64_t cycles)
{
	pthread_t others[MAX_MUTATORS];

	if (threads < 1 || threads > MAX_MUTATORS)
		FAIL("the shadow test takes 1 to %d threads, not %u", MAX_MUTATORS, threads);
	define_types();
	CHECK(gch_add_roots(gc.heap, world.globals, NR_GLOBALS) == 0);
	CHECK_EQ(0, pthread_barrier_init(&barrier, NULL, threads));
	world.nr_mutators = threads;
	world.mutators[0].thread = gc.thread;
	for (unsigned int i = 0; i < threads; i++)
		world.mutators[i].random = next_random(&seed);
	for (unsigned int i = 1; i < threads; i++)
		others[i] = start_thread(play_in_thread, &world.mutators[i]);
	play(world.mutators, heap_stats().cycles + cycles);
	for (unsigned int i = 1; i < threads; i++)
		join_thread(others[i]);
}
