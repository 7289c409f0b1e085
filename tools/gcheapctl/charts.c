// SPDX-License-Identifier: MIT
/*
 * Turns a saved log and its summary into the report's charts.
 */
#include <math.h>

#include "charts.h"
#include "svg.h"

#define CHART_HEIGHT	170
#define LANE_HEIGHT	34
#define BAR_HEIGHT	9
#define BINS_PER_DECADE 8

static struct plot plot_over_time(const struct report *report, struct axis y)
{
	struct axis x = time_axis(report->log.end_ns - report->log.start_ns);

	return (struct plot){ report->out, CHART_HEIGHT, x, y };
}

static double started(const struct saved_log *log, size_t event)
{
	return log->events[event].start_ns - log->start_ns;
}

static double ended(const struct saved_log *log, size_t event)
{
	return event_end(&log->events[event]) - log->start_ns;
}

void draw_heap(const struct report *report)
{
	const struct saved_log *log = &report->log;
	double peak = fmax(report->summary.peak_committed, report->summary.peak_used);
	struct plot plot = plot_over_time(report, rounded_axis(BYTES, peak));
	double reached = 0;
	struct line line;

	plot_begin(&plot, "Used and committed memory over time");
	line = line_begin(&plot, "committed");
	for (size_t i = 0; i < log->count; i++)
		if (event_kind(&log->events[i]) != KIND_STALL)
			line_add(&line, ended(log, i), log->events[i].committed);
	line_end(&line);

	line = line_begin(&plot, "used");
	for (size_t i = 0; i < log->count; i++) {
		if (event_kind(&log->events[i]) == KIND_STALL)
			continue;
		/* A cycle or a pause starts before the events that it contains. */
		if (started(log, i) >= reached)
			line_add(&line, started(log, i), log->events[i].used_before);
		reached = ended(log, i);
		line_add(&line, reached, log->events[i].used_after);
	}
	line_end(&line);
	plot_end(&plot);
}

void put_phase_name(FILE *out, const struct phase *phase)
{
	put_html(out, phase->name, sizeof(phase->name));
	fputs(young_suffix(phase->name, phase->young), out);
}

/* Events that touch the same or neighbouring columns become one bar. */
static void draw_lane(const struct plot *plot, const struct saved_log *log,
		      const struct phase *phase, int top)
{
	bool busy[PLOT_WIDTH + 1] = {};

	for (size_t i = 0; i < log->count; i++) {
		if (!is_phase_of(phase, &log->events[i]))
			continue;
		for (int x = plot_column(plot, started(log, i)),
			 last = plot_column(plot, ended(log, i));
		     x <= last; x++)
			busy[x] = true;
	}
	fprintf(plot->out, "<path class='grid' d='M0 %dH%d'/>", top + LANE_HEIGHT, PLOT_WIDTH);
	fprintf(plot->out, "<text x='4' y='%d'>", top + LANE_HEIGHT - BAR_HEIGHT - 5);
	put_phase_name(plot->out, phase);
	fprintf(plot->out, "</text><path class='%s' d='", kind_name(phase->kind));
	for (int x = 0, left = 0; x <= PLOT_WIDTH; x++) {
		if (busy[x])
			continue;
		if (left < x)
			fprintf(plot->out, "M%d %dH%dv-%dH%dz", left, top + LANE_HEIGHT, x,
				BAR_HEIGHT, left);
		left = x + 1;
	}
	fputs("'/>\n", plot->out);
}

void draw_phases(const struct report *report)
{
	const struct summary *summary = &report->summary;
	struct plot plot = plot_over_time(report, (struct axis){});
	const struct phase *lanes[MAX_PHASES];
	int count = 0;

	for (size_t i = 0; i < summary->nr_phases; i++)
		if (summary->phases[i].kind != KIND_PART)
			lanes[count++] = &summary->phases[i];
	plot.height = count * LANE_HEIGHT;
	plot_begin(&plot, "When each phase ran");
	for (int i = 0; i < count; i++)
		draw_lane(&plot, &report->log, lanes[i], i * LANE_HEIGHT);
	plot_end(&plot);
}

