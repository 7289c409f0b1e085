// SPDX-License-Identifier: MIT
/* Walks the holes of granted blocks, and zeroes each stretch just before it is used. */
#include <errno.h>
#include <stdlib.h>

#include "error.h"
#include "runs.h"
#include "util.h"

/* Small enough to be still in the first-level cache when the program fills it. */
#define CHUNK_SIZE  4096U
#define CACHE_LINE  64
#define BITMAP_BITS ((uint32_t)GCHEAP_BITMAP_WORDS * 64)

struct gch_holes {
	struct gch_run *run;
	struct gch_holes *next; /* in gch_runs.granted */
	bool listed;
	uint32_t chunk;		  /* most slots in one run */
	uint32_t batch;		  /* blocks to ask for next time */
	uint32_t index, slot;	  /* where the walk stands */
	uint32_t count, capacity; /* of grants */
	struct gcheap_grant *grants;
};

/* memset() would use rep stosb, which emulators run a byte at a time. Volatile keeps it away. */
static void zero(char *start, const char *end)
{
	typedef uint64_t granule __attribute__((vector_size(GCHEAP_GRANULE), may_alias));
	volatile granule *at = (granule *)start;
	const granule zeros = {};
	size_t left = (size_t)(end - start) / GCHEAP_GRANULE;

	for (; left >= 16; left -= 16, at += 16) {
#pragma GCC unroll 16
		for (int i = 0; i < 16; i++)
			at[i] = zeros;
	}
	while (left--)
		*at++ = zeros;
}

/*
 * The next chunk then arrives while the program fills this one. Out of line, gcc may take this for
 * a function without effects and drop the call.
 */
static inline __attribute__((always_inline)) void prefetch_next(const char *start, const char *end)
{
#pragma GCC unroll 8
	for (; start < end; start += CACHE_LINE)
		__builtin_prefetch(start + CHUNK_SIZE, 1);
}

/* The first bit from @bit up to @end that differs from those of @skip, or else @end. */
static uint32_t find_bit(const __u64 *bitmap, uint32_t bit, uint32_t end, uint64_t skip)
{
	for (; bit < end; bit = (bit | 63) + 1) {
		uint64_t word = (bitmap[bit / 64] ^ skip) >> bit % 64;

		if (word)
			return MIN(bit + (uint32_t)__builtin_ctzll(word), end);
	}
	return end;
}

bool gch_run_advance(struct gch_run *run)
{
	struct gch_holes *holes = run->holes;

	if (!holes)
		return false;
	for (; holes->index < holes->count; holes->index++, holes->slot = 0) {
		const struct gcheap_grant *grant = &holes->grants[holes->index];
		uint32_t first = find_bit(grant->taken, holes->slot, BITMAP_BITS, ~0ULL);

		if (first == BITMAP_BITS)
			continue;
		holes->slot = find_bit(grant->taken, first, MIN(first + holes->chunk, BITMAP_BITS),
				       0);
		run->cursor = (char *)grant->address + first * run->size;
		run->limit = (char *)grant->address + holes->slot * run->size;
		zero(run->cursor, run->limit);
		prefetch_next(run->cursor, run->limit);
		return true;
	}
	return false;
}

static struct gch_holes *make_holes(struct gch_run *run, size_t size)
{
	struct gch_holes *holes = calloc(1, sizeof(*holes));

	if (!holes)
		return NULL;
	holes->run = run;
	holes->chunk = MAX(CHUNK_SIZE / (uint32_t)size, 1);
	holes->batch = 1;
	run->size = size;
	run->holes = holes;
	return holes;
}

static bool make_room(struct gch_holes *holes)
{
	struct gcheap_grant *grants;

	if (holes->capacity >= holes->batch)
		return true;
	grants = reallocarray(holes->grants, holes->batch, sizeof(*grants));
	if (!grants)
		return false;
	holes->grants = grants;
	holes->capacity = holes->batch;
	return true;
}

int gch_run_request(struct gch_run *run, uint32_t type, size_t size, struct gcheap_refill *refill)
{
	struct gch_holes *holes = run->holes ?: make_holes(run, size);

	if (!holes || !make_room(holes))
		return gch_fail(ENOMEM, "no memory for a thread's allocation state");
	*refill = (struct gcheap_refill){
		.type = type,
		.size = size,
		.grants = (uintptr_t)holes->grants,
		.count = holes->batch,
	};
	return 0;
}

void gch_run_accept(struct gch_runs *runs, struct gch_run *run, const struct gcheap_refill *refill)
{
	struct gch_holes *holes = run->holes;

	holes->index = 0;
	holes->slot = 0;
	holes->count = refill->count;
	holes->batch = MIN(2 * holes->batch, GCHEAP_MAX_GRANTS);
	if (!holes->listed) {
		holes->listed = true;
		holes->next = runs->granted;
		runs->granted = holes;
	}
}

/*
 * gch_run_accept() has already doubled the batch, so a quarter of it is half the last request. A
 * run that one block lasts for a whole cycle thus stays at one block.
 */
void gch_runs_drop(struct gch_runs *runs)
{
	for (struct gch_holes *holes = runs->granted; holes; holes = holes->next) {
		holes->run->cursor = NULL;
		holes->run->limit = NULL;
		holes->count = 0;
		holes->batch = MAX(holes->batch / 4, 1);
		holes->listed = false;
	}
	runs->granted = NULL;
}

void gch_run_moved(struct gch_run *run)
{
	if (run->holes)
		run->holes->run = run;
}

void gch_run_free(struct gch_run *run)
{
	if (run->holes)
		free(run->holes->grants);
	free(run->holes);
}
