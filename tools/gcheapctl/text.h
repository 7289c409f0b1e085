/* SPDX-License-Identifier: MIT */
/*
 * Text for people: amounts with their units, errors, and names that another process chose.
 */
#ifndef GCHEAPCTL_TEXT_H
#define GCHEAPCTL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))

#define EXIT_USAGE    2
#define NS_PER_SECOND 1000000000ULL

enum unit {
	COUNT,
	BYTES,
	NANOSECONDS,
	FRACTION
};

/* A short string that is returned by value, so that several fit in one printf(). */
struct text {
	char s[32];
};

/** amount() - @value as "1.50 MiB", "12.0 ms", "99.5%" or "42"; NAN, for unknown, as "-" */
struct text amount(enum unit unit, double value);

/* @code is negative for a byte that is not UTF-8. */
struct character {
	int32_t code;
	size_t length;
};

/** next_character() - decode the first of @size bytes, of which there is at least one */
struct character next_character(const char *text, size_t size);

/** is_control() - whether a terminal or a browser would act on @code rather than show it */
bool is_control(int32_t code);

/** put_text() - write up to @size bytes or a NUL, with controls and stray bytes as \xNN */
void put_text(FILE *out, const char *text, size_t size);
/** put_html() - the same, fit for an element's content or a quoted attribute */
void put_html(FILE *out, const char *text, size_t size);

/** say() - a line on standard error, passed through put_text() */
void __printf(1, 2) say(const char *format, ...);

/* These leave memory as it is, so they skip the exit handlers that would look for leaks. */
#define die(...)       (say(__VA_ARGS__), quick_exit(EXIT_FAILURE))
#define die_usage(...) (say(__VA_ARGS__), quick_exit(EXIT_USAGE))

/** formatted() - a string for the caller to free */
char *__printf(1, 2) formatted(const char *format, ...);

/** with_room() - @array, which holds @count elements of @size bytes, with room for one more */
void *with_room(void *array, size_t count, size_t size);

/** flush_or_die() - so that a full disk is not taken for success */
void flush_or_die(FILE *out, const char *name);

/** collector_name() - the name of an enum gcheap_collector */
const char *collector_name(uint64_t collector);

#endif
