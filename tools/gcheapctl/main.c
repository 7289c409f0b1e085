// SPDX-License-Identifier: MIT
/*
 * gcheapctl watches the heaps of running processes and reads saved logs. This file picks the
 * subcommand.
 */
#include <string.h>

#include "command.h"

static const struct command *const commands[] = {
	&list_command,	&stat_command,	  &log_command,	   &map_command,
	&histo_command, &collect_command, &report_command, &compare_command,
};

static void print_help(FILE *out)
{
	fputs("usage: gcheapctl SUBCOMMAND [OPTION...] [ARGUMENT...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nEach takes --help and --json. A heap is named by its process, as PID, or as PID:FD\n"
	      "if the process has several. You may inspect the processes that you may debug.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(name, commands[i]->name))
			return commands[i];
	die_usage("there is no subcommand '%s' (see gcheapctl --help)", name);
}

static bool is_either(const char *word, const char *short_form, const char *long_form)
{
	return !strcmp(word, short_form) || !strcmp(word, long_form);
}

static int run(int argc, char **argv)
{
	bool json = argc > 1 && is_either(argv[0], "-j", "--json");
	const struct command *command = find_command(argv[json]);
	struct settings settings = parse_settings(command, argc - json, argv + json);

	settings.json |= json;
	if (!settings.help)
		return command->run(&settings);
	print_command_help(command);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && !strcmp(argv[1], "help"))
		print_command_help(find_command(argv[2]));
	else if (is_either(argv[1], "-h", "--help") || !strcmp(argv[1], "help"))
		print_help(stdout);
	else if (is_either(argv[1], "-V", "--version"))
		puts("gcheapctl " GCHEAP_VERSION);
	else
		status = run(argc - 1, argv + 1);
	flush_or_die(stdout, "the output");
	return status;
}
