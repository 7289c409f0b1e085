// SPDX-License-Identifier: MIT
/* Turns "name=value,..." into a struct gch_options. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "options.h"
#include "quantity.h"
#include "sizing.h"
#include "util.h"

#define ENVIRONMENT "GCHEAP_OPTIONS"
#define JOINERS	    "-_ "
#define ALL_TAGS    0xff
#define NS_PER_MS   1000000ULL

struct option {
	const char *name;
	bool (*set)(struct gch_options *options, char *value);
	const char *allowed;
	bool is_switch; /* its name alone means "on" */
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Neither case nor the way that its parts are joined makes another word of @typed. */
static bool is_word(const char *typed, const char *word)
{
	for (;; typed++, word++) {
		typed += strspn(typed, JOINERS);
		word += strspn(word, JOINERS);
		if (strncasecmp(typed, word, 1))
			return false;
		if (!*word)
			return true;
	}
}

/* The position of @value among the words that follow it, or -1. */
#define CHOICE(value, ...) choice(value, (const char *const[]){ __VA_ARGS__, NULL })

static int choice(const char *value, const char *const *words)
{
	for (int i = 0; words[i]; i++) {
		if (is_word(value, words[i]))
			return i;
	}
	return -1;
}

static bool is_yes(const char *value)
{
	return !strcmp(value, "1") ||
	       CHOICE(value, "on", "y", "yes", "true", "enable", "enabled") >= 0;
}

static bool is_no(const char *value)
{
	return !strcmp(value, "0") ||
	       CHOICE(value, "off", "n", "no", "none", "false", "disable", "disabled") >= 0;
}

static bool is_auto(const char *value)
{
	return CHOICE(value, "auto", "default") >= 0;
}

static bool is_stdout(const char *value)
{
	return !strcmp(value, "-") || is_word(value, GCH_LOG_STDOUT);
}

static bool is_stderr(const char *value)
{
	return is_yes(value) || is_word(value, GCH_LOG_STDERR);
}

static void set_flag(struct gch_options *options, uint32_t flag, bool on)
{
	options->config.flags = (options->config.flags & ~flag) | (on ? flag : 0);
}

static bool set_u64(__u64 *field, const char *value, const struct gch_unit *units, uint64_t least,
		    uint64_t most)
{
	uint64_t number;

	if (!gch_parse_quantity(value, units, &number) || number < least || number > most)
		return false;
	*field = number;
	return true;
}

static bool set_u32(__u32 *field, const char *value, const struct gch_unit *units, uint32_t least,
		    uint32_t most)
{
	__u64 number;

	if (!set_u64(&number, value, units, least, most))
		return false;
	*field = (uint32_t)number;
	return true;
}

/* Bytes, or a share of the memory that the process may have. The default is 0. */
static bool set_size(__u64 *field, const char *value, uint64_t least)
{
	__u64 share;

	if (is_auto(value)) {
		*field = 0;
		return true;
	}
	if (!set_u64(&share, value, gch_share_units, least ? 1 : 0, GCH_WHOLE_SHARE))
		return set_u64(field, value, gch_size_units, least, GCHEAP_MAX_HEAP);
	*field = (__u64)((__uint128_t)gch_memory_allowed() * share / GCH_WHOLE_SHARE);
	*field = MIN(MAX(*field, least), GCHEAP_MAX_HEAP);
	return true;
}

static bool set_path(char path[PATH_MAX], const char *value)
{
	return *value && snprintf(path, PATH_MAX, "%s", is_no(value) ? "" : value) < PATH_MAX;
}

static bool set_collector(struct gch_options *options, char *value)
{
	static const char *const names[GCHEAP_NR_COLLECTORS + 1] = { GCHEAP_COLLECTOR_NAMES };
	int collector = choice(value, names);

	options->config.collector = (uint32_t)collector;
	return collector >= 0;
}

static bool set_engine(struct gch_options *options, char *value)
{
	int engine = is_auto(value) ? 0 : CHOICE(value, "auto", "kernel", "hosted", "userfault");

	_Static_assert(GCHEAP_KERNEL == 1 && GCHEAP_HOSTED == 2 && GCHEAP_USERFAULT == 3,
		       "an engine's place among the words is its number");
	options->engine = (uint32_t)engine;
	return engine >= 0;
}

