// SPDX-License-Identifier: MIT
/* Starting cycles, waiting for them, and steering them for tests. */
#include "heap.h"

static int start_cycle(gch_heap *heap, unsigned int flags, uint64_t *ticket)
{
	*ticket = 0;
	if (gch_space_word(&heap->space, GCHEAP_START, ticket, flags))
		return gch_fail(errno, "cannot start a cycle: %m");
	return 0;
}

static int wait_until(gch_thread *thread, enum gcheap_condition condition, uint64_t ticket)
{
	struct gch_mutator *mutator = gch_mutator(thread);
	struct gcheap_wait wait = {
		.value = ticket,
		.thread = mutator->number,
		.condition = condition,
	};

	if (gch_safepoint(mutator, GCHEAP_WAIT, &wait))
		return gch_fail(errno, "cannot wait for a cycle: %m");
	gch_log_drain(&mutator->heap->log);
	return 0;
}

int gch_collect_with(gch_thread *thread, unsigned int flags)
{
	uint64_t ticket;

	if (start_cycle(gch_mutator(thread)->heap, flags, &ticket))
		return -1;
	return wait_until(thread, GCHEAP_UNTIL_CYCLE, ticket);
}

int gch_collect(gch_thread *thread)
{
	return gch_collect_with(thread, thread->always_poll ? GCHEAP_START_MOVE_ALL : 0);
}

int gch_hold(gch_heap *heap, enum gcheap_phase phase)
{
	uint64_t value = phase;

	if (gch_space_word(&heap->space, GCHEAP_HOLD, &value, 0))
		return gch_fail(errno, "cannot hold cycles at phase %d: %m", phase);
	if (phase == GCHEAP_PHASE_NONE)
		heap->held_ticket = 0;
	return 0;
}

static bool has_ended(gch_heap *heap, uint64_t ticket)
{
	struct gcheap_wait wait = { .value = ticket,
				    .timeout_ns = 1,
				    .condition = GCHEAP_UNTIL_CYCLE };
	int saved = errno;
	bool ended = !gch_space_command(&heap->space, GCHEAP_WAIT, &wait);

	errno = saved;
	return ended;
}

int gch_run_to(gch_thread *thread, enum gcheap_phase phase, unsigned int flags)
{
	gch_heap *heap = gch_mutator(thread)->heap;
	uint64_t ticket = heap->held_ticket;
	bool fresh = !ticket || has_ended(heap, ticket);

	if (gch_hold(heap, phase) || (fresh && start_cycle(heap, flags, &ticket)) ||
	    wait_until(thread, GCHEAP_UNTIL_HELD, ticket))
		return -1;
	heap->held_ticket = has_ended(heap, ticket) ? 0 : ticket;
	return heap->held_ticket != 0;
}

int gch_colour(gch_heap *heap, const void *address)
{
	uint64_t view = gch_space_view(&heap->space, address);

	return view < GCHEAP_NR_VIEWS ? (int)view : -1;
}

uint64_t gch_offset(gch_heap *heap, const void *address)
{
	return gch_space_offset(&heap->space, address);
}
