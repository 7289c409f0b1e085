// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The table of attached threads, and the count of system threads that would hold up a pause.
 *
 * Between cycles a thread blocks and unblocks by writing its own record, and the table does not know.
 * A cycle begins by setting `active` and then reading the records, while a thread writes its record
 * and then reads `active`, so one of them sees the other. From then on the table is exact.
 */
#include <linux/hash.h>
#include <linux/log2.h>

#include "run.h"

#define MIN_THREADS 64U
#define TID_MASK    GENMASK(21, 0) /* as the kernel has them; made-up ones cannot all share a bucket */

static size_t table_bytes(u32 capacity)
{
	return capacity * (sizeof(struct gc_thread) + sizeof(struct gc_host)) + capacity / 8;
}

void gc_threads_destroy(struct gc_heap *heap)
{
	gc_free(heap, heap->run->threads.table, table_bytes(heap->run->threads.capacity));
}

/* The link that leads to the host with this @tid, which is 0 if there is none. */
static u32 *link_to_host(struct gc_threads *threads, u32 tid)
{
	u32 *link = &threads->hosts[hash_64(tid, ilog2(threads->capacity))].bucket;

	while (*link && threads->hosts[*link - 1].tid != tid)
		link = &threads->hosts[*link - 1].next;
	return link;
}

struct gc_host *gc_find_host(struct gc_heap *heap, u32 tid)
{
	u32 number = *link_to_host(&heap->run->threads, tid);

	return number ? &heap->run->threads.hosts[number - 1] : NULL;
}

/* There are as many hosts as records, so one is always left. */
static u32 take_host(struct gc_threads *threads, u32 tid)
{
	u32 *link = link_to_host(threads, tid);
	struct gc_host *host;

	if (*link)
		return *link;
	*link = threads->unused_host;
	host = &threads->hosts[*link - 1];
	threads->unused_host = host->next;
	*host = (struct gc_host){ .tid = tid, .bucket = host->bucket };
	return *link;
}

static void drop_host_if_idle(struct gc_threads *threads, u32 number)
{
	struct gc_host *host = &threads->hosts[number - 1];

	if (host->running || host->parked)
		return;
	*link_to_host(threads, host->tid) = host->next;
	host->next = threads->unused_host;
	threads->unused_host = number;
}

static void count_host(struct gc_threads *threads, const struct gc_host *host, int sign)
{
	threads->busy_hosts += sign * gc_is_busy(host);
	threads->freezing_hosts += sign * (gc_is_busy(host) && host->freezing);
}

static void count_thread(struct gc_threads *threads, const struct gc_thread *thread, int sign)
{
	struct gc_host *host;

	if (!thread->host)
		return;
	host = &threads->hosts[thread->host - 1];
	count_host(threads, host, -1);
	host->running += sign * (thread->state == GC_RUNNING);
	host->parked += sign * (thread->state == GC_PARKED);
	host->freezing += sign * thread->freezing;
	count_host(threads, host, 1);
}

void gc_update_thread(struct gc_heap *heap, struct gc_thread *thread, u8 state, u32 tid,
		      bool freezing)
{
	struct gc_threads *threads = &heap->run->threads;
	bool awake = state == GC_RUNNING || state == GC_PARKED;

	count_thread(threads, thread, -1);
	if (thread->host && (!awake || tid != thread->tid))
		drop_host_if_idle(threads, thread->host);
	if ((state == GC_DETACHED) != (thread->state == GC_DETACHED)) {
		change_bit(thread - threads->table, threads->attached);
		WRITE_ONCE(threads->count, threads->count + (state == GC_DETACHED ? -1 : 1));
	}
	thread->host = awake ? take_host(threads, tid) : 0;
	thread->freezing = freezing;
	thread->state = state;
	WRITE_ONCE(thread->tid, tid);
	count_thread(threads, thread, 1);
}

