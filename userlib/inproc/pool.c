// SPDX-License-Identifier: MIT
/*
 * Memory for the collector's tables. It does not come from malloc(), whose locks may be held by the
 * code that a fault interrupted, or by a thread that a conservative collection has stopped.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "inproc.h"

#define CACHE_LINE	  64UL
#define CARVED_CHUNK_SIZE (256 * 1024UL - CACHE_LINE)

#ifdef INPROC_ASAN
/* Each allocation is the sanitizer's own, so that it sees overruns and uses after free. */
#define MAX_PIECE 0

static void *system_take(size_t size)
{
	void *memory;

	return posix_memalign(&memory, CACHE_LINE, size) ? NULL : memset(memory, 0, size);
}

static void system_give(void *memory, size_t size)
{
	free(memory);
}
#else
#define MAX_PIECE (16 * 1024UL)

static void *system_take(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void system_give(void *memory, size_t size)
{
	munmap(memory, size);
}
#endif

struct chunk {
	struct list_head link;
	size_t size;
	char bytes[] __aligned(CACHE_LINE);
};

static void *add_chunk(struct inproc_pool *pool, size_t size)
{
	struct chunk *chunk = size > GCHEAP_MAX_HEAP ? NULL : system_take(sizeof(*chunk) + size);

	if (!chunk)
		return NULL;
	chunk->size = size;
	list_add(&chunk->link, &pool->chunks);
	return chunk->bytes;
}

static void remove_chunk(struct chunk *chunk)
{
	list_del(&chunk->link);
	system_give(chunk, sizeof(*chunk) + chunk->size);
}

static u32 piece_class(size_t size)
{
	return gcheap_size_class(round_up(max(size, 1UL), CACHE_LINE));
}

static void *carve(struct inproc_pool *pool, size_t size)
{
	if (pool->left < size) {
		char *bytes = add_chunk(pool, CARVED_CHUNK_SIZE);

		if (!bytes)
			return NULL;
		pool->next = bytes;
		pool->left = CARVED_CHUNK_SIZE;
	}
	pool->left -= size;
	pool->next += size;
	return pool->next - size;
}

static void *take_piece(struct inproc_pool *pool, size_t size)
{
	u32 class = piece_class(size);
	void **piece = pool->spare[class];

	if (!piece)
		return carve(pool, round_up(gcheap_class_size(class), CACHE_LINE));
	pool->spare[class] = *piece;
	return memset(piece, 0, size);
}

void *plat_alloc(struct gc_platform *platform, size_t size)
{
	struct inproc_pool *pool = &platform->pool;
	void *memory;

	guard(mutex)(&pool->lock);
	memory = size > MAX_PIECE ? add_chunk(pool, size) : take_piece(pool, size);
	if (memory)
		pool->in_use += size;
	return memory;
}

void plat_free(struct gc_platform *platform, void *memory, size_t size)
{
	struct inproc_pool *pool = &platform->pool;

	guard(mutex)(&pool->lock);
	pool->in_use -= size;
	if (size > MAX_PIECE) {
		struct chunk *chunk = container_of(memory, struct chunk, bytes);

		assert(chunk->size == size);
		remove_chunk(chunk);
	} else {
		*(void **)memory = pool->spare[piece_class(size)];
		pool->spare[piece_class(size)] = memory;
	}
}

void inproc_pool_init(struct inproc_pool *pool)
{
	mutex_init(&pool->lock);
	INIT_LIST_HEAD(&pool->chunks);
}

void inproc_pool_destroy(struct inproc_pool *pool, bool emptied)
{
	struct chunk *chunk, *next;

	/* What the collector leaks here, it would leak for good in the kernel. */
	assert(!emptied || !pool->in_use);
	/* fork() may have caught another thread in the middle of changing the list. */
	if (!mutex_trylock(&pool->lock))
		return;
	list_for_each_entry_safe(chunk, next, &pool->chunks, link)
		remove_chunk(chunk);
}
