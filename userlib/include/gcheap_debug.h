/* SPDX-License-Identifier: MIT */
/*
 * For tests and research: steering a cycle, and looking at what the collector did.
 */
#ifndef GCHEAP_DEBUG_H
#define GCHEAP_DEBUG_H

#include <gcheap.h>
#include <gcheap_abi.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * gch_hold() - make cycles stop before @phase, with the program running
 * @heap: the heap
 * @phase: where; GCHEAP_PHASE_NONE lets a held cycle go on
 *
 * A cycle that does not have the phase, or meets it in the middle of a pause, runs to its end.
 */
int gch_hold(gch_heap *heap, enum gcheap_phase phase);

/**
 * gch_run_to() - hold cycles at @phase, and run one until it stands there
 * @thread: the caller
 * @phase: as for gch_hold(); GCHEAP_PHASE_NONE runs the cycle to its end
 * @flags: GCHEAP_START's, for the cycle that is started unless one is being held
 *
 * Return: 1 if the cycle is held, 0 if it has ended, or -1.
 */
int gch_run_to(gch_thread *thread, enum gcheap_phase phase, unsigned int flags);

/** gch_collect_with() - like gch_collect(), with GCHEAP_START's @flags; leaves a hold in place */
int gch_collect_with(gch_thread *thread, unsigned int flags);

/** gch_colour() - the enum gcheap_view that @address lies in, or -1 outside the heap */
int gch_colour(gch_heap *heap, const void *address);

/** gch_offset() - @address without its colour, which changes only when the object is moved */
uint64_t gch_offset(gch_heap *heap, const void *address);

/** gch_command() - give the heap's engine any command of the ABI */
int gch_command(gch_heap *heap, unsigned int command, void *argument);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
