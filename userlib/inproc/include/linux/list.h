/* SPDX-License-Identifier: MIT */
/* Circular lists with a head. */
#ifndef INPROC_LINUX_LIST_H
#define INPROC_LINUX_LIST_H

#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	WRITE_ONCE(head->next, head);
	head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return READ_ONCE(head->next) == head;
}

/* What CONFIG_DEBUG_LIST checks. */
static inline void inproc_check_links(const struct list_head *entry)
{
#ifdef INPROC_ASAN
	assert(entry->next->prev == entry && entry->prev->next == entry);
#endif
}

static inline void list_add(struct list_head *entry, struct list_head *head)
{
	inproc_check_links(head);
	entry->prev = head;
	WRITE_ONCE(entry->next, head->next);
	head->next->prev = entry;
	WRITE_ONCE(head->next, entry);
}

static inline void list_add_tail(struct list_head *entry, struct list_head *head)
{
	list_add(entry, head->prev);
}

static inline void inproc_unlink(struct list_head *entry)
{
	inproc_check_links(entry);
	entry->next->prev = entry->prev;
	WRITE_ONCE(entry->prev->next, entry->next);
}

static inline void list_del(struct list_head *entry)
{
	inproc_unlink(entry);
	/* The kernel poisons these, so a use must fail here too. */
	WRITE_ONCE(entry->next, NULL);
	entry->prev = NULL;
}

static inline void list_del_init(struct list_head *entry)
{
	inproc_unlink(entry);
	INIT_LIST_HEAD(entry);
}

static inline void list_move_tail(struct list_head *entry, struct list_head *head)
{
	list_del(entry);
	list_add_tail(entry, head);
}

#define list_entry(link, type, member)	     container_of(link, type, member)
#define list_first_entry(head, type, member) list_entry((head)->next, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))

/* At the end of a walk the entry is no object, and may not be aligned like one. */
#define inproc_link(entry, member) \
	((struct list_head *)((char *)(entry) + offsetof(typeof(*(entry)), member)))
#define inproc_after(link, entry, member) list_entry((link)->next, typeof(*(entry)), member)

#define list_for_each_entry(entry, head, member)                                              \
	for (entry = inproc_after(head, entry, member); inproc_link(entry, member) != (head); \
	     entry = inproc_after(inproc_link(entry, member), entry, member))

#define list_for_each_entry_safe(entry, following, head, member)                  \
	for (entry = inproc_after(head, entry, member);                           \
	     following = inproc_after(inproc_link(entry, member), entry, member), \
	    inproc_link(entry, member) != (head);                                 \
	     entry = following)

#endif
