// SPDX-License-Identifier: GPL-2.0
/*
 * The random steps. Each works on a thread's registers, and the globals are how objects pass from
 * one thread to another. A struct value outside a register does not last across a safepoint.
 */
#include <sched.h>

#include "shadow.h"

static const struct value nothing;

static struct value *any_register(struct mutator *self)
{
	return &self->registers[below(self, self->range.count)];
}

static void keep(struct mutator *self, struct value value)
{
	check_not_finalized(value);
	if (value.pointer)
		*any_register(self) = value;
}

/* A register's value, if it is an ordinary object. */
static bool pick_object(struct mutator *self, struct value *value)
{
	*value = check_value(*any_register(self));
	return value->pointer && !is_reference(value->edge.target);
}

static bool pick_slot(struct mutator *self, void ***slot, struct edge **edge)
{
	struct value holder;
	unsigned int index;

	if (!pick_object(self, &holder) || !holder.edge.target->nr_edges)
		return false;
	index = below(self, holder.edge.target->nr_edges);
	*slot = slot_of(holder, index);
	*edge = &holder.edge.target->edges[index];
	return true;
}

static void step_new(struct mutator *self)
{
	keep(self, make_object(self));
}

/* The child is then reachable only through its parent, which a frame holds meanwhile. */
static void step_new_child(struct mutator *self)
{
	struct value parent, child;

	if (!pick_object(self, &parent) || !parent.edge.target->nr_edges)
		return;
	GCH_ROOTS(self->thread, &parent.pointer);
	child = make_object(self);
	unsigned int index = below(self, parent.edge.target->nr_edges);

	exchange(slot_of(parent, index), &parent.edge.target->edges[index], child);
}

static void step_new_reference(struct mutator *self)
{
	enum kind kind = SOFT + below(self, 4);
	struct value target, value = *any_register(self);

	if (pick_object(self, &target))
		keep(self, make_reference(self, kind, target, value));
}

static void step_load(struct mutator *self)
{
	struct edge *edge;
	void **slot;

	if (pick_slot(self, &slot, &edge))
		keep(self, load(slot, edge));
}

static void step_store(struct mutator *self)
{
	struct edge *edge;
	void **slot;

	if (pick_slot(self, &slot, &edge))
		exchange(slot, edge, *any_register(self));
}

/* Takes an object out of the marker's way. */
static void step_steal(struct mutator *self)
{
	struct edge *edge;
	void **slot;

	if (pick_slot(self, &slot, &edge))
		keep(self, exchange(slot, edge, nothing));
}

static void step_load_global(struct mutator *self)
{
	size_t index = below(self, NR_GLOBALS);

	keep(self, load(&world.globals[index], &world.global_edges[index]));
}

/* The later globals are seldom replaced, so what they hold grows old. */
static void step_store_global(struct mutator *self)
{
	size_t index = below(self, 1 + below(self, 1 + below(self, NR_GLOBALS)));

	exchange(&world.globals[index], &world.global_edges[index], *any_register(self));
}

/* Outside a slot, even a heap address is only a number. */
static void step_stamp(struct mutator *self)
{
	struct value value;

	if (pick_object(self, &value))
		set_stamp(start_of(value), value.edge.target,
			  value.edge.target->kind == REFS ? below(self, 1 << 20) * 8 :
							    (uintptr_t)any_register(self)->pointer);
}

static void step_point_inside(struct mutator *self)
{
	struct value value;
	size_t size, offset;

	if (!pick_object(self, &value))
		return;
	size = 8 * value.edge.target->words;
	offset = below(self, 4) ? below(self, size) : size - 1;
	keep(self,
	     (struct value){ (char *)start_of(value) + offset, { value.edge.target, offset } });
}

static void step_compare(struct mutator *self)
{
	struct value one = *any_register(self), other = *any_register(self);

	if ((one.edge.target == other.edge.target) != (start_of(one) == start_of(other)))
		DAMAGE("%p and %p do not compare as their objects do", one.pointer, other.pointer);
}

static void step_follow_reference(struct mutator *self)
{
	struct value value = check_value(*any_register(self));
	struct shadow *shadow = value.edge.target;
	gch_ref *ref = (gch_ref *)value.pointer;

	if (!shadow || !is_reference(shadow))
		return;
	if (shadow->kind == EPHEMERON && below(self, 2))
		value = (struct value){ gch_ephemeron_value(gc.heap, ref), shadow->edges[1] };
	else
		value = (struct value){ gch_ref_get(gc.heap, ref), shadow->edges[0] };
	if (!value.pointer)
		return;
	CHECK(shadow->kind != PHANTOM);
	keep(self, check_value(value));
}

