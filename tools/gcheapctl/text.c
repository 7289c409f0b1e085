// SPDX-License-Identifier: MIT
/*
 * Formats amounts, and keeps untrusted bytes from acting as anything but text.
 */
#include <math.h>
#include <string.h>

#include "text.h"

static struct text scaled(double value, double step, const char *const *units)
{
	const char *const *unit = units;
	struct text text;
	int decimals;

	for (; fabs(value) >= 999.5 && unit[1]; unit++)
		value /= step;
	decimals = unit == units ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
	snprintf(text.s, sizeof(text.s), "%.*f %s", decimals, value, *unit);
	return text;
}

struct text amount(enum unit unit, double value)
{
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB", NULL };
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };
	struct text text = { "-" };

	if (isnan(value))
		return text;
	if (unit == BYTES)
		return scaled(value, 1024, sizes);
	if (unit == NANOSECONDS)
		return scaled(value, 1000, times);
	if (unit == FRACTION)
		snprintf(text.s, sizeof(text.s), "%.1f%%", 100 * value);
	else
		snprintf(text.s, sizeof(text.s), "%.0f", value);
	return text;
}

struct character next_character(const char *text, size_t size)
{
	static const int32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const struct character stray = { -1, 1 };
	unsigned char lead = text[0];
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	int32_t code = lead & (0x7f >> length);

	if (lead < 0x80)
		return (struct character){ lead, 1 };
	if (lead < 0xc0 || lead > 0xf4 || length > size)
		return stray;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return stray;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return stray;
	return (struct character){ code, length };
}

bool is_control(int32_t code)
{
	bool separates_or_reorders = (code >= 0x2028 && code <= 0x202e) ||
				     (code >= 0x2066 && code <= 0x2069);

	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || separates_or_reorders;
}

static void put_escaped(FILE *out, const char *text, size_t size, const char *markup)
{
	const char *end = text + strnlen(text, size);

	while (text < end) {
		struct character c = next_character(text, end - text);

		for (size_t i = 0; i < c.length; i++, text++) {
			if (is_control(c.code))
				fprintf(out, "\\x%02x", (unsigned char)*text);
			else if (strchr(markup, *text))
				fprintf(out, "&#%d;", *text);
			else
				putc(*text, out);
		}
	}
}

void put_text(FILE *out, const char *text, size_t size)
{
	put_escaped(out, text, size, "");
}

void put_html(FILE *out, const char *text, size_t size)
{
	put_escaped(out, text, size, "<>&\"'");
}