static double shortest_pause(const struct summary *summary)
{
	return summary->nr_pauses ? summary->pauses_ns[0] : 0;
}

static double longest_pause(const struct summary *summary)
{
	return summary->nr_pauses ? summary->pauses_ns[summary->nr_pauses - 1] : 0;
}

/* A count of one must be seen beside a count of a million. */
static void draw_bar(const struct plot *plot, double left, double width, double value)
{
	double top = fmin(plot_y(plot, value), plot->height - 2);

	fprintf(plot->out, "<rect class='pause' x='%.1f' y='%.1f' width='%.1f' height='%.1f'>",
		left, top, width, plot->height - top);
	fprintf(plot->out, "<title>%s</title></rect>\n", amount(plot->y.unit, value).s);
}

void draw_pauses(const struct report *report)
{
	const struct saved_log *log = &report->log;
	struct axis lengths = rounded_axis(NANOSECONDS, longest_pause(&report->summary));
	struct plot plot = plot_over_time(report, lengths);
	double longest[PLOT_WIDTH] = {};

	for (size_t i = 0; i < log->count; i++) {
		int x = plot_column(&plot, started(log, i));

		if (event_kind(&log->events[i]) == KIND_PAUSE)
			longest[x] = fmax(longest[x], log->events[i].duration_ns);
	}
	plot_begin(&plot, "The length of pauses over time");
	for (int x = 0; x < PLOT_WIDTH; x++)
		if (longest[x])
			draw_bar(&plot, x, 2, longest[x]);
	plot_end(&plot);
}

void draw_faults(const struct report *report)
{
	const struct saved_log *log = &report->log;
	struct plot plot = plot_over_time(report,
					  rounded_axis(NANOSECONDS, report->summary.fault_ns));
	struct line line;

	plot_begin(&plot, "The running total of time spent in faults");
	line = line_begin(&plot, "faults");
	line_add(&line, 0, 0);
	/* The totals are not brought up to date in a pause, or for a stall. */
	for (size_t i = 0; i < log->count; i++)
		if (!(log->events[i].flags &
		      (GCHEAP_EVENT_PAUSE | GCHEAP_EVENT_PART | GCHEAP_EVENT_STALL)))
			line_add(&line, ended(log, i),
				 log->events[i].fault_ns - log_baseline(log)->fault_ns);
	line_end(&line);
	plot_end(&plot);
}

void draw_histogram(const struct report *report)
{
	const struct summary *summary = &report->summary;
	struct axis lengths = logarithmic_axis(NANOSECONDS, shortest_pause(summary),
					       longest_pause(summary));
	struct plot plot = { .out = report->out, .height = CHART_HEIGHT, .x = lengths };
	int bins = lround(BINS_PER_DECADE * log10(lengths.high / lengths.low));
	double counts[PLOT_WIDTH] = {}, most = 0, width = (double)PLOT_WIDTH / bins;

	for (size_t i = 0; i < summary->nr_pauses; i++) {
		int bin = fmin(plot_x(&plot, summary->pauses_ns[i]) / width + 1e-9, bins - 1);

		most = fmax(most, ++counts[bin]);
	}
	plot.y = rounded_axis(COUNT, most);
	plot_begin(&plot, "The number of pauses of each length");
	for (int bin = 0; bin < bins; bin++)
		if (counts[bin])
			draw_bar(&plot, bin * width + 1, width - 2, counts[bin]);
	plot_end(&plot);
}

void draw_utilisation(const struct report *report)
{
	const struct summary *summary = &report->summary;
	double widest = fmin(summary->longest_log_ns, window_ns(NR_WINDOWS - 1) - 1);
	struct plot plot = { report->out, CHART_HEIGHT,
			     logarithmic_axis(NANOSECONDS, window_ns(0), widest),
			     rounded_axis(FRACTION, 1) };
	struct line line;

	plot_begin(&plot, "Minimum mutator utilisation by the length of the window");
	line = line_begin(&plot, "utilisation");
	for (size_t i = 0; i < NR_WINDOWS && !isnan(utilisation(summary, i)); i++)
		line_add(&line, window_ns(i), utilisation(summary, i));
	line_end(&line);
	plot_end(&plot);
}
