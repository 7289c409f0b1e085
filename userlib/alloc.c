// SPDX-License-Identifier: MIT
/* Allocation, past the inline bump: arrays, large objects and refills. */
#include <stdlib.h>
#include <string.h>

#include "heap.h"

#define MIN_TYPES 16U

/* One thread's runs for one array type. */
struct gch_array_runs {
	struct gch_shape shape;
	size_t max_count; /* that fits a block */
	struct gch_run runs[GCHEAP_NR_SIZE_CLASSES];
};

static void *fail_no_state(void)
{
	gch_fail(ENOMEM, "no memory for a thread's allocation state");
	return NULL;
}

static void *fail_refill(const struct gch_mutator *mutator, size_t size)
{
	struct gcheap_stats stats = {};

	if (errno != ENOMEM && errno != E2BIG) {
		gch_fail(errno, "cannot allocate %zu bytes: %m", size);
		return NULL;
	}
	gch_space_command(&mutator->heap->space, GCHEAP_STATS, &stats);
	gch_fail(
		ENOMEM,
		"out of memory: no room for %zu bytes in a heap with max=%llum, of which %llu%% is live",
		size, mutator->heap->space.config.max >> 20,
		100 * stats.live / mutator->heap->space.config.max);
	return NULL;
}

static bool grow_tables(struct gch_mutator *mutator, gch_type type)
{
	uint32_t old = mutator->nr_types, count = MAX(2 * type, MIN_TYPES);
	struct gch_array_runs **arrays = reallocarray(mutator->arrays, count, sizeof(*arrays));
	struct gch_run *runs;

	if (!arrays)
		return false;
	mutator->arrays = arrays;
	runs = reallocarray(mutator->thread.runs, count, sizeof(*runs));
	if (!runs)
		return false;
	memset(arrays + old, 0, (count - old) * sizeof(*arrays));
	memset(runs + old, 0, (count - old) * sizeof(*runs));
	for (uint32_t i = 0; i < old; i++)
		gch_run_moved(&runs[i]);
	mutator->thread.runs = runs;
	mutator->thread.nr_runs = mutator->heap->stress ? 0 : count;
	mutator->nr_types = count;
	return true;
}

/* Checks @type, and makes the thread's tables reach it. */
static const struct gch_shape *prepare(struct gch_mutator *mutator, gch_type type)
{
	const struct gch_shape *shapes = mutator->heap->space.shapes;

	if (unlikely(type >= GCHEAP_MAX_TYPES || !shapes[type].size)) {
		gch_fail(EINVAL, "%u is not a type that gch_define() gave for this heap", type);
		return NULL;
	}
	if (unlikely(type >= mutator->nr_types) && !grow_tables(mutator, type))
		return fail_no_state();
	return &shapes[type];
}

static noinline bool refill_run(struct gch_mutator *mutator, struct gch_run *run, gch_type type,
				size_t size)
{
	struct gcheap_refill refill;

	if (gch_run_request(run, type, size, &refill))
		return false;
	refill.thread = mutator->number;
	if (gch_safepoint(mutator, GCHEAP_REFILL, &refill))
		return fail_refill(mutator, size);
	gch_run_accept(&mutator->runs, run, &refill);
	return true;
}

static void *alloc_small(struct gch_mutator *mutator, struct gch_run *run, gch_type type,
			 size_t size)
{
	while (run->cursor == run->limit && !gch_run_advance(run)) {
		if (!refill_run(mutator, run, type, size))
			return NULL;
	}
	return gch_run_take(run);
}

static void *alloc_large(struct gch_mutator *mutator, gch_type type, size_t size)
{
	struct gcheap_refill refill = {
		.thread = mutator->number, .type = type, .size = size, .count = 1
	};

	if (size > mutator->heap->space.config.max)
		errno = ENOMEM;
	else if (!gch_safepoint(mutator, GCHEAP_REFILL, &refill))
		return (void *)refill.grants;
	return fail_refill(mutator, size);
}

static void *with_length(char *slot, size_t slot_size, size_t count)
{
	if (slot)
		((size_t *)(slot + slot_size))[-1] = count;
	return slot;
}

