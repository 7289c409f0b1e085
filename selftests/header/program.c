// SPDX-License-Identifier: GPL-2.0
/*
 * Uses every macro of the header, in the common subset of C and C++. ROOT names the argument of
 * one GCH_ROOTS(), so that header.sh can make it a wrong one.
 */
#include <gcheap.h>
#include <gcheap_debug.h>

#ifndef ROOT
#define ROOT (&list)
#endif

struct pair {
	struct pair *head, *tail;
	long number;
};

struct leaf {
	long number;
};

static long sum_sixteen(gch_thread *thread, gch_type type)
{
	struct leaf *v[16] = { NULL };
	long sum = 0;

	GCH_ROOTS(thread, &v[0], &v[1], &v[2], &v[3], &v[4], &v[5], &v[6], &v[7], &v[8], &v[9],
		  &v[10], &v[11], &v[12], &v[13], &v[14], &v[15]);
	for (int i = 0; i < 16; i++) {
		v[i] = (struct leaf *)gch_alloc(thread, type);
		v[i]->number = i;
	}
	for (int i = 0; i < 16; i++)
		sum += v[i]->number;
	return sum;
}

int main(void)
{
	gch_heap *heap = gch_open("max=64m,stress=4");
	gch_thread *thread = gch_attach(heap);
	gch_type pair = GCH_DEFINE(heap, struct pair, head, tail);
	gch_type leaf = GCH_DEFINE(heap, struct leaf);
	struct pair *list = NULL;
	const struct pair *last = NULL;
	uintptr_t word = 0;
	struct gch_range range = { &word, 1, sizeof(word) };
	struct gch_stats stats;

	GCH_ROOTS(thread, ROOT);
	GCH_ROOTS(thread, &last);
	GCH_ROOT_RANGE(thread, &range);
	list = (struct pair *)gch_alloc(thread, pair);
	last = list;
	word = (uintptr_t)list;
	gch_poll(thread);

	long sum = sum_sixteen(thread, leaf);
	int works = sum == 120 && last == list && word == (uintptr_t)list &&
		    gch_type_of(list) == pair && !gch_stats(heap, &stats) && stats.cycles > 0;

	gch_detach(thread);
	gch_close(heap);
	return !works;
}
