// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * verify=1: checking the pages' states against the rules.
 */
#include "barrier.h"

static const char *broken_rule(struct gc_access *access, struct gc_block *block, bool paused)
{
	if (block->writable & ~block->mapped)
		return "a page is writable but not mapped";
	if (!gc_is_usable(access, block))
		return NULL;
	if (block->feed && block->mapped && !paused)
		return "healed before mapped: a destination is mapped but not filled";
	if (!block->scan)
		return NULL;
	if (block->mapped & ~block->healed)
		return "healed before mapped: a page is mapped but not healed";
	if (block->writable & ~block->dirty && !(access->region->watched & gc_block_bit(block)))
		return "short watch: a page is writable, but neither dirty nor watched";
	if (block->writable & gc_needs_snapshot(access->heap, block))
		return "copy before write: a page is writable but has no snapshot";
	return NULL;
}

void gc_verify_pages(struct gc_heap *heap, bool paused)
{
	struct gc_access access = { .heap = heap };
	const char *broken = NULL;
	struct gc_region *region;
	struct gc_block *block;

	gc_for_each_region(region, heap) {
		gc_enter(&access, region);
		gc_for_each_block(block, region) {
			broken = broken_rule(&access, block, paused);
			if (broken)
				break;
		}
		gc_leave(&access);
		if (broken) {
			gc_break(heap, "verification failed in block %u: %s", block->number,
				 broken);
			return;
		}
	}
}
