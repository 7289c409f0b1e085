// SPDX-License-Identifier: GPL-2.0
/*
 * Structures whose contents are known, so that damage to them can be seen.
 */
#include "support.h"

struct node *new_node(gch_thread *thread, uint64_t id)
{
	struct node *node = gch_alloc(thread, gc.node);

	CHECK(node);
	node->id = id;
	return node;
}

void push_node(gch_thread *thread, struct node **list, uint64_t id)
{
	struct node *node = new_node(thread, id);

	node->next = *list;
	*list = node;
}

struct node *new_sparse_list(gch_thread *thread, size_t count, size_t gap)
{
	struct node *list = NULL;

	GCH_ROOTS(thread, &list);
	for (size_t id = 1; id <= count; id++) {
		push_node(thread, &list, id);
		churn(thread, gap * sizeof(*list));
	}
	return list;
}

struct node *new_list(gch_thread *thread, size_t count)
{
	return new_sparse_list(thread, count, 0);
}

void check_list(const struct node *list, size_t count)
{
	for (; count; count--, list = list->next) {
		CHECK(list);
		CHECK_EQ(count, list->id);
	}
	CHECK(!list);
}

struct node **new_table(gch_thread *thread, size_t count)
{
	struct node **table = gch_alloc_refs(thread, count);

	CHECK(table);
	GCH_ROOTS(thread, &table);
	for (size_t i = 0; i < count; i++) {
		struct node *node = new_node(thread, i);

		table[i] = node;
	}
	return table;
}

void check_table(struct node *const *table, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		CHECK(table[i]);
		CHECK_EQ(i, table[i]->id);
	}
}

void churn(gch_thread *thread, size_t bytes)
{
	for (size_t done = 0; done < bytes; done += sizeof(struct node)) {
		struct node *node = new_node(thread, UINT64_MAX);

		node->value = UINT64_MAX;
	}
}

size_t grow_chain(void ***chain, size_t slots, size_t most_bytes)
{
	size_t bytes = 0;

	for (void **link; bytes < most_bytes; bytes += (slots + 1) * sizeof(void *)) {
		link = gch_alloc_refs(gc.thread, slots);
		if (!link) {
			CHECK_EQ(ENOMEM, errno);
			break;
		}
		link[0] = *chain;
		*chain = link;
	}
	return bytes;
}

size_t chain_bytes(void **chain)
{
	size_t bytes = 0;

	for (; chain; chain = chain[0])
		bytes += (gch_length(chain) + 1) * sizeof(void *);
	return bytes;
}

void thin_chain(void **chain)
{
	for (void **kept = chain; kept; kept = kept[0])
		for (int i = 0; i < 7 && kept[0]; i++)
			kept[0] = ((void **)kept[0])[0];
}

/* Never zero, and different on neighbouring pages. */
static unsigned char pattern_at(size_t index, uint64_t seed)
{
	return (index + seed * 7) % 251 + 1;
}

const char *write_barrier(void)
{
	return has_views() ? "snapshot" : "gather";
}

/* A snapshot has to see the list being cut, and incremental update its rest being stored. */
void hide_from_the_marker(void)
{
	static struct node *roots[2];

	CHECK(gch_add_roots(gc.heap, roots, 2) == 0);
	roots[0] = new_list(gc.thread, 10);
	hold_at(GCHEAP_PHASE_MARK);
	roots[1] = roots[0]->next;
	roots[0]->next = NULL;
	hold_at(GCHEAP_PHASE_MARK_END);
	roots[0]->other = roots[1];
	roots[1] = NULL;
}

void fill_pattern(void *bytes, size_t size, uint64_t seed)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)bytes)[i] = pattern_at(i, seed);
}

bool has_pattern(const void *bytes, size_t size, uint64_t seed)
{
	for (size_t i = 0; i < size; i++)
		if (((const unsigned char *)bytes)[i] != pattern_at(i, seed))
			return false;
	return true;
}

void *new_bytes(gch_thread *thread, size_t size, uint64_t seed)
{
	void *bytes = gch_alloc_bytes(thread, size);

	CHECK(bytes);
	fill_pattern(bytes, size, seed);
	return bytes;
}

struct node **new_pages(size_t pages)
{
	struct node **array = gch_alloc_refs(gc.thread, pages * SLOTS_PER_PAGE - 1);

	CHECK(array);
	GCH_ROOTS(gc.thread, &array);
	for (size_t i = 0; i < pages; i++) {
		struct node *node = new_node(gc.thread, i + 1);

		array[i * SLOTS_PER_PAGE] = node;
	}
	return array;
}

struct node *steal_nodes(struct node **array, size_t pages)
{
	struct node *list = NULL;

	for (size_t i = 0; i < pages; i++) {
		struct node *node = array[i * SLOTS_PER_PAGE];

		array[i * SLOTS_PER_PAGE] = NULL;
		node->next = list;
		list = node;
	}
	return list;
}
