// SPDX-License-Identifier: GPL-2.0
/* Carrying on after a wild access, or out of a command that would wait for ever. */
/* checkpatch-ignore: SPACING (it does not know sigjmp_buf) */
#include <setjmp.h>

#include "bare.h"

static _Thread_local sigjmp_buf *volatile way_out;
static _Thread_local volatile bool expecting_faults;
static struct sigaction before[NSIG];

static void escape(int number)
{
	bool fault = number == SIGSEGV || number == SIGBUS;

	if (way_out && (!fault || expecting_faults))
		siglongjmp(*way_out, 1);
	/* The fault happens again, and is reported as it would have been. */
	if (fault)
		sigaction(number, &before[number], NULL);
}

void interrupt_with(int signal)
{
	struct sigaction action = { .sa_handler = escape, .sa_flags = SA_RESTART };

	CHECK(sigaction(signal, &action, &before[signal]) == 0);
}

/* Before any heap is open, so that the userfault engine's handler chains to this one. */
__attribute__((constructor)) static void install_escapes(void)
{
	interrupt_with(SIGSEGV);
	interrupt_with(SIGBUS);
}

bool finishes(void (*body)(void *), void *argument)
{
	sigjmp_buf here, *outer = way_out;
	sigset_t none;

	/* Saving the mask would cost a system call even when nothing goes wrong. */
	if (sigsetjmp(here, 0)) {
		way_out = outer;
		expecting_faults = false;
		sigemptyset(&none);
		pthread_sigmask(SIG_SETMASK, &none, NULL);
		return false;
	}
	way_out = &here;
	body(argument);
	way_out = outer;
	return true;
}

bool survives(void (*body)(void *), void *argument)
{
	bool returned;

	expecting_faults = true;
	returned = finishes(body, argument);
	expecting_faults = false;
	return returned;
}

static void store(void *argument)
{
	const __u64 *pair = argument;

	__atomic_store_n((__u64 *)(pair[0] & ~7UL), pair[1], __ATOMIC_RELAXED);
}

bool try_store(__u64 address, __u64 value)
{
	return survives(store, (__u64[]){ address, value });
}