static bool set_tracking(struct gch_options *options, char *value)
{
	set_flag(options, GCHEAP_BASIC_TRACKING, is_word(value, "basic"));
	return is_word(value, "basic") || is_auto(value);
}

static bool set_max(struct gch_options *options, char *value)
{
	return set_size(&options->config.max, value, GCHEAP_MIN_HEAP);
}

static bool set_min(struct gch_options *options, char *value)
{
	return set_size(&options->config.min, value, 0);
}

static bool set_workers(struct gch_options *options, char *value)
{
	options->config.workers = 0;
	return is_auto(value) ||
	       set_u32(&options->config.workers, value, gch_count_units, 1, GCHEAP_MAX_WORKERS);
}

static bool set_log(struct gch_options *options, char *value)
{
	if (is_stdout(value))
		return set_path(options->log, GCH_LOG_STDOUT);
	return set_path(options->log, is_stderr(value) ? GCH_LOG_STDERR : value);
}

/* A record is binary, and needs a file to itself. */
static bool set_record(struct gch_options *options, char *value)
{
	return !is_stdout(value) && !is_stderr(value) && set_path(options->record, value);
}

static bool set_verify(struct gch_options *options, char *value)
{
	set_flag(options, GCHEAP_VERIFY, is_yes(value));
	return is_yes(value) || is_no(value);
}

static bool set_stress(struct gch_options *options, char *value)
{
	if (is_yes(value) || is_no(value))
		options->stress = is_yes(value);
	else if (!set_u32(&options->stress, value, gch_count_units, 0, UINT32_MAX))
		return false;
	set_flag(options, GCHEAP_STRESS, options->stress);
	return true;
}

static bool set_tags(struct gch_options *options, char *value)
{
	options->config.tags = 0;
	for (;;) {
		char *end;
		unsigned long tag = strtoul(value, &end, 10);

		if (end == value || tag > 7)
			return false;
		options->config.tags |= 1U << tag;
		value = trim(end);
		if (*value != ':')
			return !*value;
		value++;
	}
}

static bool set_young(struct gch_options *options, char *value)
{
	if (is_yes(value))
		options->config.young = GCHEAP_YOUNG_ON;
	else if (is_no(value))
		options->config.young = GCHEAP_YOUNG_OFF;
	else if (is_auto(value))
		options->config.young = GCHEAP_YOUNG_AUTO;
	else
		return false;
	return true;
}

static bool set_mark(struct gch_options *options, char *value)
{
	int mark = CHOICE(value, "snapshot", "regrey", "regray");

	set_flag(options, GCHEAP_REGREY, mark > 0);
	return mark >= 0;
}

static bool set_pause(struct gch_options *options, char *value)
{
	return set_u64(&options->config.pause_ns, value, gch_time_units, 1000, 60000 * NS_PER_MS);
}

static bool set_ihop(struct gch_options *options, char *value)
{
	return set_u32(&options->config.ihop, value, gch_percent_units, 1, 100);
}

static bool set_tenure(struct gch_options *options, char *value)
{
	return set_u32(&options->config.tenure, value, gch_count_units, 1, GCHEAP_MAX_TENURE);
}

static bool set_mark_stack(struct gch_options *options, char *value)
{
	return set_u32(&options->config.mark_stack, value, gch_count_units, 0,
		       GCHEAP_MAX_MARK_STACK);
}

static bool set_sabotage(struct gch_options *options, char *value)
{
	int part = CHOICE(value, "heal", "snapshot", "gather");

	set_flag(options, GCHEAP_NO_HEALING, part == 0);
	set_flag(options, GCHEAP_NO_SNAPSHOTS, part == 1);
	set_flag(options, GCHEAP_NO_GATHERING, part == 2);
	return part >= 0 || is_no(value);
}

