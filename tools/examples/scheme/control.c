// SPDX-License-Identifier: MIT
/* The value stack, errors by longjmp(), and the primitives that steer evaluation. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "scheme.h"

#define MAX_C_STACK (64 << 20)

static value stack_slots[STACK_SIZE];
struct gch_range stack = { .base = stack_slots, .stride = sizeof(value) };
uintptr_t c_stack_limit;

static jmp_buf *handler;
static value raised; /* no root: nothing moves between longjmp() and its landing */

/* A quarter of the C stack is left for the environment, the C library and the collector. */
void init_control(void)
{
	struct rlimit limit = { .rlim_cur = MAX_C_STACK };

	getrlimit(RLIMIT_STACK, &limit);
	c_stack_limit = (uintptr_t)__builtin_frame_address(0) -
			MIN(limit.rlim_cur, MAX_C_STACK) / 4 * 3;
}

void raise_condition(value condition)
{
	raised = condition;
	longjmp(*handler, 1);
}

void fail(const char *message, value irritant)
{
	value irritants = irritant == UNBOUND ? NIL : cons(irritant, NIL);

	GCH_ROOTS(thread, &irritants);
	value text = make_string(message, strlen(message));

	raise_condition(cons(text, irritants));
}

bool attempt(value (*body)(value argument), value argument, value *result)
{
	gch_mark roots = gch_roots_save(thread);
	size_t height = stack.count;
	jmp_buf here, *outer = handler;

	if (setjmp(here)) {
		gch_roots_restore(thread, roots);
		stack.count = height;
		handler = outer;
		*result = raised;
		return false;
	}
	handler = &here;
	*result = body(argument);
	handler = outer;
	return true;
}

static value call_thunk(value thunk)
{
	return apply(thunk, NIL);
}

/* (try thunk handler) is (thunk), unless that raises a condition: then (handler condition). */
static value try(value *args, int count)
{
	value result;

	if (attempt(call_thunk, args[0], &result))
		return result;
	result = cons(result, NIL);
	return apply(args[1], result);
}

static value raise_value(value *args, int count)
{
	raise_condition(args[0]);
}

static value raise_error(value *args, int count)
{
	raise_condition(pop_list(count, NIL));
}

static value apply_to_list(value *args, int count)
{
	return apply(args[0], args[1]);
}

static value eval(value *args, int count)
{
	return evaluate(args[0]);
}

static value is_procedure(value *args, int count)
{
	return make_boolean(is_primitive(args[0]) || is_a(args[0], CLOSURE));
}

static value collect_garbage(value *args, int count)
{
	if (gch_collect(thread))
		fail(gch_error(), UNBOUND);
	close_dead_ports();
	return NOTHING;
}

static value exit_with(value *args, int count)
{
	exit(count ? (int)integer_of(args[0]) : EXIT_SUCCESS);
}

const struct primitive control_primitives[] = {
	{ "try", try, 2, 2 },
	{ "raise", raise_value, 1, 1 },
	{ "error", raise_error, 1, ANY },
	{ "apply", apply_to_list, 2, 2 },
	{ "eval", eval, 1, 1 },
	{ "procedure?", is_procedure, 1, 1 },
	{ "collect-garbage", collect_garbage, 0, 0 },
	{ "exit", exit_with, 0, 1 },
	{},
};
