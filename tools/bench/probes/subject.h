/* SPDX-License-Identifier: MIT */
/* A process for gcheapctl to look at: a heap of live lists, and commands that are aimed at it. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

#define NR_LISTS     1024
#define NODE_BYTES   32
#define HEADROOM_MIB 10
#define MAX_WORDS    16

struct subject {
	gch_heap *heap;
	gch_thread *thread;
	gch_type type;
	size_t length; /* of a list */
	struct node *lists[NR_LISTS];
};

static inline void replace_list(struct subject *subject, size_t index)
{
	subject->lists[index] = NULL;
	for (size_t i = 0; i < subject->length; i++) {
		struct node *node = gch_alloc(subject->thread, subject->type);

		require(node);
		node->left = subject->lists[index];
		subject->lists[index] = node;
	}
}

static inline void open_subject(struct subject *subject, size_t live_mib)
{
	size_t limit_mib = live_mib * 3 / 2 + HEADROOM_MIB;
	char options[64];

	snprintf(options, sizeof(options), "min=%zum,max=%zum", limit_mib, limit_mib);
	*subject = (struct subject){ .heap = gch_open(options),
				     .length = live_mib * MIB / NODE_BYTES / NR_LISTS };
	require(subject->heap);
	subject->thread = gch_attach(subject->heap);
	require(subject->thread);
	subject->type = GCH_DEFINE(subject->heap, struct node, left, right);
	require(subject->type);
	require(!gch_add_roots(subject->heap, subject->lists, NR_LISTS));
	for (size_t i = 0; i < NR_LISTS; i++)
		replace_list(subject, i);
}

/* Discards the output of @command. With @name_heap, its last argument is this process's number. */
static inline pid_t start(char *const *command, bool name_heap)
{
	char *words[MAX_WORDS] = { command[0] }, pid[16];
	posix_spawn_file_actions_t actions;
	size_t count = 1;
	pid_t child;

	for (; command[count]; count++) {
		if (count == MAX_WORDS - 2)
			die("%s has too many arguments", command[0]);
		words[count] = command[count];
	}
	snprintf(pid, sizeof(pid), "%d", getpid());
	words[count] = name_heap ? pid : NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	errno = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
	if (errno)
		err(EXIT_FAILURE, "cannot run %s", words[0]);
	posix_spawn_file_actions_destroy(&actions);
	return child;
}

#endif
