// SPDX-License-Identifier: GPL-2.0
/*
 * The shadow of the finalization queue: each request is answered once, with an intact object.
 */
#include "shadow.h"

#define INSPECTED_LEVELS 3

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static struct shadow **entry_for(uint64_t id)
{
	return &world.finalizable[id / 16 % NR_FINALIZERS];
}

void request_finalization(struct mutator *self, struct value value)
{
	struct shadow **entry = entry_for(value.edge.target->id);

	pthread_mutex_lock(&table_lock);
	if (!*entry) {
		*entry = value.edge.target;
		if (gch_finalize(gc.heap, start_of(value))) {
			CHECK_EQ(EINVAL, errno);
			DAMAGE("%p, which is to be finalized, is no object", value.pointer);
		}
	}
	pthread_mutex_unlock(&table_lock);
}

/* What a queued object points to must have been kept too. */
static void inspect(struct value value, unsigned int levels)
{
	struct shadow *shadow = value.edge.target;

	if (!shadow || !levels || is_reference(shadow))
		return;
	for (unsigned int i = 0; i < shadow->nr_edges; i++)
		inspect(load(slot_of(value, i), &shadow->edges[i]), levels - 1);
}

struct value take_finalized(struct mutator *self)
{
	uint64_t *words = gch_next_finalized(self->thread);
	struct value value = { .pointer = (char *)words };
	struct shadow **entry;

	if (!words)
		return value;
	entry = entry_for(words[0]);
	pthread_mutex_lock(&table_lock);
	if (!*entry || (*entry)->id != words[0])
		DAMAGE("object %#lx at %p was queued without a request", words[0], words);
	value.edge.target = *entry;
	*entry = NULL;
	pthread_mutex_unlock(&table_lock);
	value.edge.target->finalized = true;
	world.totals.finalized++;
	inspect(check_value(value), INSPECTED_LEVELS);
	return value;
}

void check_not_finalized(struct value value)
{
	struct shadow *shadow = value.edge.target;

	if (shadow && shadow->finalized && !shadow->revived)
		DAMAGE("object %#lx at %p was finalized, yet is reachable", shadow->id,
		       value.pointer);
}
