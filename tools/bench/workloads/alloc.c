// SPDX-License-Identifier: MIT
/*
 * alloc: allocates nodes that die at once, in a heap with next to nothing alive. It shows how
 * allocation scales with threads.
 */
#include "workload.h"

static uint64_t run(struct worker *worker, struct mutator m, uint32_t items, uint64_t seed)
{
	struct node *last = NEW(m, node);
	uint64_t checksum = 0;

	ROOTS(m, &last);
	last->value = random_next(&seed);
	for (uint32_t ops; (ops = next_step(worker));) {
		while (ops--) {
			struct node *node = NEW(m, node);

			node->value = last->value + 1;
			checksum += node->value;
			release(last);
			last = node;
		}
	}
	return checksum;
}

/* Nothing is kept: the live size only gives it the heap of the other small workloads. */
const struct workload alloc_workload = {
	.name = "alloc",
	.live_bytes = 64 * MIB,
	.ops = 100000000,
	.ops_per_step = 8192,
	.bytes_per_op = sizeof(struct node),
	.run = run,
};
