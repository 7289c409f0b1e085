/* SPDX-License-Identifier: MIT */
/*
 * What every file needs: errors, and memory that is there or ends the program.
 */
#ifndef GCHEAPCTL_UTIL_H
#define GCHEAPCTL_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))

#define EXIT_USAGE    2
#define NS_PER_SECOND 1000000000ULL

/** say() - a line on standard error, passed through put_text() */
void __printf(1, 2) say(const char *format, ...);

/* These leave memory as it is, so they skip the exit handlers that would look for leaks. */
#define die(...)       (say(__VA_ARGS__), quick_exit(EXIT_FAILURE))
#define die_usage(...) (say(__VA_ARGS__), quick_exit(EXIT_USAGE))

/** formatted() - a string for the caller to free */
char *__printf(1, 2) formatted(const char *format, ...);

/** with_room() - @array, which holds @count elements of @size bytes, with room for one more */
void *with_room(void *array, size_t count, size_t size);

/** flush_or_die() - so that a full disk is not taken for success */
void flush_or_die(FILE *out, const char *name);

#endif
