/* SPDX-License-Identifier: MIT */
/* The shapes of the objects that the workloads allocate. */
#ifndef BENCH_OBJECTS_H
#define BENCH_OBJECTS_H

#include <stdint.h>

#define VERTEX_EDGES 4

struct node {
	struct node *left, *right;
	uint32_t value;
};

struct entry {
	struct entry *next;
	uint8_t *payload;
	uint64_t key;
	uint32_t size;
};

struct vertex {
	struct vertex *edge[VERTEX_EDGES];
	struct node *label;
};

enum shape {
	SHAPE_node,
	SHAPE_entry,
	SHAPE_vertex,
	NR_SHAPES,
};

#endif
