// SPDX-License-Identifier: MIT
/*
 * cache: a chained hash table with pointer-free payloads, under uniform keys. A quarter of the
 * requests replace a payload, and each drops a few nodes and a buffer. It punishes refaulting
 * after a flip.
 */
#include <string.h>

#include "workload.h"

#define MIN_PAYLOAD   64
#define MAX_PAYLOAD   512
#define REQUEST_NODES 4
#define REPLY_BYTES   256

struct cache {
	struct entry **buckets;
	uint32_t nr_buckets;
	uint32_t nr_keys;
};

static struct entry **bucket_of(const struct cache *cache, uint64_t key)
{
	return &cache->buckets[below(random_next(&key), cache->nr_buckets)];
}

static struct entry *find(const struct cache *cache, uint64_t key)
{
	struct entry *entry = *bucket_of(cache, key);

	while (entry->key != key)
		entry = entry->next;
	return entry;
}

/* The payload comes first, so that nothing is allocated while the entry is in hand. */
static void put(struct mutator m, struct cache *cache, uint64_t key, uint64_t bits)
{
	uint32_t size = MIN_PAYLOAD + below(bits, MAX_PAYLOAD - MIN_PAYLOAD + 1);
	uint8_t *payload = alloc_bytes(m, size);
	struct entry *entry = find(cache, key);

	memset(payload, (uint8_t)(bits >> 32), size);
	release(entry->payload);
	entry->payload = payload;
	entry->size = size;
}

static void insert(struct mutator m, struct cache *cache, uint64_t key)
{
	struct entry *entry = NEW(m, entry);
	struct entry **bucket = bucket_of(cache, key);

	entry->key = key;
	entry->next = *bucket;
	*bucket = entry;
}

/* Stands for parsing a request: builds a short list, reads it and drops it. */
static uint64_t parse(struct mutator m, uint32_t bits)
{
	struct node *list = NULL, *node;
	uint64_t total = 0;

	ROOTS(m, &list);
	for (int i = 0; i < REQUEST_NODES; i++) {
		node = NEW(m, node);
		node->value = bits + i;
		node->left = list;
		list = node;
	}
	while ((node = list)) {
		total += node->value;
		list = node->left;
		release(node);
	}
	return total;
}

static uint64_t reply(struct mutator m, const struct cache *cache, uint64_t key)
{
	uint8_t *buffer = alloc_bytes(m, REPLY_BYTES);
	const struct entry *entry = find(cache, key);
	uint64_t total;

	memcpy(buffer, entry->payload, MIN_PAYLOAD);
	total = entry->size + buffer[key % MIN_PAYLOAD];
	release(buffer);
	return total;
}

static uint64_t serve(struct mutator m, struct cache *cache, uint64_t *random)
{
	uint64_t bits = random_next(random);
	uint64_t key = below(bits >> 32, cache->nr_keys);
	uint64_t total = parse(m, bits);

	if (bits % 4 == 0)
		put(m, cache, key, random_next(random));
	return total + reply(m, cache, key);
}

static uint64_t run(struct worker *worker, struct mutator m, uint32_t items, uint64_t random)
{
	struct cache cache = { .nr_buckets = items + items / 3, .nr_keys = items };
	uint64_t checksum = 0;

	ROOTS(m, &cache.buckets);
	cache.buckets = alloc_refs(m, cache.nr_buckets);
	for (uint32_t key = 0; key < items; key++) {
		insert(m, &cache, key);
		put(m, &cache, key, random_next(&random));
	}

	for (uint32_t ops; (ops = next_step(worker));)
		while (ops--)
			checksum = fold(checksum, serve(m, &cache, &random));
	return checksum;
}

const struct workload cache_workload = {
	.name = "cache",
	.live_bytes = 256 * MIB,
	.items = 786432,
	.ops = 3000000,
	.ops_per_step = 64,
	.bytes_per_op = REQUEST_NODES * sizeof(struct node) + REPLY_BYTES + 80,
	.run = run,
};
