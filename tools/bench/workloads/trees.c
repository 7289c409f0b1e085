// SPDX-License-Identifier: MIT
/*
 * trees: keeps one large binary tree while it builds, walks and drops small ones. An operation is
 * about 2^17 nodes in trees of depth 4, 8, 12 or 16, in turn. It punishes slow allocation.
 */
#include "workload.h"

#define MAX_DEPTH    16
#define DEPTH_STRIDE 4
#define OP_NODES     (2U << MAX_DEPTH)
#define POLL_NODES   1023

static struct node *build(struct mutator m, uint32_t count, uint32_t value);

static struct node *add_children(struct mutator m, struct node *node, uint32_t count)
{
	struct node *child;

	ROOTS(m, &node);
	child = build(m, count - count / 2, node->value * 2);
	node->left = child;
	if (count > 1) {
		child = build(m, count / 2, node->value * 2 + 1);
		node->right = child;
	}
	return node;
}

static struct node *build(struct mutator m, uint32_t count, uint32_t value)
{
	struct node *node = NEW(m, node);

	node->value = value;
	return count == 1 ? node : add_children(m, node, count - 1);
}

static uint64_t sum(const struct node *node)
{
	return node ? node->value + sum(node->left) + sum(node->right) : 0;
}

/* sum(), with a safepoint every few microseconds so that a large tree holds up no pause. */
static uint64_t walk(struct mutator m, struct node *node, uint32_t count)
{
	uint64_t total;

	if (!node || count <= POLL_NODES)
		return sum(node);

	ROOTS(m, &node);
	safepoint(m);
	total = walk(m, node->left, count / 2);
	total += node->value;
	return total + walk(m, node->right, count / 2);
}

static void drop(struct node *node)
{
	if (!ALLOCATOR_FREES || !node)
		return;
	drop(node->left);
	drop(node->right);
	release(node);
}

static uint64_t churn(struct mutator m, unsigned int depth, uint64_t *random)
{
	uint32_t count = (2U << depth) - 1;
	uint64_t checksum = 0;

	for (uint32_t i = 0; i < OP_NODES / count; i++) {
		struct node *tree = build(m, count, random_next(random));

		checksum = fold(checksum, walk(m, tree, count));
		/* Only malloc looks at the pointer again, and it moves nothing. */
		drop(tree);
	}
	return checksum;
}

static uint64_t run(struct worker *worker, struct mutator m, uint32_t items, uint64_t random)
{
	struct node *kept = build(m, items, random_next(&random));
	unsigned int depth = 0;
	uint64_t checksum = 0;

	ROOTS(m, &kept);
	for (uint32_t ops; (ops = next_step(worker));) {
		while (ops--) {
			depth = depth % MAX_DEPTH + DEPTH_STRIDE;
			checksum = fold(checksum, churn(m, depth, &random));
		}
	}
	return fold(checksum, walk(m, kept, items));
}

const struct workload trees_workload = {
	.name = "trees",
	.live_bytes = 64 * MIB,
	.items = (2 << 20) - 1,
	.ops = 384,
	.ops_per_step = 1,
	.bytes_per_op = OP_NODES * sizeof(struct node),
	.run = run,
};
