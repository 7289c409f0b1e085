// SPDX-License-Identifier: GPL-2.0
/*
 * The descriptor in the wrong hands, and an owner that is stopped, traced, frozen or leaves oddly.
 *
 * Needs: module guest
 */
#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "fixture.h"
#include "misuse/bare.h"
#include "misuse/work.h"

#define INHERITED_FD 100
#define AFTER_EXEC   "GCHEAP_TEST_AFTER_EXEC"
#define IA32_IOCTL   54

HEAP_FIXTURE(process);
EVERY_COLLECTOR(process);

/* Every command that is the owner's alone, whatever its argument. */
static void check_that_owner_commands_fail(int fd)
{
	static const unsigned int commands[] = {
		GCHEAP_DEFINE,	    GCHEAP_ATTACH,	   GCHEAP_DETACH,
		GCHEAP_BLOCK,	    GCHEAP_UNBLOCK,	   GCHEAP_POLL,
		GCHEAP_REFILL,	    GCHEAP_ADD_ROOTS,	   GCHEAP_REMOVE_ROOTS,
		GCHEAP_PIN,	    GCHEAP_UNPIN,	   GCHEAP_KEEP,
		GCHEAP_FINALIZE,    GCHEAP_NEXT_FINALIZED, GCHEAP_ACCOUNT,
		GCHEAP_HOLD,	    GCHEAP_FREEZE,	   GCHEAP_THAW,
		GCHEAP_TRACE,	    GCHEAP_RESET_PEAKS,	   GCHEAP_NOTICE,
		GCHEAP_ACKNOWLEDGE, GCHEAP_ROLE,	   GCHEAP_RESIZE,
		GCHEAP_RUN,
	};
	struct gcheap_word parent = { .value = fd };
	int copy = open(GCHEAP_DEVICE, O_RDWR);
	union bare_argument argument = {};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (ioctl(fd, commands[i], &argument) != -1 || errno != EPERM)
			FAIL("command %#x from a stranger left errno %d", commands[i], errno);
	CHECK(ioctl(copy, GCHEAP_CLONE, &parent) == -1 && errno == EPERM);
	CHECK(ioctl(fd, GCHEAP_STATS, &argument) == 0 && argument.stats.max);
}

static void act_as_stranger(void *unused)
{
	check_that_owner_commands_fail(bare.device->fd);
	CHECK_EQ(EPERM, bare_map());
	CHECK(!try_store(bare.memory->roots[0], 0));
	bare.memory->argument.wait = (struct gcheap_wait){ .thread = bare.thread };
	CHECK_EQ(EPERM, bare_give(GCHEAP_WAIT));
}

TEST_F(process, another_one_may_only_watch)
{
	bare_open_filled("verify=1");
	bare_hold_at(gc.collector->holds[0]);
	ASSERT_EQ(0, wait_for_child(start_child(act_as_stranger, NULL)));
	bare_check();
}

__attribute__((constructor)) static void continue_after_exec(void)
{
	struct gcheap_word word = {};

	if (!getenv(AFTER_EXEC))
		return;
	check_that_owner_commands_fail(INHERITED_FD);
	CHECK(ioctl(INHERITED_FD, GCHEAP_START, &word) == -1 && errno == ESRCH);
	CHECK_EQ(1, read_number("/proc/self/status", "Threads:"));
	_exit(0);
}

/* Leaves a cycle running, where the collector has one that can run beside the program. */
static void open_mid_cycle(void)
{
	bare_open_filled("");
	bare_hold_at(gc.collector->holds[0] ? GCHEAP_PHASE_MARK : GCHEAP_PHASE_NONE);
	CHECK_EQ(0, bare_word(GCHEAP_HOLD, GCHEAP_PHASE_NONE, 0, 0));
	CHECK_EQ(0, bare_word(GCHEAP_START, 0, 0, 0));
}

static void exec_mid_cycle(void *unused)
{
	open_mid_cycle();
	CHECK(dup2(bare.device->fd, INHERITED_FD) == INHERITED_FD);
	CHECK(setenv(AFTER_EXEC, "1", 1) == 0);
	execl("/proc/self/exe", "misuse_process", NULL);
	FAIL("cannot exec");
}

