/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A heap that is driven through the ABI alone, on either engine, so that a test can do what the
 * library never would. Commands return 0 or a positive errno; the other calls abort if they fail.
 */
#ifndef SELFTESTS_BARE_H
#define SELFTESTS_BARE_H

#include "../../userlib/engine.h"
#include "../lib/support.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define BARE_SPAN_SHIFT 27
#define BARE_THREADS	4
#define BARE_ROOTS	64

/* Addresses that no process has. */
#define LOW_ADDRESS	      8UL
#define NON_CANONICAL_ADDRESS 0x8000000000000000UL
#define KERNEL_ADDRESS	      0xffff888000000000UL

union bare_argument {
	struct gcheap_config config;
	struct gcheap_word word;
	struct gcheap_layout layout;
	struct gcheap_refill refill;
	struct gcheap_roots roots;
	struct gcheap_sizing sizing;
	struct gcheap_wait wait;
	struct gcheap_trace trace;
	struct gcheap_list list;
	struct gcheap_stats stats;
	__u64 words[sizeof(struct gcheap_stats) / sizeof(__u64)];
};

/* All the user memory that the engine is told about. Nothing is mapped around it. */
struct bare_memory {
	struct gcheap_control control;
	struct gcheap_thread threads[BARE_THREADS];
	__u64 frames[BARE_THREADS][8];
	__u64 roots[BARE_ROOTS];
	struct gcheap_block_info blocks[1 << (BARE_SPAN_SHIFT - GCHEAP_BLOCK_SHIFT)];
	union bare_argument argument;
	union bare_argument stray_argument;
	struct gcheap_grant stray_grants[4];
	union {
		__u64 words[2048];
		struct gcheap_grant grants[GCHEAP_MAX_GRANTS];
	} scratch;
} __attribute__((aligned(4096)));

/**
 * struct bare - the heap
 * @engine: the one that GCHEAP_OPTIONS picks
 * @device: open from bare_open() on
 * @memory: shared with the engine
 * @config: for GCHEAP_CREATE
 * @thread: the number of the record memory->threads[0], whose one frame holds memory->roots[0]
 * @node: the type of struct node
 * @nodes: the length of the list at memory->roots[0]
 */
extern struct bare {
	const struct gch_engine *engine;
	struct gch_device *device;
	struct bare_memory *memory;
	struct gcheap_config config;
	uint32_t thread;
	uint32_t node;
	size_t nodes;
} bare;

#define address_of(object) ((__u64)(uintptr_t)(object))

/** bare_open() - open the device and reserve addresses, for a heap of 16 MiB with @options */
void bare_open(const char *options);
/** bare_map() - map the views of the heap that was created */
int bare_map(void);
/** bare_start() - create, map and run */
int bare_start(void);
/** bare_fill() - in a running heap, attach, define the node type, and make a list with gaps */
void bare_fill(size_t nodes);
/** bare_open_filled() - all of the above, under the fixture's collector */
void bare_open_filled(const char *options);
/** bare_close() - does nothing if no heap is open */
void bare_close(void);

char *bare_view(unsigned int view);
size_t bare_span(void);
__u64 bare_recolour(__u64 address, unsigned int view);

/** bare_command() - give @command once */
int bare_command(unsigned int command, void *argument);
/** bare_give() - give @command with memory->argument, again while it asks for that */
int bare_give(unsigned int command);
/** bare_word() - give a command that takes a word; its answer is in memory->argument */
int bare_word(unsigned int command, __u64 value, uint32_t thread, uint32_t flags);
int bare_add_roots(__u64 slots, __u64 count);
/** bare_hold_at() - hold a cycle at @phase, or with GCHEAP_PHASE_NONE run one to its end */
void bare_hold_at(enum gcheap_phase phase);
/** bare_check() - move all that can move, and check the list */
void bare_check(void);

/** survives() - whether @body returned, and was not ended by a fault or an interruption */
bool survives(void (*body)(void *), void *argument);
/** finishes() - the same, but a fault is a crash as usual */
bool finishes(void (*body)(void *), void *argument);
/** interrupt_with() - let @signal interrupt those two, and be ignored elsewhere */
void interrupt_with(int signal);
/** try_store() - store a word, unless that faults */
bool try_store(__u64 address, __u64 value);

#endif
