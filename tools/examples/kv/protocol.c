// SPDX-License-Identifier: MIT
/*
 * Parses and carries out commands. Their names can have any case.
 *
 *	SET key value	OK; the value is the rest of the line
 *	GET key		VALUE value, or NONE
 *	DEL key		OK, or NONE
 *	STATS		STATS keys=N cycles=N used=N moved=N
 *	COLLECT		OK, once a full cycle has run; other clients are served meanwhile
 *	QUIT		closes the connection
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "protocol.h"

#define SPACES " \t\r"

/* Cuts the first word off *@text. */
static char *next_word(char **text)
{
	char *word = *text + strspn(*text, SPACES);
	char *end = word + strcspn(word, SPACES);

	*text = end + strspn(end, SPACES);
	*end = '\0';
	return word;
}

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
		text[length - 1] = '\0';
}

static void say(char *reply, const char *status, const char *detail)
{
	snprintf(reply, REPLY_SIZE, "%s%s\n", status, detail);
}

static void get(struct store *store, const char *key, char *reply)
{
	const char *value = store_get(store, key);

	say(reply, value ? "VALUE " : "NONE", value ?: "");
}

static void stats(struct store *store, char *reply)
{
	struct gch_stats heap;

	if (gch_stats(store->heap, &heap)) {
		say(reply, "ERROR ", gch_error());
		return;
	}
	snprintf(reply, REPLY_SIZE,
		 "STATS keys=%zu cycles=%" PRIu64 " used=%" PRIu64 " moved=%" PRIu64 "\n",
		 store->count, heap.cycles, heap.used, heap.bytes_moved);
}

enum next_step answer(struct store *store, char *line, char *reply)
{
	const char *name = next_word(&line), *key = next_word(&line);
	int arguments = !!*key + !!*line;

	trim_end(line);
	*reply = '\0';
	if (!strcasecmp(name, "set") && arguments == 2)
		say(reply, store_set(store, key, line) ? "OK" : "ERROR the heap is full", "");
	else if (!strcasecmp(name, "get") && arguments == 1)
		get(store, key, reply);
	else if (!strcasecmp(name, "del") && arguments == 1)
		say(reply, store_delete(store, key) ? "OK" : "NONE", "");
	else if (!strcasecmp(name, "stats") && !arguments)
		stats(store, reply);
	else if (!strcasecmp(name, "collect") && !arguments)
		return NEXT_COLLECT;
	else if (!strcasecmp(name, "quit") && !arguments)
		return NEXT_CLOSE;
	else if (*name)
		say(reply, "ERROR ", "use SET key value, GET key, DEL key, STATS, COLLECT or QUIT");
	return NEXT_COMMAND;
}
