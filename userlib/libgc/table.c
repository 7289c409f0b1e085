// SPDX-License-Identifier: MIT
/* The vectors and maps of table.h. */
#include <string.h>
#include <sys/mman.h>

#include "table.h"

#define FIRST_BYTES	 4096
#define FIRST_INDEX_SIZE 1024

void *lgc_map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return pages == MAP_FAILED ? NULL : pages;
}

static bool grow_vector(struct lgc_vector *vector)
{
	size_t bytes = vector->bytes ? 2 * vector->bytes : FIRST_BYTES;
	void *items = vector->bytes ? mremap(vector->items, vector->bytes, bytes, MREMAP_MAYMOVE) :
				      lgc_map_pages(bytes);

	if (!items || items == MAP_FAILED)
		return false;
	vector->items = items;
	vector->bytes = bytes;
	return true;
}

void *lgc_vector_add(struct lgc_vector *vector, const void *item)
{
	if ((vector->count + 1) * vector->item_size > vector->bytes && !grow_vector(vector))
		return NULL;
	return memcpy(lgc_vector_at(vector, vector->count++), item, vector->item_size);
}

void lgc_vector_remove(struct lgc_vector *vector, void *item)
{
	memmove(item, lgc_vector_at(vector, --vector->count), vector->item_size);
}

static const void *key_of(const void *item)
{
	const void *key;

	memcpy(&key, item, sizeof(key));
	return key;
}

static void *item_in(const struct lgc_map *map, size_t cell)
{
	return lgc_vector_at(&map->items, map->index[cell] - 1);
}

static size_t home_cell(const struct lgc_map *map, const void *key)
{
	return ((uintptr_t)key * 0x9e3779b97f4a7c15UL >> 32) & (map->index_size - 1);
}

static size_t next_cell(const struct lgc_map *map, size_t cell)
{
	return (cell + 1) & (map->index_size - 1);
}

/* The cell that holds @key, or else the empty one where it belongs. */
static size_t find_cell(const struct lgc_map *map, const void *key)
{
	size_t cell = home_cell(map, key);

	while (map->index[cell] && key_of(item_in(map, cell)) != key)
		cell = next_cell(map, cell);
	return cell;
}

static void index_item(struct lgc_map *map, size_t position)
{
	map->index[find_cell(map, key_of(lgc_vector_at(&map->items, position)))] = position + 1;
}

static bool grow_index(struct lgc_map *map)
{
	size_t size = map->index_size ? 2 * map->index_size : FIRST_INDEX_SIZE;
	uint32_t *index = size <= UINT32_MAX ? lgc_map_pages(size * sizeof(*index)) : NULL;

	if (!index)
		return false;
	if (map->index)
		munmap(map->index, map->index_size * sizeof(*index));
	map->index = index;
	map->index_size = size;
	for (size_t position = 0; position < map->items.count; position++)
		index_item(map, position);
	return true;
}

void *lgc_map_find(const struct lgc_map *map, const void *key)
{
	size_t cell;

	if (!map->index)
		return NULL;
	cell = find_cell(map, key);
	return map->index[cell] ? item_in(map, cell) : NULL;
}

void *lgc_map_add(struct lgc_map *map, const void *item)
{
	void *copy;

	if (2 * map->items.count >= map->index_size && !grow_index(map))
		return NULL;
	copy = lgc_vector_add(&map->items, item);
	if (copy)
		index_item(map, map->items.count - 1);
	return copy;
}

/* Empties a cell, and moves back the later ones whose search passes through it. */
static void close_gap(struct lgc_map *map, size_t gap)
{
	size_t mask = map->index_size - 1;

	for (size_t cell = next_cell(map, gap); map->index[cell]; cell = next_cell(map, cell)) {
		size_t home = home_cell(map, key_of(item_in(map, cell)));

		if (((cell - home) & mask) >= ((cell - gap) & mask)) {
			map->index[gap] = map->index[cell];
			gap = cell;
		}
	}
	map->index[gap] = 0;
}

void lgc_map_remove(struct lgc_map *map, void *item)
{
	const void *last = lgc_vector_at(&map->items, map->items.count - 1);
	size_t cell = find_cell(map, key_of(item));
	uint32_t place = map->index[cell];

	close_gap(map, cell);
	if (item != last)
		map->index[find_cell(map, key_of(last))] = place;
	lgc_vector_remove(&map->items, item);
}