static void step_finalize(struct mutator *self)
{
	struct value value;

	if (pick_object(self, &value))
		request_finalization(self, value);
}

static void step_run_finalizer(struct mutator *self)
{
	take_finalized(self);
}

static void unpin(struct pin *pin)
{
	if (!pin->raw)
		return;
	check_words(pin->raw, pin->shadow);
	gch_unpin(gc.heap, pin->raw);
	*pin = (struct pin){ 0 };
}

/* Every word of a REFS object is a slot, and slots are out of bounds in the raw view. */
static void step_pin(struct mutator *self)
{
	struct pin *pin = &self->pins[below(self, NR_PINS)];
	struct value value;

	unpin(pin);
	if (!pick_object(self, &value) || value.edge.target->kind == REFS)
		return;
	*pin = (struct pin){ gch_pin(gc.heap, value.pointer), value.edge.target };
	if (!pin->raw && errno == EINVAL)
		DAMAGE("what is to be pinned is no object");
	CHECK(pin->raw);
	check_words(pin->raw, pin->shadow);
}

static void step_block(struct mutator *self)
{
	struct pin *pin = &self->pins[below(self, NR_PINS)];

	gch_block(self->thread);
	if (below(self, 4))
		sched_yield();
	else
		usleep(below(self, 300));
	if (pin->raw) {
		check_words(pin->raw, pin->shadow);
		set_stamp(pin->raw, pin->shadow, next_random(&self->random));
	}
	gch_unblock(self->thread);
}

static void step_poll(struct mutator *self)
{
	gch_poll(self->thread);
}

static void step_resize_registers(struct mutator *self)
{
	size_t count = NR_REGISTERS / 2 + below(self, NR_REGISTERS / 2 + 1);

	for (size_t i = count; i < NR_REGISTERS; i++)
		self->registers[i] = nothing;
	self->range.count = count;
}

static void remove_spares(struct mutator *self)
{
	for (size_t i = 0; i < NR_SPARES; i++)
		keep(self, exchange(&self->spares[i], &self->spare_edges[i], nothing));
	CHECK(gch_remove_roots(gc.heap, self->spares) == 0);
	self->has_spares = false;
}

static void step_toggle_spares(struct mutator *self)
{
	if (self->has_spares) {
		remove_spares(self);
		return;
	}
	for (size_t i = 0; i < NR_SPARES; i++)
		exchange(&self->spares[i], &self->spare_edges[i], *any_register(self));
	CHECK(gch_add_roots(gc.heap, self->spares, NR_SPARES) == 0);
	self->has_spares = true;
}

static const struct step {
	void (*run)(struct mutator *self);
	unsigned int weight;
	bool allocates;
} steps[] = {
	{ step_new, 80, true },		  { step_new_child, 100, true },
	{ step_new_reference, 20, true }, { step_load, 220, false },
	{ step_store, 60, false },	  { step_steal, 70, false },
	{ step_load_global, 90, false },  { step_store_global, 60, false },
	{ step_stamp, 70, false },	  { step_point_inside, 30, false },
	{ step_compare, 30, false },	  { step_follow_reference, 70, false },
	{ step_poll, 70, false },	  { step_resize_registers, 8, false },
	{ step_run_finalizer, 6, false }, { step_block, 8, false },
	{ step_finalize, 4, false },	  { step_pin, 2, false },
	{ step_toggle_spares, 2, false },
};

#define TOTAL_WEIGHT 1000

void mutate(struct mutator *self, unsigned int count, bool may_allocate)
{
	while (count--) {
		const struct step *step = steps;

		for (unsigned int dice = below(self, TOTAL_WEIGHT); dice >= step->weight; step++)
			dice -= step->weight;
		if (may_allocate || !step->allocates)
			step->run(self);
	}
}

/* Moves objects out of the heap and into the global roots, which a marking scans only as it starts. */
void hide_objects(struct mutator *self, unsigned int count)
{
	while (count--) {
		size_t index = below(self, NR_GLOBALS);
		struct value stolen = nothing;
		struct edge *edge;
		void **slot;

		step_load_global(self);
		if (pick_slot(self, &slot, &edge))
			stolen = exchange(slot, edge, nothing);
		if (stolen.pointer)
			exchange(&world.globals[index], &world.global_edges[index], stolen);
	}
}

void drop_roots(struct mutator *self)
{
	if (self->has_spares)
		remove_spares(self);
	for (size_t i = 0; i < NR_PINS; i++)
		unpin(&self->pins[i]);
	for (size_t i = 0; i < NR_REGISTERS; i++)
		self->registers[i] = nothing;
}
