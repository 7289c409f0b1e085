// SPDX-License-Identifier: MIT
/*
 * Times each call of the library in a heap with few objects and in one with many, to find the calls
 * whose cost grows. Then measures the pause with many weak references and many blocked threads.
 *
 *   bench-api [OBJECTS [THREADS]]    1000000 and 1000 by default
 */
#include <pthread.h>

#include <gcheap_abi.h>

#include "probes/probe.h"

#define FEW	      100
#define BATCHES	      5
#define BATCH_NS      (4 * NS_PER_MS)
#define CYCLES	      9
#define SLEEPER_STACK (256 << 10)

/* A heap with `count` live nodes. The last three pointers are roots. */
struct world {
	gch_heap *heap;
	gch_thread *thread;
	gch_type node_type, array_type;
	size_t count, position;
	void **slots; /* outside the heap */
	void **nodes, **others;
	void *result;
};

struct call {
	const char *name;
	void (*run)(struct world *world);
	/* Makes as many of the things that the call deals with as there are nodes. */
	void (*populate)(struct world *world, size_t index);
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile uintptr_t sink;

/* Walks the objects in order, so that the figure is the call's and not that of a cache miss. */
static size_t next_index(struct world *world)
{
	if (++world->position == world->count)
		world->position = 0;
	return world->position;
}

static void *next_node(struct world *world)
{
	return world->nodes[next_index(world)];
}

static void *next_other(struct world *world)
{
	return world->others[next_index(world)];
}

static void keep(struct world *world, size_t index, void *object)
{
	require(object);
	world->others[index] = object;
}

static void add_weak(struct world *world, size_t index)
{
	keep(world, index, gch_ref_new(world->thread, world->nodes[index], GCH_WEAK));
}

static void add_ephemeron(struct world *world, size_t index)
{
	keep(world, index, gch_ephemeron_new(world->thread, world->nodes[index], NULL));
}

static void add_bytes(struct world *world, size_t index)
{
	keep(world, index, gch_alloc_bytes(world->thread, 24));
}

static void add_pin(struct world *world, size_t index)
{
	if (index % 2)
		require(gch_pin(world->heap, world->nodes[index]));
}

static void add_finalizer(struct world *world, size_t index)
{
	require(!gch_finalize(world->heap, world->nodes[index]));
}

/* A heap has fewer sets than a million, so each set has several roots. */
static void add_root_set(struct world *world, size_t index)
{
	size_t each = world->count / (GCHEAP_MAX_ROOT_SETS / 2) + 1;

	if (index % each == 0 && index + each <= world->count)
		require(!gch_add_roots(world->heap, world->slots + index, each));
}

static void alloc(struct world *world)
{
	require(gch_alloc(world->thread, world->node_type));
}

static void alloc_array(struct world *world)
{
	require(gch_alloc_array(world->thread, world->array_type, 2));
}

static void alloc_refs(struct world *world)
{
	require(gch_alloc_refs(world->thread, 3));
}

static void alloc_bytes(struct world *world)
{
	require(gch_alloc_bytes(world->thread, 24));
}

static void alloc_large(struct world *world)
{
	require(gch_alloc_bytes(world->thread, 60000));
}

static void type_of(struct world *world)
{
	sink = gch_type_of(next_node(world));
}

static void length(struct world *world)
{
	sink = gch_length(next_other(world));
}

static void poll_once(struct world *world)
{
	gch_poll(world->thread);
}

static void roots(struct world *world)
{
	void *a = NULL, *b = NULL;

	GCH_ROOTS(world->thread, &a, &b);
	gch_poll(world->thread);
}

static void root_range(struct world *world)
{
	struct gch_range range = { world->slots, world->count, sizeof(void *) };

	GCH_ROOT_RANGE(world->thread, &range);
	gch_poll(world->thread);
}

static void save_and_restore(struct world *world)
{
	sink = gch_roots_save(world->thread);
	gch_roots_restore(world->thread, sink);
}

static void block(struct world *world)
{
	gch_block(world->thread);
	gch_unblock(world->thread);
}

static void lock(struct world *world)
{
	require(!gch_mutex_lock(world->thread, &mutex));
	pthread_mutex_unlock(&mutex);
}

static void attach(struct world *world)
{
	gch_thread *thread = gch_attach(world->heap);

	require(thread);
	gch_detach(thread);
}

static void define(struct world *world)
{
	require(GCH_DEFINE(world->heap, struct node, left, right));
}

static void global_roots(struct world *world)
{
	void *slot = NULL;

	require(!gch_add_roots(world->heap, &slot, 1) && !gch_remove_roots(world->heap, &slot));
}

static void pin(struct world *world)
{
	void *pinned = gch_pin(world->heap, next_node(world));

	require(pinned);
	gch_unpin(world->heap, pinned);
}

static void ref_new(struct world *world)
{
	require(gch_ref_new(world->thread, next_node(world), GCH_WEAK));
}

static void ref_get(struct world *world)
{
	sink = (uintptr_t)gch_ref_get(world->heap, next_other(world));
}

static void ref_cleared(struct world *world)
{
	sink = gch_ref_cleared(world->heap, next_other(world));
}

static void ephemeron_new(struct world *world)
{
	require(gch_ephemeron_new(world->thread, next_node(world), NULL));
}

static void ephemeron_value(struct world *world)
{
	sink = (uintptr_t)gch_ephemeron_value(world->heap, next_other(world));
}

static void next_finalized(struct world *world)
{
	sink = (uintptr_t)gch_next_finalized(world->thread);
}

static void finalize(struct world *world)
{
	void *node = gch_alloc(world->thread, world->node_type);

	require(node && !gch_finalize(world->heap, node));
	next_finalized(world);
}

static void account(struct world *world)
{
	gch_account(world->heap, 100);
	gch_account(world->heap, -100);
}

static void stats(struct world *world)
{
	sink = stats_of(world->heap).used;
}

static void collect(struct world *world)
{
	require(!gch_collect(world->thread));
}

static void open_and_close(struct world *world)
{
	gch_heap *heap = gch_open(NULL);

	require(heap);
	gch_close(heap);
}

/* gch_cond_wait() is gch_block() and gch_unblock() around a wait, whose length is not ours. */
static const struct call calls[] = {
	{ "gch_alloc", alloc, NULL },
	{ "gch_alloc_array", alloc_array, NULL },
	{ "gch_alloc_refs", alloc_refs, NULL },
	{ "gch_alloc_bytes", alloc_bytes, NULL },
	{ "gch_alloc_bytes, 60 kB", alloc_large, NULL },
	{ "gch_type_of", type_of, NULL },
	{ "gch_length", length, add_bytes },
	{ "gch_poll", poll_once, NULL },
	{ "GCH_ROOTS", roots, NULL },
	{ "GCH_ROOT_RANGE", root_range, NULL },
	{ "gch_roots_save, _restore", save_and_restore, NULL },
	{ "gch_block, gch_unblock", block, NULL },
	{ "gch_mutex_lock", lock, NULL },
	{ "gch_attach, gch_detach", attach, NULL },
	{ "gch_define", define, NULL },
	{ "gch_add_roots, _remove_roots", global_roots, add_root_set },
	{ "gch_pin, gch_unpin", pin, add_pin },
	{ "gch_ref_new", ref_new, add_weak },
	{ "gch_ref_get", ref_get, add_weak },
	{ "gch_ref_cleared", ref_cleared, add_weak },
	{ "gch_ephemeron_new", ephemeron_new, add_ephemeron },
	{ "gch_ephemeron_value", ephemeron_value, add_ephemeron },
	{ "gch_finalize", finalize, add_finalizer },
	{ "gch_next_finalized", next_finalized, add_finalizer },
	{ "gch_account, twice", account, NULL },
	{ "gch_stats", stats, NULL },
	{ "gch_collect", collect, NULL },
	{ "gch_open, gch_close", open_and_close, NULL },
};

static void open_world(struct world *world, size_t count,
		       void (*populate)(struct world *world, size_t index))
{
	static const size_t first[] = { 0 };
	const struct gch_layout array = { "array", 8, NULL, 0, 8, first, 1 };

	*world = (struct world){ .heap = gch_open("max=512m"), .count = count };
	require(world->heap);
	world->thread = gch_attach(world->heap);
	world->node_type = GCH_DEFINE(world->heap, struct node, left, right);
	world->array_type = gch_define(world->heap, &array);
	require(world->thread && world->node_type && world->array_type);
	world->slots = calloc(count, sizeof(void *));
	if (!world->slots)
		die("out of memory");
	require(!gch_add_roots(world->heap, &world->nodes, 3));
	world->nodes = gch_alloc_refs(world->thread, count);
	world->others = gch_alloc_refs(world->thread, count);
	require(world->nodes && world->others);
	for (size_t i = 0; i < count; i++) {
		world->result = gch_alloc(world->thread, world->node_type);
		require(world->result);
		world->nodes[i] = world->result;
		if (populate)
			populate(world, i);
	}
	collect(world);
}

static void close_world(struct world *world)
{
	gch_close(world->heap);
	free(world->slots);
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static uint64_t time_batch(const struct call *call, struct world *world, size_t repeats)
{
	uint64_t start = now_ns();

	while (repeats--)
		call->run(world);
	return now_ns() - start;
}

/* The median of a few batches, in nanoseconds for each call. */
static double time_call(const struct call *call, size_t count)
{
	size_t most = call->run == define ? GCHEAP_MAX_TYPES / 16 : SIZE_MAX, repeats = 1;
	double times[BATCHES];
	struct world world;

	open_world(&world, count, call->populate);
	while (repeats < most && time_batch(call, &world, repeats) < BATCH_NS)
		repeats *= 2;
	for (int i = 0; i < BATCHES; i++)
		times[i] = (double)time_batch(call, &world, repeats) / (double)repeats;
	close_world(&world);
	return median(times, BATCHES);
}

struct dormitory {
	struct world *world;
	pthread_barrier_t asleep, awake;
};

static void *sleep_blocked(void *argument)
{
	struct dormitory *dormitory = argument;
	gch_thread *thread = gch_attach(dormitory->world->heap);
	void *node = NULL;

	require(thread);
	GCH_ROOTS(thread, &node);
	node = gch_alloc(thread, dormitory->world->node_type);
	gch_block(thread);
	pthread_barrier_wait(&dormitory->asleep);
	pthread_barrier_wait(&dormitory->awake);
	gch_unblock(thread);
	gch_detach(thread);
	return NULL;
}

/* The median over some cycles of each one's longest pause, in microseconds. */
static double time_pauses(struct world *world)
{
	double longest[CYCLES];

	for (int i = 0; i < CYCLES; i++) {
		require(!gch_stats_reset_peaks(world->heap));
		collect(world);
		longest[i] = (double)stats_of(world->heap).pause_max_ns / 1000;
	}
	return median(longest, CYCLES);
}

static double time_pauses_with_sleepers(struct world *world, unsigned int count)
{
	pthread_t *sleepers = calloc(count + 1, sizeof(*sleepers));
	struct dormitory dormitory = { .world = world };
	pthread_attr_t small_stack;
	double pause;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, SLEEPER_STACK);
	pthread_barrier_init(&dormitory.asleep, NULL, count + 1);
	pthread_barrier_init(&dormitory.awake, NULL, count + 1);
	gch_block(world->thread);
	for (unsigned int i = 0; i < count; i++) {
		if (!sleepers ||
		    pthread_create(&sleepers[i], &small_stack, sleep_blocked, &dormitory))
			die("cannot start thread %u", i);
	}
	pthread_barrier_wait(&dormitory.asleep);
	gch_unblock(world->thread);
	pause = time_pauses(world);
	gch_block(world->thread);
	pthread_barrier_wait(&dormitory.awake);
	for (unsigned int i = 0; i < count; i++)
		pthread_join(sleepers[i], NULL);
	gch_unblock(world->thread);
	free(sleepers);
	return pause;
}

static void report_pause(size_t count, bool weak, unsigned int sleepers)
{
	struct world world;

	open_world(&world, count, weak ? add_weak : NULL);
	printf("%10zu %16zu %16u %18.1f\n", count, weak ? count : 0, sleepers,
	       time_pauses_with_sleepers(&world, sleepers));
	close_world(&world);
}

static size_t argument(int argc, char **argv, int index, size_t fallback, size_t most)
{
	char *end;
	size_t number = index < argc ? strtoul(argv[index], &end, 10) : fallback;

	if (argc > 3 || (index < argc && *end) || !number || number > most)
		die("usage: bench-api [OBJECTS [THREADS]], with up to 4000000 and 10000");
	return number;
}

int main(int argc, char **argv)
{
	size_t many = argument(argc, argv, 1, 1000000, 4000000);
	unsigned int sleepers = argument(argc, argv, 2, 1000, 10000);

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("%-30s %12d %12zu %8s\n", "ns a call, with objects:", FEW, many, "ratio");
	for (const struct call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		double with_few = time_call(call, FEW), with_many = time_call(call, many);

		printf("%-30s %12.1f %12.1f %8.1f\n", call->name, with_few, with_many,
		       with_many / with_few);
	}
	printf("\n%10s %16s %16s %18s\n", "objects", "weak references", "blocked threads",
	       "longest pause, us");
	report_pause(FEW, false, 0);
	report_pause(many, false, 0);
	report_pause(many, true, 0);
	report_pause(FEW, false, sleepers);
}
