// SPDX-License-Identifier: GPL-2.0
/*
 * A process for gcheapctl to look at. It takes orders from its arguments and then from standard
 * input, one to a line, answers each with "ok", and is blocked in between.
 *
 *   open OPTIONS   make a heap, which later orders use     close        close it
 *   type NAME      define the type of later objects        name NAME    rename the process
 *   keep N         allocate N objects that stay alive      waste N      and N that do not
 *   big BYTES      one live object without references      drop 0       let all objects die
 *   collect N      run N cycles                            spin SECONDS never reach a safepoint
 *   user UID       become that user, and stay debuggable   exit STATUS
 *
 * In a NAME, \n stands for a new line.
 */
#include <err.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <gcheap.h>

struct cell {
	struct cell *next;
	void *payload;
	char padding[48];
};

static gch_heap *heap;
static gch_thread *thread;
static gch_type type;
static struct cell **kept;

static void check(int succeeded, const char *what)
{
	if (!succeeded)
		errx(1, "%s: %s", what, gch_error());
}

static void define(const char *name)
{
	static const size_t refs[] = { offsetof(struct cell, next),
				       offsetof(struct cell, payload) };
	struct gch_layout layout = {
		.name = name, .size = sizeof(struct cell), .refs = refs, .nrefs = 2
	};

	type = gch_define(heap, &layout);
	check(type, "gch_define");
}

static void open_heap(const char *options)
{
	static struct cell *roots[8];
	static size_t opened;

	if (thread)
		gch_detach(thread);
	heap = gch_open(options);
	check(!!heap, "gch_open");
	thread = gch_attach(heap);
	check(!!thread, "gch_attach");
	kept = &roots[opened++];
	check(!gch_add_roots(heap, kept, 1), "gch_add_roots");
	define("cell");
}

static void allocate(size_t count, int keep)
{
	while (count--) {
		struct cell *cell = gch_alloc(thread, type);

		check(!!cell, "gch_alloc");
		if (keep) {
			cell->next = *kept;
			*kept = cell;
		}
	}
}

static void allocate_big(size_t size)
{
	void *bytes;

	allocate(1, 1);
	bytes = gch_alloc_bytes(thread, size);
	check(!!bytes, "gch_alloc_bytes");
	(*kept)->payload = bytes;
}

static void become(uid_t user)
{
	if (setgroups(0, NULL) || setgid(user) || setuid(user) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "cannot be user %u", user);
}

static void obey(const char *order, const char *text, size_t number)
{
	if (!strcmp(order, "open")) {
		open_heap(text);
	} else if (!thread) {
		errx(1, "'%s' needs a heap", order);
	} else if (!strcmp(order, "close")) {
		gch_close(heap);
		thread = NULL;
	} else if (!strcmp(order, "type")) {
		define(text);
	} else if (!strcmp(order, "name")) {
		prctl(PR_SET_NAME, text);
	} else if (!strcmp(order, "keep") || !strcmp(order, "waste")) {
		allocate(number, order[0] == 'k');
	} else if (!strcmp(order, "big")) {
		allocate_big(number);
	} else if (!strcmp(order, "drop")) {
		*kept = NULL;
	} else if (!strcmp(order, "collect")) {
		while (number--)
			check(!gch_collect(thread), "gch_collect");
	} else if (!strcmp(order, "spin")) {
		dprintf(STDOUT_FILENO, "ok\n");
		sleep(number);
	} else if (!strcmp(order, "user")) {
		become(number);
	} else if (!strcmp(order, "exit")) {
		exit(number);
	} else {
		errx(1, "unknown order '%s'", order);
	}
}

static void take_order(char *line)
{
	const char *order = strsep(&line, "\n ");
	char *text = strsep(&line, "\n");

	for (char *escape; text && (escape = strstr(text, "\\n"));) {
		*escape = '\n';
		memmove(escape + 1, escape + 2, strlen(escape + 1));
	}
	if (thread)
		gch_unblock(thread);
	obey(order, text ?: "", strtoul(text ?: "", NULL, 10));
	if (thread)
		gch_block(thread);
	dprintf(STDOUT_FILENO, "ok\n");
}

int main(int argc, char **argv)
{
	char line[256];

	for (int i = 1; i < argc; i++)
		take_order(argv[i]);
	while (fgets(line, sizeof(line), stdin))
		take_order(line);
	return 0;
}
