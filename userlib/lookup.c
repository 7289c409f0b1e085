// SPDX-License-Identifier: MIT
/*
 * Finds the space that an address lies in, without a lock.
 *
 * Listings are reused and never freed, and one word holds a space's whole extent. So a reader that
 * races with the opening or closing of another heap sees that word before or after, and follows
 * the pointer only for the heap that its own address keeps open.
 */
#include <errno.h>
#include <stdlib.h>

#include "error.h"
#include "space.h"

#define SHIFT_MASK 63UL

struct gch_listing {
	uintptr_t extent;	 /* the base plus log2 of the size, or 0 */
	struct gch_space *space; /* NULL while the listing is free */
	struct gch_listing *next;
};

static struct gch_listing *listings;

static struct gch_listing *claim_listing(struct gch_space *space)
{
	struct gch_listing *listing;

	for (listing = load_acquire(&listings); listing; listing = listing->next) {
		if (__sync_bool_compare_and_swap(&listing->space, NULL, space))
			return listing;
	}
	listing = calloc(1, sizeof(*listing));
	if (!listing)
		return NULL;
	listing->space = space;
	do {
		listing->next = load_acquire(&listings);
	} while (!__sync_bool_compare_and_swap(&listings, listing->next, listing));
	return listing;
}

int gch_space_list(struct gch_space *space)
{
	uintptr_t shift = (uintptr_t)__builtin_ctzl(gch_space_size(space));

	space->listing = claim_listing(space);
	if (!space->listing)
		return gch_fail(ENOMEM, "no memory for another heap");
	store_release(&space->listing->extent, space->config.base | shift);
	return 0;
}

void gch_space_unlist(struct gch_space *space)
{
	store_release(&space->listing->extent, 0);
	store_release(&space->listing->space, NULL);
	space->listing = NULL;
}

struct gch_space *gch_space_of(const void *address)
{
	for (struct gch_listing *at = load_acquire(&listings); at; at = at->next) {
		uintptr_t extent = load_acquire(&at->extent);
		uintptr_t distance = (uintptr_t)address - (extent & ~SHIFT_MASK);

		if (extent && !(distance >> (extent & SHIFT_MASK)))
			return load_acquire(&at->space);
	}
	return NULL;
}
