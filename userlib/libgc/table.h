/* SPDX-License-Identifier: MIT */
/*
 * Vectors and maps that no scan sees. They take their memory from mmap(), since they grow while
 * other threads stand still, and one of those may hold malloc()'s lock.
 */
#ifndef LGC_TABLE_H
#define LGC_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lgc_vector {
	size_t item_size;
	size_t count;
	size_t bytes;
	char *items;
};

/* Each item starts with its key, a word. Items lie side by side in no order. */
struct lgc_map {
	struct lgc_vector items;
	uint32_t *index; /* open addressing: an item's position plus one, or 0 */
	size_t index_size;
};

/* clang-format off */
#define LGC_VECTOR(type) { .item_size = sizeof(type) }
#define LGC_MAP(type) { .items = LGC_VECTOR(type) }
/* clang-format on */

static inline void *lgc_vector_at(const struct lgc_vector *vector, size_t position)
{
	return vector->items + position * vector->item_size;
}

/** lgc_map_pages() - zeroed memory, or NULL */
void *lgc_map_pages(size_t size);

/** lgc_vector_add() - append a copy of @item; returns the copy, or NULL */
void *lgc_vector_add(struct lgc_vector *vector, const void *item);
/** lgc_vector_remove() - put the last item in the place of @item */
void lgc_vector_remove(struct lgc_vector *vector, void *item);

void *lgc_map_find(const struct lgc_map *map, const void *key);
/** lgc_map_add() - like lgc_vector_add(), for a key that is not there */
void *lgc_map_add(struct lgc_map *map, const void *item);
/** lgc_map_remove() - like lgc_vector_remove() */
void lgc_map_remove(struct lgc_map *map, void *item);

#endif
