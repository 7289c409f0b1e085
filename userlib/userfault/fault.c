// SPDX-License-Identifier: MIT
/*
 * The SIGBUS handler, which is the userfault engine's way into the barrier. Signals that are not about
 * a heap go to the handler that the program had before.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <linux/log2.h>

#include "userfault.h"

#define X86_FAULT_WRITE 0x2

/**
 * struct watched - a heap, as the handler finds it without a lock
 * @place: the views' address plus log2 of their size, or 0; one word, so that it is read whole
 * @platform: followed only when @place holds the faulting address, so the heap is still open
 */
static struct watched {
	u64 place;
	struct gc_platform *platform;
} watched[USERFAULT_MAX_HEAPS];

static atomic_t nr_watched;
static struct sigaction earlier;

static struct gc_platform *find_heap(u64 address)
{
	for (u32 i = 0; i < USERFAULT_MAX_HEAPS; i++) {
		/* Pairs with the store in userfault_watch(). */
		u64 place = smp_load_acquire(&watched[i].place);
		u64 shift = place % INPROC_PAGE_SIZE;

		if (place && !((address - (place - shift)) >> shift))
			return READ_ONCE(watched[i].platform);
	}
	return NULL;
}

/* The signal arrives when this handler returns, in the context of the faulting instruction. */
static void send_to_self(siginfo_t *info)
{
	syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info->si_signo, info);
}

/* As with a real fault, a thread that blocks or ignores the signal dies of it. */
static void send_sigsegv(void *address, ucontext_t *context)
{
	siginfo_t info = { .si_signo = SIGSEGV, .si_code = SEGV_ACCERR };
	struct sigaction action;

	sigaction(SIGSEGV, NULL, &action);
	if (action.sa_handler == SIG_IGN || sigismember(&context->uc_sigmask, SIGSEGV)) {
		signal(SIGSEGV, SIG_DFL);
		sigdelset(&context->uc_sigmask, SIGSEGV);
	}
	info.si_addr = address;
	send_to_self(&info);
}

static void pass_on(siginfo_t *info, ucontext_t *context)
{
	struct sigaction action = earlier;
	sigset_t mask = context->uc_sigmask;

	if (action.sa_handler == SIG_IGN && info->si_code <= SI_USER)
		return;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		signal(SIGBUS, SIG_DFL);
		send_to_self(info);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		earlier.sa_handler = SIG_DFL;
	sigorset(&mask, &mask, &action.sa_mask);
	if (!(action.sa_flags & SA_NODEFER))
		sigaddset(&mask, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(SIGBUS, info, context);
	else
		action.sa_handler(SIGBUS);
}

static bool serve(siginfo_t *info, ucontext_t *context)
{
	u64 address = (uintptr_t)info->si_addr;
	struct gc_platform *platform = info->si_code == BUS_ADRERR ? find_heap(address) : NULL;
	bool write = context->uc_mcontext.gregs[REG_ERR] & X86_FAULT_WRITE;
	struct gc_mapper mapper;
	int error;

	if (!platform)
		return false;
	plat_map_begin(platform, &mapper);
	error = gc_fault(platform->heap, &mapper, address - platform->base, write);
	plat_map_end(&mapper);
	if (error == -EFAULT)
		send_sigsegv(info->si_addr, context);
	return !error || error == -EFAULT;
}

static void handle_sigbus(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	bool served = serve(info, context);

	errno = saved_errno;
	if (!served)
		pass_on(info, context);
}

/* Other signals are masked, since their handlers may touch the heap while we hold its locks. */
static void install_handler(void)
{
	struct sigaction ours = {
		.sa_sigaction = handle_sigbus,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
	};
	struct sigaction present;

	sigaction(SIGBUS, NULL, &present);
	/* While a heap is open, a handler that replaced ours is expected to chain to it. */
	if (present.sa_sigaction == handle_sigbus || atomic_read(&nr_watched))
		return;
	earlier = present;
	sigfillset(&ours.sa_mask);
	sigaction(SIGBUS, &ours, NULL);
}

/* Slots are claimed without a lock, which fork() could leave held. */
int userfault_watch(struct gc_platform *platform)
{
	u64 place = platform->base + ilog2(GCHEAP_NR_VIEWS * userfault_of(platform)->span);

	install_handler();
	for (u32 i = 0; i < USERFAULT_MAX_HEAPS; i++) {
		if (cmpxchg(&watched[i].platform, NULL, platform))
			continue;
		atomic_inc(&nr_watched);
		/* Pairs with the load in find_heap(). */
		smp_store_release(&watched[i].place, place);
		return 0;
	}
	return -EMFILE;
}

void userfault_unwatch(struct gc_platform *platform)
{
	for (u32 i = 0; i < USERFAULT_MAX_HEAPS; i++) {
		if (READ_ONCE(watched[i].platform) != platform)
			continue;
		WRITE_ONCE(watched[i].place, 0);
		/* Pairs with the claim in userfault_watch(). */
		smp_store_release(&watched[i].platform, NULL);
		atomic_dec(&nr_watched);
		return;
	}
}

u32 userfault_heaps_left(void)
{
	return USERFAULT_MAX_HEAPS - atomic_read(&nr_watched);
}
