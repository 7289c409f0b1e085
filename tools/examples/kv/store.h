/* SPDX-License-Identifier: MIT */
/*
 * A hash table of strings in a garbage-collected heap. Nothing here frees anything.
 */
#ifndef KV_STORE_H
#define KV_STORE_H

#include <stdbool.h>

#include <gcheap.h>

struct store {
	gch_heap *heap;
	gch_thread *thread;
	gch_type entry_type;
	struct entry **buckets; /* a root */
	size_t count;
};

/** store_init() - an empty store, which must stay at its address; false with gch_error() */
bool store_init(struct store *store, gch_heap *heap, gch_thread *thread);
/** store_get() - the value, good until the next call that can move objects, or NULL */
const char *store_get(struct store *store, const char *key);
/** store_set() - copy @key and @value, which must not move; false if the heap is full */
bool store_set(struct store *store, const char *key, const char *value);
/** store_delete() - false if there was no such key */
bool store_delete(struct store *store, const char *key);

#endif
