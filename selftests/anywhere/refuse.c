// SPDX-License-Identifier: GPL-2.0
/* Runs a command under a seccomp filter that refuses userfaultfd, as container runtimes do. */
#include <sys/syscall.h>

#include "../lib/host.h"

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	refuse_system_call(SYS_userfaultfd, EPERM);
	execv(argv[1], argv + 1);
	FAIL("cannot run %s", argv[1]);
}
