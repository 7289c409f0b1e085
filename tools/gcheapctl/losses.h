/* SPDX-License-Identifier: MIT */
/*
 * The time that a program lost to pauses, faults and allocation stalls, and when.
 */
#ifndef GCHEAPCTL_LOSSES_H
#define GCHEAPCTL_LOSSES_H

#include "saved.h"

/* The running total of lost time, as a line through points that are in order of time. */
struct losses {
	struct loss_point *points;
	size_t count;
};

/** find_losses() - those of @log; the caller frees the points */
struct losses find_losses(const struct saved_log *log);

/** most_lost() - the most time that was lost in any window of @width_ns */
double most_lost(const struct losses *losses, double width_ns);

#endif
