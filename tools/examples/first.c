// SPDX-License-Identifier: MIT
/* Builds a list of the last thousand of ten million numbers, and never frees a node. */
#include <err.h>
#include <stdio.h>

#include <gcheap.h>

struct node {
	struct node *next;
	long value;
};

int main(void)
{
	gch_heap *heap = gch_open("max=64m");
	gch_thread *thread = heap ? gch_attach(heap) : NULL;
	struct node *list = NULL;
	long sum = 0;

	if (!thread)
		errx(1, "%s", gch_error());
	gch_type node_type = GCH_DEFINE(heap, struct node, next);

	GCH_ROOTS(thread, &list); /* the collector updates list when its node moves */
	for (long i = 0; i < 10000000; i++) {
		struct node *node = gch_alloc(thread, node_type);

		if (!node)
			errx(1, "%s", gch_error());
		*node = (struct node){ .next = i % 1000 ? list : NULL, .value = i };
		list = node;
	}
	for (struct node *node = list; node; node = node->next)
		sum += node->value;
	printf("sum %ld\n", sum);
	gch_close(heap);
}
