/* SPDX-License-Identifier: MIT */
/*
 * Text for people: amounts with their units, and names that another process chose.
 */
#ifndef GCHEAPCTL_TEXT_H
#define GCHEAPCTL_TEXT_H

#include "util.h"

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

#endif
