// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The values of ephemerons whose keys are not marked yet, in a hash table by key. Marking a key
 * finds its values at once, so a chain of ephemerons takes time in proportion to its length.
 */
#include <linux/hash.h>
#include <linux/log2.h>

#include "mark.h"

struct entry {
	u64 key;
	u64 value;
	u64 next; /* index plus one, or 0 */
};

#define ENTRY_WORDS (sizeof(struct entry) / sizeof(u64))
#define MIN_BUCKETS 256UL

static struct entry *entry_at(const struct gc_ephemerons *table, size_t index)
{
	return (struct entry *)table->entries.items + index;
}

static size_t nr_entries(const struct gc_ephemerons *table)
{
	return table->entries.count / ENTRY_WORDS;
}

static u64 *bucket_of(const struct gc_ephemerons *table, u64 key)
{
	return &table->buckets.items[hash_64(key, ilog2(table->buckets.count))];
}

static void link_entry(struct gc_ephemerons *table, size_t index)
{
	u64 *bucket = bucket_of(table, entry_at(table, index)->key);

	entry_at(table, index)->next = *bucket;
	*bucket = index + 1;
}

static bool grow(struct gc_heap *heap, struct gc_ephemerons *table)
{
	size_t count = max(MIN_BUCKETS, 4 * table->buckets.count);
	struct gc_vector buckets = {};

	if (!gc_vector_reserve(heap, &buckets, count))
		return false;
	gc_vector_free(heap, &table->buckets);
	buckets.count = count;
	table->buckets = buckets;
	for (size_t i = 0; i < nr_entries(table); i++) {
		if (entry_at(table, i)->value)
			link_entry(table, i);
		cond_resched();
	}
	return true;
}

bool gc_await_key(struct gc_heap *heap, struct gc_object key, u64 value)
{
	struct gc_ephemerons *table = &heap->marking->ephemerons;
	struct entry entry = { .value = value };

	if (!key.block)
		return false;
	if (!value)
		return true;
	entry.key = gc_cell_offset(key.block, key.cell);

	guard(mutex)(&table->lock);
	if (nr_entries(table) == table->buckets.count && !grow(heap, table))
		return false;
	if (!gc_vector_append(heap, &table->entries, &entry.key, ENTRY_WORDS))
		return false;
	link_entry(table, nr_entries(table) - 1);
	WRITE_ONCE(key.block->awaited, true);
	smp_mb(); /* Pairs with the one in mark(): it sees the flag, or we see the mark. */
	return !test_bit(key.cell, key.block->marks);
}

void gc_take_values(struct gc_heap *heap, u64 key, void (*fn)(void *context, u64 value),
		    void *context)
{
	struct gc_ephemerons *table = &heap->marking->ephemerons;

	guard(mutex)(&table->lock);
	if (!table->buckets.count)
		return;
	for (u64 *link = bucket_of(table, key); *link; cond_resched()) {
		struct entry *entry = entry_at(table, *link - 1);

		if (entry->key != key) {
			link = &entry->next;
			continue;
		}
		*link = entry->next;
		fn(context, entry->value);
		entry->value = 0;
	}
}

void gc_forget_ephemerons(struct gc_heap *heap)
{
	struct gc_ephemerons *table = &heap->marking->ephemerons;

	guard(mutex)(&table->lock);
	for (size_t i = 0; i < nr_entries(table); i++) {
		WRITE_ONCE(gc_block_at(heap, entry_at(table, i)->key)->awaited, false);
		cond_resched();
	}
	gc_vector_free(heap, &table->entries);
	gc_vector_free(heap, &table->buckets);
}
