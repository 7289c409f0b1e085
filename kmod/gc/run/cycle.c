// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Running a collector's script: requests and their tickets, steps, verbs, pauses and holds.
 *
 * Only the driver, one thread at a time, calls gc_advance(). It never sleeps for the program: where
 * the script has to wait, it returns, and whoever changes something calls it again.
 */
#include "run.h"

enum ticket_kind {
	FULL_TICKET,
	YOUNG_TICKET
};

#define WANTS_LITTLE (GC_WANT_YOUNG | GC_WANT_DUE)

u64 gc_request(struct gc_heap *heap, u32 wanted)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	enum ticket_kind kind = wanted & GC_WANT_WHOLE ? FULL_TICKET : YOUNG_TICKET;
	u64 ticket;

	scoped_guard(spinlock, &schedule->request_lock) {
		WRITE_ONCE(schedule->wanted, schedule->wanted | wanted);
		ticket = 2 * ++schedule->asked[kind] + kind;
	}
	gc_changed(heap);
	return ticket;
}

void gc_not_due(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;

	scoped_guard(spinlock, &schedule->request_lock) {
		u32 left = schedule->wanted & ~GC_WANT_DUE;

		WRITE_ONCE(schedule->wanted, left & (GC_WANT_YOUNG | GC_WANT_WHOLE) ? left : 0);
		if (!(schedule->wanted & GC_WANT_YOUNG))
			schedule->cycle->serves[YOUNG_TICKET] = schedule->asked[YOUNG_TICKET];
	}
}

s64 gc_start(struct gc_heap *heap, u32 flags)
{
	u64 ticket;

	if (flags & ~GCHEAP_START_FLAGS)
		return -EINVAL;
	if (gc_dead(heap))
		return gc_dead(heap);
	ticket = gc_request(heap,
			    flags & (WANTS_LITTLE | GC_WANT_WHOLE) ? flags : flags | GC_WANT_FULL);
	gc_wake_workers(heap);
	return ticket;
}

bool gc_is_served(struct gc_heap *heap, u64 ticket)
{
	/* Pairs with the release in end_cycle(). */
	return smp_load_acquire(&heap->run->schedule.served[ticket % 2]) >= ticket / 2;
}

bool gc_is_collecting(const struct gc_heap *heap)
{
	return READ_ONCE(heap->run->schedule.wanted) || READ_ONCE(heap->run->schedule.cycle);
}

bool gc_may_put_off(struct gc_heap *heap, u32 times)
{
	struct gc_cycle *cycle = heap->run->schedule.cycle;

	return heap->run->schedule.pause == cycle->step && cycle->step->retry &&
	       cycle->retries < times;
}

void gc_await_program(struct gc_heap *heap, bool awaits)
{
	WRITE_ONCE(heap->run->schedule.awaits_program, awaits);
}

static void set_cycle(struct gc_heap *heap, struct gc_cycle *cycle)
{
	guard(mutex)(&heap->run->lock);
	WRITE_ONCE(heap->run->schedule.cycle, cycle);
	heap->run->schedule.sharing = cycle && cycle->stage == GC_SHARING;
}

/* Takes the requests that @cycle answers, with their tickets, and asks the collector what to run. */
static void begin_cycle(struct gc_heap *heap, struct gc_cycle *cycle)
{
	const struct gc_director *director = heap->run->director;
	struct gc_schedule *schedule = &heap->run->schedule;
	bool is_main = cycle == &schedule->main;
	struct gc_script script;

	*cycle = (struct gc_cycle){ .number = schedule->started, .whole = gc_lap(heap) };
	WRITE_ONCE(schedule->started, schedule->started + 1);
	set_cycle(heap, cycle);
	scoped_guard(spinlock, &schedule->request_lock) {
		cycle->wanted = schedule->wanted;
		if (!is_main && schedule->wanted & GC_WANT_WHOLE)
			cycle->wanted &= WANTS_LITTLE;
		WRITE_ONCE(schedule->wanted, schedule->wanted & ~cycle->wanted);
		cycle->serves[YOUNG_TICKET] = schedule->asked[YOUNG_TICKET];
		if (is_main)
			cycle->serves[FULL_TICKET] = schedule->asked[FULL_TICKET];
	}
	gc_set_in_cycle(heap, true);
	gc_set_active(heap, true);
	script = (is_main ? director->choose : director->interrupt)(heap, cycle->wanted);
	cycle->terms = script.terms;
	cycle->steps = script.steps;
	cycle->step = script.steps;
}

