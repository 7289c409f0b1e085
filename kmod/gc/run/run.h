/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Floor 4: who runs when. Threads, safepoints and roots, the driver of a cycle, and sharing its work.
 */
#ifndef GC_RUN_H
#define GC_RUN_H

#include "state.h"

/* threads.c */

#define gc_for_each_thread(index, heap) \
	for_each_set_bit(index, (heap)->run->threads.attached, (heap)->run->threads.capacity)

int gc_attach(struct gc_heap *heap, struct gcheap_word *word);
/** gc_thread() - the attached thread with this number, or NULL; under the run's lock */
struct gc_thread *gc_thread(struct gc_heap *heap, u32 number);
/** gc_update_thread() - the one way to change these three, which keeps the hosts' counts */
void gc_update_thread(struct gc_heap *heap, struct gc_thread *thread, u8 state, u32 tid,
		      bool freezing);
/** gc_find_host() - the system thread @tid, or NULL if all its records are blocked */
struct gc_host *gc_find_host(struct gc_heap *heap, u32 tid);
/** gc_read_record() - learn a thread's tid, and whether it says that it is *@blocked */
int gc_read_record(struct gc_heap *heap, struct gc_thread *thread, u32 *blocked);
/** gc_set_active() - whether blocking needs a command; turning it on learns who is blocked */
void gc_set_active(struct gc_heap *heap, bool active);
/** gc_threads_copy() - the freezing thread's records, blocked and under the same numbers */
int gc_threads_copy(struct gc_heap *heap, struct gc_heap *parent);
void gc_threads_destroy(struct gc_heap *heap);

static inline void gc_set_thread_state(struct gc_heap *heap, struct gc_thread *thread, u8 state)
{
	gc_update_thread(heap, thread, state, thread->tid, thread->freezing);
}

/* gc_is_busy() - a coroutine cannot be running while another on its system thread is parked. */
static inline bool gc_is_busy(const struct gc_host *host)
{
	return host->running && !host->parked;
}

/* safepoint.c */

int gc_detach(struct gc_heap *heap, struct gcheap_word *word);
int gc_block_thread(struct gc_heap *heap, struct gcheap_word *word);
int gc_unblock_thread(struct gc_heap *heap, struct gcheap_word *word);
/** gc_park() - from here to gc_unpark(), pauses do not wait for thread @number */
int gc_park(struct gc_heap *heap, u32 number);
/** gc_unpark() - wait for any pause to end; if it fails, the thread stays parked */
int gc_unpark(struct gc_heap *heap, u32 number);
/** gc_safepoint() - let a pause happen, if one is wanted */
int gc_safepoint(struct gc_heap *heap, u32 number);
/** gc_ask_again() - if the others have backed off for @tid, call them; under the run's lock */
void gc_ask_again(struct gc_heap *heap, u32 tid);
/** gc_poll_everyone() - have each thread come to a safepoint, with no pause */
void gc_poll_everyone(struct gc_heap *heap);
void gc_request_stop(struct gc_heap *heap);
/** gc_try_stop() - if every thread has arrived, keep them there; returns since when, or 0 */
u64 gc_try_stop(struct gc_heap *heap);
void gc_resume(struct gc_heap *heap);
/** gc_chase_late() - drop late threads that are gone; true if one is long overdue, and unnamed */
bool gc_chase_late(struct gc_heap *heap);
int gc_notice(struct gc_heap *heap, struct gcheap_word *word);

static inline enum gc_stop gc_stop_state(const struct gc_heap *heap)
{
	return READ_ONCE(heap->run->threads.stop);
}

/* roots.c */

int gc_add_roots(struct gc_heap *heap, struct gcheap_roots *roots);
int gc_remove_roots(struct gc_heap *heap, struct gcheap_word *word);
int gc_roots_copy(struct gc_heap *heap, struct gc_heap *parent);
/** gc_fix_roots() - heal and mark the global roots and every thread's; paused */
void gc_fix_roots(struct gc_heap *heap);
/** gc_forward_roots() - point all the roots at the destinations of a plan that is in effect */
void gc_forward_roots(struct gc_heap *heap);
/** gc_visit_all_roots() - every thread's, the global ones, finalizers and pins; paused */
void gc_visit_all_roots(struct gc_heap *heap, struct gc_visitor *visitor);

