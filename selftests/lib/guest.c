// SPDX-License-Identifier: GPL-2.0
/* The guest's module and cgroups. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "guest.h"

const char *guest_path(const char *name)
{
	const char *path = getenv(name);

	if (!path)
		FAIL("%s is not set: this test runs under tools/gcheap-vm", name);
	return path;
}

void require_guest(void)
{
	if (!getenv("GCHEAP_KERNEL") || access("/sys/module/gcheap", F_OK))
		FAIL("this changes the system's settings: run it under tools/gcheap-vm");
}

struct gcheap_limits limits_now(void)
{
	int fd = open(GCHEAP_DEVICE, O_RDWR);
	struct gcheap_limits limits;

	CHECK(fd >= 0 && ioctl(fd, GCHEAP_LIMITS, &limits) == 0);
	close(fd);
	return limits;
}

uint64_t module_users(void)
{
	return read_number("/sys/module/gcheap/refcnt", "");
}

void await_unused_module(void)
{
	while (module_users())
		nap(NULL);
}

void load_module(void)
{
	int fd = open(guest_path("GCHEAP_MODULE"), O_RDONLY);

	CHECK(fd >= 0 && syscall(SYS_finit_module, fd, "", 0) == 0);
	close(fd);
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "gcheap", O_NONBLOCK);
}

struct cgroup make_cgroup(const char *name)
{
	struct cgroup cgroup;

	require_guest();
	snprintf(cgroup.path, sizeof(cgroup.path), "/sys/fs/cgroup/%s.%d", name, getpid());
	CHECK(mkdir(cgroup.path, 0755) == 0);
	return cgroup;
}

void set_cgroup(const struct cgroup *cgroup, const char *file, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "%s/%s", cgroup->path, file);
	write_text(path, "%s", value);
}

uint64_t read_cgroup(const struct cgroup *cgroup, const char *file, const char *key)
{
	char path[128];

	snprintf(path, sizeof(path), "%s/%s", cgroup->path, file);
	return read_number(path, key);
}

void join_cgroup(const struct cgroup *cgroup)
{
	set_cgroup(cgroup, "cgroup.procs", "0");
}

void remove_cgroup(const struct cgroup *cgroup)
{
	while (read_cgroup(cgroup, "cgroup.events", "populated"))
		nap(gc.thread);
	CHECK(rmdir(cgroup->path) == 0);
}