static int reserve(struct gc_heap *heap, u32 capacity)
{
	struct gc_thread *table = gc_alloc(heap, table_bytes(capacity));
	struct gc_threads *threads = &heap->run->threads, old = *threads;
	u32 index;

	if (!table)
		return -ENOMEM;
	threads->table = table;
	threads->hosts = (struct gc_host *)(table + capacity);
	threads->attached = (unsigned long *)(threads->hosts + capacity);
	threads->capacity = capacity;
	threads->unused_host = capacity;
	for (index = 0; index < capacity; index++)
		threads->hosts[index].next = index;
	if (!old.capacity)
		return 0;
	memcpy(table, old.table, old.capacity * sizeof(*table));
	memcpy(threads->attached, old.attached, old.capacity / 8);
	gc_for_each_thread(index, heap) {
		struct gc_host *host, *was;

		if (!table[index].host)
			continue;
		was = &old.hosts[table[index].host - 1];
		table[index].host = take_host(threads, was->tid);
		host = &threads->hosts[table[index].host - 1];
		*host = (struct gc_host){ was->tid,	 host->next, was->running, was->parked,
					  was->freezing, was->late,  host->bucket };
		cond_resched();
	}
	gc_free(heap, old.table, table_bytes(old.capacity));
	return 0;
}

struct gc_thread *gc_thread(struct gc_heap *heap, u32 number)
{
	struct gc_threads *threads = &heap->run->threads;
	struct gc_thread *thread;

	lockdep_assert_held(&heap->run->lock);
	if (number - 1 >= threads->capacity)
		return NULL;
	thread = &threads->table[array_index_nospec(number - 1, threads->capacity)];
	return thread->state == GC_DETACHED ? NULL : thread;
}

static int read_record(u64 address, u32 *tid, u32 *blocked)
{
	struct gcheap_thread __user *record = u64_to_user_ptr(address);

	if (get_user(*blocked, &record->blocked) || get_user(*tid, &record->tid))
		return -EFAULT;
	*tid &= TID_MASK;
	return 0;
}

int gc_read_record(struct gc_heap *heap, struct gc_thread *thread, u32 *blocked)
{
	u32 tid;

	if (read_record(thread->record, &tid, blocked))
		return -EFAULT;
	if (tid != thread->tid)
		gc_update_thread(heap, thread, thread->state, tid, thread->freezing);
	return 0;
}

int gc_attach(struct gc_heap *heap, struct gcheap_word *word)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index, tid, blocked;
	int error;

	if (word->value % 8 || heap->traits.self_stopping)
		return -EINVAL;
	error = read_record(word->value, &tid, &blocked);
	if (error)
		return error;

	guard(mutex)(&heap->run->roots.lock);
	guard(mutex)(&heap->run->lock);
	if (threads->count == GCHEAP_MAX_THREADS)
		return -E2BIG;
	if (threads->count == threads->capacity)
		error = reserve(heap, max(MIN_THREADS, 2 * threads->capacity));
	if (error)
		return error;
	index = find_next_zero_bit(threads->attached, threads->capacity, 0);
	threads->table[index] = (struct gc_thread){ .record = word->value };
	gc_update_thread(heap, &threads->table[index], GC_BLOCKED, tid, false);
	word->value = index + 1;
	return 0;
}

void gc_set_active(struct gc_heap *heap, bool active)
{
	struct gc_threads *threads = &heap->run->threads;
	u32 index, blocked;

	guard(mutex)(&heap->run->lock);
	if (threads->active == active)
		return;
	threads->active = active;
	gc_tell(heap, active, active);
	if (!active)
		return;
	smp_mb(); /* Pairs with the fence in the library's gch_block() and gch_unblock(). */
	gc_for_each_thread(index, heap) {
		struct gc_thread *thread = &threads->table[index];

		if (gc_read_record(heap, thread, &blocked)) {
			gc_break(heap, "the record of thread %u cannot be read", thread->tid);
			return;
		}
		if (thread->state != GC_PARKED)
			gc_set_thread_state(heap, thread, blocked ? GC_BLOCKED : GC_RUNNING);
		cond_resched();
	}
}

int gc_threads_copy(struct gc_heap *heap, struct gc_heap *parent)
{
	struct gc_threads *threads = &parent->run->threads;

	guard(mutex)(&parent->run->lock);
	if (threads->capacity && reserve(heap, threads->capacity))
		return -ENOMEM;
	for (u32 i = 0; i < threads->capacity; i++) {
		const struct gc_thread *model = &threads->table[i];

		if (model->state == GC_DETACHED || model->tid != threads->freezer)
			continue;
		heap->run->threads.table[i] = (struct gc_thread){
			.record = model->record,
			.polled = model->polled,
		};
		gc_update_thread(heap, &heap->run->threads.table[i], GC_BLOCKED, model->tid, false);
	}
	return 0;
}
