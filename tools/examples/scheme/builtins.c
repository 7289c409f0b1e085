// SPDX-License-Identifier: MIT
/*
 * Binds a built-in name when a program first uses it. Starting up thus allocates nothing, which
 * matters under stress=1, where each allocation is a whole cycle.
 */
#include <string.h>

#include "scheme.h"

static const struct primitive *const primitives[] = {
	number_primitives,
	list_primitives,
	array_primitives,
	table_primitives,
	port_primitives,
	control_primitives,
	NULL,
};

/* clang-format off */
static const struct definition {
	const char *name, *source;
} library[] = {
	{ "cadr", "(lambda (x) (car (cdr x)))" },
	{ "cddr", "(lambda (x) (cdr (cdr x)))" },
	{ "caddr", "(lambda (x) (car (cddr x)))" },
	{ "zero?", "(lambda (n) (= n 0))" },
	{ "even?", "(lambda (n) (= (remainder n 2) 0))" },
	{ "odd?", "(lambda (n) (not (even? n)))" },
	{ "abs", "(lambda (n) (if (< n 0) (- n) n))" },
	{ "min", "(lambda (a b) (if (< a b) a b))" },
	{ "max", "(lambda (a b) (if (< a b) b a))" },
	{ "string=?", "equal?" },
	{ "append", "(lambda (a b) (append-reverse (reverse a) b))" },
	{ "list-ref", "(lambda (l n) (if (= n 0) (car l) (list-ref (cdr l) (- n 1))))" },
	{ "iota", "(lambda (n) (let up ((n n) (l '())) (if (< n 1) l (up (- n 1) (cons (- n 1) l)))))" },
	{ "fold", "(lambda (f seed l) (if (null? l) seed (fold f (f (car l) seed) (cdr l))))" },
	{ "for-each", "(lambda (f l) (unless (null? l) (f (car l)) (for-each f (cdr l))))" },
	{ "map", "(lambda (f l) (reverse (fold (lambda (x r) (cons (f x) r)) '() l)))" },
	{ "filter", "(lambda (f l) (reverse (fold (lambda (x r) (if (f x) (cons x r) r)) '() l)))" },
	{ "member", "(lambda (x l) (and (pair? l) (if (equal? x (car l)) l (member x (cdr l)))))" },
	{ "assoc", "(lambda (x l) (and (pair? l) (if (equal? x (car (car l))) (car l) (assoc x (cdr l)))))" },
	{},
};
/* clang-format on */

static value find_primitive(const char *name)
{
	for (const struct primitive *const *table = primitives; *table; table++) {
		for (const struct primitive *primitive = *table; primitive->name; primitive++) {
			if (!strcmp(primitive->name, name))
				return (value)primitive + PRIMITIVE_TAG;
		}
	}
	return UNBOUND;
}

static value evaluate_text(const char *text)
{
	FILE *file = fmemopen((void *)text, strlen(text), "r");
	value expression;

	if (!file)
		raise_condition(OUT_OF_MEMORY);
	expression = read_datum(file);
	fclose(file);
	return evaluate(expression);
}

static value find_in_library(value symbol)
{
	for (const struct definition *entry = library; entry->name; entry++) {
		if (!strcmp(entry->name, ((struct symbol *)symbol)->name))
			return evaluate_text(entry->source);
	}
	fail("unbound variable:", symbol);
}

value load_builtin(value symbol)
{
	GCH_ROOTS(thread, &symbol);
	value builtin = find_primitive(((struct symbol *)symbol)->name) ?: find_in_library(symbol);

	((struct symbol *)symbol)->global = builtin;
	return builtin;
}