static const struct option table[] = {
	{ "collector", set_collector, GCHEAP_COLLECTOR_LIST, false },
	{ "engine", set_engine, "auto, kernel, hosted or userfault", false },
	{ "tracking", set_tracking, "auto or basic", false },
	{ "max", set_max, "a size from 4m to 1t, such as 512m, 1.5GiB or 75%, or auto", false },
	{ "min", set_min, "a size up to 1t, such as 64m or 10%, or auto", false },
	{ "workers", set_workers, "a number from 1 to 64, or auto", false },
	{ "log", set_log, "stdout, stderr, off or a file's path", true },
	{ "record", set_record, "off or a file's path", false },
	{ "verify", set_verify, "0 or 1", true },
	{ "stress", set_stress, "a number of calls, or 0 for none", true },
	{ "tags", set_tags, "numbers from 0 to 7 with colons between them, such as 0:1:3", false },
	{ "young", set_young, "auto, on or off", true },
	{ "mark", set_mark, "snapshot or regrey", false },
	{ "pause", set_pause, "a time from 1us to 60s, such as 10ms", false },
	{ "ihop", set_ihop, "a percentage from 1 to 100", false },
	{ "tenure", set_tenure, "a number from 1 to 15", false },
	{ "mark_stack", set_mark_stack, "a number of entries up to 1024, or 0 for that many",
	  false },
	{ "sabotage", set_sabotage, "heal, snapshot, gather or off", false },
};

static int fail_unknown(const char *name, const char *source)
{
	char names[256], *end = names;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), table[i].name);
	return gch_fail(EINVAL, "unknown option \"%.64s\"%s; the options are %s", name, source,
			names);
}

/* Whether a space or a semicolon in @value stands for a comma, which a path would swallow. */
static bool runs_into_an_option(const char *value)
{
	while ((value = strpbrk(value, " \t\n;"))) {
		value++;
		for (const struct option *option = table; option < table + ARRAY_SIZE(table);
		     option++) {
			size_t length = strlen(option->name);

			if (!strncasecmp(value, option->name, length) &&
			    (value[length] == '=' || (option->set == set_verify && !value[length])))
				return true;
		}
	}
	return false;
}

static int apply_item(struct gch_options *options, char *item, bool from_environment)
{
	const char *source = from_environment ? " in $" ENVIRONMENT : "";
	const struct option *option = table;
	char *value = item, on[] = "on";
	char *name = trim(strsep(&value, "="));

	while (!is_word(name, option->name)) {
		if (++option == table + ARRAY_SIZE(table))
			return fail_unknown(name, source);
	}
	if (from_environment && option->set == set_tags)
		return gch_fail(EINVAL, "option tags%s: only gch_open() may set it", source);
	if (!value && !option->is_switch)
		return gch_fail(EINVAL, "option %s%s needs a value: %s", option->name, source,
				option->allowed);
	value = value ? trim(value) : on;
	if (runs_into_an_option(value))
		return gch_fail(
			EINVAL,
			"bad value \"%.64s\" for option %s%s; options have commas between them",
			value, option->name, source);
	if (!option->set(options, value))
		return gch_fail(EINVAL, "bad value \"%.64s\" for option %s%s; it takes %s", value,
				option->name, source, option->allowed);
	return 0;
}

static int apply(struct gch_options *options, const char *text, bool from_environment)
{
	char *copy, *rest;
	int result = 0;

	if (!text)
		return 0;
	copy = strdup(text);
	if (!copy)
		return gch_fail(ENOMEM, "no memory to read the options");
	for (rest = copy; rest && !result;) {
		char *item = trim(strsep(&rest, ","));

		if (*item)
			result = apply_item(options, item, from_environment);
	}
	free(copy);
	return result;
}

int gch_options_parse(struct gch_options *options, const char *text)
{
	*options = (struct gch_options){
		.config.version = GCHEAP_ABI_VERSION,
		.config.pause_ns = 200 * NS_PER_MS,
		.config.tags = ALL_TAGS,
		.config.ihop = 45,
		.config.tenure = 4,
	};
	if (apply(options, text, false) || apply(options, secure_getenv(ENVIRONMENT), true))
		return -1;
	if (options->config.collector != GCHEAP_MARKSWEEP)
		set_flag(options, GCHEAP_REGREY, false);
	return 0;
}
