/* SPDX-License-Identifier: MIT */
/*
 * What a subcommand is, and the command line as it receives it.
 */
#ifndef GCHEAPCTL_COMMAND_H
#define GCHEAPCTL_COMMAND_H

#include "text.h"

/* An option that was not given is zero or NULL. */
struct settings {
	char **operands; /* ends with NULL */
	const char *output;
	const char *save;
	const char *collectors;
	uint64_t count;
	uint64_t interval_ns;
	uint64_t timeout_ns;
	bool all;
	bool young;
	bool compact;
	bool json;
	bool help;
};

/**
 * struct flag - a command-line option
 * @name: its long form
 * @letter: its short form, which also picks the member of struct settings
 * @value: what its value is called, or NULL if it takes none
 * @help: one line
 */
struct flag {
	const char *name;
	char letter;
	const char *value;
	const char *help;
};

#define MAX_FLAGS 4

enum operands {
	NO_OPERAND,
	ONE_HEAP,
	ONE_FILE,
	A_COMMAND
};

struct command {
	const char *name;
	enum operands operands;
	const char *summary;
	struct flag flags[MAX_FLAGS + 1]; /* ends with an empty one */
	int (*run)(const struct settings *settings);
};

extern const struct command list_command, stat_command, log_command, map_command, histo_command,
	collect_command, report_command, compare_command;

/** parse_settings() - read the arguments after the subcommand's name, which is @argv[0], or exit */
struct settings parse_settings(const struct command *command, int argc, char **argv);
void print_command_help(const struct command *command);

#endif
