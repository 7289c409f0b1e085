// SPDX-License-Identifier: GPL-2.0
/* A program that embeds a heap: its work, and what it can see of its own process. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "host.h"

#define NODES	      5000
#define FILLING_SLOTS 255

static struct node **table;
static void **filling;

void open_with_data(const char *options)
{
	open_heap("%s", options);
	CHECK(gch_add_roots(gc.heap, &table, 1) == 0);
	table = new_table(gc.thread, NODES);
}

void change_data(void)
{
	static uint64_t random;

	for (int i = 0; i < 64; i++) {
		size_t index = next_random(&random) % NODES;
		struct node *node = new_node(gc.thread, index);

		table[index] = node;
		churn(gc.thread, 4 * KIB);
	}
	check_table(table, NODES);
}

void work_for_cycles(uint64_t cycles)
{
	for (cycles += heap_stats().cycles; heap_stats().cycles < cycles;)
		change_data();
	move_all();
	check_table(table, NODES);
}

void fill_heap(size_t bytes)
{
	CHECK(gch_add_roots(gc.heap, &filling, 1) == 0);
	CHECK_EQ(bytes, grow_chain(&filling, FILLING_SLOTS, bytes));
}

void check_filling(size_t bytes)
{
	CHECK_EQ(bytes, chain_bytes(filling));
}

void drop_filling(void)
{
	CHECK(gch_remove_roots(gc.heap, &filling) == 0);
	filling = NULL;
}

uint64_t status_bytes(const char *key)
{
	return read_number("/proc/self/status", key) * KIB;
}

void refuse_system_call(int number, int error)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}
