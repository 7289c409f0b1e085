// SPDX-License-Identifier: MIT
/* Counts the threads that are inside a collector, and keeps them out while fork() copies it. */
#include <linux/atomic.h>
#include <linux/limits.h>

#include "futex.h"
#include "gate.h"

#define SHUT   1U
#define INSIDE 2U

static _Thread_local struct inproc_gate *entered;

static bool may_pass(struct inproc_gate *gate, u32 state)
{
	return !(state & SHUT) || pthread_equal(READ_ONCE(gate->keeper), pthread_self());
}

void inproc_enter(struct inproc_gate *gate)
{
	u32 state;

	if (!gate)
		return;
	do {
		/* Pairs with the changes in inproc_shut_gate() and inproc_open_gate(). */
		while (!may_pass(gate, state = smp_load_acquire(&gate->state)))
			futex(&gate->state, FUTEX_WAIT, state, NULL);
	} while (!try_cmpxchg(&gate->state, &state, state + INSIDE));
	entered = gate;
	inproc_begin_racing(&gate->objects);
}

struct inproc_gate *inproc_leave(void)
{
	struct inproc_gate *gate = entered;

	if (!gate)
		return NULL;
	inproc_end_racing();
	entered = NULL;
	if (__atomic_sub_fetch(&gate->state, INSIDE, __ATOMIC_RELEASE) == SHUT)
		futex(&gate->state, FUTEX_WAKE, INT_MAX, NULL);
	return gate;
}

void inproc_shut_gate(struct inproc_gate *gate)
{
	u32 state;

	WRITE_ONCE(gate->keeper, pthread_self());
	__atomic_fetch_or(&gate->state, SHUT, __ATOMIC_SEQ_CST);
	/* Pairs with the release in inproc_leave(). */
	while ((state = smp_load_acquire(&gate->state)) != SHUT)
		futex(&gate->state, FUTEX_WAIT, state, NULL);
}

void inproc_open_gate(struct inproc_gate *gate)
{
	__atomic_fetch_and(&gate->state, ~SHUT, __ATOMIC_SEQ_CST);
	futex(&gate->state, FUTEX_WAKE, INT_MAX, NULL);
}
