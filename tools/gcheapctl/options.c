// SPDX-License-Identifier: MIT
/*
 * Parses a subcommand's options and prints its help, both from the same table.
 */
#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "command.h"

#define LONGEST_TIME_NS 1e18
#define LARGEST_COUNT	1e15

static const struct flag common_flags[] = {
	{ "json", 'j', NULL, "print JSON, with sizes in bytes and times in nanoseconds" },
	{ "help", 'h', NULL, "print this help" },
	{}
};

static const char *const operand_names[] = {
	[NO_OPERAND] = "",
	[ONE_HEAP] = " PID[:FD]",
	[ONE_FILE] = " LOG",
	[A_COMMAND] = " -- COMMAND [ARGUMENT...]",
};

/* Reads a number, and gives the word that follows it. Returns false if there is anything else. */
static bool split_number(const char *text, double *number, char unit[16])
{
	char *rest, extra;

	*number = strtod(text, &rest);
	unit[0] = '\0';
	return rest != text && sscanf(rest, "%15s %c", unit, &extra) < 2;
}

static uint64_t parse_time(const struct flag *flag, const char *text)
{
	static const struct {
		const char *names[5];
		double ns;
	} units[] = {
		{ { "us" }, 1e3 },
		{ { "ms", "msec" }, 1e6 },
		{ { "", "s", "sec", "second", "seconds" }, 1e9 },
		{ { "m", "min", "minute", "minutes" }, 60e9 },
		{ { "h", "hour", "hours" }, 3600e9 },
	};
	double number, ns = 0;
	char unit[16];
	bool valid = split_number(text, &number, unit);

	for (size_t i = 0; valid && i < ARRAY_SIZE(units); i++)
		for (size_t j = 0; j < ARRAY_SIZE(units[i].names) && units[i].names[j]; j++)
			if (!strcasecmp(unit, units[i].names[j]))
				ns = number * units[i].ns;
	if (!(ns >= 1 && ns <= LONGEST_TIME_NS))
		die_usage("--%s takes a time such as 500ms, 2s or 1m, not '%s'", flag->name, text);
	return ns;
}

static uint64_t parse_count(const struct flag *flag, const char *text)
{
	double number;
	char unit[16];

	if (!split_number(text, &number, unit) || unit[0] ||
	    !(number >= 1 && number <= LARGEST_COUNT) || number != (uint64_t)number)
		die_usage("--%s takes a whole number from 1 up, not '%s'", flag->name, text);
	return number;
}

static void apply(struct settings *settings, const struct flag *flag, const char *value)
{
	settings->all |= flag->letter == 'a';
	settings->young |= flag->letter == 'y';
	settings->compact |= flag->letter == 'C';
	settings->json |= flag->letter == 'j';
	settings->help |= flag->letter == 'h';

	switch (flag->letter) {
	case 'o':
		settings->output = value;
		break;
	case 's':
		settings->save = value;
		break;
	case 'c':
		settings->collectors = value;
		break;
	case 'n':
		settings->count = parse_count(flag, value);
		break;
	case 'i':
		settings->interval_ns = parse_time(flag, value);
		break;
	case 't':
		settings->timeout_ns = parse_time(flag, value);
		break;
	}
}

/* A subcommand's flags and the common ones, in the forms that getopt_long() wants as well. */
struct syntax {
	struct flag flags[MAX_FLAGS + ARRAY_SIZE(common_flags)];
	struct option options[MAX_FLAGS + ARRAY_SIZE(common_flags)];
	char letters[2 * (MAX_FLAGS + ARRAY_SIZE(common_flags)) + 2];
	size_t count;
};

static void add_flags(struct syntax *syntax, const struct flag *flag)
{
	for (; flag->name; flag++) {
		int has_arg = flag->value ? required_argument : no_argument;

		syntax->options[syntax->count] = (struct option){ flag->name, has_arg, NULL,
								  flag->letter };
		syntax->flags[syntax->count++] = *flag;
		sprintf(strchr(syntax->letters, 0), "%c%s", flag->letter, flag->value ? ":" : "");
	}
}

static struct syntax syntax_of(const struct command *command)
{
	struct syntax syntax = {};

	/* "+" leaves the options of a command to that command. */
	sprintf(syntax.letters, "%s", command->operands == A_COMMAND ? "+:" : ":");
	add_flags(&syntax, command->flags);
	add_flags(&syntax, common_flags);
	return syntax;
}

static const struct flag *find_flag(const struct syntax *syntax, int letter)
{
	for (size_t i = 0; i < syntax->count; i++)
		if (syntax->flags[i].letter == letter)
			return &syntax->flags[i];
	return NULL;
}

static void reject_option(const struct command *command, const struct flag *flag, const char *word)
{
	if (flag)
		die_usage("--%s takes %s value", flag->name, flag->value ? "a" : "no");
	if (optopt)
		word = formatted("-%c", optopt);
	die_usage("%s has no option '%s' (see gcheapctl %s --help)", command->name, word,
		  command->name);
}

static void check_operands(const struct command *command, char **operands, int count)
{
	int wanted = command->operands != NO_OPERAND;

	if (count < wanted)
		die_usage("%s needs%s (see gcheapctl %s --help)", command->name,
			  operand_names[command->operands], command->name);
	if (count > wanted && command->operands != A_COMMAND)
		die_usage("%s was given one argument too many: '%s'", command->name,
			  operands[wanted]);
}

struct settings parse_settings(const struct command *command, int argc, char **argv)
{
	struct syntax syntax = syntax_of(command);
	struct settings settings = {};
	int letter;

	while ((letter = getopt_long(argc, argv, syntax.letters, syntax.options, NULL)) != -1) {
		const struct flag *flag = find_flag(&syntax, letter);

		if (flag)
			apply(&settings, flag, optarg);
		else
			reject_option(command, find_flag(&syntax, optopt), argv[optind - 1]);
	}
	settings.operands = argv + optind;
	if (!settings.help)
		check_operands(command, settings.operands, argc - optind);
	return settings;
}

void print_command_help(const struct command *command)
{
	struct syntax syntax = syntax_of(command);

	printf("usage: gcheapctl %s [OPTION...]%s\n\n%c%s.\n\n", command->name,
	       operand_names[command->operands], toupper(command->summary[0]),
	       command->summary + 1);
	for (const struct flag *flag = syntax.flags; flag->name; flag++) {
		int width = printf("  -%c, --%s %s", flag->letter, flag->name, flag->value ?: "");

		printf("%*s%s\n", 25 - width, "", flag->help);
	}
}
