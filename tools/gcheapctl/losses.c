// SPDX-License-Identifier: MIT
/*
 * Lays a log's pauses, faults and stalls along its time. Each takes a share of every instant of a
 * span: all of it for a pause, and an even share for the others, whose exact times are not logged.
 * Shares that overlap add up, but never to more than the whole instant.
 */
#include <math.h>

#include "losses.h"
#include "names.h"

/**
 * struct loss_point - where a span starts or ends
 * @time: from the start of the log
 * @change: the span's share, negated at its end
 * @share: of each instant from here to the next point
 * @total: lost before @time
 */
struct loss_point {
	double time;
	double change;
	double share;
	double total;
};

static void add_point(struct losses *losses, double time, double change)
{
	losses->points = with_room(losses->points, losses->count, sizeof(*losses->points));
	losses->points[losses->count++] = (struct loss_point){ .time = time, .change = change };
}

static void spread(struct losses *losses, uint64_t start, uint64_t length, uint64_t lost_ns)
{
	double share;

	if (!length)
		return;
	share = fmin(1, (double)lost_ns / length);
	add_point(losses, start, share);
	add_point(losses, start + length, -share);
}

static void add_pauses_and_stalls(struct losses *losses, const struct saved_log *log)
{
	for (size_t i = 0; i < log->count; i++) {
		const struct gcheap_event *event = &log->events[i];
		uint64_t start = event->start_ns - log->start_ns;

		if (event_kind(event) == KIND_PAUSE)
			spread(losses, start, event->duration_ns, event->duration_ns);
		else if (event_kind(event) == KIND_STALL)
			spread(losses, start, event->duration_ns, event->stalled_ns);
	}
}

/* A stall's event repeats the total of some phase near it, so it does not date an increase. */
static void add_faults(struct losses *losses, const struct saved_log *log)
{
	const struct gcheap_event *baseline = log_baseline(log);
	uint64_t since = baseline == log->events ? event_end(baseline) : log->start_ns;
	uint64_t total = baseline->fault_ns;

	for (size_t i = 0; i < log->count; i++) {
		const struct gcheap_event *event = &log->events[i];
		uint64_t end = event_end(event);

		if (event_kind(event) == KIND_STALL || event->fault_ns <= total || end <= since)
			continue;
		spread(losses, since - log->start_ns, end - since, event->fault_ns - total);
		since = end;
		total = event->fault_ns;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct loss_point *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static double total_at(const struct loss_point *point, double time)
{
	return point->total + point->share * (time - point->time);
}

struct losses find_losses(const struct saved_log *log)
{
	struct losses losses = {};
	double sum = 0;

	add_pauses_and_stalls(&losses, log);
	add_faults(&losses, log);
	if (losses.count)
		qsort(losses.points, losses.count, sizeof(*losses.points), by_time);
	for (size_t i = 0; i < losses.count; i++) {
		struct loss_point *point = &losses.points[i];

		sum += point->change;
		point->share = fmax(0, fmin(1, sum));
		point->total = i ? total_at(point - 1, point->time) : 0;
	}
	return losses;
}

/* *@passed counts the points up to @time, so the times of successive calls must not fall. */
static double lost_before(const struct losses *losses, double time, size_t *passed)
{
	while (*passed < losses->count && losses->points[*passed].time <= time)
		++*passed;
	return *passed ? total_at(&losses->points[*passed - 1], time) : 0;
}

/*
 * Some worst window starts or ends at a point. One that then sticks out of the log holds no more
 * than it would if it were slid back to fit, so it needs no special case.
 */
double most_lost(const struct losses *losses, double width_ns)
{
	size_t ahead = 0, behind = 0;
	double most = 0;

	for (size_t i = 0; i < losses->count && most < width_ns; i++) {
		double time = losses->points[i].time, total = losses->points[i].total;

		most = fmax(most, lost_before(losses, time + width_ns, &ahead) - total);
		most = fmax(most, total - lost_before(losses, time - width_ns, &behind));
	}
	return fmin(most, width_ns);
}
