// SPDX-License-Identifier: MIT
/* The log, warnings and fatal errors. Nothing here takes a lock, so a pause can use it. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libgc.h"

#define LINE_SIZE 512

static void print_warning(char *format, GC_word argument);
static void print_fatal_error(const char *message);

bool lgc_print_stats;

static int log_fd = STDERR_FILENO;
static GC_warn_proc warn_proc = print_warning;
static GC_abort_func abort_func = print_fatal_error;

LGC_LOCKED_SETTING(GC_warn_proc, warn_proc, warn_proc);
LGC_LOCKED_SETTING(GC_abort_func, abort_func, abort_func);

void GC_set_log_fd(int fd)
{
	log_fd = fd;
}

static bool put(int fd, const char *text)
{
	return write(fd, text, strlen(text)) >= 0;
}

void lgc_log(const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	put(log_fd, line);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void print_warning(char *format, GC_word argument)
{
	lgc_log(format, argument);
}
#pragma GCC diagnostic pop

void GC_ignore_warn_proc(char *format, GC_word argument)
{
	if (lgc_print_stats)
		print_warning(format, argument);
}

void lgc_warn(const char *format, GC_word argument)
{
	warn_proc((char *)format, argument);
}

static void print_fatal_error(const char *message)
{
	if (message) {
		put(STDERR_FILENO, message);
		put(STDERR_FILENO, "\n");
	}
}

void lgc_die(const char *format, ...)
{
	char line[LINE_SIZE] = "libgc on gcheap: ";
	size_t used = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + used, sizeof(line) - used, format, arguments);
	va_end(arguments);
	abort_func(line);
	abort();
}

void GC_abort_on_oom(void)
{
	print_fatal_error("libgc on gcheap: out of memory");
	abort_func(NULL);
	exit(EXIT_FAILURE);
}
