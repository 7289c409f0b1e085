/* SPDX-License-Identifier: MIT */
/* Numbers with units, as people type them. */
#ifndef GCH_QUANTITY_H
#define GCH_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* A table of units ends with a NULL name. The unit "" is that of a bare number. */
struct gch_unit {
	const char *name;
	uint64_t scale;
};

/* A share is a percentage, read as millionths. */
#define GCH_WHOLE_SHARE 1000000

extern const struct gch_unit gch_count_units[], gch_percent_units[], gch_share_units[],
	gch_size_units[], gch_time_units[];

/** gch_parse_quantity() - read "1.5 GiB" and the like; false if malformed or too large */
bool gch_parse_quantity(const char *text, const struct gch_unit *units, uint64_t *value);

#endif
