/* SPDX-License-Identifier: MIT */
/*
 * Time, on the clock that events use, and the signals that end a long-running subcommand.
 */
#ifndef GCHEAPCTL_CLOCK_H
#define GCHEAPCTL_CLOCK_H

#include "util.h"

uint64_t now_ns(void);
/** sleep_until() - returns early if a signal is caught */
void sleep_until(uint64_t deadline_ns);

/** catch_stop_signals() - make SIGINT, SIGTERM and SIGHUP interrupt system calls, and no more */
void catch_stop_signals(void);
bool stop_requested(void);

#endif
