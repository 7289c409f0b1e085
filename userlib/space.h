/* SPDX-License-Identifier: MIT */
/*
 * A space is a running heap without threads or types: its engine, its addresses and the tables that
 * the collector writes. libgcheap and the libgc front end both build on it.
 */
#ifndef GCH_SPACE_H
#define GCH_SPACE_H

#include <stdbool.h>

#include "engine.h"
#include "options.h"
#include "util.h"

#define GCH_LOST_TEXT "the heap could not be copied for this child of fork()"

/* What allocation needs to know of a type. libgcheap fills these in. */
struct gch_shape {
	size_t size; /* of a slot, or of an empty array with its length word; 0 if undefined */
	size_t elem_size;
};

/**
 * struct gch_space - it must not move while it is open
 * @config: what the heap was made with
 * @control: the collector's flags
 * @blocks: the block table
 * @shapes: GCHEAP_MAX_TYPES of them
 * @engine: its calls
 * @views: how many it has: GCHEAP_NR_VIEWS, or 1 on the hosted engine
 * @device: NULL once the heap is lost
 * @clone: the child's copy, between gch_space_freeze() and the step after fork()
 * @lost: in a child that got no copy, the errno that says why
 * @listing: its entry in the table of gch_space_of()
 */
struct gch_space {
	struct gcheap_config config;
	struct gcheap_control *control;
	struct gcheap_block_info *blocks;
	struct gch_shape *shapes;
	const struct gch_engine *engine;
	unsigned int views;
	struct gch_device *device;
	struct gch_device *clone;
	int lost;
	struct gch_listing *listing;
};

/** gch_space_open() - make and run a heap; a failure is explained by gch_error() */
int gch_space_open(struct gch_space *space, const struct gch_options *options);
/** gch_space_close() - free the heap and its addresses; keeps errno */
void gch_space_close(struct gch_space *space);

/**
 * gch_space_command() - give a command, and again after EINPROGRESS or EINTR
 * @space: the heap
 * @command: its ioctl number
 * @argument: its argument
 *
 * Return: 0, or -1 with errno. A broken or lost heap stops the program with a message.
 */
int gch_space_command(struct gch_space *space, unsigned int command, void *argument);
/** gch_space_word() - a command that takes a struct gcheap_word; *@value goes in and comes out */
int gch_space_word(struct gch_space *space, unsigned int command, uint64_t *value, uint32_t flags);

/** gch_space_freeze() - before fork(): stop the heap and copy any views; false if it did not stop */
bool gch_space_freeze(struct gch_space *space);
/** gch_space_seal() - then, with every lock taken: other threads' commands may now have to wait */
void gch_space_seal(struct gch_space *space);
/** gch_space_thaw() - after fork(), in the parent, if the heap was stopped */
void gch_space_thaw(struct gch_space *space);
/** gch_space_inherit() - after fork(), in the child: run the copy, or else mark the heap lost */
void gch_space_inherit(struct gch_space *space, bool frozen);

/** gch_space_list() - let gch_space_of() find @space */
int gch_space_list(struct gch_space *space);
/** gch_space_unlist() - undo gch_space_list() */
void gch_space_unlist(struct gch_space *space);
/** gch_space_of() - the space with @address in one of its views, or NULL; async-signal-safe */
struct gch_space *gch_space_of(const void *address);

/** gch_explain_faults() - from now on, a SIGSEGV in a space is explained on standard error */
void gch_explain_faults(void);

/** gch_space_has_views() - if not, the heap is ordinary memory, and all of it is in the first view */
static inline bool gch_space_has_views(const struct gch_space *space)
{
	return space->views > 1;
}

/** gch_space_size() - of all its views */
static inline size_t gch_space_size(const struct gch_space *space)
{
	return (size_t)space->views << space->config.span_shift;
}

/** gch_space_view() - the enum gcheap_view of @address, or GCHEAP_NR_VIEWS if it is outside */
static inline uint64_t gch_space_view(const struct gch_space *space, const void *address)
{
	uint64_t view = ((uintptr_t)address - space->config.base) >> space->config.span_shift;

	return view < space->views ? view : GCHEAP_NR_VIEWS;
}

static inline uint64_t gch_space_offset(const struct gch_space *space, const void *address)
{
	return ((uintptr_t)address - space->config.base) & ((1ULL << space->config.span_shift) - 1);
}

static inline const struct gcheap_block_info *gch_space_block(const struct gch_space *space,
							      const void *address)
{
	return &space->blocks[gch_space_offset(space, address) >> GCHEAP_BLOCK_SHIFT];
}

static inline uint32_t gch_space_type(const struct gch_space *space, const void *address)
{
	return gch_space_block(space, address)->type & GCHEAP_BLOCK_TYPE_MASK;
}

/** gch_space_slot() - the start of the slot around @address, in the same view, and its *@size */
static inline char *gch_space_slot(const struct gch_space *space, const void *address, size_t *size)
{
	const struct gcheap_block_info *info = gch_space_block(space, address);
	uint32_t within = (uintptr_t)address % GCHEAP_BLOCK_SIZE;
	char *block = (char *)address - within;

	if (info->type & GCHEAP_BLOCK_TAIL) {
		block -= (size_t)info->size << GCHEAP_BLOCK_SHIFT;
		info -= info->size;
	}
	if (info->type & GCHEAP_BLOCK_HEAD) {
		*size = (size_t)info->size << GCHEAP_BLOCK_SHIFT;
		return block;
	}
	*size = info->size;
	return info->size ? block + (within - within % info->size) : NULL;
}

#endif
