// SPDX-License-Identifier: MIT
/* Each thread's last error, and the library's messages on standard error. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <gcheap.h>

#include "error.h"

#define MESSAGE_SIZE 512

static _Thread_local char last_error[MESSAGE_SIZE];

const char *gch_error(void)
{
	return last_error;
}

int gch_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(last_error, sizeof(last_error), format, arguments);
	va_end(arguments);
	errno = error;
	return -1;
}

int gch_fail_on_object(const char *call, const void *object)
{
	if (errno == EINVAL)
		return gch_fail(errno, "%s: %p is not an object of this heap", call, object);
	if (errno == E2BIG)
		return gch_fail(errno, "%s: the heap has reached its limit of such objects", call);
	return gch_fail(errno, "%s: %m", call);
}

/* Bypasses stderr's lock, which a thread that is stopped at a safepoint may hold. */
__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	char message[MESSAGE_SIZE];

	vsnprintf(message, sizeof(message), format, arguments);
	dprintf(STDERR_FILENO, "gcheap: %s\n", message);
}

void gch_warn(const char *format, ...)
{
	int saved = errno;
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	errno = saved;
}

void gch_die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	abort();
}
