// SPDX-License-Identifier: MIT
/* Allocation: a bump in a run of the thread's own, and what happens when that is used up. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "threads.h"

#define LINEAR_CLASSES_END 256 /* up to here, size classes are a granule apart */
#define MANY_BYTES	   2048
#define MAX_FREED_LARGE	   64

static void *give_up(size_t size);

GC_oom_func GC_oom_fn = give_up;

/* The collector has no command to free. It sweeps what is on these lists, which are then void. */
static unsigned long generation;
static struct lgc_vector freed_large = LGC_VECTOR(struct lgc_object);

LGC_LOCKED_SETTING(GC_oom_func, oom_fn, GC_oom_fn);

static void *give_up(size_t size)
{
	return NULL;
}

/*
 * A stop may empty the run between any two instructions here, and nothing has to defer it. Once the
 * slot is in a register it is a root, and so stays this thread's. If the limit was read before the
 * stop then so was the slot, and the cursor that is stored afterwards is above the new limit, NULL.
 */
static inline void *bump(struct gch_run *run)
{
	char *slot = __atomic_load_n(&run->cursor, __ATOMIC_RELAXED);

	__asm__ volatile("" : "+r"(slot) : : "memory");
	if (unlikely((uintptr_t)slot >= (uintptr_t)__atomic_load_n(&run->limit, __ATOMIC_RELAXED)))
		return NULL;
	run->cursor = slot + run->size;
	if (!slot)
		__builtin_unreachable();
	return slot;
}

static struct lgc_supply *find_supply(struct lgc_thread *self, unsigned int kind)
{
	return kind < ARRAY_SIZE(self->common) ? &self->common[kind] : self->supplies[kind];
}

static struct lgc_supply *make_supply(struct lgc_thread *self, unsigned int kind)
{
	if (kind >= ARRAY_SIZE(self->common) && !self->supplies[kind])
		self->supplies[kind] = calloc(1, sizeof(struct lgc_supply));
	return find_supply(self, kind);
}

void lgc_free_runs(struct lgc_thread *thread)
{
	for (unsigned int kind = 0; kind < LGC_MAX_KINDS && lgc_kinds[kind].type; kind++) {
		struct lgc_supply *supply = find_supply(thread, kind);

		for (unsigned int i = 0; supply && i < GCHEAP_NR_SIZE_CLASSES; i++)
			gch_run_free(&supply->runs[i]);
		free(thread->supplies[kind]);
	}
}

void lgc_withdraw_memory(void)
{
	struct lgc_thread *thread;

	lgc_for_each_thread(thread)
		gch_runs_drop(&thread->granted);
	generation++;
	freed_large.count = 0;
}

/* With stops deferred. */
static GC_hidden_pointer *freed_list(struct lgc_supply *supply, unsigned int size_class)
{
	if (supply->freed_in != generation) {
		memset(supply->freed, 0, sizeof(supply->freed));
		supply->freed_in = generation;
	}
	return &supply->freed[size_class];
}

static void recycle_small(struct lgc_thread *self, const struct lgc_object *object)
{
	struct lgc_supply *supply = find_supply(self, object->kind);
	GC_hidden_pointer *list;

	if (!supply)
		return;
	lgc_defer_stops(self);
	list = freed_list(supply, gcheap_size_class(object->size));
	*(GC_hidden_pointer *)object->start = *list;
	*list = GC_HIDE_POINTER(object->start);
	lgc_allow_stops(self);
}

static void recycle_large(const struct lgc_object *object)
{
	GC_alloc_lock();
	if (freed_large.count < MAX_FREED_LARGE)
		lgc_vector_add(&freed_large, object);
	GC_alloc_unlock();
}

/* Only a stack that is scanned keeps the object from being swept on its way to a list. */
void lgc_recycle(const struct lgc_object *object)
{
	struct lgc_thread *self = lgc_self;

	if (self == &lgc_nobody || self->blocking)
		return;
	if (object->size > GCHEAP_BLOCK_SIZE)
		recycle_large(object);
	else if (!lgc_kinds[object->kind].client)
		recycle_small(self, object);
}

