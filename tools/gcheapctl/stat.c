// SPDX-License-Identifier: MIT
/*
 * gcheapctl stat: a line of a heap's counters at each interval, until the heap is gone.
 */
#include <math.h>
#include <unistd.h>

#include "clock.h"
#include "command.h"
#include "heap.h"
#include "json.h"
#include "names.h"

#define ROWS_PER_HEADING 20
#define ROW_FORMAT	 "%7s %9s %9s %9s %7s %7s %7s %8s %7s %8s %7s %6s  %s\n"

struct sample {
	uint64_t time_ns;
	struct gcheap_stats stats;
};

#define COUNTER(member)                                                          \
	{                                                                        \
		.name = #member, .offset = offsetof(struct gcheap_stats, member) \
	}

static const struct {
	const char *name;
	size_t offset;
} counters[] = {
	COUNTER(used),
	COUNTER(live),
	COUNTER(committed),
	COUNTER(peak_committed),
	COUNTER(capacity),
	COUNTER(max),
	COUNTER(metadata),
	COUNTER(threads),
	COUNTER(cycles),
	COUNTER(young_cycles),
	COUNTER(mixed_cycles),
	COUNTER(flips),
	COUNTER(pauses),
	COUNTER(pause_total_ns),
	COUNTER(pause_max_ns),
	COUNTER(backoffs),
	COUNTER(stalls),
	COUNTER(stall_max_ns),
	COUNTER(work_ns),
	COUNTER(faults),
	COUNTER(heal_faults),
	COUNTER(write_faults),
	COUNTER(fault_ns),
	COUNTER(bytes_allocated),
	COUNTER(bytes_moved),
	COUNTER(bytes_promoted),
	COUNTER(snapshots),
	COUNTER(pages_healed),
	COUNTER(pages_greyed),
	COUNTER(pages_rescanned),
	COUNTER(mark_overflows),
	COUNTER(evacuation_failures),
	COUNTER(incremental_markings),
	COUNTER(fallbacks),
	COUNTER(pages_copied_ahead),
	COUNTER(stall_total_ns),
	COUNTER(pages_gathered),
};

static void print_json(const struct sample *sample)
{
	const char *stats = (const char *)&sample->stats;

	json_open(NULL, '{');
	JSON_MEMBER(sample, time_ns);
	json_string("collector", collector_name(sample->stats.collector));
	json_string("engine", engine_name(sample->stats.engine));
	json_string("tracking", tracking_name(sample->stats.tracking));
	json_string("phase", phase_name(sample->stats.phase));
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		json_integer(counters[i].name, *(const __u64 *)(stats + counters[i].offset));
	json_close('}');
}

static void print_heading(void)
{
	printf(ROW_FORMAT, "TIME", "USED", "COMMITTED", "ALLOC/s", "CYCLES", "YOUNG", "PAUSES",
	       "LONGEST", "PAUSED", "FAULTS/s", "FAULTED", "STALLS", "PHASE");
}

/* The rates of the first row, where @previous is @sample, are unknown. */
static void print_row(const struct sample *sample, const struct sample *previous, uint64_t start_ns)
{
	const struct gcheap_stats *now = &sample->stats, *then = &previous->stats;
	double ns = sample->time_ns - previous->time_ns ?: NAN, seconds = ns / NS_PER_SECOND;
	struct text time;

	snprintf(time.s, sizeof(time.s), "%.2f",
		 (double)(sample->time_ns - start_ns) / NS_PER_SECOND);
	printf(ROW_FORMAT, time.s, amount(BYTES, now->used).s, amount(BYTES, now->committed).s,
	       amount(BYTES, fdim(now->bytes_allocated, then->bytes_allocated) / seconds).s,
	       amount(COUNT, now->cycles).s, amount(COUNT, now->young_cycles).s,
	       amount(COUNT, now->pauses).s, amount(NANOSECONDS, now->pause_max_ns).s,
	       amount(FRACTION, (now->pause_total_ns - then->pause_total_ns) / ns).s,
	       amount(COUNT, (now->faults - then->faults) / seconds).s,
	       amount(FRACTION, (now->fault_ns - then->fault_ns) / ns).s,
	       amount(COUNT, now->stalls).s, phase_name(now->phase));
}

static struct sample take_sample(const struct heap *heap)
{
	return (struct sample){ now_ns(), heap_stats(heap) };
}

static int run_stat(const struct settings *settings)
{
	uint64_t interval_ns = settings->interval_ns ?: NS_PER_SECOND;
	struct heap heap = open_heap(settings->operands[0]);
	struct sample sample = take_sample(&heap), previous = sample;
	uint64_t start_ns = sample.time_ns, intervals;

	if (!settings->json)
		print_setup(&sample.stats);
	for (uint64_t row = 0;; row++) {
		if (!settings->json &&
		    (!row || (row % ROWS_PER_HEADING == 0 && isatty(STDOUT_FILENO))))
			print_heading();
		if (settings->json)
			print_json(&sample);
		else
			print_row(&sample, &previous, start_ns);
		flush_or_die(stdout, "the output");
		if (row + 1 == settings->count)
			break;
		/* Rows stay on the grid of intervals, and any that were missed are not made up. */
		intervals = (now_ns() - start_ns) / interval_ns + 1;
		if (!heap_lasts_until(&heap, start_ns + intervals * interval_ns))
			break;
		previous = sample;
		sample = take_sample(&heap);
	}
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.operands = ONE_HEAP,
	.summary = "print a heap's sizes, pauses and faults at intervals",
	.flags = {
		{ "interval", 'i', "TIME", "between lines (default 1s)" },
		{ "count", 'n', "N", "stop after N lines" },
	},
	.run = run_stat,
};
