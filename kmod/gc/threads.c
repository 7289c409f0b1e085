// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The table of attached threads.
 *
 * Between cycles a thread blocks and unblocks by writing its own record, and the table does not know.
 * A cycle begins by setting `active` and then reading the records, while a thread writes its record
 * and then reads `active`, so one of them sees the other. From then on the table is exact, and a
 * pause has no need to look at the threads that are blocked.
 */

#include "colour.h"
#include "control.h"

#define MIN_THREADS 64U

static size_t awake_bytes(u32 capacity)
{
	return BITS_TO_LONGS(capacity) * sizeof(long);
}

void gc_threads_destroy(struct gc_heap *heap)
{
	struct gc_threads *threads = &heap->threads;

	gc_free(heap, threads->table, threads->capacity * sizeof(*threads->table));
	gc_free(heap, threads->awake, awake_bytes(threads->capacity));
}

int gc_threads_reserve(struct gc_heap *heap, u32 capacity)
{
	struct gc_threads *threads = &heap->threads;
	struct gc_thread *table = gc_alloc(heap, capacity * sizeof(*table));
	unsigned long *awake = gc_alloc(heap, awake_bytes(capacity));

	if (!table || !awake) {
		gc_free(heap, table, capacity * sizeof(*table));
		gc_free(heap, awake, awake_bytes(capacity));
		return -ENOMEM;
	}
	if (threads->capacity) {
		memcpy(table, threads->table, threads->capacity * sizeof(*table));
		memcpy(awake, threads->awake, awake_bytes(threads->capacity));
	}
	gc_threads_destroy(heap);
	threads->table = table;
	threads->awake = awake;
	threads->capacity = capacity;
	return 0;
}

struct gc_thread *gc_thread(struct gc_heap *heap, u32 number)
{
	struct gc_threads *threads = &heap->threads;
	struct gc_thread *thread;

	lockdep_assert_held(&heap->lock);
	if (number - 1 >= threads->capacity)
		return NULL;
	thread = &threads->table[array_index_nospec(number - 1, threads->capacity)];
	return thread->state == GC_DETACHED ? NULL : thread;
}

void gc_set_thread_state(struct gc_heap *heap, struct gc_thread *thread, u8 state)
{
	struct gc_threads *threads = &heap->threads;
	u32 index = thread - threads->table;
	bool awake = state == GC_RUNNING || state == GC_PARKED;

	if (awake != test_bit(index, threads->awake))
		change_bit(index, threads->awake);
	WRITE_ONCE(threads->count,
		   threads->count + (thread->state == GC_DETACHED) - (state == GC_DETACHED));
	if (state == GC_DETACHED)
		threads->first_free = min(threads->first_free, index);
	WRITE_ONCE(thread->state, state);
}

int gc_read_record(struct gc_thread *thread, u32 *blocked)
{
	struct gcheap_thread __user *record = u64_to_user_ptr(thread->record);
	u32 tid;

	if (get_user(*blocked, &record->blocked) || get_user(tid, &record->tid))
		return -EFAULT;
	WRITE_ONCE(thread->tid, tid);
	return 0;
}

int gc_attach(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_thread new = { .record = word->value, .epoch = gc_colours(heap).epoch };
	struct gc_threads *threads = &heap->threads;
	u32 index, blocked;
	int error;

	if (word->value % 8 || gc_has_flag(heap, GCHEAP_CONSERVATIVE))
		return -EINVAL;
	error = gc_read_record(&new, &blocked);
	if (error)
		return error;

	guard(mutex)(&heap->roots.lock);
	guard(mutex)(&heap->lock);
	if (threads->count == GCHEAP_MAX_THREADS)
		return -E2BIG;
	if (threads->count == threads->capacity)
		error = gc_threads_reserve(heap, max(MIN_THREADS, 2 * threads->capacity));
	if (error)
		return error;
	for (index = threads->first_free; threads->table[index].state != GC_DETACHED; index++)
		;
	threads->first_free = index + 1;
	threads->table[index] = new;
	gc_set_thread_state(heap, &threads->table[index], GC_BLOCKED);
	word->value = index + 1;
	return 0;
}

int gc_detach(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_thread *thread;

	guard(mutex)(&heap->roots.lock);
	guard(mutex)(&heap->lock);
	thread = gc_thread(heap, word->thread);
	if (!thread)
		return -EINVAL;
	gc_set_thread_state(heap, thread, GC_DETACHED);
	gc_arrived(heap, thread);
	gc_wake_for_pause(heap);
	return 0;
}

void gc_set_active(struct gc_heap *heap, bool active)
{
	struct gc_threads *threads = &heap->threads;

	guard(mutex)(&heap->lock);
	if (threads->active == active)
		return;
	threads->active = active;
	gc_tell(heap, active, active);
	if (!active)
		return;
	smp_mb(); /* Pairs with the fence in the library's gch_block() and gch_unblock(). */
	for (u32 i = 0; i < threads->capacity; i++, cond_resched()) {
		struct gc_thread *thread = &threads->table[i];
		u32 blocked;

		if (thread->state == GC_DETACHED)
			continue;
		if (gc_read_record(thread, &blocked)) {
			gc_break(heap, "the record of thread %u cannot be read", thread->tid);
			return;
		}
		if (thread->state != GC_PARKED)
			gc_set_thread_state(heap, thread, blocked ? GC_BLOCKED : GC_RUNNING);
	}
}
