// SPDX-License-Identifier: MIT
/* How long each of gcheapctl's subcommands takes on an idle heap of live objects. */
#include <string.h>

#include "subject.h"

/* The first only starts and ends. */
static char *const subcommands[][4] = {
	{ "--version" },
	{ "list" },
	{ "stat", "--count=1" },
	{ "map" },
	{ "log", "--all", "--count=5" },
	{ "collect" },
	{ "histo" },
};

static uint64_t time_of(char *tool, char *const *words)
{
	char *const command[] = { tool, words[0], words[1], words[2], NULL };
	bool names_heap = strcmp(words[0], "list") != 0;
	uint64_t began = now_ns();
	int status = -1;

	waitpid(start(command, names_heap), &status, 0);
	if (status)
		die("gcheapctl %s ended with wait status %#x", words[0], status);
	return now_ns() - began;
}

int main(int argc, char **argv)
{
	struct subject subject;
	uint64_t times[ARRAY_SIZE(subcommands)];

	if (argc != 3)
		die("usage: %s LIVE_MIB GCHEAPCTL", argv[0]);
	open_subject(&subject, strtoul(argv[1], NULL, 10));
	require(!gch_collect(subject.thread));
	gch_block(subject.thread);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		times[i] = time_of(argv[2], subcommands[i]);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "{", subcommands[i][0], times[i]);
	puts("}");
	return EXIT_SUCCESS;
}
