// SPDX-License-Identifier: MIT
/* Reads data from text. Unfinished lists wait on the value stack, where they are roots. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "scheme.h"

#define TOKEN_SIZE 4096
#define CLOSE	   CONSTANT(100)
#define DOT	   CONSTANT(101)

static char token[TOKEN_SIZE];

static value read_item(FILE *file);

static int next_visible(FILE *file)
{
	bool in_comment = false;
	int c;

	do {
		c = getc(file);
		in_comment = c == ';' || (in_comment && c != '\n');
	} while (c != EOF && (in_comment || isspace(c)));
	return c;
}

static size_t append(size_t length, int c)
{
	if (length == TOKEN_SIZE - 1)
		fail("read: a word or string is too long", UNBOUND);
	token[length] = (char)c;
	token[length + 1] = '\0';
	return length + 1;
}

static size_t read_word(FILE *file, int c)
{
	size_t length = 0;

	do {
		length = append(length, c);
		c = getc(file);
	} while (c != EOF && !isspace(c) && !strchr("()\";'", c));
	ungetc(c, file);
	return length;
}

static value read_string(FILE *file)
{
	size_t length = 0;

	for (int c = getc(file); c != '"'; c = getc(file)) {
		if (c == '\\') {
			c = getc(file);
			c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
		}
		if (c == EOF)
			fail("read: the text ends inside a string", UNBOUND);
		length = append(length, c);
	}
	return make_string(token, length);
}

static value read_required(FILE *file)
{
	value item = read_item(file);

	if (item == END_OF_FILE || item == CLOSE || item == DOT)
		fail("read: a datum is missing", UNBOUND);
	return item;
}

static value read_list(FILE *file)
{
	value item, tail = NIL;
	size_t count = 0;

	GCH_ROOTS(thread, &tail);
	for (item = read_item(file); item != CLOSE && item != DOT; item = read_item(file)) {
		if (item == END_OF_FILE)
			fail("read: the text ends inside a list", UNBOUND);
		push(item);
		count++;
	}
	if (item == DOT) {
		tail = read_required(file);
		if (!count || read_item(file) != CLOSE)
			fail("read: a dot belongs before the last datum of a list", UNBOUND);
	}
	return pop_list(count, tail);
}

static value read_vector(FILE *file)
{
	value list = read_list(file);

	GCH_ROOTS(thread, &list);
	struct vector *vector = allocate_array(types[VECTOR], list_length(list));

	for (value *item = vector->items; list != NIL; list = cdr(list))
		*item++ = car(list);
	return (value)vector;
}

static value read_after_hash(FILE *file)
{
	int c = getc(file);
	size_t length;

	if (c == '(')
		return read_vector(file);
	length = read_word(file, c == '\\' ? getc(file) : c);
	if (c == '\\' && length == 1)
		return make_character(token[0]);
	if (c == '\\' && (!strcmp(token, "space") || !strcmp(token, "newline")))
		return make_character(token[0] == 's' ? ' ' : '\n');
	if (!strcmp(token, "t") || !strcmp(token, "f"))
		return make_boolean(c == 't');
	fail("read: unknown syntax after #:", intern(token));
}

bool parse_integer(const char *text, value *integer)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end)
		return false;
	if (number < INTEGER_MIN || number > INTEGER_MAX)
		fail("integer overflow", UNBOUND);
	*integer = make_integer(number);
	return true;
}

static value read_atom(FILE *file, int c)
{
	value integer;

	read_word(file, c);
	if (!strcmp(token, "."))
		return DOT;
	return parse_integer(token, &integer) ? integer : intern(token);
}

static value read_item(FILE *file)
{
	int c = next_visible(file);

	check_depth();
	switch (c) {
	case EOF:
		return END_OF_FILE;
	case '(':
		return read_list(file);
	case ')':
		return CLOSE;
	case '"':
		return read_string(file);
	case '#':
		return read_after_hash(file);
	case '\'':
		push(intern("quote"));
		push(read_required(file));
		return pop_list(2, NIL);
	default:
		return read_atom(file, c);
	}
}

value read_datum(FILE *file)
{
	value item;

	/* At a terminal this can take any time, and cycles should go on meanwhile. */
	gch_block(thread);
	ungetc(next_visible(file), file);
	gch_unblock(thread);

	item = read_item(file);
	if (item == CLOSE || item == DOT)
		fail("read: a stray parenthesis or dot", UNBOUND);
	return item;
}
