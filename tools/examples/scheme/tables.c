// SPDX-License-Identifier: MIT
/*
 * Hash tables. A bucket is a list of entries. An entry is a pair, or in a weak table an ephemeron,
 * so that a value which points to its own key does not keep the entry alive.
 *
 * Strings are the same key if their text is, and everything else only if it is the same object.
 */
#include "scheme.h"

#define FIRST_BUCKETS 8

static uint64_t hash(value key)
{
	static uint64_t last_id;
	struct object *object = (struct object *)key;

	/* A pair has no room for an id, so all pairs share a bucket. */
	if (is_pair(key))
		return 0;
	if (key & TAG_MASK)
		return key * 0x9e3779b97f4a7c15 >> 32;
	if (is_a(key, STRING))
		return hash_text(((struct string *)key)->text, string_length(key));
	if (!object->id)
		object->id = ++last_id;
	return object->id;
}

/* UNBOUND once the key has died. */
static value key_of(value entry)
{
	return is_pair(entry) ? car(entry) : (value)gch_ref_get(heap, (gch_ref *)entry);
}

static value value_of(value entry)
{
	return is_pair(entry) ? cdr(entry) : (value)gch_ephemeron_value(heap, (gch_ref *)entry);
}

static value *bucket_of(const struct table *table, value key)
{
	return &table->buckets[hash(key) % gch_length(table->buckets)];
}

/* The cell of its bucket that holds @key's entry, or NULL. */
static struct pair *find(const struct table *table, value key)
{
	for (value cell = *bucket_of(table, key); cell != NIL; cell = cdr(cell)) {
		value other = key_of(car(cell));

		if (other == key || (is_a(key, STRING) && equal(key, other)))
			return pair_of(cell);
	}
	return NULL;
}

static void drop_dead_entries(struct table *table)
{
	for (size_t i = 0; table->weak && i < gch_length(table->buckets); i++) {
		for (value *link = &table->buckets[i]; *link != NIL;) {
			if (gch_ref_cleared(heap, (gch_ref *)car(*link))) {
				*link = cdr(*link);
				table->count--;
			} else {
				link = &pair_of(*link)->cdr;
			}
		}
	}
}

static void link_cell(struct table *table, value cell, value key)
{
	value *bucket = bucket_of(table, key);

	pair_of(cell)->cdr = *bucket;
	*bucket = cell;
	table->count++;
}

/* Moves objects. */
static void resize(struct table *table, size_t size)
{
	GCH_ROOTS(thread, &table);
	value *fresh = or_out_of_memory(gch_alloc_refs(thread, size));
	value *old = table->buckets;

	for (size_t i = 0; i < size; i++)
		fresh[i] = NIL;
	table->buckets = fresh;
	table->count = 0;
	for (size_t i = 0; i < gch_length(old); i++) {
		for (value cell = old[i], next; cell != NIL; cell = next) {
			value key = key_of(car(cell));

			next = cdr(cell);
			if (key != UNBOUND)
				link_cell(table, cell, key);
		}
	}
}

static value new_table(bool weak)
{
	struct table *table = allocate(types[TABLE]);

	GCH_ROOTS(thread, &table);
	table->weak = weak;
	resize(table, FIRST_BUCKETS);
	return (value)table;
}

static value make_table(value *args, int count)
{
	return new_table(false);
}

static value make_weak_table(value *args, int count)
{
	return new_table(true);
}

static value make_entry(bool weak, value key, value datum)
{
	if (!weak)
		return cons(key, datum);
	return (value)or_out_of_memory(gch_ephemeron_new(thread, (void *)key, (void *)datum));
}

static value table_set(value *args, int count)
{
	struct table *table = expect(args[0], TABLE);

	GCH_ROOTS(thread, &table);
	value entry = make_entry(table->weak, args[1], args[2]);
	struct pair *known = find(table, args[1]);
	value cell;

	if (known) {
		known->car = entry;
		return NOTHING;
	}
	cell = cons(entry, NIL);
	link_cell(table, cell, args[1]);
	if (table->count > gch_length(table->buckets)) {
		drop_dead_entries(table);
		resize(table, 2 * table->count + FIRST_BUCKETS);
	}
	return NOTHING;
}

static value table_ref(value *args, int count)
{
	struct pair *cell = find(expect(args[0], TABLE), args[1]);

	if (cell)
		return value_of(cell->car);
	return count > 2 ? args[2] : FALSE;
}

static value table_count(value *args, int count)
{
	struct table *table = expect(args[0], TABLE);

	drop_dead_entries(table);
	return make_integer((intptr_t)table->count);
}

static value table_keys(value *args, int count)
{
	struct table *table = expect(args[0], TABLE);
	value keys = NIL, cell = NIL;

	GCH_ROOTS(thread, &table, &cell);
	for (size_t i = 0; i < gch_length(table->buckets); i++) {
		for (cell = table->buckets[i]; cell != NIL; cell = cdr(cell)) {
			value key = key_of(car(cell));

			if (key != UNBOUND)
				keys = cons(key, keys);
		}
	}
	return keys;
}

const struct primitive table_primitives[] = {
	{ "make-table", make_table, 0, 0 },
	{ "make-weak-table", make_weak_table, 0, 0 },
	{ "table-set!", table_set, 3, 3 },
	{ "table-ref", table_ref, 2, 3 },
	{ "table-count", table_count, 1, 1 },
	{ "table-keys", table_keys, 1, 1 },
	{},
};
