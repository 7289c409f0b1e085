// SPDX-License-Identifier: MIT
/*
 * gcheapctl histo: live objects by type, and how they have grown between two looks.
 */
#include <inttypes.h>

#include "clock.h"
#include "command.h"
#include "heap.h"
#include "json.h"

struct row {
	struct gcheap_census now;
	int64_t objects_growth;
	int64_t bytes_growth;
};

struct histogram {
	struct row *rows;
	size_t count;
	struct row total;
	bool has_growth;
};

/* The rows are indexed by type until they are sorted. Without a first look, all is growth. */
static void look(struct histogram *histogram, const struct heap *heap,
		 const struct settings *settings)
{
	struct gcheap_census *census;
	size_t count;

	if (!settings->all)
		heap_collect(heap, 0, settings->timeout_ns);
	census = heap_list(heap, GCHEAP_CENSUS, sizeof(*census), &count);
	for (size_t type = 0; type < histogram->count; type++) {
		struct row *row = &histogram->rows[type];

		row->objects_growth = -row->now.objects;
		row->bytes_growth = -row->now.bytes;
		row->now.objects = 0;
		row->now.bytes = 0;
	}
	for (const struct gcheap_census *type = census; type < census + count; type++) {
		while (histogram->count <= type->type) {
			histogram->rows = with_room(histogram->rows, histogram->count,
						    sizeof(struct row));
			histogram->rows[histogram->count++] = (struct row){};
		}
		histogram->rows[type->type].now = *type;
		histogram->rows[type->type].objects_growth += type->objects;
		histogram->rows[type->type].bytes_growth += type->bytes;
	}
	free(census);
}

static int by_growth_and_size(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->bytes_growth != b->bytes_growth)
		return a->bytes_growth > b->bytes_growth ? -1 : 1;
	if (a->now.bytes != b->now.bytes)
		return a->now.bytes > b->now.bytes ? -1 : 1;
	return a->now.type < b->now.type ? -1 : 1;
}

/* The total covers every type, shown or not. */
static void rank(struct histogram *histogram, uint64_t most)
{
	struct row *total = &histogram->total;
	size_t kept = 0;

	for (size_t i = 0; i < histogram->count; i++) {
		const struct row *row = &histogram->rows[i];

		total->now.objects += row->now.objects;
		total->now.bytes += row->now.bytes;
		total->objects_growth += row->objects_growth;
		total->bytes_growth += row->bytes_growth;
		if (row->now.objects || row->objects_growth)
			histogram->rows[kept++] = *row;
	}
	if (kept)
		qsort(histogram->rows, kept, sizeof(struct row), by_growth_and_size);
	histogram->count = most && most < kept ? most : kept;
}

static void print_row(const struct histogram *histogram, const struct row *row)
{
	printf("%12llu %10s %6s", row->now.objects, amount(BYTES, row->now.bytes).s,
	       amount(FRACTION, (double)row->now.bytes / histogram->total.now.bytes).s);
	if (histogram->has_growth)
		printf(" %+12" PRId64 " %10s", row->objects_growth,
		       amount(BYTES, row->bytes_growth).s);
	fputs("  ", stdout);
	put_text(stdout, row->now.name, sizeof(row->now.name));
	putchar('\n');
}

static void print_table(const struct histogram *histogram)
{
	printf("%12s %10s %6s", "OBJECTS", "SIZE", "SHARE");
	if (histogram->has_growth)
		printf(" %12s %10s", "+OBJECTS", "+SIZE");
	puts("  TYPE");
	for (size_t i = 0; i < histogram->count; i++)
		print_row(histogram, &histogram->rows[i]);
	print_row(histogram, &histogram->total);
}

static void print_counts_json(const struct histogram *histogram, const struct row *row)
{
	JSON_MEMBER(&row->now, objects);
	JSON_MEMBER(&row->now, bytes);
	if (histogram->has_growth) {
		json_number("objects_growth", row->objects_growth);
		json_number("bytes_growth", row->bytes_growth);
	}
}

static void print_json(const struct histogram *histogram)
{
	json_open(NULL, '{');
	print_counts_json(histogram, &histogram->total);
	json_open("types", '[');
	for (size_t i = 0; i < histogram->count; i++) {
		const struct row *row = &histogram->rows[i];

		json_open(NULL, '{');
		JSON_MEMBER(&row->now, type);
		json_name("name", row->now.name, sizeof(row->now.name));
		print_counts_json(histogram, row);
		json_close('}');
	}
	json_close(']');
	json_close('}');
}

static int run_histo(const struct settings *settings)
{
	struct heap heap = open_heap(settings->operands[0]);
	struct histogram histogram = {
		.total.now.name = "(all types)",
		.has_growth = settings->interval_ns,
	};

	look(&histogram, &heap, settings);
	if (histogram.has_growth) {
		if (!heap_lasts_until(&heap, now_ns() + settings->interval_ns))
			die("the heap of process %d went before the second count", heap.pid);
		look(&histogram, &heap, settings);
	}
	rank(&histogram, settings->count);
	if (settings->json)
		print_json(&histogram);
	else
		print_table(&histogram);
	free(histogram.rows);
	return EXIT_SUCCESS;
}

const struct command histo_command = {
	.name = "histo",
	.operands = ONE_HEAP,
	.summary = "collect, then count a heap's live objects by type",
	.flags = {
		{ "all", 'a', NULL, "do not collect, and so count garbage too" },
		{ "interval", 'i', "TIME", "count again after TIME, and sort by growth" },
		{ "count", 'n', "N", "show the first N types" },
		TIMEOUT_FLAG,
	},
	.run = run_histo,
};
