/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hostile client. Any string of bytes is a script for it: a configuration, and then commands that
 * are mostly well formed, mixed with stores of arbitrary words to the heap and to shared memory.
 */
#ifndef SELFTESTS_MONKEY_H
#define SELFTESTS_MONKEY_H

#include "bare.h"

/**
 * struct monkey_tally - what scripts have achieved so far
 * @commands: given
 * @accepted: those that succeeded
 * @stores: to the heap, that did not fault
 * @cycles: that the heaps finished
 * @broken: heaps that stopped themselves
 */
extern struct monkey_tally {
	atomic_ulong commands;
	uint64_t accepted;
	uint64_t stores;
	uint64_t cycles;
	uint64_t broken;
} monkey_tally;

/* If set, a script can ask that the engine's @nth allocation from now shall fail. */
extern void (*monkey_fail_allocation)(unsigned int nth);

/**
 * monkey_run() - open a bare heap, follow @script, and close the heap
 * @options: as for bare_open(), or NULL to let the script choose the collector
 * @script: any bytes
 * @size: how many
 *
 * A script can make a command wait for ever. The caller ends such waits, by interrupt_with() or by
 * killing the heap.
 */
void monkey_run(const char *options, const uint8_t *script, size_t size);
/** monkey_run_random() - the same with a script drawn from @seed; for the module only */
void monkey_run_random(const char *options, uint64_t seed);

/* Whether the caller is the monkey's second thread. The longer it stalls, the more it can upset. */
extern _Thread_local bool monkey_is_stray;

/* For the monkey's own files. */

/** draw() - the script's next choice, below @limit; 0 once the script has ended */
uint32_t draw(uint32_t limit);
/** draw_word() - a word that is likely to mean something: an address, a size or an edge */
__u64 draw_word(void);
/** monkey_give() - give @command with bare.memory->argument, which is sometimes damaged first */
int monkey_give(unsigned int command);
/** monkey_step() - make one move */
void monkey_step(void);
/** monkey_begin() - define types, attach a thread and add roots, as a program would */
void monkey_begin(void);
/** start_stray() - give commands from a second thread too, in the name of thread @number */
void start_stray(uint32_t number, uint64_t seed);
void stop_stray(void);

/* If set, the signal that interrupt_with() was given. */
extern int monkey_interruption;

#endif
