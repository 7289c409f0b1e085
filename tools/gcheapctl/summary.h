/* SPDX-License-Identifier: MIT */
/*
 * The figures that report and compare draw from saved logs.
 */
#ifndef GCHEAPCTL_SUMMARY_H
#define GCHEAPCTL_SUMMARY_H

#include "names.h"
#include "saved.h"

/* Minimum mutator utilisation is taken over windows from 10 us to 100 s. */
#define WINDOWS_PER_DECADE 8
#define NR_WINDOWS	   (7 * WINDOWS_PER_DECADE + 1)

/* The collectors have fewer names than this between them. Any more share the last entry. */
#define MAX_PHASES 64

struct phase {
	char name[GCHEAP_NAME_SIZE];
	enum phase_kind kind;
	bool young;
	uint64_t count;
	double total_ns;
	double max_ns;
};

/* Starts zeroed. Figures are doubles, so that no log can overflow them. */
struct summary {
	uint32_t engine, tracking; /* 0 unless every log has the same */
	size_t logs;
	double events, dropped;
	double cycles, young_cycles;
	double peak_used, peak_committed;
	double faults, fault_ns, bytes_moved;
	double pause_total_ns, stall_total_ns;
	double worst_lost_share[NR_WINDOWS];
	double longest_log_ns;
	double *pauses_ns; /* ascending */
	size_t nr_pauses;
	struct phase phases[MAX_PHASES];
	size_t nr_phases;
};

/** summary_add() - take one more heap's log into account */
void summary_add(struct summary *summary, const struct saved_log *log);
void summary_free(struct summary *summary);

/** is_phase_of() - whether @event is counted in @phase */
bool is_phase_of(const struct phase *phase, const struct gcheap_event *event);

double window_ns(size_t window);
/** utilisation() - the least share of any such window that the program had; NAN if none fits */
double utilisation(const struct summary *summary, size_t window);

struct figure {
	const char *key; /* in JSON */
	const char *label;
	enum unit unit;
	double value;
};

#define NR_FIGURES 16

/** summary_figures() - the headline figures, always the same ones in the same order */
void summary_figures(const struct summary *summary, struct figure figures[NR_FIGURES]);

#endif
