/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A random mutator whose every object has a shadow in malloc memory. Each load is checked against
 * the shadow, and between rounds the threads stop and compare all that they can reach.
 *
 * No lock here is held across a safepoint, so waiting for one needs no gch_block().
 */
#ifndef SELFTESTS_SHADOW_H
#define SELFTESTS_SHADOW_H

#include "../lib/support.h"

#define MAX_EDGES     8
#define NR_REGISTERS  16
#define NR_SPARES     4
#define NR_PINS	      2
#define NR_GLOBALS    512
#define NR_FINALIZERS 128
#define MAX_MUTATORS  64

/* A failure that is the heap's fault, which a test can tell from any other by its message. */
#define DAMAGE_MESSAGE "the heap differs from its shadow: "
#define DAMAGE(...)    FAIL(DAMAGE_MESSAGE __VA_ARGS__)

enum kind {
	SMALL,
	WIDE,
	PAIRS,
	REFS,
	BYTES,
	SOFT,
	WEAK,
	PHANTOM,
	EPHEMERON
};

/* What a slot should hold: a pointer @offset bytes into @target's object. */
struct edge {
	struct shadow *target;
	size_t offset;
};

/* A heap pointer with its shadow. */
struct value {
	char *pointer;
	struct edge edge;
};

/*
 * The audit's marks. The collector must keep what is STRONG, may keep what is POSSIBLE, and a
 * shadow is freed unless it is KNOWN.
 */
enum mark {
	STRONG,
	POSSIBLE,
	KNOWN,
	NR_MARKS
};

/**
 * struct shadow - what an object should be like
 * @next: the next that the same mutator made
 * @id: the object's first word, which is never an address in the heap
 * @stamp: its last word, which keeps changing
 * @kind: its type
 * @words: its size
 * @stride: slot i is word 1 + i * @stride
 * @nr_edges: the slots in use; for a reference, the target and an ephemeron's value
 * @marks: the last round that gave it each enum mark
 * @compared: the last round that compared it
 * @finalized: it has come out of the finalization queue
 * @revived: a finalizer made it reachable again, so references to it may have been cleared
 * @edges: the slots' contents
 */
struct shadow {
	struct shadow *next;
	uint64_t id;
	uint64_t stamp;
	enum kind kind;
	unsigned int words;
	unsigned int stride;
	unsigned int nr_edges;
	unsigned int marks[NR_MARKS];
	atomic_uint compared;
	atomic_bool finalized;
	bool revived;
	struct edge edges[];
};

struct pin {
	uint64_t *raw;
	struct shadow *shadow;
};

/* @range covers as many registers as are in use. The spares are global roots while @has_spares. */
struct mutator {
	gch_thread *thread;
	uint64_t random;
	struct shadow *made;
	size_t made_this_round;
	struct gch_range range;
	struct value registers[NR_REGISTERS];
	bool has_spares;
	void *spares[NR_SPARES];
	struct edge spare_edges[NR_SPARES];
	struct pin pins[NR_PINS];
};

/* What a run did, for the test to see that it did something. */
struct shadow_totals {
	atomic_ulong objects, compared, cleared, finalized, revived, held;
};

extern struct world {
	gch_type types[EPHEMERON + 1];
	unsigned int round;
	bool exact;   /* this round's audit follows cycles that nothing disturbed */
	bool crowded; /* too much is alive for a cycle to be cheap */
	struct mutator mutators[MAX_MUTATORS];
	unsigned int nr_mutators;
	void *globals[NR_GLOBALS];
	struct edge global_edges[NR_GLOBALS];
	struct shadow *finalizable[NR_FINALIZERS];
	struct shadow_totals totals;
} world;

static inline uint64_t below(struct mutator *self, uint64_t limit)
{
	return next_random(&self->random) % limit;
}

static inline bool is_reference(const struct shadow *shadow)
{
	return shadow->kind >= SOFT;
}

static inline void *start_of(struct value value)
{
	return value.pointer ? value.pointer - value.edge.offset : NULL;
}

/* object.c */
void define_types(void);
struct value make_object(struct mutator *self);
struct value make_reference(struct mutator *self, enum kind kind, struct value target,
			    struct value value);
void **slot_of(struct value holder, unsigned int index);
struct value check_value(struct value value);
void check_words(const uint64_t *words, struct shadow *shadow);
void set_stamp(uint64_t *words, struct shadow *shadow, uint64_t stamp);
struct value load(void **slot, struct edge *edge);
struct value exchange(void **slot, struct edge *edge, struct value value);

/* finalize.c */
void request_finalization(struct mutator *self, struct value value);
struct value take_finalized(struct mutator *self);
void check_not_finalized(struct value value);

/* mutate.c */
void mutate(struct mutator *self, unsigned int steps, bool may_allocate);
void hide_objects(struct mutator *self, unsigned int count);
void drop_roots(struct mutator *self);

/* audit.c */
void mark_shadows(void);
void compare_graph(struct mutator *self);
void resurrect(struct mutator *self);
void free_shadows(struct mutator *self);

/** paths_not_taken() - the GCHEAP_START flags whose ways of seeing writes have yet to run */
unsigned int paths_not_taken(void);
/** run_shadow() - mutate the open heap with @threads threads until @cycles more cycles have run */
void run_shadow(uint64_t seed, unsigned int threads, uint64_t cycles);

#endif
