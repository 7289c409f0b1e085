/* SPDX-License-Identifier: MIT */
/* The options of a heap. Documentation/options.rst describes each. */
#ifndef GCH_OPTIONS_H
#define GCH_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include <gcheap_abi.h>

/**
 * struct gch_options - what was asked for
 * @config: without its addresses and span; max and workers are 0 for their defaults
 * @engine: enum gcheap_engine, or 0 for auto
 * @stress: N of stress=N, or 0
 * @log: a path, GCH_LOG_STDOUT, GCH_LOG_STDERR, or empty
 * @record: a path in which %p stands for the pid, or empty
 */
struct gch_options {
	struct gcheap_config config;
	uint32_t engine;
	uint32_t stress;
	char log[PATH_MAX];
	char record[PATH_MAX];
};

#define GCH_LOG_STDOUT "stdout"
#define GCH_LOG_STDERR "stderr"

/** gch_options_parse() - the defaults, then @text unless it is NULL, then $GCHEAP_OPTIONS */
int gch_options_parse(struct gch_options *options, const char *text);

#endif
