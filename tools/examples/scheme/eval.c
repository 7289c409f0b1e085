// SPDX-License-Identifier: MIT
/*
 * Runs compiled expressions. A tail call replaces the node and the frame in run()'s loop, so it
 * takes no C stack. Each call allocates a frame, so a loop needs no gch_poll().
 */
#include "scheme.h"

/* What run() is working on. Both are roots. */
struct state {
	struct node *node;
	struct frame *frame;
};

static value run(struct node *node, struct frame *frame);

static struct node *child(const struct node *node, int index)
{
	return (struct node *)node->items[index];
}

static value *local_slot(const struct node *node, struct frame *frame)
{
	for (int depth = node->depth; depth; depth--)
		frame = frame->parent;
	return &frame->slots[node->index];
}

static value read_local(const struct node *node, struct frame *frame)
{
	value v = *local_slot(node, frame);

	if (v == UNBOUND)
		fail("variable used before its definition:", node->items[0]);
	return v;
}

static value read_global(value symbol)
{
	return ((struct symbol *)symbol)->global ?: load_builtin(symbol);
}

/* Most operands are leaves, which need no roots. */
static inline value value_of(struct node *node, struct frame *frame)
{
	switch (node->operation) {
	case OP_CONSTANT:
		return node->items[0];
	case OP_LOCAL:
		return read_local(node, frame);
	case OP_GLOBAL:
		return read_global(node->items[0]);
	default:
		return run(node, frame);
	}
}

static inline value operand(struct state *state, int index)
{
	return value_of(child(state->node, index), state->frame);
}

static void push_operands(struct state *state, int count)
{
	for (int i = 0; i < count; i++)
		push(operand(state, i));
}

/* Gives @state a new frame of @size slots, and pops @count values into the first of them. */
static void enter_frame(struct state *state, int size, int count)
{
	struct frame *frame = allocate_array(frame_type, size);
	const value *values = stack_top() - count;

	frame->parent = state->frame;
	for (int i = 0; i < count; i++)
		frame->slots[i] = values[i];
	stack.count -= count;
	state->frame = frame;
}

static value make_closure(struct state *state)
{
	struct closure *closure = allocate(types[CLOSURE]);

	closure->lambda = state->node;
	closure->frame = state->frame;
	return (value)closure;
}

static value make_loop(struct state *state)
{
	value closure;

	enter_frame(state, 1, 0);
	state->node = child(state->node, 0);
	closure = make_closure(state);
	state->frame->slots[0] = closure;
	return closure;
}

/* The slot's address is taken only after the operand has run, since that may move its object. */
static value assign(struct state *state)
{
	value v;

	if (state->node->operation == OP_SET_GLOBAL)
		read_global(state->node->items[0]);
	v = operand(state, 1);
	if (state->node->operation == OP_SET_LOCAL)
		*local_slot(state->node, state->frame) = v;
	else
		((struct symbol *)state->node->items[0])->global = v;
	return NOTHING;
}

static value call_primitive(const struct primitive *primitive, int count)
{
	size_t height = stack.count - count - 1;
	value result;

	if (count < primitive->least || count > primitive->most)
		fail("wrong number of arguments for", intern(primitive->name));
	result = primitive->call(stack_top() - count, count);
	stack.count = height;
	return result;
}

static void enter_closure(struct state *state, const struct closure *closure, int count)
{
	const struct node *lambda = closure->lambda;
	int required = lambda->required, size = lambda->size;
	bool rest = lambda->rest;

	if (count < required || (count > required && !rest))
		fail("wrong number of arguments for", lambda->items[1]);
	state->node = child(lambda, 0);
	state->frame = closure->frame;
	if (rest)
		push(pop_list(count - required, NIL));
	enter_frame(state, size, required + rest);
	stack.count--;
}

/* Pops a procedure and @count arguments. Returns a result, or UNBOUND if @state is to go on. */
static value call(struct state *state, int count)
{
	value procedure = stack_top()[-count - 1];

	if (is_primitive(procedure))
		return call_primitive(primitive_of(procedure), count);
	enter_closure(state, expect(procedure, CLOSURE), count);
	return UNBOUND;
}

static value continue_with(struct state *state, int index)
{
	state->node = child(state->node, index);
	return UNBOUND;
}

static value run_in_order(struct state *state, enum operation operation, int last)
{
	for (int i = 0; i < last; i++) {
		value v = operand(state, i);

		if ((operation == OP_AND && v == FALSE) || (operation == OP_OR && v != FALSE))
			return v;
	}
	return continue_with(state, last);
}

/* Returns the node's value, or UNBOUND after putting its tail in @state. */
static inline value step(struct state *state)
{
	int last = state->node->count - 1;

	switch (state->node->operation) {
	case OP_CALL:
		push_operands(state, last + 1);
		return call(state, last);
	case OP_IF:
		return continue_with(state, operand(state, 0) != FALSE ? 1 : 2);
	case OP_AND:
	case OP_OR:
	case OP_SEQUENCE:
		return run_in_order(state, state->node->operation, last);
	case OP_LET:
		push_operands(state, last);
		enter_frame(state, state->node->size, last);
		return continue_with(state, last);
	case OP_LAMBDA:
		return make_closure(state);
	case OP_LOOP:
		return make_loop(state);
	case OP_SET_LOCAL:
	case OP_SET_GLOBAL:
	case OP_DEFINE:
		return assign(state);
	default:
		return value_of(state->node, state->frame);
	}
}

static value run(struct node *node, struct frame *frame)
{
	struct state state = { node, frame };
	value result;

	GCH_ROOTS(thread, &state.node, &state.frame);
	check_depth();
	do
		result = step(&state);
	while (result == UNBOUND);
	return result;
}

value evaluate(value expression)
{
	return run(compile_toplevel(expression), NULL);
}

value apply(value procedure, value arguments)
{
	struct state state = {};
	int count = 0;
	value result;

	GCH_ROOTS(thread, &state.node, &state.frame);
	push(procedure);
	for (; arguments != NIL; arguments = cdr(arguments), count++)
		push(car(arguments));
	result = call(&state, count);
	return state.node ? run(state.node, state.frame) : result;
}
