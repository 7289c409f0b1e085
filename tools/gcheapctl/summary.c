// SPDX-License-Identifier: MIT
/*
 * Adds up saved logs: totals, phases, pause percentiles and minimum mutator utilisation.
 */
#include <math.h>
#include <string.h>

#include "losses.h"
#include "summary.h"

#define SHORTEST_WINDOW_NS 1e4
#define WINDOW_10_MS	   (3 * WINDOWS_PER_DECADE)
#define WINDOW_100_MS	   (4 * WINDOWS_PER_DECADE)

bool is_phase_of(const struct phase *phase, const struct gcheap_event *event)
{
	return phase->kind == event_kind(event) &&
	       phase->young == !!(event->flags & GCHEAP_EVENT_YOUNG) &&
	       !strncmp(phase->name, event->name, sizeof(phase->name));
}

static struct phase *find_phase(struct summary *summary, const struct gcheap_event *event)
{
	struct phase *phase;

	for (size_t i = 0; i < summary->nr_phases; i++)
		if (is_phase_of(&summary->phases[i], event))
			return &summary->phases[i];
	if (summary->nr_phases == MAX_PHASES) {
		phase = &summary->phases[MAX_PHASES - 1];
		strcpy(phase->name, "(all others)");
		return phase;
	}
	phase = &summary->phases[summary->nr_phases++];
	memcpy(phase->name, event->name, sizeof(phase->name));
	phase->kind = event_kind(event);
	phase->young = event->flags & GCHEAP_EVENT_YOUNG;
	return phase;
}

static void add_phase(struct summary *summary, const struct gcheap_event *event)
{
	struct phase *phase = find_phase(summary, event);

	phase->count++;
	phase->total_ns += event->duration_ns;
	phase->max_ns = fmax(phase->max_ns, event->duration_ns);
	if (event->flags & GCHEAP_EVENT_CYCLE) {
		summary->cycles++;
		summary->young_cycles += !!(event->flags & GCHEAP_EVENT_YOUNG);
	}
	if (event->flags & GCHEAP_EVENT_PAUSE) {
		summary->pauses_ns = with_room(summary->pauses_ns, summary->nr_pauses,
					       sizeof(double));
		summary->pauses_ns[summary->nr_pauses++] = event->duration_ns;
		summary->pause_total_ns += event->duration_ns;
	}
}

double window_ns(size_t window)
{
	return SHORTEST_WINDOW_NS * pow(10, (double)window / WINDOWS_PER_DECADE);
}

static void add_windows(struct summary *summary, const struct saved_log *log)
{
	double length = log->end_ns - log->start_ns;
	struct losses losses = find_losses(log);

	for (size_t i = 0; i < NR_WINDOWS && window_ns(i) <= length; i++) {
		double share = most_lost(&losses, window_ns(i)) / window_ns(i);

		summary->worst_lost_share[i] = fmax(summary->worst_lost_share[i], share);
	}
	summary->longest_log_ns = fmax(summary->longest_log_ns, length);
	free(losses.points);
}

double utilisation(const struct summary *summary, size_t window)
{
	if (window_ns(window) > summary->longest_log_ns)
		return NAN;
	return 1 - summary->worst_lost_share[window];
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static void add_header(struct summary *summary, const struct gcheap_record_header *header)
{
	bool first = !summary->logs++;

	summary->engine = first || summary->engine == header->engine ? header->engine : 0;
	summary->tracking = first || summary->tracking == header->tracking ? header->tracking : 0;
}

void summary_add(struct summary *summary, const struct saved_log *log)
{
	const struct gcheap_event *baseline = log_baseline(log), *event = baseline;
	double used = 0, committed = 0;

	add_header(summary, &log->header);
	for (size_t i = 0; i < log->count; i++) {
		if (event_kind(&log->events[i]) == KIND_STALL) {
			summary->stall_total_ns += log->events[i].stalled_ns;
			continue;
		}
		event = &log->events[i];
		add_phase(summary, event);
		used = fmax(used, fmax(event->used_before, event->used_after));
		committed = fmax(committed, event->committed);
	}
	summary->events += log->count;
	summary->dropped += log->dropped;
	summary->peak_used = fmax(summary->peak_used, used);
	summary->peak_committed = fmax(summary->peak_committed, committed);
	summary->faults += event->faults - baseline->faults;
	summary->fault_ns += event->fault_ns - baseline->fault_ns;
	summary->bytes_moved += event->bytes_moved - baseline->bytes_moved;
	add_windows(summary, log);
	if (summary->nr_pauses)
		qsort(summary->pauses_ns, summary->nr_pauses, sizeof(double), by_value);
}

void summary_free(struct summary *summary)
{
	free(summary->pauses_ns);
}

/* By nearest rank, so the answer is always a pause that happened. */
static double pause_percentile(const struct summary *summary, size_t percent)
{
	if (!summary->nr_pauses)
		return NAN;
	return summary->pauses_ns[(summary->nr_pauses * percent + 99) / 100 - 1];
}

void summary_figures(const struct summary *s, struct figure figures[NR_FIGURES])
{
	const struct figure all[NR_FIGURES] = {
		{ "cycles", "cycles", COUNT, s->cycles },
		{ "young_cycles", "young cycles", COUNT, s->young_cycles },
		{ "pauses", "pauses", COUNT, s->nr_pauses },
		{ "pause_total_ns", "time paused", NANOSECONDS, s->pause_total_ns },
		{ "pause_p50_ns", "median pause", NANOSECONDS, pause_percentile(s, 50) },
		{ "pause_p99_ns", "p99 pause", NANOSECONDS, pause_percentile(s, 99) },
		{ "pause_max_ns", "longest pause", NANOSECONDS, pause_percentile(s, 100) },
		{ "mmu_10ms", "MMU at 10 ms", FRACTION, utilisation(s, WINDOW_10_MS) },
		{ "mmu_100ms", "MMU at 100 ms", FRACTION, utilisation(s, WINDOW_100_MS) },
		{ "faults", "faults", COUNT, s->faults },
		{ "fault_ns", "time in faults", NANOSECONDS, s->fault_ns },
		{ "stall_total_ns", "time in stalls", NANOSECONDS, s->stall_total_ns },
		{ "bytes_moved", "moved", BYTES, s->bytes_moved },
		{ "peak_used", "peak used", BYTES, s->nr_phases ? s->peak_used : NAN },
		{ "peak_committed", "peak committed", BYTES,
		  s->nr_phases ? s->peak_committed : NAN },
		{ "dropped", "events dropped", COUNT, s->dropped },
	};

	memcpy(figures, all, sizeof(all));
}
