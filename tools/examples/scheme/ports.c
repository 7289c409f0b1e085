// SPDX-License-Identifier: MIT
/* Files. A port that the program forgets to close is closed once the collector finds it dead. */
#include <errno.h>
#include <string.h>

#include "scheme.h"

/* What pacing is told that a port costs: descriptors run out long before their buffers matter. */
#define PORT_COST (64 << 10)

static intptr_t open_ports;

static int close_file(struct port *port)
{
	FILE *file = port->file;

	if (!file)
		return 0;
	port->file = NULL;
	open_ports--;
	gch_account(heap, -PORT_COST);
	return fclose(file);
}

void close_dead_ports(void)
{
	for (;;) {
		struct port *port = gch_next_finalized(thread);

		if (!port)
			return;
		close_file(port);
	}
}

/* Opening can sleep, and a blocked thread may touch only pinned bytes. */
static FILE *open_blocked(value path, const char *mode)
{
	struct string *pinned = gch_pin(heap, expect(path, STRING));
	FILE *file;

	if (!pinned)
		fail(gch_error(), UNBOUND);
	gch_block(thread);
	file = fopen(pinned->text, mode);
	gch_unblock(thread);
	gch_unpin(heap, pinned);
	return file;
}

static value open_port(const value *path, bool input)
{
	struct port *port = allocate(types[PORT]);
	const char *mode = input ? "r" : "w";
	FILE *file;

	GCH_ROOTS(thread, &port);
	if (gch_finalize(heap, port))
		fail(gch_error(), UNBOUND);
	close_dead_ports();
	file = open_blocked(*path, mode);
	if (!file && errno == EMFILE && !gch_collect(thread)) {
		close_dead_ports();
		file = open_blocked(*path, mode);
	}
	if (!file)
		fail(strerror(errno), *path);
	port->file = file;
	port->input = input;
	open_ports++;
	gch_account(heap, PORT_COST);
	return (value)port;
}

static value open_input_file(value *args, int count)
{
	return open_port(args, true);
}

static value open_output_file(value *args, int count)
{
	return open_port(args, false);
}

static value close_port(value *args, int count)
{
	if (close_file(expect(args[0], PORT)))
		fail(strerror(errno), args[0]);
	return NOTHING;
}

static value open_port_count(value *args, int count)
{
	return make_integer(open_ports);
}

/* The file of the port at @index, if there are that many arguments, or else the standard one. */
static FILE *file_of(const value *args, int count, int index, bool input)
{
	const struct port *port;

	if (index >= count)
		return input ? stdin : stdout;
	port = expect(args[index], PORT);
	if (!port->file || port->input != input)
		fail(input ? "not open for reading:" : "not open for writing:", args[index]);
	return port->file;
}

static value read_from(value *args, int count)
{
	return read_datum(file_of(args, count, 0, true));
}

static value read_line(value *args, int count)
{
	FILE *file = file_of(args, count, 0, true);
	static size_t capacity;
	static char *line;
	ssize_t length;

	gch_block(thread);
	length = getline(&line, &capacity, file);
	gch_unblock(thread);
	if (length <= 0)
		return END_OF_FILE;
	length -= line[length - 1] == '\n';
	length -= length && line[length - 1] == '\r';
	return make_string(line, (size_t)length);
}

static value is_end_of_file(value *args, int count)
{
	return make_boolean(args[0] == END_OF_FILE);
}

static value display(value *args, int count)
{
	print(file_of(args, count, 1, false), args[0], false);
	return NOTHING;
}

static value write_to(value *args, int count)
{
	print(file_of(args, count, 1, false), args[0], true);
	return NOTHING;
}

static value newline(value *args, int count)
{
	putc('\n', file_of(args, count, 0, false));
	return NOTHING;
}

static value print_line(value *args, int count)
{
	for (int i = 0; i < count; i++) {
		fputs(i ? " " : "", stdout);
		print(stdout, args[i], false);
	}
	putchar('\n');
	return NOTHING;
}

const struct primitive port_primitives[] = {
	{ "open-input-file", open_input_file, 1, 1 },
	{ "open-output-file", open_output_file, 1, 1 },
	{ "close-port", close_port, 1, 1 },
	{ "open-port-count", open_port_count, 0, 0 },
	{ "read", read_from, 0, 1 },
	{ "read-line", read_line, 0, 1 },
	{ "eof-object?", is_end_of_file, 1, 1 },
	{ "display", display, 1, 2 },
	{ "write", write_to, 1, 2 },
	{ "newline", newline, 0, 1 },
	{ "print", print_line, 0, ANY },
	{},
};
