// SPDX-License-Identifier: MIT
/* Parses numbers with units, whatever the locale's decimal point is. */
#include <ctype.h>
#include <stddef.h>
#include <strings.h>

#include "quantity.h"

#define MAX_DIGITS 19

/* clang-format off */
const struct gch_unit gch_count_units[] = { { "", 1 }, {} };
const struct gch_unit gch_percent_units[] = { { "", 1 }, { "%", 1 }, {} };
const struct gch_unit gch_share_units[] = { { "%", GCH_WHOLE_SHARE / 100 }, {} };
const struct gch_unit gch_size_units[] = {
	{ "", 1 }, { "b", 1 },
	{ "k", 1ULL << 10 }, { "kb", 1ULL << 10 }, { "ki", 1ULL << 10 }, { "kib", 1ULL << 10 },
	{ "m", 1ULL << 20 }, { "mb", 1ULL << 20 }, { "mi", 1ULL << 20 }, { "mib", 1ULL << 20 },
	{ "g", 1ULL << 30 }, { "gb", 1ULL << 30 }, { "gi", 1ULL << 30 }, { "gib", 1ULL << 30 },
	{ "t", 1ULL << 40 }, { "tb", 1ULL << 40 }, { "ti", 1ULL << 40 }, { "tib", 1ULL << 40 },
	{}
};
const struct gch_unit gch_time_units[] = {
	{ "", 1000000 }, { "ns", 1 }, { "us", 1000 }, { "\u00b5s", 1000 }, { "ms", 1000000 },
	{ "msec", 1000000 }, { "s", 1000000000 }, { "sec", 1000000000 }, {}
};
/* clang-format on */

static const struct gch_unit *find_unit(const struct gch_unit *unit, const char *name)
{
	while (isspace((unsigned char)*name))
		name++;
	for (; unit->name; unit++) {
		if (!strcasecmp(unit->name, name))
			return unit;
	}
	return NULL;
}

bool gch_parse_quantity(const char *text, const struct gch_unit *units, uint64_t *value)
{
	uint64_t number = 0, divisor = 1;
	const struct gch_unit *unit;
	__uint128_t scaled;
	bool fraction = false;
	int digits = 0;

	for (; isdigit((unsigned char)*text) || (*text == '.' && !fraction); text++) {
		if (*text == '.') {
			fraction = true;
			continue;
		}
		if (++digits > MAX_DIGITS)
			return false;
		number = number * 10 + (uint64_t)(*text - '0');
		divisor *= fraction ? 10 : 1;
	}
	unit = find_unit(units, text);
	if (!digits || !unit || (unit->scale == 1 && number % divisor))
		return false;
	scaled = (__uint128_t)number * unit->scale / divisor;
	*value = (uint64_t)scaled;
	return scaled <= UINT64_MAX;
}
