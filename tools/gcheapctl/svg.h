/* SPDX-License-Identifier: MIT */
/*
 * Axes and lines in SVG. What is drawn grows with a chart's width, not with its data.
 */
#ifndef GCHEAPCTL_SVG_H
#define GCHEAPCTL_SVG_H

#include "text.h"

#define PLOT_WIDTH 860

/* A logarithmic axis runs between powers of ten. A linear one starts at zero. */
struct axis {
	enum unit unit;
	double low;
	double high;
	double step; /* between ticks; 0 if logarithmic */
};

/** time_axis() - from zero to exactly @ns */
struct axis time_axis(double ns);
/** rounded_axis() - from zero to the first tick that is not below @high */
struct axis rounded_axis(enum unit unit, double high);
struct axis logarithmic_axis(enum unit unit, double low, double high);

/* Pixels are counted from the top left corner of the area that the axes enclose. */
struct plot {
	FILE *out;
	int height;
	struct axis x;
	struct axis y; /* zeroed for none */
};

void plot_begin(const struct plot *plot, const char *description);
void plot_end(const struct plot *plot);
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);
/** plot_column() - the pixel column of @value, below PLOT_WIDTH */
int plot_column(const struct plot *plot, double value);

/* A line whose points arrive from left to right. Each column keeps its ends and its extremes. */
struct line {
	const struct plot *plot;
	int column;
	double first, top, bottom, last;
};

struct line line_begin(const struct plot *plot, const char *class);
void line_add(struct line *line, double x, double y);
void line_end(struct line *line);

#endif
