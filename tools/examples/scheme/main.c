// SPDX-License-Identifier: MIT
/*
 * scheme [FILE [ARGUMENT...]] runs a program, or evaluates standard input and prints each result.
 * The program finds its arguments in the list `arguments`: numbers if they look so, else strings.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scheme.h"

gch_heap *heap;
gch_thread *thread;

static FILE *source;
static char **arguments;

static value bind_arguments(value unused)
{
	size_t count = 0;
	value v;

	push(intern("arguments"));
	for (; arguments[count]; count++) {
		if (!parse_integer(arguments[count], &v))
			v = make_string(arguments[count], strlen(arguments[count]));
		push(v);
	}
	v = pop_list(count, NIL);
	stack.count--;
	((struct symbol *)*stack_top())->global = v;
	return NOTHING;
}

/* Returns whether there may be more. */
static value run_next(value unused)
{
	value v;

	if (source == stdin && isatty(STDIN_FILENO)) {
		fputs("> ", stdout);
		fflush(stdout);
	}
	v = read_datum(source);
	if (v == END_OF_FILE)
		return FALSE;
	v = evaluate(v);
	if (source == stdin && v != NOTHING) {
		print(stdout, v, true);
		putchar('\n');
	}
	return TRUE;
}

static value report(value condition)
{
	fflush(stdout);
	fputs("error:", stderr);
	for (bool first = true; is_pair(condition); condition = cdr(condition), first = false) {
		putc(' ', stderr);
		print(stderr, car(condition), !first);
	}
	if (condition != NIL) {
		putc(' ', stderr);
		print(stderr, condition, true);
	}
	putc('\n', stderr);
	return NOTHING;
}

/* An error ends a program, but only one expression of standard input. */
static int run_all(void)
{
	int status = EXIT_SUCCESS;
	value result;

	GCH_ROOT_RANGE(thread, &stack);
	for (bool ok = attempt(bind_arguments, NIL, &result); !ok || result != FALSE;
	     ok = attempt(run_next, NIL, &result)) {
		if (ok)
			continue;
		attempt(report, result, &result);
		status = EXIT_FAILURE;
		if (source != stdin)
			break;
	}
	return status;
}

int main(int argc, char **argv)
{
	int status;

	if (argc > 1 && argv[1][0] == '-')
		errx(2, "usage: scheme [FILE [ARGUMENT...]]");
	source = argc > 1 ? fopen(argv[1], "r") : stdin;
	if (!source)
		err(EXIT_FAILURE, "%s", argv[1]);
	arguments = argv + (argc > 1 ? 2 : argc);

	heap = gch_open("tags=0:4");
	thread = heap ? gch_attach(heap) : NULL;
	if (!thread)
		errx(EXIT_FAILURE, "%s", gch_error());
	init_objects();
	init_control();
	status = run_all();
	gch_close(heap);
	if (fflush(stdout) || ferror(stdout))
		errx(EXIT_FAILURE, "cannot write the output");
	return status;
}
