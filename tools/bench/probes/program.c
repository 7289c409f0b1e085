// SPDX-License-Identifier: MIT
/* Runs a command, and reports its time, its peak resident memory and a checksum of its output. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../util.h"

static uint64_t checksum_of(int fd)
{
	uint64_t sum = 0xcbf29ce484222325;
	static unsigned char bytes[1 << 16];
	ssize_t count;

	while ((count = read(fd, bytes, sizeof(bytes))) > 0)
		for (ssize_t i = 0; i < count; i++)
			sum = (sum ^ bytes[i]) * 0x100000001b3;
	if (count)
		err(EXIT_FAILURE, "cannot read the output");
	return sum;
}

static pid_t start(char **command, int output)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (!child) {
		dup2(output, STDOUT_FILENO);
		execvp(command[0], command);
		err(EXIT_FAILURE, "cannot run %s", command[0]);
	}
	return child;
}

static uint64_t ns_of(struct timeval time)
{
	return time.tv_sec * 1000000000UL + time.tv_usec * 1000UL;
}

int main(int argc, char **argv)
{
	int output = memfd_create("output", MFD_CLOEXEC), status;
	uint64_t began = now_ns(), elapsed;
	struct rusage usage;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: %s COMMAND [ARGUMENT...]", argv[0]);
	if (output < 0 || wait4(start(argv + 1, output), &status, 0, &usage) < 0)
		err(EXIT_FAILURE, "cannot run %s", argv[1]);
	elapsed = now_ns() - began;
	if (status)
		errx(EXIT_FAILURE, "%s ended with wait status %#x", argv[1], status);
	lseek(output, 0, SEEK_SET);
	printf("{\"checksum\": \"%016lx\", \"elapsed_ns\": %lu, \"cpu_ns\": %lu, \"peak_bytes\": %ld}\n",
	       checksum_of(output), elapsed, ns_of(usage.ru_utime) + ns_of(usage.ru_stime),
	       usage.ru_maxrss * 1024);
	return 0;
}
