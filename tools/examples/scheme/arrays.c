// SPDX-License-Identifier: MIT
/* Primitives on vectors, strings and symbols. Each allocates first, and takes addresses after. */
#include <string.h>

#include "scheme.h"

static size_t index_below(value index, size_t limit)
{
	if (integer_of(index) < 0 || (size_t)integer_of(index) >= limit)
		fail("out of range:", index);
	return (size_t)integer_of(index);
}

static value make_vector(value *args, int count)
{
	size_t length = index_below(args[0], SIZE_MAX);
	struct vector *vector = allocate_array(types[VECTOR], length);

	for (size_t i = 0; i < length; i++)
		vector->items[i] = count > 1 ? args[1] : FALSE;
	return (value)vector;
}

static value vector_of(value *args, int count)
{
	struct vector *vector = allocate_array(types[VECTOR], count);

	memcpy(vector->items, args, count * sizeof(value));
	return (value)vector;
}

static value *vector_slot(const value *args)
{
	struct vector *vector = expect(args[0], VECTOR);

	return &vector->items[index_below(args[1], gch_length(vector))];
}

static value vector_ref(value *args, int count)
{
	return *vector_slot(args);
}

static value vector_set(value *args, int count)
{
	*vector_slot(args) = args[2];
	return NOTHING;
}

static value vector_length(value *args, int count)
{
	return make_integer((intptr_t)gch_length(expect(args[0], VECTOR)));
}

static char *text_of(value string)
{
	return ((struct string *)expect(string, STRING))->text;
}

static value length_of_string(value *args, int count)
{
	return make_integer((intptr_t)string_length(args[0]));
}

static value string_ref(value *args, int count)
{
	return make_character(text_of(args[0])[index_below(args[1], string_length(args[0]))]);
}

static value substring(value *args, int count)
{
	size_t end = index_below(args[2], string_length(args[0]) + 1);
	size_t start = index_below(args[1], end + 1);
	value result = make_string(NULL, end - start);

	memcpy(text_of(result), text_of(args[0]) + start, end - start);
	return result;
}

static value string_append(value *args, int count)
{
	size_t length = 0;
	value result;
	char *end;

	for (int i = 0; i < count; i++)
		length += string_length(args[i]);
	result = make_string(NULL, length);
	end = text_of(result);
	for (int i = 0; i < count; i++)
		end = mempcpy(end, text_of(args[i]), string_length(args[i]));
	return result;
}

static value string_less(value *args, int count)
{
	return make_boolean(strcmp(text_of(args[0]), text_of(args[1])) < 0);
}

static value symbol_to_string(value *args, int count)
{
	size_t length = gch_length(expect(args[0], SYMBOL)) - 1;
	value result = make_string(NULL, length);

	memcpy(text_of(result), ((struct symbol *)args[0])->name, length);
	return result;
}

/* intern() reads the name again after it allocates, so the name is copied out of the heap. */
static value string_to_symbol(value *args, int count)
{
	char name[256];

	if (snprintf(name, sizeof(name), "%s", text_of(args[0])) >= (int)sizeof(name))
		fail("too long for a symbol:", args[0]);
	return intern(name);
}

static value is_vector(value *args, int count)
{
	return make_boolean(is_a(args[0], VECTOR));
}

static value is_string(value *args, int count)
{
	return make_boolean(is_a(args[0], STRING));
}

static value is_symbol(value *args, int count)
{
	return make_boolean(is_a(args[0], SYMBOL));
}

const struct primitive array_primitives[] = {
	{ "make-vector", make_vector, 1, 2 },
	{ "vector", vector_of, 0, ANY },
	{ "vector-ref", vector_ref, 2, 2 },
	{ "vector-set!", vector_set, 3, 3 },
	{ "vector-length", vector_length, 1, 1 },
	{ "string-length", length_of_string, 1, 1 },
	{ "string-ref", string_ref, 2, 2 },
	{ "substring", substring, 3, 3 },
	{ "string-append", string_append, 0, ANY },
	{ "string<?", string_less, 2, 2 },
	{ "symbol->string", symbol_to_string, 1, 1 },
	{ "string->symbol", string_to_symbol, 1, 1 },
	{ "vector?", is_vector, 1, 1 },
	{ "string?", is_string, 1, 1 },
	{ "symbol?", is_symbol, 1, 1 },
	{},
};
