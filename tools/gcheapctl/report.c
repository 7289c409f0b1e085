// SPDX-License-Identifier: MIT
/*
 * gcheapctl report: one HTML page from a saved log. The page has no script and loads nothing.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "charts.h"
#include "command.h"
#include "json.h"

static const char style[] = {
#include "report.css.inc"
};

static const struct {
	const char *id;
	const char *title;
	const char *caption;
	void (*draw)(const struct report *report);
} charts[] = {
	{ "heap", "Heap size",
	  "Memory <b class='used'>used</b> by objects not yet found dead, and <b class='committed'>committed</b> to the heap.",
	  draw_heap },
	{ "phases", "Phases",
	  "<b class='pause'>Pauses</b>, <b class='concurrent'>concurrent phases</b> and whole <b class='cycle'>cycles</b>. A bar is never narrower than a pixel.",
	  draw_phases },
	{ "pauses", "Pauses", "How long the program was stopped each time.", draw_pauses },
	{ "faults", "Fault time",
	  "The running total of time that threads spent in the barrier's page faults.",
	  draw_faults },
	{ "histogram", "Pause histogram", "The number of pauses of each length.", draw_histogram },
	{ "utilisation", "Minimum mutator utilisation",
	  "For each length of window, the share of the worst window that was free of pauses, faults and allocation stalls.",
	  draw_utilisation },
};

static void put_heading(const struct report *report, const char *path)
{
	const struct saved_log *log = &report->log;
	const char *collector = collector_name(log->header.collector);
	FILE *out = report->out;

	fputs("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n", out);
	fputs("<meta name='viewport' content='width=device-width, initial-scale=1'>\n", out);
	fputs("<meta http-equiv='Content-Security-Policy' ", out);
	fputs("content=\"default-src 'none'; style-src 'unsafe-inline'\">\n", out);
	fprintf(out, "<title>gcheap: process %u under %s</title>\n", log->header.pid, collector);
	fprintf(out, "<style>\n%.*s</style>\n</head>\n<body>\n", (int)sizeof(style), style);
	fprintf(out, "<h1>Process %u under %s</h1>\n<p>", log->header.pid, collector);
	put_html(out, path, strlen(path));
	fprintf(out, ": %zu events in %s, from a heap of at most %s.\n", log->count,
		amount(NANOSECONDS, log->end_ns - log->start_ns).s,
		amount(BYTES, log->header.max).s);
	fprintf(out, "Engine: %s. Tracking: %s.</p>\n", engine_name(log->header.engine),
		tracking_name(log->header.tracking));
}

static void put_warnings(const struct report *report)
{
	const struct {
		bool applies;
		const char *text;
	} warnings[] = {
		{ report->log.truncated, "The log is cut short. This is as far as it goes." },
		{ report->log.dropped,
		  "Events were dropped, so some pauses and cycles are missing." },
		{ !report->log.count, "Nothing was collected while this log was being written." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(warnings); i++)
		if (warnings[i].applies)
			fprintf(report->out, "<p class='warning'>%s</p>\n", warnings[i].text);
}

static void put_figures(const struct report *report)
{
	struct figure figures[NR_FIGURES];

	summary_figures(&report->summary, figures);
	fputs("<dl>\n", report->out);
	for (const struct figure *figure = figures; figure < figures + NR_FIGURES; figure++)
		fprintf(report->out, "<div><dt>%s</dt><dd id='figure-%s'>%s</dd></div>\n",
			figure->label, figure->key, amount(figure->unit, figure->value).s);
	fputs("</dl>\n", report->out);
}

static int by_kind_and_total(const void *left, const void *right)
{
	const struct phase *a = left, *b = right;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static void put_phase_table(const struct report *report)
{
	size_t count = report->summary.nr_phases;
	struct phase phases[MAX_PHASES];
	FILE *out = report->out;

	memcpy(phases, report->summary.phases, sizeof(phases));
	qsort(phases, count, sizeof(*phases), by_kind_and_total);
	fputs("<section id='totals'>\n<h2>Time by phase</h2>\n", out);
	fputs("<p>A part is a step within a pause.</p>\n<table>\n", out);
	fputs("<tr><th>Phase<th>Kind<th>Count<th>Total<th>Mean<th>Longest\n", out);
	for (const struct phase *phase = phases; phase < phases + count; phase++) {
		fputs("<tr><td>", out);
		put_phase_name(out, phase);
		fprintf(out, "<td class='%s'>%s<td>%" PRIu64 "<td>%s<td>%s<td>%s\n",
			kind_name(phase->kind), kind_name(phase->kind), phase->count,
			amount(NANOSECONDS, phase->total_ns).s,
			amount(NANOSECONDS, phase->total_ns / phase->count).s,
			amount(NANOSECONDS, phase->max_ns).s);
	}
	fputs("</table>\n</section>\n", out);
}

static void put_page(const struct report *report, const char *path)
{
	put_heading(report, path);
	put_warnings(report);
	put_figures(report);
	for (size_t i = 0; report->log.count && i < ARRAY_SIZE(charts); i++) {
		fprintf(report->out, "<section id='%s'>\n<h2>%s</h2>\n<p>%s</p>\n", charts[i].id,
			charts[i].title, charts[i].caption);
		charts[i].draw(report);
		fputs("</section>\n", report->out);
	}
	if (report->log.count)
		put_phase_table(report);
	fputs("</body>\n</html>\n", report->out);
}

static void print_phases_json(const struct summary *summary)
{
	json_open("phases", '[');
	for (size_t i = 0; i < summary->nr_phases; i++) {
		const struct phase *phase = &summary->phases[i];

		json_open(NULL, '{');
		json_name("name", phase->name, sizeof(phase->name));
		json_string("kind", kind_name(phase->kind));
		json_boolean("young", phase->young);
		JSON_MEMBER(phase, count);
		json_number("total_ns", phase->total_ns);
		json_number("max_ns", phase->max_ns);
		json_close('}');
	}
	json_close(']');
}

static void print_utilisation_json(const struct summary *summary)
{
	json_open("mmu", '[');
	for (size_t i = 0; i < NR_WINDOWS && !isnan(utilisation(summary, i)); i++) {
		json_open(NULL, '{');
		json_number("window_ns", round(window_ns(i)));
		json_number("utilisation", utilisation(summary, i));
		json_close('}');
	}
	json_close(']');
}

static void print_json(const struct report *report)
{
	const struct saved_log *log = &report->log;
	struct figure figures[NR_FIGURES];

	json_open(NULL, '{');
	JSON_MEMBER(&log->header, pid);
	json_string("collector", collector_name(log->header.collector));
	json_string("engine", engine_name(log->header.engine));
	json_string("tracking", tracking_name(log->header.tracking));
	JSON_MEMBER(&log->header, max);
	json_integer("duration_ns", log->end_ns - log->start_ns);
	json_integer("events", log->count);
	json_boolean("truncated", log->truncated);
	summary_figures(&report->summary, figures);
	for (size_t i = 0; i < NR_FIGURES; i++)
		json_number(figures[i].key, figures[i].value);
	print_phases_json(&report->summary);
	print_utilisation_json(&report->summary);
	json_close('}');
}

static bool same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int run_report(const struct settings *settings)
{
	const char *path = settings->operands[0], *output = settings->output;
	struct report report = { .out = stdout, .log = load_log(path) };

	if (output && same_file(output, path))
		die_usage("the report would overwrite its log, %s", path);
	if (output && strcmp(output, "-") && !freopen(output, "we", stdout))
		die("cannot create %s: %m", output);
	if (!output && !settings->json && isatty(STDOUT_FILENO))
		die_usage("the report is an HTML page: name a file for it with --output");
	if (report.log.truncated)
		say("%s is cut short; reading its first %zu events", path, report.log.count);
	summary_add(&report.summary, &report.log);
	if (settings->json)
		print_json(&report);
	else
		put_page(&report, path);
	summary_free(&report.summary);
	free(report.log.events);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.operands = ONE_FILE,
	.summary = "make an HTML page from a saved log",
	.flags = { { "output", 'o', "FILE", "write to FILE, not to standard output" } },
	.run = run_report,
};
