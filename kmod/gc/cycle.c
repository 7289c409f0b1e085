// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Running a collector's script: requests and their tickets, steps, verbs, pauses and holds.
 *
 * Only the driver, one thread at a time, calls gc_advance(). It never sleeps for the program: where
 * the script has to wait, it returns, and whoever changes something calls it again.
 */
#include "pacing.h"
#include "tracing.h"

enum ticket_kind {
	FULL_TICKET,
	YOUNG_TICKET
};

#define WANTS_LITTLE (GC_WANT_YOUNG | GC_WANT_DUE)

u64 gc_request(struct gc_heap *heap, u32 wanted)
{
	struct gc_schedule *schedule = &heap->schedule;
	enum ticket_kind kind = wanted & ~WANTS_LITTLE ? FULL_TICKET : YOUNG_TICKET;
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
	struct gc_schedule *schedule = &heap->schedule;

	scoped_guard(spinlock, &schedule->request_lock) {
		WRITE_ONCE(schedule->wanted, schedule->wanted & ~GC_WANT_DUE);
		if (!(schedule->wanted & GC_WANT_YOUNG))
			schedule->cycle->serves[YOUNG_TICKET] = schedule->asked[YOUNG_TICKET];
	}
}

s64 gc_start(struct gc_heap *heap, u32 flags)
{
	u64 ticket;

	if (flags & ~GC_START_FLAGS)
		return -EINVAL;
	if (gc_dead(heap))
		return gc_dead(heap);
	ticket = gc_request(heap, flags ?: GC_WANT_FULL);
	gc_wake_workers(heap);
	return ticket;
}

bool gc_is_served(struct gc_heap *heap, u64 ticket)
{
	/* Pairs with the release in end_cycle(). */
	return smp_load_acquire(&heap->schedule.served[ticket % 2]) >= ticket / 2;
}

bool gc_is_collecting(const struct gc_heap *heap)
{
	return READ_ONCE(heap->schedule.wanted) || READ_ONCE(heap->schedule.cycle);
}

bool gc_is_retrying(struct gc_heap *heap)
{
	return heap->schedule.cycle->retries;
}

bool gc_may_put_off(struct gc_heap *heap, u32 times)
{
	struct gc_cycle *cycle = heap->schedule.cycle;

	return heap->schedule.pause == cycle->step && cycle->retries < times;
}

bool gc_is_verifying(struct gc_heap *heap)
{
	return gc_has_flag(heap, GCHEAP_VERIFY);
}

static void set_cycle(struct gc_heap *heap, struct gc_cycle *cycle)
{
	guard(mutex)(&heap->lock);
	WRITE_ONCE(heap->schedule.cycle, cycle);
	heap->schedule.sharing = cycle && cycle->stage == GC_SHARING;
}

/* Takes the requests in @flags, and the tickets that they answer. */
static void begin_cycle(struct gc_heap *heap, struct gc_cycle *cycle, u32 flags)
{
	struct gc_schedule *schedule = &heap->schedule;

	*cycle = (struct gc_cycle){ .number = schedule->started, .whole = gc_lap(heap) };
	WRITE_ONCE(schedule->started, schedule->started + 1);
	set_cycle(heap, cycle);
	scoped_guard(spinlock, &schedule->request_lock) {
		cycle->wanted = schedule->wanted & flags;
		WRITE_ONCE(schedule->wanted, schedule->wanted & ~flags);
		cycle->serves[YOUNG_TICKET] = schedule->asked[YOUNG_TICKET];
		if (flags & ~WANTS_LITTLE)
			cycle->serves[FULL_TICKET] = schedule->asked[FULL_TICKET];
	}
}

static void begin_main(struct gc_heap *heap)
{
	struct gc_cycle *cycle = &heap->schedule.main;
	struct gc_script script;

	begin_cycle(heap, cycle, ~0U);
	gc_set_active(heap, true);
	script = heap->collector->choose(heap, cycle->wanted);
	cycle->step = script.steps;
	cycle->young = script.young;
	gc_pace_start(heap);
}

bool gc_wants_interrupt(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->schedule;

	return READ_ONCE(schedule->wanted) & WANTS_LITTLE && schedule->cycle == &schedule->main &&
	       schedule->main.step->kind == GC_YIELDING && gc_stop_state(heap) == GC_STOP_NONE;
}

static void begin_interrupt(struct gc_heap *heap)
{
	struct gc_cycle *cycle = &heap->schedule.interrupt;

	begin_cycle(heap, cycle, WANTS_LITTLE);
	cycle->step = heap->collector->interrupt;
	cycle->young = true;
}

static void log_lap(struct gc_heap *heap, const struct gc_lap *lap, const struct gc_step *step,
		    u16 flags)
{
	gc_log(heap, lap, step->name, step->phase, flags);
}

