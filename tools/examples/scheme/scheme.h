/* SPDX-License-Identifier: MIT */
/*
 * A small Scheme on gcheap. A value is one word, and its low three bits say what it is:
 *
 *   000  an object; gch_type_of() tells which kind     xx1  an integer
 *   100  a pair                                        010  a primitive, in static memory
 *                                                      110  a constant or a character
 *
 * The heap is opened with tags=0:4, so the collector follows only the two on the left.
 *
 * A function that is marked "moves" may move objects. It roots its own arguments, and its caller
 * roots whatever else it needs afterwards, with GCH_ROOTS() or on the value stack.
 */
#ifndef SCHEME_H
#define SCHEME_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <gcheap.h>

typedef uintptr_t value;

#define TAG_MASK      7
#define PAIR_TAG      4
#define PRIMITIVE_TAG 2
#define CONSTANT_TAG  0x06
#define CHARACTER_TAG 0x0e
#define CONSTANT(n)   ((value)(n) << 8 | CONSTANT_TAG)

#define UNBOUND	      ((value)0) /* what a new slot holds */
#define FALSE	      CONSTANT(0)
#define TRUE	      CONSTANT(1)
#define NIL	      CONSTANT(2)
#define NOTHING	      CONSTANT(3)
#define END_OF_FILE   CONSTANT(4)
#define OUT_OF_MEMORY CONSTANT(5) /* a condition that takes no memory to raise */

#define INTEGER_MAX (INTPTR_MAX / 2)
#define INTEGER_MIN (INTPTR_MIN / 2)

enum kind {
	SYMBOL,
	STRING,
	VECTOR,
	CLOSURE,
	TABLE,
	PORT,
	NR_KINDS
};

struct pair {
	value car, cdr;
};

/* Addresses change, so each object starts with a number that stands for it in tables. */
struct object {
	uint64_t id;
};

struct symbol {
	struct object object;
	value global;
	struct symbol *next;
	const struct form *form; /* if it is a keyword */
	char name[];
};

/* Its length counts a NUL at the end. */
struct string {
	struct object object;
	char text[];
};

struct vector {
	struct object object;
	value items[];
};

struct closure {
	struct object object;
	struct node *lambda;
	struct frame *frame;
};

struct table {
	struct object object;
	value *buckets;
	size_t count;
	bool weak;
};

struct port {
	struct object object;
	FILE *file; /* NULL once closed */
	bool input;
};

/* The variables of one call or one let. */
struct frame {
	struct frame *parent;
	value slots[];
};

enum operation {
	OP_CONSTANT,   /* items: the value */
	OP_LOCAL,      /* the name; at depth and index */
	OP_GLOBAL,     /* the symbol */
	OP_SET_LOCAL,  /* the name and the expression; at depth and index */
	OP_SET_GLOBAL, /* the symbol and the expression */
	OP_DEFINE,     /* likewise */
	OP_IF,	       /* the test and two branches */
	OP_AND,	       /* expressions */
	OP_OR,	       /* expressions */
	OP_SEQUENCE,   /* expressions */
	OP_LAMBDA,     /* the body and a name; has required, rest and size */
	OP_LOOP,       /* a lambda, which sees itself in a frame of one slot */
	OP_LET,	       /* the initial values, then the body; has size */
	OP_CALL,       /* the procedure, then the arguments */
};

/* A compiled expression. */
struct node {
	enum operation operation;
	int count; /* of items */
	int depth, index;
	int required, size;
	bool rest;
	value items[];
};

/* Its arguments lie on the value stack, so they are roots. */
struct primitive {
	const char *name;
	value (*call)(value *args, int count);
	int least, most;
};

#define ANY INT32_MAX

/* Each table ends with a NULL name. */
extern const struct primitive number_primitives[], list_primitives[], array_primitives[],
	table_primitives[], port_primitives[], control_primitives[];

