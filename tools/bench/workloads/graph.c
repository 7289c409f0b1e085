// SPDX-License-Identifier: MIT
/*
 * graph: rewrites random pointers in a fixed set of vertices. An operation is two rewrites: one
 * moves an edge, and one gives a vertex a new label. It punishes write tracking by page.
 */
#include "workload.h"

static uint64_t checksum_of(const struct vertex *vertex)
{
	uint64_t checksum = vertex->label->value;

	for (int i = 0; i < VERTEX_EDGES; i++)
		checksum = fold(checksum, vertex->edge[i]->label->value);
	return checksum;
}

static uint64_t run(struct worker *worker, struct mutator m, uint32_t items, uint64_t random)
{
	struct vertex **table = alloc_refs(m, items);
	uint64_t checksum = 0;
	unsigned int turn = 0;

	ROOTS(m, &table);
	for (uint32_t i = 0; i < items; i++) {
		struct vertex *vertex = NEW(m, vertex);
		struct node *label;

		table[i] = vertex;
		label = NEW(m, node);
		label->value = i;
		table[i]->label = label;
	}
	for (uint32_t i = 0; i < items; i++) {
		for (int edge = 0; edge < VERTEX_EDGES; edge++)
			table[i]->edge[edge] = table[below(random_next(&random), items)];
		safepoint(m);
	}

	for (uint32_t ops; (ops = next_step(worker));) {
		while (ops--) {
			uint64_t ends = random_next(&random), bits = random_next(&random);
			struct node *label = NEW(m, node);
			struct vertex *from = table[below(ends, items)];
			struct vertex *labelled = table[below(bits, items)];

			from->edge[turn++ % VERTEX_EDGES] = table[below(ends >> 32, items)];
			label->value = bits >> 32;
			release(labelled->label);
			labelled->label = label;
		}
	}

	for (uint32_t i = 0; i < items; i++) {
		checksum = fold(checksum, checksum_of(table[i]));
		safepoint(m);
	}
	return checksum;
}

const struct workload graph_workload = {
	.name = "graph",
	.live_bytes = 64 * MIB,
	.items = 932000,
	.ops = 6000000,
	.ops_per_step = 256,
	.bytes_per_op = sizeof(struct node),
	.run = run,
};
