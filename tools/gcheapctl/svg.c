// SPDX-License-Identifier: MIT
/*
 * Draws the parts that the report's charts share. Colours and fonts come from report.css.
 */
#include <math.h>

#include "svg.h"

#define MARGIN_LEFT   68
#define MARGIN_RIGHT  32
#define MARGIN_TOP    10
#define MARGIN_BOTTOM 26
#define MOST_X_TICKS  12
#define MOST_Y_TICKS  6

static struct axis axis_from_zero(enum unit unit, double high, int most_ticks)
{
	struct axis axis = { .unit = unit, .high = fmax(high, 1) };
	double least = axis.high / most_ticks, decade;

	if (unit != FRACTION)
		least = fmax(least, 1);
	decade = pow(10, floor(log10(least)));
	if (unit == BYTES)
		axis.step = exp2(ceil(log2(least)));
	else if (least <= 2 * decade)
		axis.step = least <= decade ? decade : 2 * decade;
	else
		axis.step = least <= 5 * decade ? 5 * decade : 10 * decade;
	return axis;
}

struct axis time_axis(double ns)
{
	return axis_from_zero(NANOSECONDS, ns, MOST_X_TICKS);
}

struct axis rounded_axis(enum unit unit, double high)
{
	struct axis axis = axis_from_zero(unit, high, MOST_Y_TICKS);

	axis.high = ceil(axis.high / axis.step) * axis.step;
	return axis;
}

struct axis logarithmic_axis(enum unit unit, double low, double high)
{
	struct axis axis = { .unit = unit, .low = pow(10, floor(log10(fmax(low, 1)))) };

	axis.high = pow(10, floor(log10(fmax(high, axis.low))) + 1);
	return axis;
}

/* From 0 to 1. */
static double position(const struct axis *axis, double value)
{
	value = fmin(fmax(value, axis->low), axis->high);
	if (axis->step)
		return value / axis->high;
	return log(value / axis->low) / log(axis->high / axis->low);
}

double plot_x(const struct plot *plot, double value)
{
	return PLOT_WIDTH * position(&plot->x, value);
}

double plot_y(const struct plot *plot, double value)
{
	return plot->height * (1 - position(&plot->y, value));
}

int plot_column(const struct plot *plot, double value)
{
	return fmin(plot_x(plot, value), PLOT_WIDTH - 1);
}

static bool find_tick(const struct axis *axis, int number, double *value)
{
	*value = axis->step ? number * axis->step : axis->low * pow(10, number);
	return axis->high && *value <= axis->high * 1.001;
}

/* Ticks are round numbers, so "5.00 ms" loses its zeros. */
static struct text tick_label(const struct axis *axis, double value)
{
	struct text exact = amount(value ? axis->unit : COUNT, value), label;
	char *unit;
	double number = strtod(exact.s, &unit);

	snprintf(label.s, sizeof(label.s), "%.15g%s", number, unit);
	return label;
}

void plot_begin(const struct plot *plot, const char *description)
{
	double value;

	fprintf(plot->out, "<svg viewBox='%d %d %d %d' role='img' aria-label='%s'>\n", -MARGIN_LEFT,
		-MARGIN_TOP, MARGIN_LEFT + PLOT_WIDTH + MARGIN_RIGHT,
		MARGIN_TOP + plot->height + MARGIN_BOTTOM, description);
	for (int i = 0; find_tick(&plot->x, i, &value); i++) {
		fprintf(plot->out, "<path class='grid' d='M%.1f 0v%d'/>", plot_x(plot, value),
			plot->height + 4);
		fprintf(plot->out, "<text class='x' x='%.1f' y='%d'>%s</text>\n",
			plot_x(plot, value), plot->height + 19, tick_label(&plot->x, value).s);
	}
	for (int i = 0; find_tick(&plot->y, i, &value); i++) {
		fprintf(plot->out, "<path class='grid' d='M-4 %.1fH%d'/>", plot_y(plot, value),
			PLOT_WIDTH);
		fprintf(plot->out, "<text class='y' x='-8' y='%.1f'>%s</text>\n",
			plot_y(plot, value) + 4, tick_label(&plot->y, value).s);
	}
}

void plot_end(const struct plot *plot)
{
	fputs("</svg>\n", plot->out);
}

struct line line_begin(const struct plot *plot, const char *class)
{
	fprintf(plot->out, "<polyline class='%s' points='", class);
	return (struct line){ .plot = plot, .column = -1 };
}

static void draw_column(const struct line *line)
{
	const double heights[] = { line->first, line->top, line->bottom, line->last };

	for (size_t i = 0; line->column >= 0 && i < ARRAY_SIZE(heights); i++)
		if (!i || heights[i] != heights[i - 1])
			fprintf(line->plot->out, "%d,%.1f ", line->column, heights[i]);
}

void line_add(struct line *line, double x, double y)
{
	int column = plot_column(line->plot, x);

	y = plot_y(line->plot, y);
	if (column > line->column) {
		draw_column(line);
		*line = (struct line){ line->plot, column, y, y, y, y };
	}
	line->top = fmin(line->top, y);
	line->bottom = fmax(line->bottom, y);
	line->last = y;
}

void line_end(struct line *line)
{
	draw_column(line);
	fputs("'/>\n", line->plot->out);
}