extern gch_heap *heap;
extern gch_thread *thread;
extern gch_type types[NR_KINDS], pair_type, frame_type, node_type;

static inline bool is_integer(value v)
{
	return v & 1;
}

static inline value make_integer(intptr_t n)
{
	return (value)n << 1 | 1;
}

static inline bool is_character(value v)
{
	return (v & 0xff) == CHARACTER_TAG;
}

static inline value make_character(unsigned char c)
{
	return (value)c << 8 | CHARACTER_TAG;
}

static inline value make_boolean(bool b)
{
	return b ? TRUE : FALSE;
}

static inline bool is_pair(value v)
{
	return (v & TAG_MASK) == PAIR_TAG;
}

static inline bool is_primitive(value v)
{
	return (v & TAG_MASK) == PRIMITIVE_TAG;
}

static inline const struct primitive *primitive_of(value v)
{
	return (const struct primitive *)(v - PRIMITIVE_TAG);
}

static inline bool is_a(value v, enum kind kind)
{
	return !(v & TAG_MASK) && gch_type_of((void *)v) == types[kind];
}

/* control.c: the value stack, and errors */

#define STACK_SIZE (1 << 20)

extern struct gch_range stack;
extern uintptr_t c_stack_limit;

void init_control(void);
/** fail() - raise the list of @message and @irritant, which may be UNBOUND */
_Noreturn void fail(const char *message, value irritant);
_Noreturn void raise_condition(value condition);
/** attempt() - moves: *@result is what @body returns, or on false the condition that it raised */
bool attempt(value (*body)(value argument), value argument, value *result);

static inline value *stack_top(void)
{
	return (value *)stack.base + stack.count;
}

static inline void push(value v)
{
	if (stack.count == STACK_SIZE)
		fail("stack overflow", UNBOUND);
	*stack_top() = v;
	stack.count++;
}

static inline void check_depth(void)
{
	if ((uintptr_t)__builtin_frame_address(0) < c_stack_limit)
		fail("stack overflow", UNBOUND);
}

/* object.c: making objects (all of which moves), and checked access */

void init_objects(void);
value cons(value first, value rest);
/** pop_list() - a list of the top @count values of the stack, ending in @tail */
value pop_list(size_t count, value tail);
/** make_string() - @text is outside the heap, or NULL for zeros */
value make_string(const char *text, size_t length);
value intern(const char *name);

void *expect(value v, enum kind kind);
size_t string_length(value string);
size_t list_length(value list);
uint64_t hash_text(const char *text, size_t length);
bool equal(value a, value b);

static inline void *or_out_of_memory(void *object)
{
	if (!object)
		raise_condition(OUT_OF_MEMORY);
	return object;
}

static inline void *allocate(gch_type type)
{
	return or_out_of_memory(gch_alloc(thread, type));
}

static inline void *allocate_array(gch_type type, size_t count)
{
	return or_out_of_memory(gch_alloc_array(thread, type, count));
}

static inline struct pair *pair_of(value v)
{
	if (!is_pair(v))
		fail("not a pair:", v);
	return (struct pair *)(v - PAIR_TAG);
}

static inline value car(value v)
{
	return pair_of(v)->car;
}

static inline value cdr(value v)
{
	return pair_of(v)->cdr;
}

static inline intptr_t integer_of(value v)
{
	if (!is_integer(v))
		fail("not an integer:", v);
	return (intptr_t)v >> 1;
}

/* The rest. All but find_form(), parse_integer() and print() move. */

value read_datum(FILE *file);
bool parse_integer(const char *text, value *integer);
void print(FILE *file, value v, bool quoted);
const struct form *find_form(const char *name);
value evaluate(value expression);
struct node *compile_toplevel(value expression);
value apply(value procedure, value arguments);
/** load_builtin() - the primitive or library procedure that @symbol names, which it is bound to */
value load_builtin(value symbol);
void close_dead_ports(void);

#endif
