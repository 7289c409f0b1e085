// SPDX-License-Identifier: MIT
/*
 * The table: chained buckets that double when there are as many entries.
 */
#include <string.h>

#include "store.h"

#define FIRST_BUCKETS 64

struct entry {
	struct entry *next;
	char *key;
	char *value;
	uint64_t hash;
};

/* FNV-1a */
static uint64_t hash_of(const char *key)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *key; key++)
		hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
	return hash;
}

static struct entry **bucket_of(struct entry **buckets, uint64_t hash)
{
	return &buckets[hash & (gch_length(buckets) - 1)];
}

/* The slot that points to @key's entry, or the empty one at the end of its chain. */
static struct entry **find(struct store *store, const char *key)
{
	uint64_t hash = hash_of(key);
	struct entry **slot = bucket_of(store->buckets, hash);

	while (*slot && ((*slot)->hash != hash || strcmp((*slot)->key, key) != 0))
		slot = &(*slot)->next;
	return slot;
}

static char *copy_string(gch_thread *thread, const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = gch_alloc_bytes(thread, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

/* If there is no room for a larger table, the chains just grow longer. */
static void grow(struct store *store)
{
	size_t size = gch_length(store->buckets);
	struct entry **larger = gch_alloc_refs(store->thread, 2 * size);

	if (!larger)
		return;
	for (size_t i = 0; i < size; i++) {
		while (store->buckets[i]) {
			struct entry *entry = store->buckets[i];
			struct entry **bucket = bucket_of(larger, entry->hash);

			store->buckets[i] = entry->next;
			entry->next = *bucket;
			*bucket = entry;
		}
	}
	store->buckets = larger;
}

static struct entry *add_entry(struct store *store, const char *key)
{
	char *key_copy = NULL;
	struct entry *entry;

	GCH_ROOTS(store->thread, &key_copy);
	if (store->count == gch_length(store->buckets))
		grow(store);
	key_copy = copy_string(store->thread, key);
	if (!key_copy)
		return NULL;
	entry = gch_alloc(store->thread, store->entry_type);
	if (!entry)
		return NULL;
	entry->key = key_copy;
	entry->hash = hash_of(key);
	*find(store, key) = entry;
	store->count++;
	return entry;
}

bool store_set(struct store *store, const char *key, const char *value)
{
	char *value_copy = NULL;
	struct entry *entry;

	GCH_ROOTS(store->thread, &value_copy);
	value_copy = copy_string(store->thread, value);
	if (!value_copy)
		return false;
	entry = *find(store, key);
	if (!entry)
		entry = add_entry(store, key);
	if (entry)
		entry->value = value_copy;
	return entry;
}

const char *store_get(struct store *store, const char *key)
{
	struct entry *entry = *find(store, key);

	return entry ? entry->value : NULL;
}

bool store_delete(struct store *store, const char *key)
{
	struct entry **slot = find(store, key);

	if (!*slot)
		return false;
	*slot = (*slot)->next;
	store->count--;
	return true;
}

bool store_init(struct store *store, gch_heap *heap, gch_thread *thread)
{
	*store = (struct store){ .heap = heap, .thread = thread };
	store->entry_type = GCH_DEFINE(heap, struct entry, next, key, value);
	if (!store->entry_type || gch_add_roots(heap, &store->buckets, 1))
		return false;
	store->buckets = gch_alloc_refs(thread, FIRST_BUCKETS);
	return store->buckets;
}
