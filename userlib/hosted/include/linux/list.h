/* SPDX-License-Identifier: MIT */
/* Circular lists with a head. */
#ifndef HOSTED_LINUX_LIST_H
#define HOSTED_LINUX_LIST_H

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
static inline void hosted_check_links(const struct list_head *entry)
{
#ifdef HOSTED_ASAN
	assert(entry->next->prev == entry && entry->prev->next == entry);
#endif
}

static inline void list_add(struct list_head *entry, struct list_head *head)
{
	hosted_check_links(head);
	entry->prev = head;
	WRITE_ONCE(entry->next, head->next);
	head->next->prev = entry;
	WRITE_ONCE(head->next, entry);
}

static inline void list_add_tail(struct list_head *entry, struct list_head *head)
{
	list_add(entry, head->prev);
}

static inline void hosted_unlink(struct list_head *entry)
{
	hosted_check_links(entry);
	entry->next->prev = entry->prev;
	WRITE_ONCE(entry->prev->next, entry->next);
}

static inline void list_del(struct list_head *entry)
{
	hosted_unlink(entry);
	/* The kernel poisons these, so a use must fail here too. */
	WRITE_ONCE(entry->next, NULL);
	entry->prev = NULL;
}

static inline void list_del_init(struct list_head *entry)
{
	hosted_unlink(entry);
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
#define hosted_link(entry, member) \
	((struct list_head *)((char *)(entry) + offsetof(typeof(*(entry)), member)))
#define hosted_after(link, entry, member) list_entry((link)->next, typeof(*(entry)), member)

#define list_for_each_entry(entry, head, member)                                              \
	for (entry = hosted_after(head, entry, member); hosted_link(entry, member) != (head); \
	     entry = hosted_after(hosted_link(entry, member), entry, member))

#define list_for_each_entry_safe(entry, following, head, member)                  \
	for (entry = hosted_after(head, entry, member);                           \
	     following = hosted_after(hosted_link(entry, member), entry, member), \
	    hosted_link(entry, member) != (head);                                 \
	     entry = following)

#endif
