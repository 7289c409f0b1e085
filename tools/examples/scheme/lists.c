// SPDX-License-Identifier: MIT
/* Primitives on pairs and lists, and the tests of sameness. */
#include "scheme.h"

static value make_pair(value *args, int count)
{
	return cons(args[0], args[1]);
}

static value first(value *args, int count)
{
	return car(args[0]);
}

static value rest(value *args, int count)
{
	return cdr(args[0]);
}

static value set_first(value *args, int count)
{
	pair_of(args[0])->car = args[1];
	return NOTHING;
}

static value set_rest(value *args, int count)
{
	pair_of(args[0])->cdr = args[1];
	return NOTHING;
}

static value list(value *args, int count)
{
	return pop_list(count, NIL);
}

static value length(value *args, int count)
{
	return make_integer((intptr_t)list_length(args[0]));
}

/* The result needs no root: it is only ever an argument of cons(), which roots it. */
static value reverse(value *args, int count)
{
	value result = count > 1 ? args[1] : NIL;

	for (; args[0] != NIL; args[0] = cdr(args[0]))
		result = cons(car(args[0]), result);
	return result;
}

static value test_pair(value *args, int count)
{
	return make_boolean(is_pair(args[0]));
}

static value test_null(value *args, int count)
{
	return make_boolean(args[0] == NIL);
}

static value test_false(value *args, int count)
{
	return make_boolean(args[0] == FALSE);
}

/* A thread sees only pointers of one colour, so equal objects have equal words. */
static value test_same(value *args, int count)
{
	return make_boolean(args[0] == args[1]);
}

static value test_equal(value *args, int count)
{
	return make_boolean(equal(args[0], args[1]));
}

const struct primitive list_primitives[] = {
	{ "cons", make_pair, 2, 2 },
	{ "car", first, 1, 1 },
	{ "cdr", rest, 1, 1 },
	{ "set-car!", set_first, 2, 2 },
	{ "set-cdr!", set_rest, 2, 2 },
	{ "list", list, 0, ANY },
	{ "length", length, 1, 1 },
	{ "reverse", reverse, 1, 1 },
	{ "append-reverse", reverse, 2, 2 },
	{ "pair?", test_pair, 1, 1 },
	{ "null?", test_null, 1, 1 },
	{ "not", test_false, 1, 1 },
	{ "eq?", test_same, 2, 2 },
	{ "eqv?", test_same, 2, 2 },
	{ "equal?", test_equal, 2, 2 },
	{},
};
