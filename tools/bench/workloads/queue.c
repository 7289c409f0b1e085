// SPDX-License-Identifier: MIT
/*
 * queue: pushes to one end of a long list and pops from the other. Every node outlives a young
 * cycle, and a list can be marked by one thread only.
 */
#include "workload.h"

struct queue {
	struct node *head, *tail;
};

static void push(struct mutator m, struct queue *queue, uint32_t value)
{
	struct node *node = NEW(m, node);

	node->value = value;
	queue->tail->left = node;
	queue->tail = node;
}

static uint32_t pop(struct queue *queue)
{
	struct node *node = queue->head;
	uint32_t value = node->value;

	queue->head = node->left;
	/* Or one stale word would make a conservative collector keep every later node. */
	node->left = NULL;
	release(node);
	return value;
}

static uint64_t run(struct worker *worker, struct mutator m, uint32_t items, uint64_t seed)
{
	struct node *first = NEW(m, node);
	struct queue queue = { first, first };
	uint32_t value = random_next(&seed);
	uint64_t checksum = 0;

	ROOTS(m, &queue.head, &queue.tail);
	for (uint32_t i = 1; i < items; i++)
		push(m, &queue, value++);

	for (uint32_t ops; (ops = next_step(worker));) {
		while (ops--) {
			push(m, &queue, value++);
			checksum = fold(checksum, pop(&queue));
		}
	}
	return checksum;
}

const struct workload queue_workload = {
	.name = "queue",
	.live_bytes = 64 * MIB,
	.items = 1 << 21,
	.ops = 16000000,
	.ops_per_step = 2048,
	.bytes_per_op = sizeof(struct node),
	.run = run,
};
