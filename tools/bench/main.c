// SPDX-License-Identifier: MIT
/* The command line of bench-ALLOCATOR: runs one workload once and prints what it measured. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "measure.h"

static const struct workload *const workloads[] = {
	&trees_workload, &cache_workload, &graph_workload, &queue_workload, &alloc_workload, NULL,
};

static const char usage[] =
	"usage: bench-" ALLOCATOR_NAME " [OPTION]... trees|cache|graph|queue|alloc\n"
	"Runs a workload once and prints its measurements as one line of JSON.\n"
	"\n"
	"  --scale X        multiply the live data and the operations by X (1)\n"
	"  --work X         multiply the operations alone by X (1)\n"
	"  --heap-factor X  limit the heap to X times the live size (3)\n"
	"  --threads N      share the data and the operations among N threads (1)\n"
	"  --seed N         seed the random numbers (1)\n"
	"  --rate N         open loop: start N operations a second\n"
	"  --seconds X      how long the open loop lasts (5)\n"
	"  --huge-pages     ask for transparent huge pages (boehm, bump)\n"
	"  --summary        print for a reader instead of as JSON\n";

static const struct option options[] = {
	{ "scale", required_argument, NULL, 's' },
	{ "work", required_argument, NULL, 'w' },
	{ "heap-factor", required_argument, NULL, 'f' },
	{ "threads", required_argument, NULL, 't' },
	{ "seed", required_argument, NULL, 'e' },
	{ "rate", required_argument, NULL, 'r' },
	{ "seconds", required_argument, NULL, 'd' },
	{ "huge-pages", no_argument, NULL, 'H' },
	{ "summary", no_argument, NULL, 'S' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static double parse_real(const char *name, double min, double max)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || *end || !(value >= min && value <= max))
		die("--%s takes a number from %g to %g, not '%s'", name, min, max, optarg);
	return value;
}

static uint64_t parse_whole(const char *name, long long min, long long max)
{
	long long value;
	char *end;

	errno = 0;
	value = strtoll(optarg, &end, 10);
	if (end == optarg || *end || errno || value < min || value > max)
		die("--%s takes a whole number from %lld to %lld, not '%s'", name, min, max,
		    optarg);
	return value;
}

static const struct workload *find_workload(const char *name)
{
	for (size_t i = 0; workloads[i]; i++)
		if (!strcasecmp(workloads[i]->name, name))
			return workloads[i];
	die("no workload is called '%s'; --help lists them", name);
}

static void parse_arguments(int argc, char **argv, struct config *config, bool *summary)
{
	for (int option, i = 0; (option = getopt_long(argc, argv, "h", options, &i)) != -1;) {
		const char *name = options[i].name;

		switch (option) {
		case 's':
			config->scale = parse_real(name, 0.001, 1000);
			break;
		case 'w':
			config->work = parse_real(name, 0.001, 1000);
			break;
		case 'f':
			config->heap_factor = parse_real(name, 1, 1000);
			break;
		case 't':
			config->threads = parse_whole(name, 1, MAX_THREADS);
			break;
		case 'e':
			config->seed = parse_whole(name, 0, INT64_MAX);
			break;
		case 'r':
			config->rate = parse_real(name, 1, 1e9);
			break;
		case 'd':
			config->seconds = parse_real(name, 0.001, 86400);
			break;
		case 'H':
			config->huge_pages = true;
			break;
		case 'S':
			*summary = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			die("--help lists the options");
		}
	}
	if (optind != argc - 1)
		die("name one workload; --help lists them");
	config->workload = find_workload(argv[optind]);
}

static void print_json(const struct config *config, const struct result *result)
{
	const struct {
		const char *name;
		uint64_t value;
	} fields[] = {
		{ "elapsed_ns", result->elapsed_ns },
		{ "cpu_ns", result->cpu_ns },
		{ "peak_bytes", result->heap.peak_bytes },
		{ "limit_bytes", result->limit_bytes },
		{ "pause_max_ns", result->heap.pause_max_ns },
		{ "step_max_ns", result->step_max_ns },
		{ "step_p999_ns", histogram_quantile(&result->latency, 0.999) },
		{ "floor_ns", result->floor_ns },
		{ "cycles", result->heap.cycles },
		{ "pauses", result->heap.pauses },
		{ "pause_total_ns", result->heap.pause_total_ns },
		{ "stalls", result->heap.stalls },
		{ "faults", result->heap.faults },
		{ "bytes_moved", result->heap.bytes_moved },
	};

	printf("{\"allocator\": \"%s\", \"workload\": \"%s\", \"checksum\": \"%016" PRIx64 "\"",
	       ALLOCATOR_NAME, config->workload->name, result->checksum);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		printf(", \"%s\": %" PRIu64, fields[i].name, fields[i].value);
	puts("}");
}

static double ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static double mib(uint64_t bytes)
{
	return (double)bytes / MIB;
}

static void print_summary(const struct config *config, const struct result *result)
{
	const struct heap_stats *heap = &result->heap;

	printf("\n%s on %s, %u thread%s, after warm-up:\n", config->workload->name, ALLOCATOR_NAME,
	       config->threads, config->threads == 1 ? "" : "s");
	printf("  time          %.0f ms, with %.0f ms of CPU\n", ms(result->elapsed_ns),
	       ms(result->cpu_ns));
	printf("  memory        %.1f MiB at the peak, limit %.1f MiB\n", mib(heap->peak_bytes),
	       mib(result->limit_bytes));
	printf("  cycles        %" PRIu64 ", with %" PRIu64 " allocation stalls\n", heap->cycles,
	       heap->stalls);
	printf("  pauses        %" PRIu64 ", %.3f ms in all, longest %.3f ms\n", heap->pauses,
	       ms(heap->pause_total_ns), ms(heap->pause_max_ns));
	printf("  faults        %" PRIu64 "\n", heap->faults);
	printf("  moved         %.1f MiB\n", mib(heap->bytes_moved));
	printf("  longest step  %.3f ms (a loop that only reads the clock saw %.3f ms)\n",
	       ms(result->step_max_ns), ms(result->floor_ns));
	printf("  checksum      %016" PRIx64 "\n", result->checksum);
}

int main(int argc, char **argv)
{
	struct config config = {
		.scale = 1, .work = 1, .heap_factor = 3, .seconds = 5, .seed = 1, .threads = 1
	};
	struct result result;
	bool summary = false;

	parse_arguments(argc, argv, &config, &summary);
	measure(&config, &result);
	if (summary)
		print_summary(&config, &result);
	else
		print_json(&config, &result);
	return EXIT_SUCCESS;
}
