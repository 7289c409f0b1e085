// SPDX-License-Identifier: MIT
/*
 * gcheapctl map: a heap's committed regions, by role and by how full they are.
 */
#include <unistd.h>

#include "command.h"
#include "heap.h"
#include "json.h"
#include "names.h"

#define REGIONS_PER_ROW 20
#define ROLE_EMPTY	GCHEAP_NR_ROLES

static const struct {
	const char *name;
	char letter;
	int colour; /* for the terminal's "select graphic rendition" */
} roles[] = {
	[GCHEAP_ROLE_OLD] = { "old", 'O', 34 },
	[GCHEAP_ROLE_EDEN] = { "eden", 'E', 32 },
	[GCHEAP_ROLE_SURVIVOR0] = { "survivor0", 'S', 33 },
	[GCHEAP_ROLE_SURVIVOR1] = { "survivor1", 'T', 36 },
	[GCHEAP_ROLE_HUMONGOUS] = { "humongous", 'H', 35 },
	[ROLE_EMPTY] = { "empty", '-', 2 },
};

struct map {
	struct gcheap_stats stats;
	struct gcheap_region_info *regions; /* in order of index */
	size_t count;
	bool coloured;
};

/* The role that most of its blocks have. */
static int main_role(const struct gcheap_region_info *region)
{
	int most = 0;

	for (int role = 1; role < GCHEAP_NR_ROLES; role++)
		if (region->blocks[role] > region->blocks[most])
			most = role;
	return region->blocks[most] ? most : ROLE_EMPTY;
}

static void print_cell(const struct map *map, int role, char detail)
{
	if (map->coloured)
		printf(" \033[%dm%c%c\033[m", roles[role].colour, roles[role].letter, detail);
	else
		printf(" %c%c", roles[role].letter, detail);
}

static void print_region(const struct map *map, const struct gcheap_region_info *region)
{
	uint64_t tenths = 10ULL * region->used / GCHEAP_REGION_SIZE;
	int role = main_role(region);

	print_cell(map, role, role == ROLE_EMPTY ? '-' : "0123456789"[tenths < 9 ? tenths : 9]);
}

/* A row without a committed region is left out. */
static void print_rows(const struct map *map)
{
	const struct gcheap_region_info *region = map->regions, *end = region + map->count;

	while (region < end) {
		uint32_t first = region->index - region->index % REGIONS_PER_ROW;

		printf("%6u ", first);
		for (uint32_t index = first; index < first + REGIONS_PER_ROW; index++) {
			if (region < end && region->index == index)
				print_region(map, region++);
			else
				fputs("  .", stdout);
		}
		putchar('\n');
	}
}

static void print_legend(const struct map *map)
{
	struct {
		size_t regions;
		double used;
	} totals[ARRAY_SIZE(roles)] = {};

	for (size_t i = 0; i < map->count; i++) {
		totals[main_role(&map->regions[i])].regions++;
		totals[main_role(&map->regions[i])].used += map->regions[i].used;
	}
	for (size_t role = 0; role < ARRAY_SIZE(roles); role++) {
		if (!totals[role].regions)
			continue;
		print_cell(map, role, ' ');
		printf("%-10s %6zu x 2 MiB, %9s used\n", roles[role].name, totals[role].regions,
		       amount(BYTES, totals[role].used).s);
	}
	puts("The digit counts tenths of a region in use. A dot is not committed.");
}

static void print_map(const struct map *map)
{
	printf("%s: %s used, %s committed, at most %s\n\n", collector_name(map->stats.collector),
	       amount(BYTES, map->stats.used).s, amount(BYTES, map->stats.committed).s,
	       amount(BYTES, map->stats.max).s);
	print_rows(map);
	putchar('\n');
	print_legend(map);
}

static void print_region_json(const struct gcheap_region_info *region)
{
	json_open(NULL, '{');
	JSON_MEMBER(region, index);
	json_string("role", roles[main_role(region)].name);
	JSON_MEMBER(region, used);
	json_open("blocks", '{');
	for (int role = 0; role < GCHEAP_NR_ROLES; role++)
		json_integer(roles[role].name, region->blocks[role]);
	json_close('}');
	JSON_MEMBER(region, pointer_free_blocks);
	JSON_MEMBER(region, pinned_blocks);
	JSON_MEMBER(region, max_age);
	json_close('}');
}

static void print_json(const struct map *map)
{
	json_open(NULL, '{');
	json_string("collector", collector_name(map->stats.collector));
	json_integer("region_size", GCHEAP_REGION_SIZE);
	json_integer("block_size", GCHEAP_BLOCK_SIZE);
	json_open("regions", '[');
	for (size_t i = 0; i < map->count; i++)
		print_region_json(&map->regions[i]);
	json_close(']');
	json_close('}');
}

static int run_map(const struct settings *settings)
{
	struct heap heap = open_heap(settings->operands[0]);
	struct map map = {
		.stats = heap_stats(&heap),
		.coloured = isatty(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: ""),
	};

	map.regions = heap_list(&heap, GCHEAP_REGIONS, sizeof(*map.regions), &map.count);
	if (settings->json)
		print_json(&map);
	else
		print_map(&map);
	free(map.regions);
	return EXIT_SUCCESS;
}

const struct command map_command = {
	.name = "map",
	.operands = ONE_HEAP,
	.summary = "draw a heap's regions by role and fullness",
	.run = run_map,
};
