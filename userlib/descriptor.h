/* SPDX-License-Identifier: MIT */
/*
 * Descriptors that the library keeps in a program that does not know of them. The program may close
 * one at any time and give its number to a file of its own, so each is recognised before it is used.
 * None of these calls is a cancellation point, or takes a lock.
 */
#ifndef GCH_DESCRIPTOR_H
#define GCH_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

/**
 * struct gch_descriptor - all zero while it holds none
 * @number: the descriptor
 * @serial: tells it from others of the library's that have had that number
 * @marked: its open file is the library's alone, and bears a mark
 * @device: with @inode, its file
 * @inode: see @device
 */
struct gch_descriptor {
	int number;
	uint32_t serial;
	bool marked;
	dev_t device;
	ino_t inode;
};

/** gch_move_aside() - close @fd, and return a copy whose number programs do not count on, or -1 */
int gch_move_aside(int fd);

/** gch_descriptor_keep() - take over @fd, which was just opened or is -1; 0, or -1 with errno */
int gch_descriptor_keep(struct gch_descriptor *descriptor, int fd);
/** gch_descriptor_copy() - the same for a duplicate of the program's own @fd */
int gch_descriptor_copy(struct gch_descriptor *descriptor, int fd);
/** gch_descriptor_get() - its number, or -1 if it holds none or the program has closed it */
int gch_descriptor_get(const struct gch_descriptor *descriptor);
/** gch_descriptor_close() - close it, unless the program has; keeps errno */
void gch_descriptor_close(struct gch_descriptor *descriptor);

/** gch_is_marked() - whether @fd came from gch_descriptor_keep(), by one cheap system call */
bool gch_is_marked(int fd);

#pragma GCC visibility pop

#endif
