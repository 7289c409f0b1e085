// SPDX-License-Identifier: MIT
/* Finalizers: deciding in the last pause which are due, in each of the orderings, and running them. */
#include "threads.h"

#include <gc/javaxfc.h>

enum ordering {
	AFTER_REFERRERS, /* what the object points to waits for a later cycle */
	IGNORE_SELF,	 /* the same, but it may point to itself */
	NO_ORDER,
	UNREACHABLE, /* like the first, and it waits for NO_ORDER objects that point to it too */
};

struct finalizer {
	void *object;
	GC_finalization_proc finalize;
	void *data;
	enum ordering ordering;
};

int GC_finalize_on_demand;
int GC_java_finalization = 1;
GC_finalizer_notifier_proc GC_finalizer_notifier;

static GC_await_finalize_proc await_finalize;
static struct lgc_map registered = LGC_MAP(struct finalizer);
static struct lgc_vector queue = LGC_VECTOR(struct finalizer);
static size_t queue_head, first_of_cycle;
static atomic_bool any_queued, notice_due;

LGC_SETTING(int, finalize_on_demand, GC_finalize_on_demand);
LGC_SETTING(int, java_finalization, GC_java_finalization);
LGC_LOCKED_SETTING(GC_finalizer_notifier_proc, finalizer_notifier, GC_finalizer_notifier);
LGC_LOCKED_SETTING(GC_await_finalize_proc, await_finalize_proc, await_finalize);

/* Gives the finalizer that was replaced, in @finalizer; false if there is no memory. */
static bool exchange(struct finalizer *finalizer)
{
	struct finalizer *known = lgc_map_find(&registered, finalizer->object), old = {};

	if (known) {
		old = *known;
		*known = *finalizer;
		if (!finalizer->finalize)
			lgc_map_remove(&registered, known);
	} else if (finalizer->finalize && lgc_in_heap(finalizer->object) &&
		   !lgc_map_add(&registered, finalizer)) {
		return false;
	}
	*finalizer = old;
	return true;
}

static void register_finalizer(struct finalizer finalizer, GC_finalization_proc *old_finalize,
			       void **old_data)
{
	GC_alloc_lock();
	if (exchange(&finalizer)) {
		if (old_finalize)
			*old_finalize = finalizer.finalize;
		if (old_data)
			*old_data = finalizer.data;
	}
	GC_alloc_unlock();
}

void GC_register_finalizer(void *object, GC_finalization_proc finalize, void *data,
			   GC_finalization_proc *old_finalize, void **old_data)
{
	register_finalizer((struct finalizer){ object, finalize, data, AFTER_REFERRERS },
			   old_finalize, old_data);
}

void GC_register_finalizer_ignore_self(void *object, GC_finalization_proc finalize, void *data,
				       GC_finalization_proc *old_finalize, void **old_data)
{
	register_finalizer((struct finalizer){ object, finalize, data, IGNORE_SELF }, old_finalize,
			   old_data);
}

void GC_register_finalizer_no_order(void *object, GC_finalization_proc finalize, void *data,
				    GC_finalization_proc *old_finalize, void **old_data)
{
	register_finalizer((struct finalizer){ object, finalize, data, NO_ORDER }, old_finalize,
			   old_data);
}

void GC_register_finalizer_unreachable(void *object, GC_finalization_proc finalize, void *data,
				       GC_finalization_proc *old_finalize, void **old_data)
{
	register_finalizer((struct finalizer){ object, finalize, data, UNREACHABLE }, old_finalize,
			   old_data);
}

static void mark_queue_from(size_t first)
{
	for (size_t i = first; i < queue.count; i++) {
		const struct finalizer *finalizer = lgc_vector_at(&queue, i);

		lgc_mark(finalizer->object);
		lgc_mark(finalizer->data);
	}
}

void lgc_scan_finalizer_roots(void)
{
	for (size_t i = 0; i < registered.items.count; i++)
		lgc_mark(((struct finalizer *)lgc_vector_at(&registered.items, i))->data);
	mark_queue_from(queue_head);
}

static void hold_back_referents(struct lgc_map *map, void *item)
{
	const struct finalizer *finalizer = item;

	if (finalizer->ordering != NO_ORDER)
		lgc_scan_object(finalizer->object, finalizer->ordering == IGNORE_SELF);
}

static void enqueue(struct lgc_map *map, void *item)
{
	if (!lgc_vector_add(&queue, item))
		lgc_die("no memory to queue a finalizer");
	lgc_map_remove(map, item);
	any_queued = true;
}

static void enqueue_unless_last(struct lgc_map *map, void *item)
{
	if (((struct finalizer *)item)->ordering != UNREACHABLE)
		enqueue(map, item);
}

static void enqueue_and_revive(void (*choose)(struct lgc_map *map, void *item))
{
	size_t first = queue.count;

	lgc_visit_unmarked(&registered, offsetof(struct finalizer, object), choose);
	mark_queue_from(first);
	lgc_drain();
}

void lgc_queue_finalizers(void)
{
	first_of_cycle = queue.count;
	if (!registered.items.count)
		return;
	lgc_visit_unmarked(&registered, offsetof(struct finalizer, object), hold_back_referents);
	lgc_drain();
	enqueue_and_revive(enqueue_unless_last);
	enqueue_and_revive(enqueue);
}

void lgc_announce_finalizers(void)
{
	for (size_t i = first_of_cycle; await_finalize && i < queue.count; i++)
		await_finalize(((struct finalizer *)lgc_vector_at(&queue, i))->object);
	notice_due = true;
}

int GC_should_invoke_finalizers(void)
{
	return any_queued;
}

static bool dequeue(struct finalizer *finalizer)
{
	bool found;

	GC_alloc_lock();
	found = queue_head < queue.count;
	if (found)
		*finalizer = *(struct finalizer *)lgc_vector_at(&queue, queue_head++);
	if (queue_head == queue.count) {
		queue_head = 0;
		queue.count = 0;
		any_queued = false;
	}
	GC_alloc_unlock();
	return found;
}

int GC_invoke_finalizers(void)
{
	struct finalizer finalizer;
	int count = 0;

	lgc_enter();
	for (; dequeue(&finalizer); count++)
		finalizer.finalize(finalizer.object, finalizer.data);
	return count;
}

/*
 * A finalizer that allocates does not start the next within its cycle, and each level of nesting
 * waits for twice as many. It is no flag, since a finalizer may leave by longjmp().
 */
static void finalize_unasked(struct lgc_thread *self)
{
	unsigned int depth = self->finalizing;

	self->finalized_in = GC_gc_no;
	if (++self->skipped < 1U << depth)
		return;
	self->skipped = 0;
	self->finalizing = depth + 1;
	GC_invoke_finalizers();
	self->finalizing = 0;
}

void lgc_dispatch_finalizers(void)
{
	GC_finalizer_notifier_proc notify = GC_finalizer_notifier;
	struct lgc_thread *self = lgc_self;

	if (!any_queued)
		return;
	if (GC_finalize_on_demand) {
		if (notify && notice_due && atomic_exchange(&notice_due, false))
			notify();
	} else if (self->finalized_in != GC_gc_no) {
		finalize_unasked(self);
	}
}

void GC_finalize_all(void)
{
	do {
		GC_alloc_lock();
		while (registered.items.count)
			enqueue(&registered,
				lgc_vector_at(&registered.items, registered.items.count - 1));
		GC_alloc_unlock();
	} while (GC_invoke_finalizers());
}
