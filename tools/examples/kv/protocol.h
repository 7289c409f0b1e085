/* SPDX-License-Identifier: MIT */
/*
 * The server's commands: a line in, a line out.
 */
#ifndef KV_PROTOCOL_H
#define KV_PROTOCOL_H

#include "store.h"

#define LINE_SIZE 4096 /* of a command, with its line end */
/* No reply is longer than the command that stored its value, but it has a NUL. */
#define REPLY_SIZE (LINE_SIZE + 1)

/* What the connection does once the reply has gone out. */
enum next_step {
	NEXT_COMMAND,
	NEXT_COLLECT,
	NEXT_CLOSE
};

/** answer() - carry out @line, which it alters; @reply has room for REPLY_SIZE bytes */
enum next_step answer(struct store *store, char *line, char *reply);

#endif
