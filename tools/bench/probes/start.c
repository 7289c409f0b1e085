// SPDX-License-Identifier: MIT
/* What it costs a fresh process to open a heap with default options, allocate once and close. */
#include "probe.h"

int main(void)
{
	uint64_t start = now_ns(), elapsed;
	struct gch_stats stats;
	gch_thread *thread;
	gch_heap *heap;
	gch_type type;

	heap = gch_open(NULL);
	require(heap);
	thread = gch_attach(heap);
	require(thread);
	type = GCH_DEFINE(heap, struct node, left, right);
	require(type);
	require(gch_alloc(thread, type));
	stats = stats_of(heap);
	gch_detach(thread);
	gch_close(heap);
	elapsed = now_ns() - start;

	printf("{\"elapsed_ns\": %" PRIu64 ", \"peak_bytes\": %" PRIu64 "}\n", elapsed,
	       stats.peak_committed + stats.metadata);
	return EXIT_SUCCESS;
}