bool gc_wants_interrupt(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;

	return READ_ONCE(schedule->wanted) & WANTS_LITTLE && schedule->cycle == &schedule->main &&
	       schedule->main.step->kind == GC_YIELDING && gc_stop_state(heap) == GC_STOP_NONE;
}

static void log_lap(struct gc_heap *heap, const struct gc_lap *lap, const struct gc_step *step,
		    u16 flags)
{
	gc_log(heap, lap, step->name, step->phase, flags);
}

static void end_cycle(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	bool is_main = cycle == &schedule->main;

	if (is_main) {
		gc_log_stalls(heap);
		heap->run->director->ended(heap);
		gc_set_in_cycle(heap, false);
		gc_set_active(heap, false);
		WRITE_ONCE(schedule->phase, GCHEAP_PHASE_NONE);
	}
	atomic64_add(cycle->terms.young, &heap->run->counters.young_cycles);
	gc_age_quarantine(heap);
	WRITE_ONCE(schedule->ended, schedule->ended + 1);
	gc_log(heap, &cycle->whole, cycle->terms.young ? "Young Collection" : "Garbage Collection",
	       GCHEAP_PHASE_NONE, GCHEAP_EVENT_CYCLE);
	set_cycle(heap, is_main ? NULL : &schedule->main);
	for (int kind = 0; kind < 2; kind++)
		/* Pairs with the acquire in gc_is_served(). */
		smp_store_release(&schedule->served[kind],
				  max(schedule->served[kind], cycle->serves[kind]));
	gc_wake_waiters(heap);
	plat_notify(heap->platform);
}

static void end_pause(struct gc_heap *heap, bool goes_on)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	const struct gc_step *pause = schedule->pause;

	gc_resume(heap);
	schedule->pause = NULL;
	WRITE_ONCE(schedule->is_concurrent, goes_on);
	gc_count_pause(heap, ktime_get_ns() - schedule->of_pause.start_ns);
	log_lap(heap, &schedule->of_pause, pause, GCHEAP_EVENT_PAUSE);
	gc_wake_waiters(heap);
}

/* The names of pauses that last for many steps. */
static const struct gc_step whole_marking = { .name = "Pause Mark",
					      .kind = GC_PAUSE,
					      .phase = GCHEAP_PHASE_MARK };
static const struct gc_step last_resort = { .name = "Pause Full (Last Resort)", .kind = GC_PAUSE };

void gc_hold(struct gc_heap *heap, enum gcheap_phase phase)
{
	struct gc_schedule *schedule = &heap->run->schedule;

	scoped_guard(spinlock, &schedule->request_lock) {
		WRITE_ONCE(schedule->held, schedule->held && schedule->hold == phase);
		WRITE_ONCE(schedule->hold, phase);
	}
	gc_wake_workers(heap);
}

/* A hold catches the first step of its phase, and not the cycle's coming back to it. */
static bool is_held_at(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	u8 phase = cycle->step->phase;

	if (schedule->pause || cycle != &schedule->main || cycle->terms.paused ||
	    cycle->phases_entered & BIT(phase))
		return false;
	scoped_guard(spinlock, &schedule->request_lock) {
		if (!phase || schedule->hold != phase)
			return false;
		if (schedule->held)
			return true;
		WRITE_ONCE(schedule->held, true);
	}
	gc_wake_waiters(heap);
	plat_notify(heap->platform);
	return true;
}

static void start_step(struct gc_heap *heap, struct gc_cycle *cycle)
{
	WRITE_ONCE(heap->run->schedule.phase, cycle->step->phase);
	WRITE_ONCE(heap->run->schedule.is_concurrent, !heap->run->schedule.pause);
	cycle->of_step = gc_lap(heap);
	cycle->verb = cycle->step->verbs;
	cycle->stage = GC_BEGINNING;
}

/* What the driver does after one move. */
enum move {
	GO_ON,
	RETURN,
	STUCK
};

static enum move enter_step(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	const struct gc_step *step = cycle->step;
	bool all_paused = cycle->terms.paused || (cycle->terms.tracking == GC_STOPPED &&
						  schedule->pause && gc_is_marking(heap));

	if (step->name && step->when && !step->when(heap)) {
		cycle->step++;
		return GO_ON;
	}
	if (schedule->pause && (!step->name || (step->kind != GC_PART && !all_paused))) {
		end_pause(heap, step->name);
		return RETURN;
	}
	if (!step->name) {
		end_cycle(heap, cycle);
		return RETURN;
	}
	if (is_held_at(heap, cycle))
		return STUCK;
	cycle->phases_entered |= BIT(step->phase);
	if (!schedule->pause && (step->kind >= GC_PAUSE || all_paused)) {
		gc_request_stop(heap);
		cycle->stage = GC_STOPPING;
	} else {
		start_step(heap, cycle);
	}
	return GO_ON;
}

