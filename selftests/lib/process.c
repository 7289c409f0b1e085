// SPDX-License-Identifier: GPL-2.0
/*
 * Children, threads, and the kernel's text files.
 */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support.h"

static pid_t start_child_with(void (*body)(void *), void *argument, int error_fd)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child)
		return child;
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) == 0);
	CHECK(dup2(error_fd, STDERR_FILENO) >= 0);
	body(argument);
	_exit(0);
}

pid_t start_child(void (*body)(void *), void *argument)
{
	return start_child_with(body, argument, STDERR_FILENO);
}

static void block(gch_thread *thread)
{
	if (thread)
		gch_block(thread);
}

static void unblock(gch_thread *thread)
{
	if (thread)
		gch_unblock(thread);
}

int wait_for_child(pid_t child)
{
	int status;

	block(gc.thread);
	CHECK_EQ(child, waitpid(child, &status, 0));
	unblock(gc.thread);
	return status;
}

atomic_int *shared_counter(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

void kill_child(pid_t child)
{
	CHECK(kill(child, SIGKILL) == 0);
	CHECK_EQ(SIGKILL, wait_for_child(child));
}

struct outcome run_child(void (*body)(void *), void *argument)
{
	struct outcome outcome = { 0 };
	int fd = memfd_create("stderr", 0);

	CHECK(fd >= 0);
	outcome.status = wait_for_child(start_child_with(body, argument, fd));
	CHECK(pread(fd, outcome.text, sizeof(outcome.text) - 1, 0) >= 0);
	close(fd);
	return outcome;
}

void side_by_side(void (*body)(void *))
{
	uint64_t sample = setting("GCHEAP_TEST_SAMPLE", UINT64_MAX);
	int first = sample == UINT64_MAX ? 0 : sample % NR_COLLECTORS;
	int end = sample == UINT64_MAX ? NR_COLLECTORS : first + 1;
	pid_t children[NR_COLLECTORS];

	for (int i = first; i < end; i++) {
		gc.collector = &all_collectors[i];
		children[i] = start_child(body, NULL);
	}
	for (int i = first; i < end; i++)
		if (wait_for_child(children[i]))
			FAIL("the child with %s failed", all_collectors[i].options);
}

static sigjmp_buf after_fault;
static volatile sig_atomic_t reading;

static void leave_fault(int number)
{
	if (reading)
		siglongjmp(after_fault, 1);
	signal(number, SIG_DFL);
}

void catch_faults(void)
{
	signal(SIGSEGV, leave_fault);
}

bool try_read(const void *address, uint64_t *value)
{
	if (sigsetjmp(after_fault, 1)) {
		reading = false;
		return false;
	}
	reading = true;
	*value = *(const volatile uint64_t *)address;
	reading = false;
	return true;
}

void *fork_while_cancelled(void *child)
{
	pthread_cancel(pthread_self());
	*(pid_t *)child = fork();
	if (!*(pid_t *)child)
		_exit(0);
	pthread_testcancel();
	return NULL;
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 2 * MIB);
	CHECK_EQ(0, pthread_create(&thread, &attributes, body, argument));
	pthread_attr_destroy(&attributes);
	return thread;
}

void *join_thread(pthread_t thread)
{
	void *result;

	block(gc.thread);
	CHECK_EQ(0, pthread_join(thread, &result));
	unblock(gc.thread);
	return result;
}

gch_thread *attach(void)
{
	gch_thread *thread = gch_attach(gc.heap);

	CHECK(thread);
	return thread;
}

void nap(gch_thread *thread)
{
	block(thread);
	usleep(1000);
	unblock(thread);
}

void await(gch_thread *thread, atomic_int *stage, int value)
{
	while (*stage < value)
		nap(thread);
}

time_t seconds_awake(void)
{
	struct timespec now;

	CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
	return now.tv_sec;
}

void check_patience(const char *file, int line, const char *condition, time_t since)
{
	if (seconds_awake() - since > time_limit() / 2)
		fail_at(file, line, "waited in vain for %s", condition);
}

static FILE *open_text(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		FAIL("cannot open %s: %s", path, strerror(errno));
	return file;
}

uint64_t read_number(const char *path, const char *key)
{
	FILE *file = open_text(path, "r");
	char line[256];

	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)))
			continue;
		fclose(file);
		return strtoull(line + strlen(key), NULL, 10);
	}
	FAIL("no line of %s starts with '%s'", path, key);
}

size_t count_lines(const char *path)
{
	FILE *file = open_text(path, "r");
	size_t lines = 0;

	for (int letter; (letter = getc(file)) != EOF;)
		lines += letter == '\n';
	fclose(file);
	return lines;
}

void write_text(const char *path, const char *format, ...)
{
	FILE *file = open_text(path, "w");
	va_list arguments;

	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	if (fclose(file))
		FAIL("cannot write to %s: %s", path, strerror(errno));
}
