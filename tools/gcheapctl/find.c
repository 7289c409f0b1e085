// SPDX-License-Identifier: MIT
/*
 * Finds heaps in /proc, which shows a process's descriptors only to those who may inspect it.
 */
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "heap.h"

/* The path is longer if the process has another root directory. */
static bool names_device(int pid, int fd)
{
	char *path = formatted("/proc/%d/fd/%d", pid, fd), target[PATH_MAX];
	ssize_t size = readlink(path, target, sizeof(target));

	free(path);
	return size > 0 && memmem(target, size, GCHEAP_DEVICE, strlen(GCHEAP_DEVICE));
}

static void read_number(const char *key, const char *value, struct sighting *sighting)
{
	const struct {
		const char *key;
		uint64_t *number;
	} numbers[] = {
		{ "id", &sighting->id },
		{ "used", &sighting->used },
		{ "committed", &sighting->committed },
		{ "max", &sighting->max },
		{ "cycles", &sighting->cycles },
		{ "threads", &sighting->threads },
		{ "tracking", &sighting->tracking },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!strcmp(key, numbers[i].key))
			*numbers[i].number = strtoull(value, NULL, 10);
}

static bool read_fdinfo(FILE *file, int owner, struct sighting *sighting)
{
	bool running = false, owned = false;
	char line[128], key[32], value[32];

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "gcheap-%31[^:]: %31s", key, value) != 2)
			continue;
		if (!strcmp(key, "state"))
			running = !strcmp(value, "running");
		else if (!strcmp(key, "pid"))
			owned = strtol(value, NULL, 10) == owner;
		else if (!strcmp(key, "collector"))
			snprintf(sighting->collector, sizeof(sighting->collector), "%s", value);
		else
			read_number(key, value, sighting);
	}
	return running && owned;
}

bool read_sighting(int pid, int fd, int owner, struct sighting *sighting)
{
	FILE *file;
	char *path;
	bool found;

	if (!names_device(pid, fd))
		return false;
	path = formatted("/proc/%d/fdinfo/%d", pid, fd);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return false;
	*sighting = (struct sighting){ .pid = pid, .fd = fd };
	found = read_fdinfo(file, owner, sighting);
	fclose(file);
	return found;
}

/* The next name in @directory that is a number, or -1. /proc lists them in ascending order. */
static int next_number(DIR *directory)
{
	const struct dirent *entry;

	while ((entry = readdir(directory)))
		if (isdigit(entry->d_name[0]))
			return strtol(entry->d_name, NULL, 10);
	return -1;
}

/* A process can have one heap under several descriptors. */
static void add_once(struct sightings *found, const struct sighting *sighting)
{
	for (size_t i = found->count; i-- && found->items[i].pid == sighting->pid;)
		if (found->items[i].id == sighting->id)
			return;
	found->items = with_room(found->items, found->count, sizeof(*sighting));
	found->items[found->count++] = *sighting;
}

bool find_heaps(int pid, struct sightings *found)
{
	char *path = formatted("/proc/%d/fdinfo", pid);
	DIR *descriptors = opendir(path);
	struct sighting sighting;

	free(path);
	if (!descriptors)
		return false;
	for (int fd; (fd = next_number(descriptors)) >= 0;)
		if (read_sighting(pid, fd, pid, &sighting))
			add_once(found, &sighting);
	closedir(descriptors);
	return true;
}

struct sightings find_all_heaps(void)
{
	DIR *processes = opendir("/proc");
	struct sightings found = {};

	if (!processes)
		die("cannot read /proc: %m");
	for (int pid; (pid = next_number(processes)) >= 0;)
		find_heaps(pid, &found);
	closedir(processes);
	return found;
}