/* With stops deferred. */
static void *take_freed(struct lgc_supply *supply, unsigned int size_class)
{
	GC_hidden_pointer *list = freed_list(supply, size_class), *object;

	if (!*list)
		return NULL;
	object = GC_REVEAL_POINTER(*list);
	*list = *object;
	*object = 0;
	return object;
}

/* Under the lock. */
static bool ask_for_memory(struct gcheap_refill *refill)
{
	int error;

	while ((error = lgc_try_command(GCHEAP_REFILL, refill)) == EAGAIN && lgc_answer())
		continue;
	lgc_notice_heap_size();
	return !error;
}

/* A stale pointer can hand any granted slot to a mark procedure, before it is allocated. */
static void clear_grants(const struct gcheap_refill *refill)
{
	const struct gcheap_grant *grant = (const struct gcheap_grant *)refill->grants;

	for (unsigned int i = 0; i < refill->count; i++, grant++)
		for (size_t slot = 0; slot < GCHEAP_BLOCK_SIZE / refill->size; slot++)
			if (!(grant->taken[slot / 64] >> slot % 64 & 1))
				memset((char *)grant->address + slot * refill->size, 0,
				       refill->size);
}

static bool refill_run(struct lgc_thread *self, struct gch_run *run, unsigned int kind, size_t size)
{
	struct gcheap_refill refill;
	bool granted;

	GC_alloc_lock();
	granted = !gch_run_request(run, lgc_kinds[kind].type, size, &refill) &&
		  ask_for_memory(&refill);
	if (granted) {
		if (lgc_kinds[kind].client)
			clear_grants(&refill);
		gch_run_accept(&self->granted, run, &refill);
	}
	GC_alloc_unlock();
	return granted;
}

/* With stops deferred. */
static void *take_granted(struct gch_run *run)
{
	void *object = bump(run);

	return object || !gch_run_advance(run) ? object : bump(run);
}

/* With stops deferred. Chains about MANY_BYTES of slots, in the order of their addresses. */
static void take_many(struct gch_run *run, void **list)
{
	size_t size = run->size;

	*list = NULL;
	for (size_t taken = 0; taken < MANY_BYTES;) {
		char *slot = take_granted(run), *last;

		if (!slot)
			return;
		last = run->limit - size;
		taken += run->limit - slot;
		run->cursor = run->limit;
		for (*list = slot; slot < last; slot += size)
			GC_NEXT(slot) = slot + size;
		list = (void **)last;
	}
}

/* Stores an object, a list of them if @many, or NULL, where no stop can miss it. */
static void take_small(size_t size, unsigned int kind, bool many, void **result)
{
	struct lgc_thread *self = lgc_self;
	struct lgc_supply *supply = make_supply(self, kind);
	unsigned int size_class = gcheap_size_class(size);
	struct gch_run *run;

	*result = NULL;
	if (!supply)
		return;
	run = &supply->runs[size_class];
	do {
		lgc_defer_stops(self);
		if (many)
			take_many(run, result);
		else
			*result = take_freed(supply, size_class) ?: take_granted(run);
		lgc_allow_stops(self);
	} while (!*result && refill_run(self, run, kind, gcheap_class_size(size_class)));
}

/* Under the lock. */
static void *take_freed_large(size_t size, unsigned int kind)
{
	for (size_t i = 0; i < freed_large.count; i++) {
		struct lgc_object *object = lgc_vector_at(&freed_large, i);
		void *start = object->start;

		if (object->kind == kind && object->size - size < GCHEAP_BLOCK_SIZE) {
			lgc_vector_remove(&freed_large, object);
			return start;
		}
	}
	return NULL;
}

static void *take_large(size_t size, unsigned int kind)
{
	struct gcheap_refill refill = { .type = lgc_kinds[kind].type, .size = size };
	void *object;

	GC_alloc_lock();
	object = take_freed_large(size, kind);
	if (!object)
		lgc_make_room(size);
	if (!object && ask_for_memory(&refill))
		object = (void *)refill.grants;
	GC_alloc_unlock();
	return object;
}

