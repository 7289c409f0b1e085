// SPDX-License-Identifier: MIT
/*
 * Compiles expressions to trees of nodes, with each variable found ahead of time.
 *
 * Every compile_ function pushes one node on the value stack, which keeps a half-built tree rooted.
 * A scope is a list of frames, innermost first. A frame lists its names, last slot first.
 */
#include <string.h>

#include "scheme.h"

struct form {
	const char *name;
	void (*compile)(value operands, value scope);
	size_t least, most;
};

static void compile(value expression, value scope);

/* Replaces the top @count values with a node that holds them. Its address lasts until a move. */
static struct node *reduce(enum operation operation, int count)
{
	struct node *node = allocate_array(node_type, count);

	node->operation = operation;
	node->count = count;
	stack.count -= count;
	memcpy(node->items, stack_top(), count * sizeof(value));
	push((value)node);
	return node;
}

static void compile_constant(value constant)
{
	push(constant);
	reduce(OP_CONSTANT, 1);
}

static int compile_each(value expressions, value scope)
{
	int count = 0;

	GCH_ROOTS(thread, &expressions, &scope);
	for (; expressions != NIL; expressions = cdr(expressions), count++)
		compile(car(expressions), scope);
	return count;
}

/* Joins the top @count nodes with an operation that gives @empty for none. */
static void join(enum operation operation, int count, value empty)
{
	if (!count)
		compile_constant(empty);
	else if (count > 1)
		reduce(operation, count);
}

static void compile_begin(value operands, value scope)
{
	join(OP_SEQUENCE, compile_each(operands, scope), NOTHING);
}

struct place {
	int depth, index; /* the index is -1 for a global */
};

static struct place find_variable(value name, value scope)
{
	expect(name, SYMBOL);
	for (int depth = 0; scope != NIL; scope = cdr(scope), depth++) {
		for (value names = car(scope); names != NIL; names = cdr(names)) {
			if (car(names) == name)
				return (struct place){ depth, (int)list_length(cdr(names)) };
		}
	}
	return (struct place){ .index = -1 };
}

static const struct form *form_of(value expression, value scope)
{
	const struct form *form;

	if (!is_pair(expression) || !is_a(car(expression), SYMBOL))
		return NULL;
	form = ((struct symbol *)car(expression))->form;
	return form && find_variable(car(expression), scope).index < 0 ? form : NULL;
}

static void reduce_access(struct place place, enum operation local, enum operation global,
			  int count)
{
	struct node *node = reduce(place.index < 0 ? global : local, count);

	node->depth = place.depth;
	node->index = place.index;
}

static void compile_assignment(value operands, value scope)
{
	struct place place = find_variable(car(operands), scope);

	push(car(operands));
	compile(car(cdr(operands)), scope);
	reduce_access(place, OP_SET_LOCAL, OP_SET_GLOBAL, 2);
}

static value defined_name(value operands)
{
	return is_pair(car(operands)) ? car(car(operands)) : car(operands);
}

/* Compiles @body in a new frame, of @names and what it defines. Returns that frame's size. */
static int compile_body(value names, value body, value scope)
{
	value rest = body;

	GCH_ROOTS(thread, &names, &body, &scope, &rest);
	for (; rest != NIL; rest = cdr(rest)) {
		if (form_of(car(rest), scope) == find_form("define"))
			names = cons(defined_name(cdr(car(rest))), names);
	}
	scope = cons(names, scope);
	compile_begin(body, scope);
	return (int)list_length(names);
}

/* @names has the parameters last first. With @rest, the last takes the arguments left over. */
static void compile_procedure(value name, value names, bool rest, value body, value scope)
{
	int required = (int)list_length(names) - rest, size;
	struct node *node;

	GCH_ROOTS(thread, &name);
	size = compile_body(names, body, scope);
	push(name);
	node = reduce(OP_LAMBDA, 2);
	node->required = required;
	node->rest = rest;
	node->size = size;
}

static void compile_named_lambda(value name, value parameters, value body, value scope)
{
	value names = NIL;

	GCH_ROOTS(thread, &name, &parameters, &body, &scope);
	for (; is_pair(parameters); parameters = cdr(parameters))
		names = cons((value)expect(car(parameters), SYMBOL), names);
	if (parameters != NIL)
		names = cons((value)expect(parameters, SYMBOL), names);
	compile_procedure(name, names, parameters != NIL, body, scope);
}

static void compile_lambda(value operands, value scope)
{
	compile_named_lambda(FALSE, car(operands), cdr(operands), scope);
}

static void compile_define(value operands, value scope)
{
	value name = defined_name(operands);
	struct place place = find_variable(name, scope);

	if (scope != NIL && (place.index < 0 || place.depth))
		fail("define belongs directly in a body or at the top level:", name);
	push(name);
	if (is_pair(car(operands)))
		compile_named_lambda(name, cdr(car(operands)), cdr(operands), scope);
	else
		compile(car(cdr(operands)), scope);
	reduce_access(place, OP_SET_LOCAL, OP_DEFINE, 2);
}

/* The names of ((name value) ...), last first. */
static value binding_names(value bindings)
{
	value names = NIL;

	GCH_ROOTS(thread, &bindings);
	for (; bindings != NIL; bindings = cdr(bindings))
		names = cons((value)expect(car(car(bindings)), SYMBOL), names);
	return names;
}

static int compile_initial_values(value bindings, value scope)
{
	int count = 0;

	GCH_ROOTS(thread, &bindings, &scope);
	for (; bindings != NIL; bindings = cdr(bindings), count++)
		compile(car(cdr(car(bindings))), scope);
	return count;
}

