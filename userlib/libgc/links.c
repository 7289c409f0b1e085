// SPDX-License-Identifier: MIT
/*
 * Disappearing links. Programs read them with plain loads, so they are cleared in the last pause:
 * short ones before finalization revives anything, and long ones after.
 */
#include "libgc.h"

struct link {
	void **place;
	const void *target;
};

static struct lgc_map short_links = LGC_MAP(struct link);
static struct lgc_map long_links = LGC_MAP(struct link);

static void check_place(void **place)
{
	if (!place || (uintptr_t)place % LGC_WORD)
		lgc_die("a disappearing link must be an aligned word, and %p is not", place);
}

static int register_link(struct lgc_map *links, void **place, const void *target)
{
	struct link link = { place, target }, *known;
	int result = GC_DUPLICATE;

	check_place(place);
	GC_alloc_lock();
	known = lgc_map_find(links, place);
	if (known)
		known->target = target;
	else
		result = lgc_map_add(links, &link) ? GC_SUCCESS : GC_NO_MEMORY;
	GC_alloc_unlock();
	return result;
}

static int unregister_link(struct lgc_map *links, void **place)
{
	struct link *link;

	GC_alloc_lock();
	link = lgc_map_find(links, place);
	if (link)
		lgc_map_remove(links, link);
	GC_alloc_unlock();
	return !!link;
}

static int move_link_locked(struct lgc_map *links, void **from, void **to)
{
	struct link *link = lgc_map_find(links, from), moved = { .place = to };

	if (!link)
		return GC_NOT_FOUND;
	if (from == to)
		return GC_SUCCESS;
	if (lgc_map_find(links, to))
		return GC_DUPLICATE;
	moved.target = link->target;
	lgc_map_remove(links, link);
	/* The removal has made room. */
	lgc_map_add(links, &moved);
	return GC_SUCCESS;
}

static int move_link(struct lgc_map *links, void **from, void **to)
{
	int result;

	check_place(to);
	GC_alloc_lock();
	result = move_link_locked(links, from, to);
	GC_alloc_unlock();
	return result;
}

int GC_general_register_disappearing_link(void **place, const void *target)
{
	return register_link(&short_links, place, target);
}

int GC_register_disappearing_link(void **place)
{
	void *holder = GC_base(place);

	if (!holder)
		lgc_die("%s: %p is not in an object", __func__, place);
	return register_link(&short_links, place, holder);
}

int GC_unregister_disappearing_link(void **place)
{
	return unregister_link(&short_links, place);
}

int GC_move_disappearing_link(void **from, void **to)
{
	return move_link(&short_links, from, to);
}

int GC_register_long_link(void **place, const void *target)
{
	return register_link(&long_links, place, target);
}

int GC_unregister_long_link(void **place)
{
	return unregister_link(&long_links, place);
}

int GC_move_long_link(void **from, void **to)
{
	return move_link(&long_links, from, to);
}

static void clear_link(struct lgc_map *links, void *item)
{
	struct link *link = item;

	*link->place = NULL;
	lgc_map_remove(links, link);
}

void lgc_clear_short_links(void)
{
	lgc_visit_unmarked(&short_links, offsetof(struct link, target), clear_link);
}

/* A link inside a dead object goes with it, before that memory can be given to another. */
void lgc_finish_links(void)
{
	lgc_visit_unmarked(&short_links, offsetof(struct link, place), lgc_map_remove);
	lgc_visit_unmarked(&long_links, offsetof(struct link, place), lgc_map_remove);
	lgc_visit_unmarked(&long_links, offsetof(struct link, target), clear_link);
}
