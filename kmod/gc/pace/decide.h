/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The pacer's arithmetic. It touches no heap and no clock: measurements go in, and decisions come
 * out. Sizes are in bytes. What is kept for each kind of cycle is indexed by whether it is young.
 */
#ifndef GC_DECIDE_H
#define GC_DECIDE_H

#include <linux/types.h>

#include <gcheap_abi.h>

#define GC_DEFAULT_MIN (32ULL << 20)

/**
 * struct gc_settings - what the program and its collector ask of the pacer
 * @min: capacity; 0 for the default
 * @growth: percent of the live data to allocate between full cycles; 0 for the default
 * @young: enum gcheap_young
 * @compacts: a cycle may win back the holes in blocks
 * @reuses_holes: allocation can fill them
 */
struct gc_settings {
	u64 min;
	u32 growth;
	u8 young;
	bool compacts;
	bool reuses_holes;
};

/* The heap at one instant. */
struct gc_usage {
	u64 used;
	u64 claimed; /* in whole blocks */
	u64 holes;
	u64 limit; /* the most that the program can have */
};

struct gc_size {
	u64 live;      /* as the last full marking found it */
	u64 capacity;  /* the bytes in use by which a cycle should have ended */
	u64 in_blocks; /* the same, for blocks with their holes */
};

/* A cycle, up to the end of its sweep. */
struct gc_measurements {
	struct gc_settings settings;
	struct gc_usage usage;
	struct gc_size size; /* until now */
	bool young;
	bool due;     /* allocation started it */
	u64 unjudged; /* of what is in use, allocated too late for its marking */

	u64 rest_ns, rest_bytes;       /* passed and allocated between the last cycle and this */
	u64 marking_ns, marking_bytes; /* the same, from its start to its sweep */
	u64 helped_ns;		       /* of that time, threads were held back */
	u64 cycle_ns;
	u64 scanned;	 /* objects */
	bool outwritten; /* rounds of incremental update could not catch up with the program */
	u64 snapshot_bytes;
	u64 written; /* pages that took a write fault, or were gathered */
	u64 young_bytes, young_survivors;

	u64 faults, gathered, protected_pages, allocated, freed; /* since the sweep before */
};

struct gc_decisions {
	struct gc_size size;
	u64 old;	      /* what the last marking of either kind left */
	u64 headroom[2];      /* what the program uses up during a marking */
	u64 expected_work[2]; /* objects */
	u64 expected_ns[2];
	bool outrun[2];	    /* the program could fill the heap within one cycle */
	u64 for_snapshots;  /* in a full cycle */
	bool young_ready;   /* the marks say what is old */
	u32 young_cooldown; /* full cycles to run before the next young one */
	u32 young_penalty;  /* the next cooldown */
	u32 rounds_cooldown; /* full cycles to run before rounds of incremental update are tried again */
	u32 rounds_penalty; /* the last cooldown */
	u64 outwriting_rate; /* bytes a microsecond that the program allocated when they last failed */
	u32 futile; /* full cycles in a row that found garbage, but left the heap all but at its limit */
	u64 full_cost; /* of a MiB of garbage */
};

/* A cycle is due when either of these is reached. */
struct gc_triggers {
	u64 room;
	u64 free; /* in whole blocks, for a class that has no holes */
};

/** gc_decide() - what follows from the @last decisions and one more cycle */
struct gc_decisions gc_decide(const struct gc_decisions *last, const struct gc_measurements *cycle);
/** gc_size_for() - the size for @live bytes, when @unjudged more are in use */
struct gc_size gc_size_for(const struct gc_settings *settings, const struct gc_usage *usage,
			   u64 live, u64 unjudged);
/** gc_headroom() - the room that should be left when the next cycle starts, if it is @young */
u64 gc_headroom(const struct gc_decisions *decisions, bool young);
struct gc_triggers gc_triggers_for(const struct gc_size *size, const struct gc_usage *usage,
				   u64 headroom);
/** gc_free_within() - bytes of whole blocks that can be claimed, going @excess past the size */
u64 gc_free_within(const struct gc_size *size, const struct gc_usage *usage, u64 excess);
/** gc_room_within() - bytes that can be allocated, likewise */
u64 gc_room_within(const struct gc_size *size, const struct gc_usage *usage, u64 excess);

/* gc_beyond_live() - the part of the capacity that is for new objects. */
static inline u64 gc_beyond_live(const struct gc_size *size)
{
	return size->capacity > size->live ? size->capacity - size->live : 0;
}

/* A program fails after this many futile cycles, which leave it less than this part of its limit. */
#define GC_FUTILE_CYCLES 8U
#define GC_FUTILE_PART	 50U

/* Fewer write faults than this say nothing about a program. */
#define GC_FEW_FAULTS 64U

#endif