static void compile_named_let(value operands, value scope)
{
	value inner = NIL, names;

	GCH_ROOTS(thread, &operands, &scope, &inner);
	inner = cons(car(operands), NIL);
	inner = cons(inner, scope);
	names = binding_names(car(cdr(operands)));
	compile_procedure(car(operands), names, false, cdr(cdr(operands)), inner);
	reduce(OP_LOOP, 1);
	reduce(OP_CALL, 1 + compile_initial_values(car(cdr(operands)), scope));
}

static void compile_bindings(value bindings, value body, value scope)
{
	int count, size;
	value names;

	GCH_ROOTS(thread, &bindings, &body, &scope);
	count = compile_initial_values(bindings, scope);
	names = binding_names(bindings);
	size = compile_body(names, body, scope);
	reduce(OP_LET, count + 1)->size = size;
}

static void compile_let(value operands, value scope)
{
	if (is_a(car(operands), SYMBOL))
		compile_named_let(operands, scope);
	else
		compile_bindings(car(operands), cdr(operands), scope);
}

static void compile_nested_bindings(value bindings, value body, value scope)
{
	value names;

	if (bindings == NIL || cdr(bindings) == NIL) {
		compile_bindings(bindings, body, scope);
		return;
	}
	GCH_ROOTS(thread, &bindings, &body, &scope);
	compile(car(cdr(car(bindings))), scope);
	names = cons(car(car(bindings)), NIL);
	scope = cons(names, scope);
	compile_nested_bindings(cdr(bindings), body, scope);
	reduce(OP_LET, 2)->size = 1;
}

static void compile_let_star(value operands, value scope)
{
	compile_nested_bindings(car(operands), cdr(operands), scope);
}

static void compile_letrec(value operands, value scope)
{
	value bindings = car(operands), names;
	int count = 0;

	GCH_ROOTS(thread, &operands, &scope, &bindings);
	names = binding_names(bindings);
	scope = cons(names, scope);
	for (; bindings != NIL; bindings = cdr(bindings), count++)
		compile_assignment(car(bindings), scope);
	compile_bindings(NIL, cdr(operands), scope);
	reduce(OP_SEQUENCE, count + 1);
	reduce(OP_LET, 1)->size = count;
}

static void compile_quote(value operands, value scope)
{
	compile_constant(car(operands));
}

static void compile_if(value operands, value scope)
{
	if (compile_each(operands, scope) == 2)
		compile_constant(NOTHING);
	reduce(OP_IF, 3);
}

static void compile_when(value operands, value scope)
{
	GCH_ROOTS(thread, &operands, &scope);
	compile(car(operands), scope);
	compile_begin(cdr(operands), scope);
	compile_constant(NOTHING);
	reduce(OP_IF, 3);
}

static void compile_unless(value operands, value scope)
{
	GCH_ROOTS(thread, &operands, &scope);
	compile(car(operands), scope);
	compile_constant(NOTHING);
	compile_begin(cdr(operands), scope);
	reduce(OP_IF, 3);
}

static bool is_else(value test)
{
	return is_a(test, SYMBOL) && !strcmp(((struct symbol *)test)->name, "else");
}

static void compile_cond(value clauses, value scope)
{
	bool has_body;

	if (clauses == NIL || is_else(car(car(clauses)))) {
		compile_begin(clauses == NIL ? NIL : cdr(car(clauses)), scope);
		return;
	}
	GCH_ROOTS(thread, &clauses, &scope);
	has_body = cdr(car(clauses)) != NIL;
	compile(car(car(clauses)), scope);
	if (has_body)
		compile_begin(cdr(car(clauses)), scope);
	compile_cond(cdr(clauses), scope);
	reduce(has_body ? OP_IF : OP_OR, 2 + has_body);
}

static void compile_and(value operands, value scope)
{
	join(OP_AND, compile_each(operands, scope), TRUE);
}

static void compile_or(value operands, value scope)
{
	join(OP_OR, compile_each(operands, scope), FALSE);
}

const struct form *find_form(const char *name)
{
	static const struct form forms[] = {
		{ "define", compile_define, 2, ANY },
		{ "quote", compile_quote, 1, 1 },
		{ "set!", compile_assignment, 2, 2 },
		{ "lambda", compile_lambda, 2, ANY },
		{ "begin", compile_begin, 0, ANY },
		{ "let", compile_let, 2, ANY },
		{ "let*", compile_let_star, 2, ANY },
		{ "letrec", compile_letrec, 2, ANY },
		{ "if", compile_if, 2, 3 },
		{ "when", compile_when, 1, ANY },
		{ "unless", compile_unless, 1, ANY },
		{ "cond", compile_cond, 0, ANY },
		{ "and", compile_and, 0, ANY },
		{ "or", compile_or, 0, ANY },
		{},
	};

	for (const struct form *form = forms; form->name; form++) {
		if (!strcmp(form->name, name))
			return form;
	}
	return NULL;
}

static void compile(value expression, value scope)
{
	const struct form *form = form_of(expression, scope);

	check_depth();
	if (form) {
		size_t count = list_length(cdr(expression));

		if (count < form->least || count > form->most)
			fail("bad syntax:", expression);
		form->compile(cdr(expression), scope);
	} else if (is_pair(expression)) {
		reduce(OP_CALL, compile_each(expression, scope));
	} else if (is_a(expression, SYMBOL)) {
		push(expression);
		reduce_access(find_variable(expression, scope), OP_LOCAL, OP_GLOBAL, 1);
	} else {
		compile_constant(expression);
	}
}

struct node *compile_toplevel(value expression)
{
	compile(expression, NIL);
	stack.count--;
	return (struct node *)*stack_top();
}
