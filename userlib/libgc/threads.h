/* SPDX-License-Identifier: MIT */
/* The threads that use the heap, and stopping them. */
#ifndef LGC_THREADS_H
#define LGC_THREADS_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "runs.h"
#include "libgc.h"

#pragma GCC visibility push(hidden)

/* What one thread allocates one kind from, by size class. */
struct lgc_supply {
	struct gch_run runs[GCHEAP_NR_SIZE_CLASSES];
	GC_hidden_pointer freed[GCHEAP_NR_SIZE_CLASSES]; /* lists through first words, or 0 */
	unsigned long freed_in; /* the generation that those lists are good for */
};

/**
 * struct lgc_thread - a registered thread; no scan sees this record
 * @common: for LGC_ATOMIC and LGC_NORMAL
 * @granted: the runs that hold grants
 * @next: in lgc_threads
 * @id: its own
 * @thread_pointer: the start of the C library's record of it
 * @stack_bottom: the cold end of the stack to scan
 * @stack_limit: how far that stack can grow
 * @stack_top: the hot end, with the registers above it; valid while it is stopped or @blocking
 * @signal_stack_bottom: the cold end of the signal stack, if @stack_top is in that
 * @blocking: inside GC_do_blocking(), where it is not stopped
 * @unasked: registered because it allocated, and not by the program
 * @finalized_in: the last cycle after which it ran finalizers unasked
 * @finalizing: how many such runs it is inside
 * @skipped: cycles after which it started none for that reason
 * @busy: changing its runs, so that a stop has to wait
 * @stop_wanted: set by the stopper and taken by the thread
 * @supplies: for the other kinds, made at need
 */
struct lgc_thread {
	struct lgc_supply common[LGC_NORMAL + 1];
	struct gch_runs granted;
	struct lgc_thread *next;
	pthread_t id;
	void *thread_pointer;
	char *stack_bottom;
	char *stack_limit;
	char *stack_top;
	char *signal_stack_bottom;
	bool blocking;
	bool unasked;
	GC_word finalized_in;
	unsigned int finalizing;
	unsigned int skipped;
	volatile sig_atomic_t busy;
	atomic_bool stop_wanted;
	struct lgc_supply *supplies[LGC_MAX_KINDS];
};

extern struct lgc_thread *lgc_threads;

/* The record of every thread that has none. Its runs are empty, which spares GC_malloc() a test. */
extern struct lgc_thread lgc_nobody;
extern __thread struct lgc_thread *lgc_self __attribute__((tls_model("initial-exec")));

#define lgc_for_each_thread(thread) for (thread = lgc_threads; thread; thread = thread->next)

/** lgc_start_threads() - once: register the caller as the main thread */
void lgc_start_threads(void);
/** lgc_enter() - without the lock: the caller's record; starts the library and registers at need */
struct lgc_thread *lgc_enter(void);
/** lgc_forget_other_threads() - in the child of a fork() */
void lgc_forget_other_threads(void);
/** lgc_with_registers_saved() - call @work with the caller's stack_top set */
void *lgc_with_registers_saved(GC_fn_type work, void *argument);
void lgc_scan_thread_results(void);
void lgc_forget_thread_results(void);

void lgc_install_stop_handler(void);
/** lgc_stop_world() - under the lock: stop every other thread that is not blocking */
void lgc_stop_world(void);
void lgc_start_world(void);

static inline void lgc_defer_stops(struct lgc_thread *self)
{
	self->busy++;
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void lgc_allow_stops(struct lgc_thread *self)
{
	atomic_signal_fence(memory_order_seq_cst);
	self->busy--;
	atomic_signal_fence(memory_order_seq_cst);
	if (atomic_load_explicit(&self->stop_wanted, memory_order_relaxed))
		pthread_kill(self->id, GC_get_suspend_signal());
}

#pragma GCC visibility pop

#endif
