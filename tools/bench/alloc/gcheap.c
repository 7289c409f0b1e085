// SPDX-License-Identifier: MIT
/* The benchmark's heap on gcheap. $GCHEAP_OPTIONS picks the engine and the collector. */
#include <inttypes.h>
#include <stdio.h>

#include "allocator.h"

gch_type shape_types[NR_SHAPES];

static gch_heap *heap;

void out_of_memory(void)
{
	die("%s", gch_error());
}

static void define_shapes(void)
{
	shape_types[SHAPE_node] = GCH_DEFINE(heap, struct node, left, right);
	shape_types[SHAPE_entry] = GCH_DEFINE(heap, struct entry, next, payload);
	shape_types[SHAPE_vertex] = GCH_DEFINE(heap, struct vertex, edge[0], edge[1], edge[2],
					       edge[3], label);

	for (int shape = 0; shape < NR_SHAPES; shape++)
		if (!shape_types[shape])
			die("%s", gch_error());
}

void heap_open(const struct heap_config *config)
{
	char options[64];

	snprintf(options, sizeof(options), "min=%" PRIu64 ",max=%" PRIu64, config->limit,
		 config->limit);
	heap = gch_open(options);
	if (!heap)
		die("%s", gch_error());
	define_shapes();
}

void heap_close(void)
{
	gch_close(heap);
}

void heap_reset_peaks(void)
{
	if (gch_stats_reset_peaks(heap))
		die("%s", gch_error());
}

/* With views, the resident set would count a page once for each, and miss what none maps. */
void heap_read_stats(struct heap_stats *stats)
{
	struct gch_stats own;

	if (gch_stats(heap, &own))
		die("%s", gch_error());
	*stats = (struct heap_stats){
		.peak_bytes = own.engine == GCHEAP_HOSTED ? stats->peak_bytes :
							    own.peak_committed + own.metadata,
		.pause_max_ns = own.pause_max_ns,
		.cycles = own.cycles,
		.pauses = own.pauses,
		.pause_total_ns = own.pause_total_ns,
		.stalls = own.stalls,
		.faults = own.faults,
		.bytes_moved = own.bytes_moved,
	};
}

struct mutator mutator_attach(void)
{
	struct mutator m = { gch_attach(heap) };

	if (!m.thread)
		die("%s", gch_error());
	return m;
}

void mutator_detach(struct mutator m)
{
	gch_detach(m.thread);
}

void mutator_wait(struct mutator m, void (*wait)(void *), void *arg)
{
	gch_block(m.thread);
	wait(arg);
	gch_unblock(m.thread);
}
