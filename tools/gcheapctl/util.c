// SPDX-License-Identifier: MIT
/*
 * Reports errors, and allocates strings and arrays.
 */
#include <stdarg.h>
#include <string.h>

#include "text.h"

static char *__printf(1, 0) formatted_list(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0) {
		perror("gcheapctl");
		exit(EXIT_FAILURE);
	}
	return text;
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = formatted_list(format, arguments);
	va_end(arguments);
	return text;
}

void say(const char *format, ...)
{
	va_list arguments;
	char *message;

	va_start(arguments, format);
	message = formatted_list(format, arguments);
	va_end(arguments);
	fflush(stdout);
	fputs("gcheapctl: ", stderr);
	put_text(stderr, message, strlen(message));
	putc('\n', stderr);
	free(message);
}

/* The capacity is implied: it is the next power of two. */
void *with_room(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	array = reallocarray(array, count ? 2 * count : 1, size);
	if (!array)
		die("out of memory");
	return array;
}

void flush_or_die(FILE *out, const char *name)
{
	if (fflush(out) || ferror(out))
		die("cannot write %s: %m", name);
}
