// SPDX-License-Identifier: MIT
/*
 * gcheapctl collect: runs a cycle in another process, and says what changed meanwhile.
 */
#include "clock.h"
#include "command.h"
#include "heap.h"
#include "json.h"

static void print_outcome(const struct gcheap_stats *before, const struct gcheap_stats *after,
			  uint64_t duration_ns, bool json)
{
	uint64_t paused_ns = after->pause_total_ns - before->pause_total_ns;
	uint64_t moved = after->bytes_moved - before->bytes_moved;

	if (!json) {
		printf("%s -> %s in %s; paused for %s, moved %s\n", amount(BYTES, before->used).s,
		       amount(BYTES, after->used).s, amount(NANOSECONDS, duration_ns).s,
		       amount(NANOSECONDS, paused_ns).s, amount(BYTES, moved).s);
		return;
	}
	json_open(NULL, '{');
	json_integer("used_before", before->used);
	json_integer("used_after", after->used);
	JSON_MEMBER(after, committed);
	json_integer("duration_ns", duration_ns);
	json_integer("pause_total_ns", paused_ns);
	json_integer("bytes_moved", moved);
	json_integer("cycles", after->cycles - before->cycles);
	json_integer("young_cycles", after->young_cycles - before->young_cycles);
	json_close('}');
}

static int run_collect(const struct settings *settings)
{
	unsigned int flags = (settings->young ? GCHEAP_START_YOUNG : 0) |
			     (settings->compact ? GCHEAP_START_MOVE_ALL : 0);
	struct heap heap = open_heap(settings->operands[0]);
	struct gcheap_stats before = heap_stats(&heap), after;
	uint64_t start_ns = now_ns();

	heap_collect(&heap, flags, settings->timeout_ns);
	after = heap_stats(&heap);
	print_outcome(&before, &after, now_ns() - start_ns, settings->json);
	return EXIT_SUCCESS;
}

const struct command collect_command = {
	.name = "collect",
	.operands = ONE_HEAP,
	.summary = "run a full collection, and wait for its end",
	.flags = {
		{ "young", 'y', NULL, "a young one, if the collector can run one now" },
		{ "compact", 'C', NULL, "move every object that can move" },
		TIMEOUT_FLAG,
	},
	.run = run_collect,
};
