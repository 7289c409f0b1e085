// SPDX-License-Identifier: MIT
/*
 * The JSON writer. Control characters are always escaped, so its output is safe on a terminal.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "json.h"

static unsigned int depth;
static bool after_value;

static void begin_value(const char *key)
{
	if (after_value && depth)
		putchar(',');
	if (key)
		printf("\"%s\":", key);
	after_value = true;
}

void json_open(const char *key, char bracket)
{
	begin_value(key);
	putchar(bracket);
	after_value = false;
	depth++;
}

void json_close(char bracket)
{
	putchar(bracket);
	after_value = true;
	if (!--depth)
		putchar('\n');
}

void json_integer(const char *key, uint64_t value)
{
	begin_value(key);
	printf("%" PRIu64, value);
}

void json_number(const char *key, double value)
{
	begin_value(key);
	if (isfinite(value))
		printf("%.15g", value);
	else
		fputs("null", stdout);
}

void json_boolean(const char *key, bool value)
{
	begin_value(key);
	fputs(value ? "true" : "false", stdout);
}

void json_name(const char *key, const char *text, size_t size)
{
	const char *end = text + strnlen(text, size);

	begin_value(key);
	putchar('"');
	while (text < end) {
		struct character c = next_character(text, end - text);

		if (is_control(c.code))
			printf("\\u%04x", c.code < 0 ? 0xfffd : (unsigned int)c.code);
		else if (c.code == '"' || c.code == '\\')
			printf("\\%c", c.code);
		else
			fwrite(text, 1, c.length, stdout);
		text += c.length;
	}
	putchar('"');
}

void json_string(const char *key, const char *text)
{
	json_name(key, text, strlen(text));
}