static const struct gc_step *pause_of(const struct gc_cycle *cycle)
{
	if (cycle->terms.paused)
		return &last_resort;
	if (cycle->terms.tracking == GC_STOPPED && cycle->step->phase == GCHEAP_PHASE_MARK_START)
		return &whole_marking;
	return cycle->step;
}

static enum move stop(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	u64 since = gc_try_stop(heap);

	if (!since)
		return STUCK;
	schedule->pause = pause_of(cycle);
	start_step(heap, cycle);
	schedule->of_pause = (struct gc_lap){ since, cycle->of_step.used };
	return GO_ON;
}

static enum move end_step(struct gc_heap *heap, struct gc_cycle *cycle, enum gc_outcome outcome)
{
	const struct gc_step *step = cycle->step, *pause = heap->run->schedule.pause;
	const struct gc_step *retried = cycle->retried;

	if (step != pause)
		log_lap(heap, &cycle->of_step, step, pause ? GCHEAP_EVENT_PART : 0);
	if (gc_has_flag(heap, GCHEAP_VERIFY))
		gc_verify_pages(heap, pause);
	cycle->stage = GC_ENTERING;
	cycle->retried = NULL;
	if (outcome == GC_RETRY) {
		cycle->retries++;
		cycle->retried = step;
		cycle->step = step->retry;
	} else if (outcome == GC_FALL_BACK) {
		atomic64_inc(&heap->run->counters.fallbacks);
		cycle->terms.tracking = GC_SNAPSHOT;
		cycle->terms.flips = false;
		cycle->retries = 0;
		cycle->phases_entered = 0;
		cycle->step = cycle->steps;
	} else if (retried) {
		cycle->step = retried;
	} else {
		cycle->retries = 0;
		cycle->step++;
	}
	return GO_ON;
}

static enum move after_verb(struct gc_heap *heap, struct gc_cycle *cycle, enum gc_outcome outcome)
{
	if (outcome == GC_WAIT)
		return STUCK;
	if (outcome == GC_RETRY || outcome == GC_FALL_BACK)
		return end_step(heap, cycle, outcome);
	if (outcome == GC_BACK)
		cycle->verb--;
	else if (outcome != GC_AGAIN)
		cycle->verb += outcome == GC_OMIT ? 2 : 1;
	cycle->stage = GC_BEGINNING;
	return GO_ON;
}

static enum move begin_verb(struct gc_heap *heap, struct gc_cycle *cycle)
{
	const struct gc_verb *verb = *cycle->verb;
	enum gc_outcome outcome;

	if (!verb)
		return end_step(heap, cycle, GC_NEXT);
	outcome = verb->begin ? verb->begin(heap) : GC_NEXT;
	if (outcome != GC_NEXT)
		return after_verb(heap, cycle, outcome);
	if (!verb->region && !verb->slice) {
		cycle->stage = GC_ENDING;
		return GO_ON;
	}
	atomic_set(&cycle->next_region, 0);
	cycle->stage = GC_SHARING;
	set_cycle(heap, cycle);
	return RETURN;
}

static enum move move_once(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->run->schedule;
	struct gc_cycle *cycle = schedule->cycle;

	if (!cycle) {
		if (!READ_ONCE(schedule->wanted))
			return STUCK;
		begin_cycle(heap, &schedule->main);
		return GO_ON;
	}
	if (gc_wants_interrupt(heap)) {
		begin_cycle(heap, &schedule->interrupt);
		return GO_ON;
	}
	switch (cycle->stage) {
	case GC_ENTERING:
		return enter_step(heap, cycle);
	case GC_STOPPING:
		return stop(heap, cycle);
	case GC_BEGINNING:
		return begin_verb(heap, cycle);
	case GC_ENDING:
		return after_verb(heap, cycle,
				  (*cycle->verb)->end ? (*cycle->verb)->end(heap) : GC_NEXT);
	default:
		return RETURN;
	}
}

bool gc_advance(struct gc_heap *heap)
{
	enum move move;

	do
		move = gc_dead(heap) ? STUCK : move_once(heap);
	while (move == GO_ON);
	return move == RETURN;
}
