// SPDX-License-Identifier: MIT
/* Explains a SIGSEGV at a heap address, and then passes it on. All of it is async-signal-safe. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "space.h"

#define HINT ". Was it kept outside a root across a call that takes a gch_thread?\n"

static const char *const colours[GCHEAP_NR_VIEWS] = { "mapped0", "mapped1", "remapped", "raw" };
static struct sigaction earlier;

static char *put_address(char *end, uintptr_t address)
{
	end = stpcpy(end, "0x");
	for (int shift = (63 - __builtin_clzl(address)) / 4 * 4; shift >= 0; shift -= 4)
		*end++ = "0123456789abcdef"[address >> shift & 15];
	return end;
}

static char *put_stale_pointer(char *end, const struct gch_space *space, const void *address)
{
	uint64_t colour = gch_space_view(space, address) % GCHEAP_NR_VIEWS;
	uint32_t good = load_acquire(&space->control->good_view) % GCHEAP_NR_VIEWS;

	end = put_address(stpcpy(end, "gcheap: stale pointer "), (uintptr_t)address);
	if (!gch_space_has_views(space))
		return stpcpy(end, ": its memory has been freed or vacated" HINT);
	end = stpcpy(stpcpy(end, ": its colour is "), colours[colour]);
	end = stpcpy(stpcpy(end, " and the good colour is "), colours[good]);
	if (colour == GCHEAP_RAW)
		return stpcpy(end, ". The raw view holds an object only while it is pinned.\n");
	if (colour == good)
		end = stpcpy(end, ", but its memory has been freed or vacated");
	return stpcpy(end, HINT);
}

static void explain(const struct gch_space *space, const void *address)
{
	char text[320], *end = text;

	if (space->device) {
		end = put_stale_pointer(end, space, address);
	} else {
		end = stpcpy(end, "gcheap: " GCH_LOST_TEXT ": ");
		end = stpcpy(stpcpy(end, strerrordesc_np(space->lost) ?: "unknown error"), "\n");
	}
	(void)!write(STDERR_FILENO, text, (size_t)(end - text));
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	bool was_sent = info->si_code <= 0;

	if (earlier.sa_handler == SIG_IGN && was_sent)
		return;
	if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
		/* On return a fault happens again, and kills with its own address and stack. */
		signal(number, SIG_DFL);
		if (was_sent)
			raise(number);
		return;
	}
	if (earlier.sa_flags & SA_RESETHAND)
		signal(number, SIG_DFL);
	if (earlier.sa_flags & SA_SIGINFO)
		earlier.sa_sigaction(number, info, context);
	else
		earlier.sa_handler(number);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	struct gch_space *space = info->si_code > 0 ? gch_space_of(info->si_addr) : NULL;
	int saved = errno;

	if (space)
		explain(space, info->si_addr);
	errno = saved;
	pass_on(number, info, context);
}

/* The earlier handler runs inside ours, so ours takes over its mask. */
static void install(void)
{
	struct sigaction action = { .sa_sigaction = on_fault };

	sigaction(SIGSEGV, NULL, &earlier);
	action.sa_mask = earlier.sa_mask;
	action.sa_flags = SA_SIGINFO | SA_ONSTACK | (earlier.sa_flags & (SA_NODEFER | SA_RESTART));
	sigaction(SIGSEGV, &action, NULL);
}

void gch_explain_faults(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}
