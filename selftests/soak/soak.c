// SPDX-License-Identifier: GPL-2.0
/*
 * Well-behaved and hostile processes at once, under every collector and under cgroup limits, killed
 * at random for GCHEAP_SOAK_SECONDS. A process may end only by SIGKILL, from here or from its own
 * cgroup, and the well-behaved ones check all their objects. tools/gcheap-vm judges the kernel.
 */
#include <sys/wait.h>
#include <time.h>

#include "../misuse/monkey.h"
#include "../misuse/work.h"

#define PROCESSES 9

static void behave(void *rounds);
static void misbehave(void *rounds);
static void hoard(void *rounds);

/* The well-behaved have room enough, so the OOM killer has no business with them. */
static struct tribe {
	const char *name;
	void (*body)(void *rounds);
	const char *memory_max;
	const char *cpu_max;
	bool may_run_out;
	struct cgroup cgroup;
	atomic_int *rounds;
} tribes[] = {
	{ "behaved", behave, "512M", "100000 100000", false },
	{ "hostile", misbehave, "96M", "60000 100000", true },
	{ "greedy", hoard, "64M", "30000 100000", true },
};

static uint64_t random_state;
static pid_t children[PROCESSES];

static void *churn_beside(void *unused)
{
	gch_thread *thread = attach();
	struct node *list = NULL;

	GCH_ROOTS(thread, &list);
	for (;;) {
		list = new_sparse_list(thread, 3000, 1);
		churn(thread, MIB);
		check_list(list, 3000);
	}
	return NULL;
}

static void behave(void *rounds)
{
	open_heap("max=16m,verify=%d", next_random(&random_state) % 4 == 0);
	start_thread(churn_beside, NULL);
	for (;; ++*(atomic_int *)rounds)
		work_one_round(next_random(&random_state));
}

static void misbehave(void *rounds)
{
	for (;; ++*(atomic_int *)rounds)
		monkey_run_random(NULL, next_random(&random_state));
}

/* Fills its cgroup, lets go, and starts again. Its neighbours may leave no room even to open. */
static void hoard(void *rounds)
{
	char options[128];
	void **chain = NULL, **link;
	gch_thread *thread;
	gch_heap *heap;

	snprintf(options, sizeof(options), "%s,max=1g", gc.collector->options);
	while (!(heap = gch_open(options)) || !(thread = gch_attach(heap))) {
		CHECK_EQ(ENOMEM, errno);
		gch_close(heap);
	}
	GCH_ROOTS(thread, &chain);
	for (;; ++*(atomic_int *)rounds) {
		while ((link = gch_alloc_refs(thread, 1 + next_random(&random_state) % 8192))) {
			link[0] = chain;
			chain = link;
		}
		CHECK_EQ(ENOMEM, errno);
		chain = NULL;
	}
}

static void live_in(void *argument)
{
	struct tribe *tribe = argument;

	join_cgroup(&tribe->cgroup);
	tribe->body(tribe->rounds);
}

static void spawn(size_t slot)
{
	gc.collector = &all_collectors[next_random(&random_state) % NR_COLLECTORS];
	children[slot] = start_child(live_in, &tribes[slot % ARRAY_SIZE(tribes)]);
}

static void replace_one(void)
{
	size_t slot = next_random(&random_state) % PROCESSES;

	kill_child(children[slot]);
	spawn(slot);
}

static void begin(void)
{
	random_state = test_seed();
	for (struct tribe *tribe = tribes; tribe < tribes + ARRAY_SIZE(tribes); tribe++) {
		tribe->cgroup = make_cgroup(tribe->name);
		tribe->rounds = shared_counter();
		set_cgroup(&tribe->cgroup, "memory.max", tribe->memory_max);
		set_cgroup(&tribe->cgroup, "cpu.max", tribe->cpu_max);
	}
	for (size_t slot = 0; slot < PROCESSES; slot++)
		spawn(slot);
}

static void end(void)
{
	for (size_t slot = 0; slot < PROCESSES; slot++)
		kill_child(children[slot]);
	for (struct tribe *tribe = tribes; tribe < tribes + ARRAY_SIZE(tribes); tribe++) {
		uint64_t oom_kills = read_cgroup(&tribe->cgroup, "memory.events", "oom_kill ");

		printf("# %s: %d rounds, %lu OOM kills\n", tribe->name, *tribe->rounds, oom_kills);
		CHECK(tribe->may_run_out || !oom_kills);
		CHECK(*tribe->rounds > 0 || oom_kills);
		remove_cgroup(&tribe->cgroup);
	}
}

int main(void)
{
	time_t deadline = time(NULL) + setting("GCHEAP_SOAK_SECONDS", 60);
	unsigned long kills = 0;

	begin();
	for (; time(NULL) < deadline; kills++) {
		usleep(next_random(&random_state) % (40000 * slowdown()));
		replace_one();
	}
	end();
	printf("# %lu kills\n1 passed, 0 failed\n", kills);
	return 0;
}
