// SPDX-License-Identifier: MIT
/* Tells the heap of the interpreter's types, and makes and compares objects. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "scheme.h"

#define NR_SYMBOL_CHAINS 512

gch_type types[NR_KINDS], pair_type, frame_type, node_type;

static struct symbol *symbols[NR_SYMBOL_CHAINS];

static gch_type checked(gch_type type)
{
	if (!type)
		errx(EXIT_FAILURE, "%s", gch_error());
	return type;
}

/* A struct that ends in an array of values, and whose first @nrefs words are references too. */
static gch_type define_with_values(const char *name, size_t size, size_t nrefs)
{
	static const size_t first_word[] = { 0 };
	struct gch_layout layout = { name, size, first_word, nrefs, sizeof(value), first_word, 1 };

	return checked(gch_define(heap, &layout));
}

static gch_type define_with_text(const char *name, size_t size, const size_t *refs, size_t nrefs)
{
	struct gch_layout layout = { name, size, refs, nrefs, .elem_size = 1 };

	return checked(gch_define(heap, &layout));
}

void init_objects(void)
{
	const size_t symbol_refs[] = { offsetof(struct symbol, global),
				       offsetof(struct symbol, next) };

	pair_type = checked(GCH_DEFINE(heap, struct pair, car, cdr));
	frame_type = define_with_values("frame", offsetof(struct frame, slots), 1);
	node_type = define_with_values("node", offsetof(struct node, items), 0);
	types[SYMBOL] = define_with_text("symbol", offsetof(struct symbol, name), symbol_refs, 2);
	types[STRING] = define_with_text("string", offsetof(struct string, text), NULL, 0);
	types[VECTOR] = define_with_values("vector", offsetof(struct vector, items), 0);
	types[CLOSURE] = checked(GCH_DEFINE(heap, struct closure, lambda, frame));
	types[TABLE] = checked(GCH_DEFINE(heap, struct table, buckets));
	types[PORT] = checked(GCH_DEFINE(heap, struct port));
	if (gch_add_roots(heap, symbols, NR_SYMBOL_CHAINS))
		errx(EXIT_FAILURE, "%s", gch_error());
}

value cons(value first, value rest)
{
	GCH_ROOTS(thread, &first, &rest);
	struct pair *pair = allocate(pair_type);

	*pair = (struct pair){ first, rest };
	return (value)pair + PAIR_TAG;
}

value pop_list(size_t count, value tail)
{
	for (; count; count--, stack.count--)
		tail = cons(stack_top()[-1], tail);
	return tail;
}

value make_string(const char *text, size_t length)
{
	struct string *string = allocate_array(types[STRING], length + 1);

	if (text)
		memcpy(string->text, text, length);
	return (value)string;
}

uint64_t hash_text(const char *text, size_t length)
{
	uint64_t hash = 0;

	while (length--)
		hash = hash * 31 + (unsigned char)*text++;
	return hash;
}

value intern(const char *name)
{
	size_t length = strlen(name);
	struct symbol **chain = &symbols[hash_text(name, length) % NR_SYMBOL_CHAINS], *symbol;

	for (symbol = *chain; symbol; symbol = symbol->next) {
		if (!strcmp(symbol->name, name))
			return (value)symbol;
	}
	symbol = allocate_array(types[SYMBOL], length + 1);
	memcpy(symbol->name, name, length + 1);
	symbol->form = find_form(name);
	symbol->next = *chain;
	*chain = symbol;
	return (value)symbol;
}

void *expect(value v, enum kind kind)
{
	static const char *const complaints[NR_KINDS] = {
		[SYMBOL] = "not a symbol:", [STRING] = "not a string:",
		[VECTOR] = "not a vector:", [CLOSURE] = "not a procedure:",
		[TABLE] = "not a table:",   [PORT] = "not a port:",
	};

	if (!is_a(v, kind))
		fail(complaints[kind], v);
	return (void *)v;
}

size_t string_length(value string)
{
	return gch_length(expect(string, STRING)) - 1;
}

size_t list_length(value list)
{
	size_t length = 0;

	for (; list != NIL; list = cdr(list))
		length++;
	return length;
}

static bool equal_strings(const struct string *a, const struct string *b)
{
	return gch_length(a) == gch_length(b) && !memcmp(a->text, b->text, gch_length(a));
}

static bool equal_vectors(const struct vector *a, const struct vector *b)
{
	size_t length = gch_length(a);

	if (length != gch_length(b))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (!equal(a->items[i], b->items[i]))
			return false;
	}
	return true;
}

bool equal(value a, value b)
{
	check_depth();
	for (; a != b && is_pair(a) && is_pair(b); a = cdr(a), b = cdr(b)) {
		if (!equal(car(a), car(b)))
			return false;
	}
	if (a == b)
		return true;
	if (is_a(a, STRING) && is_a(b, STRING))
		return equal_strings((void *)a, (void *)b);
	return is_a(a, VECTOR) && is_a(b, VECTOR) && equal_vectors((void *)a, (void *)b);
}
