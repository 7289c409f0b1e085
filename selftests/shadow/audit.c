// SPDX-License-Identifier: GPL-2.0
/*
 * The audit between rounds, while nobody mutates: work out from the shadows alone what must be
 * alive and what must be dead, then hold the heap to it.
 */
#include "shadow.h"

/* Above this many live bytes the run sheds roots. */
#define CROWD (3 * MIB)

struct stack {
	struct value *values;
	size_t count, room;
};

static void push(struct stack *stack, struct value value)
{
	if (stack->count == stack->room) {
		stack->room = 2 * stack->room + 256;
		stack->values = realloc(stack->values, stack->room * sizeof(value));
		CHECK(stack->values);
	}
	stack->values[stack->count++] = value;
}

static bool is_marked(const struct shadow *shadow, enum mark mark)
{
	return shadow && shadow->marks[mark] == world.round;
}

/* The marked shadows, in the order that they were found. */
struct trace {
	enum mark mark;
	struct stack found;
	size_t scanned;
};

static void reach(struct trace *trace, struct shadow *shadow)
{
	if (!shadow || is_marked(shadow, trace->mark))
		return;
	shadow->marks[trace->mark] = world.round;
	push(&trace->found, (struct value){ .edge.target = shadow });
}

static void reach_roots(struct trace *trace)
{
	for (size_t i = 0; i < NR_GLOBALS; i++)
		reach(trace, world.global_edges[i].target);
	for (struct mutator *m = world.mutators; m < world.mutators + world.nr_mutators; m++) {
		for (size_t i = 0; i < NR_REGISTERS; i++)
			reach(trace, m->registers[i].edge.target);
		for (size_t i = 0; i < NR_SPARES; i++)
			reach(trace, m->spare_edges[i].target);
		for (size_t i = 0; i < NR_PINS; i++)
			reach(trace, m->pins[i].shadow);
	}
	for (size_t i = 0; i < NR_FINALIZERS && trace->mark == KNOWN; i++)
		reach(trace, world.finalizable[i]);
}

static void scan(struct trace *trace, struct shadow *shadow)
{
	if (is_reference(shadow) && trace->mark != KNOWN &&
	    !(shadow->kind == SOFT && trace->mark == POSSIBLE))
		return;
	for (unsigned int i = 0; i < shadow->nr_edges; i++)
		reach(trace, shadow->edges[i].target);
}

static void reach_ephemeron_values(struct trace *trace)
{
	for (size_t i = 0; i < trace->scanned; i++) {
		struct shadow *shadow = trace->found.values[i].edge.target, *key;

		if (shadow->kind != EPHEMERON)
			continue;
		key = shadow->edges[0].target;
		if (is_marked(key, trace->mark) && !(key->revived && trace->mark == STRONG))
			reach(trace, shadow->edges[1].target);
	}
}

/* Returns the bytes that were marked. */
static size_t mark_from_roots(enum mark mark)
{
	struct trace trace = { .mark = mark };
	size_t bytes = 0;

	reach_roots(&trace);
	while (trace.scanned < trace.found.count) {
		struct shadow *shadow = trace.found.values[trace.scanned++].edge.target;

		bytes += 8 * shadow->words + 16;
		scan(&trace, shadow);
		if (trace.scanned == trace.found.count)
			reach_ephemeron_values(&trace);
	}
	free(trace.found.values);
	return bytes;
}

void mark_shadows(void)
{
	mark_from_roots(STRONG);
	mark_from_roots(KNOWN);
	world.crowded = mark_from_roots(POSSIBLE) > CROWD;
	for (size_t i = 0; i < NR_FINALIZERS && world.exact; i++)
		if (world.finalizable[i] && !is_marked(world.finalizable[i], POSSIBLE))
			DAMAGE("object %#lx is dead, but was not queued", world.finalizable[i]->id);
}

