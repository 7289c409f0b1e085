// SPDX-License-Identifier: MIT
/*
 * Reads the monotonic clock, sleeps on it, and notes a request to stop.
 */
#include <signal.h>
#include <time.h>

#include "clock.h"

static volatile sig_atomic_t stopping;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void sleep_until(uint64_t deadline_ns)
{
	struct timespec deadline = { deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

static void note_stop(int number)
{
	stopping = true;
}

void catch_stop_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = note_stop }, inherited;

	/* A signal that nohup or the shell has set aside stays ignored. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
}

bool stop_requested(void)
{
	return stopping;
}