/* Finalizers may allocate, so they run before a thread looks at its runs. */
static void do_chores(void)
{
	static atomic_uint calls;

	if (lgc_self == &lgc_nobody)
		lgc_enter();
	if (lgc_heap.stress && ++calls % lgc_heap.stress == 0)
		GC_gcollect();
	lgc_poll();
}

static size_t slot_size(size_t size, size_t padding, const struct lgc_kind *kind)
{
	size = MIN(size, GCHEAP_MAX_HEAP) + MAX(padding, kind->tail);
	return MAX(size, MAX(kind->least, 1));
}

/* A small pointer-free object is not worth the two commands. */
static bool belongs_in_raw_view(size_t size, unsigned int kind)
{
	if (!gch_space_has_views(&lgc_heap.space))
		return false;
	return kind == LGC_RAW || (size > GCHEAP_BLOCK_SIZE &&
				   (kind == LGC_ATOMIC || kind == LGC_ATOMIC_UNCOLLECTABLE));
}

static void *take_one(size_t size, unsigned int kind)
{
	void *object;

	if (size > GCHEAP_BLOCK_SIZE)
		object = take_large(size, kind);
	else
		take_small(size, kind, false, &object);
	if (belongs_in_raw_view(size, kind))
		object = GC_call_with_alloc_lock(lgc_raw_address, object);
	return object && lgc_kinds[kind].uncollectable && !lgc_keep(object) ? NULL : object;
}

static noinline void *alloc_slowly(size_t size, unsigned int kind)
{
	void *object;

	do_chores();
	object = take_one(slot_size(size, lgc_heap.padding, &lgc_kinds[kind]), kind);
	if (object)
		return object;
	lgc_warn("GC Warning: out of memory: the heap has no room for %lu bytes\n", size);
	errno = ENOMEM;
	return GC_oom_fn(size);
}

/* Whether take_one() would do no more than take it from a run. */
static bool is_plain_slot(size_t size, unsigned int kind)
{
	return size <= GCHEAP_BLOCK_SIZE && !lgc_kinds[kind].uncollectable && kind != LGC_RAW;
}

void *lgc_alloc(size_t size, unsigned int kind)
{
	struct lgc_supply *supply = find_supply(lgc_self, kind);
	size_t slot = slot_size(size, lgc_heap.padding, &lgc_kinds[kind]);
	void *object = NULL;

	if (supply && is_plain_slot(slot, kind))
		object = bump(&supply->runs[gcheap_size_class(slot)]);
	return object ?: alloc_slowly(size, kind);
}

static inline void *alloc_common(size_t size, unsigned int kind)
{
	size_t last_byte = size + lgc_heap.padding - 1;

	if (unlikely(last_byte >= LINEAR_CLASSES_END))
		return lgc_alloc(size, kind);
	return bump(&lgc_self->common[kind].runs[last_byte / GCHEAP_GRANULE]) ?:
		       alloc_slowly(size, kind);
}

void *GC_malloc(size_t size)
{
	return alloc_common(size, LGC_NORMAL);
}

void *GC_malloc_atomic(size_t size)
{
	return alloc_common(size, LGC_ATOMIC);
}

/* The caller has added the padding to @size. */
void GC_generic_malloc_many(size_t size, int number, void **result)
{
	unsigned int kind = lgc_check_kind(number);

	do_chores();
	size = slot_size(size, 0, &lgc_kinds[kind]);
	if (is_plain_slot(size, kind)) {
		take_small(size, kind, true, result);
		return;
	}
	*result = take_one(size, kind);
	if (*result)
		GC_NEXT(*result) = NULL;
}

void *GC_malloc_many(size_t size)
{
	void *list;

	lgc_enter();
	GC_generic_malloc_many(slot_size(size, lgc_heap.padding, &lgc_kinds[LGC_NORMAL]),
			       LGC_NORMAL, &list);
	return list;
}