static void visit(struct stack *stack, struct value value)
{
	check_not_finalized(check_value(value));
	if (value.pointer &&
	    atomic_exchange(&value.edge.target->compared, world.round) != world.round)
		push(stack, value);
}

static void note_cleared(struct shadow *shadow)
{
	struct shadow *target = shadow->edges[0].target;

	if (!target)
		return;
	if (is_marked(target, STRONG) && (!target->revived || shadow->kind == PHANTOM))
		DAMAGE("reference %#lx (kind %d) was cleared, but object %#lx is alive", shadow->id,
		       shadow->kind, target->id);
	memset(shadow->edges, 0, 2 * sizeof(*shadow->edges));
	world.totals.cleared++;
}

static void compare_reference(struct stack *stack, gch_ref *ref, struct shadow *shadow)
{
	struct shadow *target = shadow->edges[0].target;

	if (gch_ref_cleared(gc.heap, ref)) {
		note_cleared(shadow);
		return;
	}
	if (!target)
		DAMAGE("reference %#lx (kind %d) was cleared, and now is not", shadow->id,
		       shadow->kind);
	if (world.exact && !is_marked(target, POSSIBLE))
		DAMAGE("reference %#lx (kind %d) was not cleared, but object %#lx is dead",
		       shadow->id, shadow->kind, target->id);
	if (shadow->kind == PHANTOM || !is_marked(target, STRONG) || target->revived)
		return;
	visit(stack, (struct value){ gch_ref_get(gc.heap, ref), shadow->edges[0] });
	if (shadow->kind == EPHEMERON)
		visit(stack, (struct value){ gch_ephemeron_value(gc.heap, ref), shadow->edges[1] });
}

static void compare_object(struct stack *stack, struct value value)
{
	struct shadow *shadow = value.edge.target;

	if (is_reference(shadow)) {
		compare_reference(stack, (gch_ref *)value.pointer, shadow);
		return;
	}
	for (unsigned int i = 0; i < shadow->nr_edges; i++)
		visit(stack, (struct value){ *slot_of(value, i), shadow->edges[i] });
}

/* A blocked thread's roots may be stale, so each thread starts from its own. */
void compare_graph(struct mutator *self)
{
	struct stack stack = { 0 };
	size_t compared = 0;

	for (size_t i = 0; i < NR_REGISTERS; i++)
		visit(&stack, self->registers[i]);
	for (size_t i = 0; i < NR_SPARES; i++)
		visit(&stack, (struct value){ self->spares[i], self->spare_edges[i] });
	for (size_t i = self - world.mutators; i < NR_GLOBALS; i += world.nr_mutators)
		visit(&stack, (struct value){ world.globals[i], world.global_edges[i] });
	for (; stack.count; compared++)
		compare_object(&stack, stack.values[--stack.count]);
	free(stack.values);
	world.totals.compared += compared;
}

static void revive(struct shadow *first)
{
	struct trace trace = { .mark = STRONG };

	reach(&trace, first);
	while (trace.scanned < trace.found.count) {
		struct shadow *shadow = trace.found.values[trace.scanned++].edge.target;

		shadow->revived = true;
		for (unsigned int i = 0; i < shadow->nr_edges; i++)
			reach(&trace, shadow->edges[i].target);
	}
	free(trace.found.values);
}

/* Only here is it known which objects a finalizer would bring back. */
void resurrect(struct mutator *self)
{
	size_t index = below(self, NR_GLOBALS);
	struct value value = take_finalized(self);

	if (!value.pointer)
		return;
	revive(value.edge.target);
	exchange(&world.globals[index], &world.global_edges[index], value);
	world.totals.revived++;
}

void free_shadows(struct mutator *self)
{
	for (struct shadow **link = &self->made, *shadow; (shadow = *link);) {
		if (is_marked(shadow, KNOWN)) {
			link = &shadow->next;
		} else {
			*link = shadow->next;
			free(shadow);
		}
	}
}