/* cycle.c */

/** gc_advance() - run the cycle up to its next shared job or wait; false if it could not move */
bool gc_advance(struct gc_heap *heap);
/** gc_wants_interrupt() - whether a young collection is waiting for the present step to yield */
bool gc_wants_interrupt(struct gc_heap *heap);
/** gc_may_put_off() - whether this pause can give GC_RETRY, having done so under @times times */
bool gc_may_put_off(struct gc_heap *heap, u32 times);
/** gc_request() - ask for a cycle with GC_WANT_ flags; returns its ticket */
u64 gc_request(struct gc_heap *heap, u32 wanted);
/** gc_not_due() - this pause answers every request so far for a cycle that is merely due */
void gc_not_due(struct gc_heap *heap);
/** gc_hold() - make cycles stop before @phase; GCHEAP_PHASE_NONE lets them go */
void gc_hold(struct gc_heap *heap, enum gcheap_phase phase);
bool gc_is_served(struct gc_heap *heap, u64 ticket);
/** gc_is_collecting() - whether a cycle is running or has been asked for */
bool gc_is_collecting(const struct gc_heap *heap);

/** gc_await_program() - whether the cycle stands still until the program does something */
void gc_await_program(struct gc_heap *heap, bool awaits);

/* gc_cycle() - the one that is running; for its verbs. */
static inline const struct gc_cycle *gc_cycle(const struct gc_heap *heap)
{
	return heap->run->schedule.cycle;
}

static inline const struct gc_terms *gc_terms(const struct gc_heap *heap)
{
	return &gc_cycle(heap)->terms;
}

/* report.c */

struct gc_lap gc_lap(struct gc_heap *heap);
/** gc_log() - record the end of @lap */
void gc_log(struct gc_heap *heap, const struct gc_lap *lap, const char *name, u8 phase, u16 flags);
void gc_count_pause(struct gc_heap *heap, u64 ns);
/** gc_count_stall() - a thread has had to help or to wait since @start_ns before it could allocate */
void gc_count_stall(struct gc_heap *heap, u64 start_ns);
/** gc_log_stalls() - one event for those since the last such event, if there were any */
void gc_log_stalls(struct gc_heap *heap);
void gc_reset_peaks(struct gc_heap *heap);
/** gc_acknowledge() - the program has seen the cycles that have ended */
void gc_acknowledge(struct gc_heap *heap);

/* work.c */

enum gc_help {
	GC_WATCH_ONLY,	 /* an observer */
	GC_HELP_NOBODY,	 /* a thread of the owner that may not be at a safepoint */
	GC_HELP_BRIEFLY, /* with pauses and slices, which are short */
	GC_HELP_FULLY,
	GC_HELP_KILLABLY, /* fully, and only a fatal signal ends the wait */
};

/**
 * struct gc_waiter - something to wait for
 * @is_over: 1 when it is, 0 when not, or a negative errno
 * @value: for @is_over
 * @detail: likewise
 * @deadline_ns: then -ETIME, or 0
 * @help: enum gc_help
 */
struct gc_waiter {
	int (*is_over)(struct gc_heap *heap, const struct gc_waiter *waiter);
	u64 value;
	u64 detail;
	u64 deadline_ns;
	u8 help;
};

int gc_run_init(struct gc_heap *heap, struct gc_run *run, const struct gc_director *director);
void gc_run_destroy(struct gc_heap *heap);
/** gc_wait() - do the collector's work, or sleep, until the wait is over; holds no lock */
int gc_wait(struct gc_heap *heap, const struct gc_waiter *waiter);
/** gc_wait_parked() - the same, with thread @number at a safepoint throughout */
int gc_wait_parked(struct gc_heap *heap, u32 number, const struct gc_waiter *waiter);
/** gc_work() - do one piece of the collector's work; false if there is none */
bool gc_work(struct gc_heap *heap, enum gc_help how);

/* freeze.c */

int gc_freeze(struct gc_heap *heap, struct gcheap_word *word);
int gc_thaw(struct gc_heap *heap);
/** gc_thaw_in_child() - go on with the freezing thread alone */
int gc_thaw_in_child(struct gc_heap *heap);

#endif
