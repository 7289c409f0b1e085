/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tests of libgc.so.1 share. They are built with libgc's own headers, like any program.
 *
 * A conservative collector may keep an object for a stale word in a register or a stack. So a test
 * makes a crowd of objects: all of a live crowd must survive, and all but a few of a dead one die.
 */
#ifndef SELFTESTS_LIBGC_PROBE_H
#define SELFTESTS_LIBGC_PROBE_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include "../fixture.h"

#define CROWD	   200
#define STRAGGLERS 8
#define NOINLINE   __attribute__((noinline))

#define ASSERT_ALIVE(crowd) ASSERT_EQ(CROWD, survivors(crowd))
#define ASSERT_DEAD(crowd)  ASSERT_GE(STRAGGLERS, survivors(crowd))

/* Links to the members, in memory that is not scanned. */
struct crowd {
	struct node *members[CROWD];
};

static inline struct node *make_node(uint64_t id)
{
	struct node *node = GC_malloc(sizeof(*node));

	CHECK(node && !node->next && !node->other && !node->id && !node->value);
	node->id = id;
	node->value = ~id;
	return node;
}

/** make_crowd() - store pointers to new objects in @slots, @stride words apart */
static NOINLINE __attribute__((unused)) struct crowd *make_crowd(void *slots, size_t stride)
{
	struct crowd *crowd = malloc(sizeof(*crowd));

	for (size_t i = 0; i < CROWD; i++) {
		struct node *node = make_node(i);

		if (slots)
			((void *volatile *)slots)[i * stride] = node;
		crowd->members[i] = node;
		CHECK_EQ(GC_SUCCESS,
			 GC_general_register_disappearing_link((void **)&crowd->members[i], node));
	}
	return crowd;
}

/** litter() - allocate @bytes of garbage, which overwrites what was wrongly freed */
static NOINLINE __attribute__((unused)) void litter(size_t bytes)
{
	for (size_t done = 0; done < bytes; done += sizeof(struct node))
		make_node(UINT32_MAX);
}

/** litter_for() - allocate until that alone has brought about @cycles more collections */
static inline void litter_for(unsigned int cycles)
{
	GC_word until = GC_get_gc_no() + cycles;

	while (GC_get_gc_no() < until)
		litter(64 * KIB);
}

/** survivors() - collect, and count the members that are left, which must be intact */
static NOINLINE __attribute__((unused)) size_t survivors(const struct crowd *crowd)
{
	GC_word before = GC_get_gc_no();
	size_t count = 0;

	GC_gcollect();
	CHECK(GC_get_gc_no() > before);
	litter(256 * KIB);
	for (size_t i = 0; i < CROWD; i++) {
		const struct node *node = *(struct node *const volatile *)&crowd->members[i];

		CHECK(!node || (node->id == i && node->value == ~i));
		count += !!node;
	}
	return count;
}

static inline pthread_t spawn(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	CHECK_EQ(0, GC_pthread_create(&thread, NULL, body, argument));
	return thread;
}

static inline void *join(pthread_t thread)
{
	void *result;

	CHECK_EQ(0, GC_pthread_join(thread, &result));
	return result;
}

#endif
