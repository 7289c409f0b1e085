// SPDX-License-Identifier: MIT
/* Prints values. Nothing here moves objects, so nothing needs a root. */
#include <inttypes.h>

#include "scheme.h"

static void print_list(FILE *file, value list, bool quoted)
{
	for (char gap = '('; is_pair(list); list = cdr(list), gap = ' ') {
		putc(gap, file);
		print(file, car(list), quoted);
	}
	if (list != NIL) {
		fputs(" . ", file);
		print(file, list, quoted);
	}
	putc(')', file);
}

static void print_vector(FILE *file, const struct vector *vector, bool quoted)
{
	fputs("#(", file);
	for (size_t i = 0; i < gch_length(vector); i++) {
		fputs(i ? " " : "", file);
		print(file, vector->items[i], quoted);
	}
	putc(')', file);
}

static void print_string(FILE *file, value string, bool quoted)
{
	const char *text = ((struct string *)string)->text, *end = text + string_length(string);

	fputs(quoted ? "\"" : "", file);
	for (; text < end; text++) {
		if (quoted && (*text == '"' || *text == '\\' || *text == '\n'))
			fprintf(file, "\\%c", *text == '\n' ? 'n' : *text);
		else
			putc(*text, file);
	}
	fputs(quoted ? "\"" : "", file);
}

static void print_character(FILE *file, int c, bool quoted)
{
	if (quoted && (c == ' ' || c == '\n'))
		fputs(c == ' ' ? "#\\space" : "#\\newline", file);
	else
		fprintf(file, "%s%c", quoted ? "#\\" : "", c);
}

void print(FILE *file, value v, bool quoted)
{
	static const char *const constants[] = {
		"#f", "#t", "()", "#<nothing>", "#<end of file>", "#<out of memory>",
	};

	check_depth();
	if (is_integer(v))
		fprintf(file, "%" PRIdPTR, integer_of(v));
	else if (is_pair(v))
		print_list(file, v, quoted);
	else if (is_character(v))
		print_character(file, (int)(v >> 8), quoted);
	else if ((v & 0xff) == CONSTANT_TAG)
		fputs(constants[v >> 8], file);
	else if (is_a(v, SYMBOL))
		fputs(((struct symbol *)v)->name, file);
	else if (is_a(v, STRING))
		print_string(file, v, quoted);
	else if (is_a(v, VECTOR))
		print_vector(file, (struct vector *)v, quoted);
	else if (is_a(v, TABLE))
		fputs("#<table>", file);
	else
		fputs(is_a(v, PORT) ? "#<port>" : "#<procedure>", file);
}