static struct gch_array_runs *array_runs(struct gch_mutator *mutator, gch_type type,
					 const struct gch_shape *shape)
{
	struct gch_array_runs *array = mutator->arrays[type];

	if (array)
		return array;
	array = calloc(1, sizeof(*array));
	if (!array)
		return fail_no_state();
	array->shape = *shape;
	array->max_count = (GCHEAP_BLOCK_SIZE - shape->size) / shape->elem_size;
	mutator->arrays[type] = array;
	return array;
}

static void *alloc_elements(struct gch_mutator *mutator, gch_type type,
			    const struct gch_shape *shape, size_t count)
{
	struct gch_array_runs *array;
	uint32_t size_class;
	size_t size;

	if (__builtin_mul_overflow(count, shape->elem_size, &size) ||
	    __builtin_add_overflow(size, shape->size, &size)) {
		gch_fail(ENOMEM, "out of memory: the size of %zu elements overflows", count);
		return NULL;
	}
	if (size > GCHEAP_BLOCK_SIZE)
		return with_length(alloc_large(mutator, type, size),
				   roundup(size, GCHEAP_BLOCK_SIZE), count);
	array = array_runs(mutator, type, shape);
	if (!array)
		return NULL;
	size_class = gcheap_size_class((uint32_t)size);
	size = gcheap_class_size(size_class);
	return with_length(alloc_small(mutator, &array->runs[size_class], type, size), size, count);
}

static noinline void *alloc_any(gch_thread *thread, gch_type type, size_t count)
{
	struct gch_mutator *mutator = gch_mutator(thread);
	const struct gch_shape *shape = prepare(mutator, type);

	gch_poll(thread);
	if (!shape)
		return NULL;
	if (shape->elem_size)
		return alloc_elements(mutator, type, shape, count);
	if (count) {
		gch_fail(EINVAL, "type %u has no elem_size, so it cannot have elements", type);
		return NULL;
	}
	if (shape->size > GCHEAP_BLOCK_SIZE)
		return alloc_large(mutator, type, shape->size);
	return alloc_small(mutator, &thread->runs[type], type, shape->size);
}

void *gch_alloc_slow(gch_thread *thread, gch_type type)
{
	/* Among holes the next run is wanted every few objects, and needs none of the checks. */
	if (type < thread->nr_runs && !__atomic_load_n(&thread->record.poll, __ATOMIC_RELAXED) &&
	    gch_run_advance(&thread->runs[type]))
		return gch_run_take(&thread->runs[type]);
	return alloc_any(thread, type, 0);
}

static inline void *alloc_array(gch_thread *thread, gch_type type, size_t count)
{
	struct gch_array_runs *array;
	struct gch_run *run;
	size_t size;
	char *slot;

	if (unlikely(type >= thread->nr_runs))
		return alloc_any(thread, type, count);
	array = gch_mutator(thread)->arrays[type];
	if (unlikely(!array || count > array->max_count))
		return alloc_any(thread, type, count);
	size = array->shape.size + count * array->shape.elem_size;
	run = &array->runs[gcheap_size_class((uint32_t)size)];
	slot = gch_run_take(run);
	if (unlikely(!slot))
		return alloc_any(thread, type, count);
	return with_length(slot, run->size, count);
}

void *gch_alloc_array(gch_thread *thread, gch_type type, size_t count)
{
	return alloc_array(thread, type, count);
}

void *gch_alloc_refs(gch_thread *thread, size_t count)
{
	return alloc_array(thread, GCHEAP_TYPE_REFS, count);
}

void *gch_alloc_bytes(gch_thread *thread, size_t size)
{
	return alloc_array(thread, GCHEAP_TYPE_BYTES, size);
}

void gch_free_runs(struct gch_mutator *mutator)
{
	gch_runs_drop(&mutator->runs);
	for (uint32_t type = 0; type < mutator->nr_types; type++) {
		struct gch_array_runs *array = mutator->arrays[type];

		for (size_t i = 0; array && i < ARRAY_SIZE(array->runs); i++)
			gch_run_free(&array->runs[i]);
		free(array);
		gch_run_free(&mutator->thread.runs[type]);
	}
	free(mutator->arrays);
	free(mutator->thread.runs);
}
