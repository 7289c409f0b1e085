// SPDX-License-Identifier: MIT
/* Keeps the library's descriptors out of the program's way, and tells them from the program's. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "descriptor.h"
#include "util.h"

/* Programs close and reuse low descriptors freely. Much higher would make the kernel's table grow. */
#define OUT_OF_THE_WAY 48

/*
 * An inode is not enough to know a file by: all eventfds have the same one. So an open file is marked
 * with the signal that O_ASYNC would send for it, one that the C library denies to programs.
 */
#define MARK 32

/* The serial of the newest descriptor to have had each number. */
static uint32_t newest[4096];

static void close_quietly(int fd)
{
	int saved = errno;

	syscall(SYS_close, fd);
	errno = saved;
}

static int control(int fd, int command, int argument)
{
	return (int)syscall(SYS_fcntl, fd, command, argument);
}

static int copy_aside(int fd)
{
	int copy = control(fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);

	return copy >= 0 ? copy : control(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int gch_move_aside(int fd)
{
	int copy;

	if (fd < 0 || fd >= OUT_OF_THE_WAY)
		return fd;
	copy = copy_aside(fd);
	if (copy < 0 && fd > STDERR_FILENO)
		return fd;
	close_quietly(fd);
	return copy;
}

static int describe(struct gch_descriptor *descriptor, int fd, bool mark)
{
	struct stat status;

	*descriptor = (struct gch_descriptor){};
	if (fd < 0)
		return -1;
	if (fstat(fd, &status) || (mark && control(fd, F_SETSIG, MARK))) {
		close_quietly(fd);
		return -1;
	}
	descriptor->number = fd;
	descriptor->marked = mark;
	descriptor->device = status.st_dev;
	descriptor->inode = status.st_ino;
	if ((size_t)fd < ARRAY_SIZE(newest))
		descriptor->serial = __atomic_add_fetch(&newest[fd], 1, __ATOMIC_RELAXED);
	return 0;
}

int gch_descriptor_keep(struct gch_descriptor *descriptor, int fd)
{
	return describe(descriptor, gch_move_aside(fd), true);
}

int gch_descriptor_copy(struct gch_descriptor *descriptor, int fd)
{
	return describe(descriptor, copy_aside(fd), false);
}

bool gch_is_marked(int fd)
{
	return control(fd, F_GETSIG, 0) == MARK;
}

int gch_descriptor_get(const struct gch_descriptor *descriptor)
{
	int fd = descriptor->number;
	struct stat status;

	if (!fd || (descriptor->serial && descriptor->serial != load_acquire(&newest[fd])))
		return -1;
	if (descriptor->marked ? !gch_is_marked(fd) : control(fd, F_GETFD, 0) != FD_CLOEXEC)
		return -1;
	if (fstat(fd, &status) || status.st_dev != descriptor->device ||
	    status.st_ino != descriptor->inode)
		return -1;
	return fd;
}

void gch_descriptor_close(struct gch_descriptor *descriptor)
{
	int saved = errno, fd = gch_descriptor_get(descriptor);

	if (fd >= 0)
		close_quietly(fd);
	*descriptor = (struct gch_descriptor){};
	errno = saved;
}