static void end_cycle(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->schedule;
	bool is_main = cycle == &schedule->main;

	if (is_main) {
		gc_pace_end(heap);
		gc_set_active(heap, false);
		WRITE_ONCE(schedule->phase, GCHEAP_PHASE_NONE);
	}
	atomic64_add(cycle->young, &heap->counters.young_cycles);
	atomic64_inc(&heap->counters.cycles);
	gc_log(heap, &cycle->whole, cycle->young ? "Young Collection" : "Garbage Collection",
	       GCHEAP_PHASE_NONE, GCHEAP_EVENT_CYCLE);
	set_cycle(heap, is_main ? NULL : &schedule->main);
	for (int kind = 0; kind < 2; kind++)
		/* Pairs with the acquire in gc_is_served(). */
		smp_store_release(&schedule->served[kind],
				  max(schedule->served[kind], cycle->serves[kind]));
	gc_wake_waiters(heap);
	plat_notify(heap->platform);
}

static void end_pause(struct gc_heap *heap)
{
	struct gc_schedule *schedule = &heap->schedule;
	const struct gc_step *pause = schedule->pause;

	gc_resume(heap);
	schedule->pause = NULL;
	gc_count_pause(heap, ktime_get_ns() - schedule->of_pause.start_ns);
	log_lap(heap, &schedule->of_pause, pause, GCHEAP_EVENT_PAUSE);
	gc_wake_waiters(heap);
}

/* The last resort is one long pause, whatever its steps say. */
static const struct gc_step last_resort = { .name = "Pause Full (Last Resort)", .kind = GC_PAUSE };

static bool is_all_paused(struct gc_heap *heap)
{
	return gc_wanted(heap, GC_WANT_LAST_RESORT) && !gc_has_flag(heap, GCHEAP_CONSERVATIVE);
}

void gc_hold(struct gc_heap *heap, enum gcheap_phase phase)
{
	struct gc_schedule *schedule = &heap->schedule;

	scoped_guard(spinlock, &schedule->request_lock) {
		WRITE_ONCE(schedule->held, schedule->held && schedule->hold == phase);
		WRITE_ONCE(schedule->hold, phase);
	}
	gc_wake_workers(heap);
}

/* A hold catches the first step of its phase, and not the cycle's coming back to it. */
static bool is_held_at(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->schedule;
	u8 phase = cycle->step->phase;

	if (schedule->pause || cycle != &schedule->main || is_all_paused(heap) ||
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
	WRITE_ONCE(heap->schedule.phase, cycle->step->phase);
	if (heap->schedule.is_concurrent != !heap->schedule.pause) {
		WRITE_ONCE(heap->schedule.is_concurrent, !heap->schedule.pause);
		if (heap->schedule.is_concurrent && heap->collector->has_eden)
			gc_wake_waiters(heap);
	}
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
	struct gc_schedule *schedule = &heap->schedule;
	const struct gc_step *step = cycle->step;
	bool all_paused = is_all_paused(heap);

	if (step->name && step->when && !step->when(heap)) {
		cycle->step++;
		return GO_ON;
	}
	if (schedule->pause && (!step->name || (step->kind != GC_PART && !all_paused))) {
		end_pause(heap);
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

static enum move stop(struct gc_heap *heap, struct gc_cycle *cycle)
{
	struct gc_schedule *schedule = &heap->schedule;
	u64 since = gc_try_stop(heap);

	if (!since)
		return STUCK;
	schedule->pause = is_all_paused(heap) ? &last_resort : cycle->step;
	start_step(heap, cycle);
	schedule->of_pause = (struct gc_lap){ since, cycle->of_step.used };
	return GO_ON;
}

static enum move end_step(struct gc_heap *heap, struct gc_cycle *cycle, bool back)
{
	const struct gc_step *step = cycle->step, *pause = heap->schedule.pause;

	if (step != pause)
		log_lap(heap, &cycle->of_step, step, pause ? GCHEAP_EVENT_PART : 0);
	if (gc_is_verifying(heap))
		gc_verify_pages(heap);
	if (back)
		cycle->retries++;
	else if (step->kind == GC_PAUSE)
		cycle->retries = 0;
	cycle->step += back ? -1 : 1;
	cycle->stage = GC_ENTERING;
	return GO_ON;
}

static enum move after_verb(struct gc_heap *heap, struct gc_cycle *cycle, enum gc_outcome outcome)
{
	if (outcome == GC_WAIT)
		return STUCK;
	if (outcome == GC_BACK)
		return end_step(heap, cycle, true);
	if (outcome != GC_AGAIN)
		cycle->verb++;
	cycle->stage = GC_BEGINNING;
	return GO_ON;
}

static enum move begin_verb(struct gc_heap *heap, struct gc_cycle *cycle)
{
	const struct gc_verb *verb = *cycle->verb;
	enum gc_outcome outcome;

	if (!verb)
		return end_step(heap, cycle, false);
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
	struct gc_schedule *schedule = &heap->schedule;
	struct gc_cycle *cycle = schedule->cycle;

	if (!cycle) {
		if (!READ_ONCE(schedule->wanted))
			return STUCK;
		begin_main(heap);
		return GO_ON;
	}
	if (gc_wants_interrupt(heap)) {
		begin_interrupt(heap);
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