TEST_F(process, exec_ends_the_heap)
{
	ASSERT_EQ(0, wait_for_child(start_child(exec_mid_cycle, NULL)));
}

static int ioctl_as_32_bit(int fd, unsigned int command, void *argument)
{
	int result;

	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(IA32_IOCTL), "b"(fd), "c"(command), "d"(argument)
			 : "memory", "r8", "r9", "r10", "r11");
	return result;
}

TEST_F(process, a_32_bit_caller_is_refused)
{
	void *low = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	ASSERT_NE(MAP_FAILED, low);
	bare_open_filled("");
	ASSERT_EQ(0, ioctl_as_32_bit(bare.device->fd, FIOCLEX, NULL));
	ASSERT_EQ(-ENOTTY, ioctl_as_32_bit(bare.device->fd, GCHEAP_LIMITS, low));
	ASSERT_EQ(-ENOTTY, ioctl_as_32_bit(bare.device->fd, GCHEAP_STATS, low));
	ASSERT_EQ(-ENOTTY, ioctl_as_32_bit(bare.device->fd, GCHEAP_START, low));
	bare_check();
}

static void exit_thread_mid_cycle(void *unused)
{
	open_mid_cycle();
	syscall(SYS_exit, 0);
}

TEST_F(process, ends_when_its_last_thread_leaves_by_sys_exit)
{
	ASSERT_EQ(0, wait_for_child(start_child(exit_thread_mid_cycle, NULL)));
}

static void stop_child(pid_t child)
{
	int status;

	CHECK(kill(child, SIGSTOP) == 0);
	CHECK_EQ(child, waitpid(child, &status, WUNTRACED));
	CHECK(WIFSTOPPED(status));
}

TEST_F(process, can_be_stopped_and_killed_while_stopped)
{
	atomic_int *rounds = shared_counter();
	pid_t child = start_child(work_for_ever, rounds);

	for (int i = 0; i < 5; i++) {
		await_rounds(child, rounds, 1);
		stop_child(child);
		ASSERT_EQ(0, kill(child, SIGCONT));
	}
	await_rounds(child, rounds, 2);
	stop_child(child);
	kill_child(child);
}

/* Stops every thread as a debugger does, the workers too. Returns how many there are. */
static size_t seize_threads(pid_t child, pid_t *threads, size_t room)
{
	struct dirent *entry;
	size_t count = 0;
	char path[32];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", child);
	tasks = opendir(path);
	CHECK(tasks);
	while ((entry = readdir(tasks)) && count < room) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (!tid)
			continue;
		CHECK(ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0);
		CHECK(ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0);
		CHECK_EQ(tid, waitpid(tid, NULL, __WALL));
		threads[count++] = tid;
	}
	closedir(tasks);
	return count;
}

TEST_F(process, can_be_traced)
{
	atomic_int *rounds = shared_counter();
	pid_t child = start_child(work_for_ever, rounds), threads[8];

	for (int i = 0; i < 5; i++) {
		size_t count;

		await_rounds(child, rounds, 1);
		count = seize_threads(child, threads, ARRAY_SIZE(threads));
		ASSERT_EQ(3, count);
		while (count)
			ASSERT_EQ(0, ptrace(PTRACE_DETACH, threads[--count], NULL, NULL));
	}
	await_rounds(child, rounds, 2);
	kill_child(child);
}

static void set_frozen(const struct cgroup *cgroup, bool frozen)
{
	set_cgroup(cgroup, "cgroup.freeze", frozen ? "1" : "0");
	while (read_cgroup(cgroup, "cgroup.events", "frozen") != frozen)
		nap(NULL);
}

TEST_F(process, can_be_frozen_and_killed_while_frozen)
{
	struct cgroup cgroup = make_cgroup("frozen");
	atomic_int *rounds = shared_counter();
	pid_t child = start_child(work_for_ever, rounds);
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", child);
	set_cgroup(&cgroup, "cgroup.procs", pid);
	for (int i = 0; i < 5; i++) {
		await_rounds(child, rounds, 1);
		set_frozen(&cgroup, true);
		set_frozen(&cgroup, false);
	}
	await_rounds(child, rounds, 2);
	set_frozen(&cgroup, true);
	kill_child(child);
	remove_cgroup(&cgroup);
}

TEST_HARNESS_MAIN
