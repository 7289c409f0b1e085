/* SPDX-License-Identifier: MIT */
/*
 * The report's charts. Each writes one SVG element, for a log that has at least one event.
 */
#ifndef GCHEAPCTL_CHARTS_H
#define GCHEAPCTL_CHARTS_H

#include "summary.h"

struct report {
	FILE *out;
	struct saved_log log;
	struct summary summary;
};

void draw_heap(const struct report *report);
void draw_phases(const struct report *report);
void draw_pauses(const struct report *report);
void draw_faults(const struct report *report);
void draw_histogram(const struct report *report);
void draw_utilisation(const struct report *report);

/** put_phase_name() - as HTML */
void put_phase_name(FILE *out, const struct phase *phase);

#endif
