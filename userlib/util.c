// SPDX-License-Identifier: MIT
/* Reading the small files of /proc and /sys. */
#include <fcntl.h>
#include <unistd.h>

#include "util.h"

int gch_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return -1;
	text[length] = '\0';
	return 0;
}
