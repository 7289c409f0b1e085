// SPDX-License-Identifier: MIT
/*
 * gcheapctl list: the heaps of the processes that the caller may inspect. Only those of the
 * kernel's engine can be seen from outside.
 */
#include <inttypes.h>
#include <string.h>

#include "command.h"
#include "heap.h"
#include "json.h"
#include "names.h"

#define NAME_SIZE 64

/* The name is left empty if the process has ended meanwhile. */
static void read_name(int pid, char name[NAME_SIZE])
{
	char *path = formatted("/proc/%d/comm", pid);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(name, 1, NAME_SIZE, file) : 0;

	name[size ? size - 1 : 0] = '\0';
	if (file)
		fclose(file);
	free(path);
}

static void print_row(const struct sighting *heap, const char *name)
{
	printf("%8d:%-4d %-12s %-6s %-12s %9s %9s %9s %8" PRIu64 " %7" PRIu64 "  ", heap->pid,
	       heap->fd, heap->collector, engine_name(GCHEAP_KERNEL), tracking_name(heap->tracking),
	       amount(BYTES, heap->used).s, amount(BYTES, heap->committed).s,
	       amount(BYTES, heap->max).s, heap->cycles, heap->threads);
	put_text(stdout, name, NAME_SIZE);
	putchar('\n');
}

static void print_json(const struct sighting *heap, const char *name)
{
	json_open(NULL, '{');
	JSON_MEMBER(heap, pid);
	JSON_MEMBER(heap, fd);
	json_string("command", name);
	json_string("collector", heap->collector);
	json_string("engine", engine_name(GCHEAP_KERNEL));
	json_string("tracking", tracking_name(heap->tracking));
	JSON_MEMBER(heap, used);
	JSON_MEMBER(heap, committed);
	JSON_MEMBER(heap, max);
	JSON_MEMBER(heap, cycles);
	JSON_MEMBER(heap, threads);
	json_close('}');
}

static int run_list(const struct settings *settings)
{
	struct sightings found = find_all_heaps();

	if (settings->json)
		json_open(NULL, '[');
	else
		printf("%8s:%-4s %-12s %-6s %-12s %9s %9s %9s %8s %7s  %s\n", "PID", "FD",
		       "COLLECTOR", "ENGINE", "TRACKING", "USED", "COMMITTED", "MAX", "CYCLES",
		       "THREADS", "COMMAND");
	for (size_t i = 0; i < found.count; i++) {
		char name[NAME_SIZE];

		read_name(found.items[i].pid, name);
		if (settings->json)
			print_json(&found.items[i], name);
		else
			print_row(&found.items[i], name);
	}
	if (settings->json)
		json_close(']');
	free(found.items);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.operands = NO_OPERAND,
	.summary = "list the heaps that you may inspect",
	.run = run_list,
};
