/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* As much of the kernel's circular lists as the portable sources use. */
#ifndef SXRC_COMPAT_LIST_H
#define SXRC_COMPAT_LIST_H

#include <stdbool.h>

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head) { head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head) { .next = head, .prev = head->prev };
	node->prev->next = node;
	head->prev = node;
}

static inline void list_del_init(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	INIT_LIST_HEAD(node);
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del_init(node);
	list_add_tail(node, head);
}

static inline void list_move(struct list_head *node, struct list_head *head)
{
	list_del_init(node);
	list_add_tail(node, head->next);
}

#define list_first_entry(head, type, member) container_of((head)->next, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))

#define list_after(node, pos, member) list_first_entry(node, typeof(*(pos)), member)

#define list_for_each_entry(pos, head, member)					\
	for (pos = list_after(head, pos, member); &pos->member != (head);	\
	     pos = list_after(&pos->member, pos, member))

#define list_for_each_entry_safe(pos, later, head, member)			\
	for (pos = list_after(head, pos, member);				\
	     &pos->member != (head) && (later = list_after(&pos->member, pos, member)); \
	     pos = later)

#endif /* SXRC_COMPAT_LIST_H */
