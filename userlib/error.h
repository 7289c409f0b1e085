/* SPDX-License-Identifier: MIT */
/* Saying why a call failed. */
#ifndef GCH_ERROR_H
#define GCH_ERROR_H

#define gch_printf(index) __attribute__((cold, format(printf, index, index + 1)))

/** gch_fail() - set errno to @error and gch_error() to the text; returns -1 */
gch_printf(2) int gch_fail(int error, const char *format, ...);
/** gch_fail_on_object() - explain the errno of a command that @call gave for @object; returns -1 */
int gch_fail_on_object(const char *call, const void *object);
/** gch_warn() - print a line to standard error; keeps errno */
gch_printf(1) void gch_warn(const char *format, ...);
/** gch_die() - print a line to standard error and abort */
gch_printf(1) _Noreturn void gch_die(const char *format, ...);

#endif
