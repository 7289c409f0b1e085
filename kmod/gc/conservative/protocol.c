// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Conservative heaps, whose library finds the roots, stops the threads and scans some objects itself.
 * The cycle stands at one verb while the library works, and does the jobs that it is handed.
 */
#include "conservative.h"

#define NO_OP	      GCHEAP_NR_TRACE_OPS
#define HEAD_START_NS (200 * NSEC_PER_USEC)

int gc_conservative_init(struct gc_heap *heap)
{
	heap->conservative = gc_alloc(heap, sizeof(*heap->conservative));
	if (!heap->conservative)
		return -ENOMEM;
	mutex_init(&heap->conservative->lock);
	return 0;
}

void gc_conservative_destroy(struct gc_heap *heap)
{
	gc_free(heap, heap->conservative, sizeof(*heap->conservative));
}

static void set_request(struct gc_heap *heap, u32 request)
{
	/* Pairs with the acquire in gc_answer(), which the library may call once it is told. */
	smp_store_release(&heap->conservative->request, request);
	gc_await_program(heap, request);
	gc_tell(heap, client_request, request);
	gc_wake_waiters(heap);
}

static void finish_op(struct gc_heap *heap)
{
	/* Pairs with the acquire in op_is_done(). */
	smp_store_release(&heap->conservative->op, NO_OP);
	gc_wake_waiters(heap);
}

static enum gc_outcome ask(struct gc_heap *heap, u32 request)
{
	/* Pairs with the release in run_op(). */
	u32 op = smp_load_acquire(&heap->conservative->op);

	if (!heap->conservative->request) {
		WRITE_ONCE(heap->conservative->op, NO_OP);
		set_request(heap, request);
		return GC_WAIT;
	}
	if (op != GCHEAP_TRACE_DONE)
		return op == NO_OP ? GC_WAIT : GC_NEXT;
	if (request == GCHEAP_CLIENT_FINISH)
		gc_finish_marking(heap);
	set_request(heap, GCHEAP_CLIENT_NONE);
	finish_op(heap);
	return GC_SKIP;
}

static enum gc_outcome ask_for_roots(struct gc_heap *heap)
{
	return ask(heap, GCHEAP_CLIENT_ROOTS);
}

static enum gc_outcome ask_to_finish(struct gc_heap *heap)
{
	return ask(heap, GCHEAP_CLIENT_FINISH);
}

static void rescan(struct gc_worker *worker, struct gc_region *region)
{
	if (READ_ONCE(worker->heap->conservative->op) == GCHEAP_TRACE_RESCAN)
		gc_rescan_dirty(worker, region);
}

static enum gc_slice drain(struct gc_worker *worker)
{
	return READ_ONCE(worker->heap->conservative->op) == GCHEAP_TRACE_DRAIN ?
		       gc_mark_until_deadline(worker) :
		       GC_IDLE;
}

static enum gc_outcome end_op(struct gc_heap *heap)
{
	finish_op(heap);
	return GC_AGAIN;
}

const struct gc_verb gc_ask_for_roots = { ask_for_roots, rescan, drain, end_op };
const struct gc_verb gc_ask_to_finish = { ask_to_finish, rescan, drain, end_op };

static int op_is_done(struct gc_heap *heap, const struct gc_waiter *waiter)
{
	/* Pairs with the release in finish_op(). */
	return smp_load_acquire(&heap->conservative->op) == NO_OP;
}

/* Once it is handed over an operation is seen through, since a restart could not tell if it had run. */
static int run_op(struct gc_heap *heap, u32 op)
{
	struct gc_waiter waiter = { .is_over = op_is_done, .help = GC_HELP_KILLABLY };

	/* Pairs with the acquire in ask(). */
	smp_store_release(&heap->conservative->op, op);
	gc_changed(heap);
	return gc_wait(heap, &waiter);
}

static int drain_until(struct gc_heap *heap, u64 deadline_ns)
{
	if (gc_trace_is_done(heap, gc_main_trace(heap)))
		return 0;
	gc_set_mark_deadline(heap, deadline_ns);
	return run_op(heap, GCHEAP_TRACE_DRAIN);
}

static int give_objects(struct gc_heap *heap, struct gcheap_trace *trace)
{
	u64 __user *out = u64_to_user_ptr(trace->address);
	u64 *batch = heap->conservative->batch, given = 0;
	size_t count;

	do {
		count = gc_take_foreign(heap, batch,
					min_t(u64, trace->count - given, GC_WORD_BATCH));
		if (count && copy_to_user(out + given, batch, count * sizeof(u64)))
			return -EFAULT;
		given += count;
		cond_resched();
	} while (count);
	trace->count = given;
	return 0;
}

static void zero_unmarked(struct gc_heap *heap, u64 *words, u32 count)
{
	struct gc_colours colours = gc_colours(heap);

	for (u32 i = 0; i < count; i++) {
		struct gc_object object;

		if (!gc_is_reference(&colours, words[i]))
			continue;
		object = gc_object_at(heap, gc_resolve(&colours, words[i]));
		if (!object.block || !test_bit(object.cell, object.block->marks))
			words[i] = 0;
	}
}

/* Static data can hold pointers by the hundred thousand, so they are copied a batch at a time. */
static int take_words(struct gc_heap *heap, const struct gcheap_trace *trace)
{
	u64 __user *words = u64_to_user_ptr(trace->address);
	u64 *batch = heap->conservative->batch;
	int error = trace->count > GCHEAP_MAX_HEAP / 8 ? -E2BIG : 0;

	for (u64 done = 0; !error && done < trace->count; done += GC_WORD_BATCH) {
		u32 count = min_t(u64, trace->count - done, GC_WORD_BATCH);

		if (copy_from_user(batch, words + done, count * sizeof(u64)))
			return -EFAULT;
		if (trace->op == GCHEAP_TRACE_ROOTS) {
			gc_shade_words(heap, gc_main_trace(heap), batch, count);
		} else {
			zero_unmarked(heap, batch, count);
			if (copy_to_user(words + done, batch, count * sizeof(u64)))
				return -EFAULT;
		}
		error = gc_breathe(heap);
	}
	return error;
}

static int run(struct gc_heap *heap, struct gcheap_trace *trace)
{
	switch (trace->op) {
	case GCHEAP_TRACE_ROOTS:
	case GCHEAP_TRACE_QUERY:
		return take_words(heap, trace);
	case GCHEAP_TRACE_DRAIN:
		return drain_until(heap, U64_MAX) ?: give_objects(heap, trace);
	case GCHEAP_TRACE_DONE:
		/* A program that unlinks what its roots point to would cut the marker off at once. */
		if (READ_ONCE(heap->conservative->request) == GCHEAP_CLIENT_ROOTS)
			return drain_until(heap, ktime_get_ns() + HEAD_START_NS) ?:
				       run_op(heap, trace->op);
		return run_op(heap, trace->op);
	default:
		return run_op(heap, trace->op);
	}
}

int gc_answer(struct gc_heap *heap, struct gcheap_trace *trace)
{
	int error;

	if (!heap->conservative || trace->flags || trace->op >= GCHEAP_NR_TRACE_OPS)
		return -EINVAL;
	if (mutex_lock_killable(&heap->conservative->lock))
		return -EINTR;
	/* Pairs with the release in set_request(). */
	error = smp_load_acquire(&heap->conservative->request) ? run(heap, trace) : -EINVAL;
	mutex_unlock(&heap->conservative->lock);
	return error;
}
