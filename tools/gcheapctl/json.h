/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON to standard output, one document a line. A key is NULL outside an object.
 */
#ifndef GCHEAPCTL_JSON_H
#define GCHEAPCTL_JSON_H

#include "text.h"

/** json_open() - begin an object, if @bracket is '{', or an array, if it is '[' */
void json_open(const char *key, char bracket);
void json_close(char bracket);

void json_integer(const char *key, uint64_t value);
/** json_number() - NAN becomes null */
void json_number(const char *key, double value);
void json_boolean(const char *key, bool value);
/** json_name() - a string of up to @size bytes; bytes that are not UTF-8 become U+FFFD */
void json_name(const char *key, const char *text, size_t size);
void json_string(const char *key, const char *text);

/* Writes an integer member of a structure under its own name. */
#define JSON_MEMBER(pointer, member) json_integer(#member, (pointer)->member)

#endif
