// SPDX-License-Identifier: GPL-2.0
/*
 * Making, reading and writing an object together with its shadow.
 */
#include "shadow.h"

#define NR_LOCKS 251

/* Words of the fixed types. A block of WIDE objects has some that lie across two pages. */
#define SMALL_WORDS 4
#define WIDE_WORDS  26
#define WIDE_STRIDE 3

static pthread_mutex_t locks[NR_LOCKS] = { [0 ... NR_LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER };

static pthread_mutex_t *lock_for(const void *address)
{
	return &locks[(uintptr_t)address / 8 % NR_LOCKS];
}

static gch_type define(const struct gch_layout *layout)
{
	gch_type type = gch_define(gc.heap, layout);

	CHECK(type);
	return type;
}

void define_types(void)
{
	static const size_t small[] = { 8, 16 }, first[] = { 0 };
	size_t wide[MAX_EDGES];

	for (size_t i = 0; i < MAX_EDGES; i++)
		wide[i] = 8 * (1 + i * WIDE_STRIDE);
	world.types[SMALL] = define(&(struct gch_layout){
		.name = "small", .size = 8 * SMALL_WORDS, .refs = small, .nrefs = 2 });
	world.types[WIDE] = define(&(struct gch_layout){
		.name = "wide", .size = 8 * WIDE_WORDS, .refs = wide, .nrefs = MAX_EDGES });
	world.types[PAIRS] = define(&(struct gch_layout){
		.name = "pairs", .size = 8, .elem_size = 16, .elem_refs = first, .nelem_refs = 1 });
	world.types[REFS] = GCHEAP_TYPE_REFS;
	world.types[BYTES] = GCHEAP_TYPE_BYTES;
	for (int kind = SOFT; kind <= EPHEMERON; kind++)
		world.types[kind] = GCHEAP_TYPE_SOFT + kind - SOFT;
}

static struct shadow *make_shadow(struct mutator *self, enum kind kind, unsigned int nr_edges)
{
	struct shadow *shadow = calloc(1, sizeof(*shadow) + nr_edges * sizeof(struct edge));

	CHECK(shadow);
	shadow->id = 16 * ++world.totals.objects;
	shadow->kind = kind;
	shadow->nr_edges = nr_edges;
	shadow->next = self->made;
	self->made = shadow;
	self->made_this_round++;
	return shadow;
}

/* Mostly short, sometimes several pages or several blocks, and now and then humongous. */
static unsigned int pick_length(struct mutator *self)
{
	unsigned int dice = below(self, 4096);

	if (dice == 0)
		return 132000 + below(self, 4000);
	if (dice < 16)
		return 3500 + below(self, 6000);
	return 3 + below(self, dice < 160 ? 1000 : 14);
}

static struct shadow *plan_array(struct mutator *self, enum kind kind)
{
	unsigned int words = pick_length(self) | (kind == PAIRS), step = kind == PAIRS ? 2 : 1;
	unsigned int slots = kind == BYTES ? 0 : (words - 1) / step - (kind == REFS);
	struct shadow *shadow = make_shadow(self, kind, slots < MAX_EDGES ? slots : MAX_EDGES);

	shadow->words = words;
	shadow->stride = slots > 1 ? (slots - 1) / (shadow->nr_edges - 1) * step : 0;
	return shadow;
}

static struct shadow *plan_object(struct mutator *self)
{
	static const enum kind kinds[] = { SMALL, SMALL, SMALL, SMALL, WIDE, PAIRS, REFS, BYTES };
	enum kind kind = kinds[below(self, 8)];
	struct shadow *shadow;

	if (kind != SMALL && kind != WIDE)
		return plan_array(self, kind);
	shadow = make_shadow(self, kind, kind == SMALL ? 2 : MAX_EDGES);
	shadow->words = kind == SMALL ? SMALL_WORDS : WIDE_WORDS;
	shadow->stride = kind == SMALL ? 1 : WIDE_STRIDE;
	return shadow;
}

static size_t length_of(const struct shadow *shadow)
{
	switch (shadow->kind) {
	case PAIRS:
		return shadow->words / 2;
	case REFS:
		return shadow->words;
	case BYTES:
		return 8 * shadow->words;
	default:
		return 0;
	}
}

static uint64_t *allocate(gch_thread *thread, const struct shadow *shadow)
{
	switch (shadow->kind) {
	case PAIRS:
		return gch_alloc_array(thread, world.types[PAIRS], length_of(shadow));
	case REFS:
		return gch_alloc_refs(thread, length_of(shadow));
	case BYTES:
		return gch_alloc_bytes(thread, length_of(shadow));
	default:
		return gch_alloc(thread, world.types[shadow->kind]);
	}
}

static void expect(const struct shadow *shadow, const void *object, const char *what,
		   uint64_t expected, uint64_t seen)
{
	if (expected != seen)
		DAMAGE("object %#lx (kind %d, %u words) at %p, offset %#lx: %s is %#lx, not %#lx",
		       shadow->id, shadow->kind, shadow->words, object, offset_of(object), what,
		       seen, expected);
}

struct value make_object(struct mutator *self)
{
	struct shadow *shadow = plan_object(self);
	uint64_t *words = allocate(self->thread, shadow);

	CHECK(words);
	for (size_t i = 0; i < shadow->words; i += i < 32 ? 1 : 509)
		expect(shadow, words, "a new word", 0, words[i]);
	words[0] = shadow->id;
	if (shadow->kind == BYTES)
		words[shadow->words / 2] = ~shadow->id;
	return check_value((struct value){ (char *)words, { shadow, 0 } });
}

struct value make_reference(struct mutator *self, enum kind kind, struct value target,
			    struct value value)
{
	struct shadow *shadow = make_shadow(self, kind, 2);
	gch_ref *ref;

	shadow->edges[0].target = target.edge.target;
	if (kind == EPHEMERON) {
		shadow->edges[1] = value.edge;
		ref = gch_ephemeron_new(self->thread, start_of(target), value.pointer);
	} else {
		ref = gch_ref_new(self->thread, start_of(target), GCH_SOFT + kind - SOFT);
	}
	CHECK(ref);
	return check_value((struct value){ (char *)ref, { shadow, 0 } });
}

void **slot_of(struct value holder, unsigned int index)
{
	return (void **)start_of(holder) + 1 + index * holder.edge.target->stride;
}

/* @words may be in the raw view. */
void check_words(const uint64_t *words, struct shadow *shadow)
{
	expect(shadow, words, "its id", shadow->id, words[0]);
	if (shadow->kind == BYTES)
		expect(shadow, words, "its middle", ~shadow->id, words[shadow->words / 2]);
	pthread_mutex_lock(lock_for(shadow));
	expect(shadow, words, "its stamp", shadow->stamp, words[shadow->words - 1]);
	pthread_mutex_unlock(lock_for(shadow));
}

void set_stamp(uint64_t *words, struct shadow *shadow, uint64_t stamp)
{
	pthread_mutex_lock(lock_for(shadow));
	shadow->stamp = stamp;
	words[shadow->words - 1] = stamp;
	pthread_mutex_unlock(lock_for(shadow));
}

struct value check_value(struct value value)
{
	struct shadow *shadow = value.edge.target;

	if (!shadow) {
		if (value.pointer)
			DAMAGE("an empty slot holds %p", value.pointer);
		return value;
	}
	expect(shadow, value.pointer, "being in the heap", true,
	       gch_colour(gc.heap, value.pointer) >= 0);
	if (!is_reference(shadow))
		check_words(start_of(value), shadow);
	expect(shadow, value.pointer, "its type", world.types[shadow->kind],
	       gch_type_of(value.pointer));
	expect(shadow, value.pointer, "its length", length_of(shadow), gch_length(start_of(value)));
	return value;
}

struct value load(void **slot, struct edge *edge)
{
	struct value value;

	pthread_mutex_lock(lock_for(edge));
	value = (struct value){ *slot, *edge };
	pthread_mutex_unlock(lock_for(edge));
	return check_value(value);
}

struct value exchange(void **slot, struct edge *edge, struct value value)
{
	struct value old;

	pthread_mutex_lock(lock_for(edge));
	old = (struct value){ __atomic_exchange_n(slot, value.pointer, __ATOMIC_RELAXED), *edge };
	*edge = value.edge;
	pthread_mutex_unlock(lock_for(edge));
	return check_value(old);
}
