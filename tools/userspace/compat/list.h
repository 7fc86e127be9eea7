/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* As much of the kernel's lists and queues as the portable sources use. */
#ifndef SXRC_COMPAT_LIST_H
#define SXRC_COMPAT_LIST_H

#include <stdbool.h>
#include <stddef.h>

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

static inline void list_add(struct list_head *node, struct list_head *head)
{
	list_add_tail(node, head->next);
}

static inline bool list_is_singular(const struct list_head *head)
{
	return !list_empty(head) && head->next == head->prev;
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

#define list_entry(node, type, member) container_of(node, type, member)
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

struct hlist_node {
	struct hlist_node *next, **pprev;
};

struct hlist_head {
	struct hlist_node *first;
};

static inline void INIT_HLIST_HEAD(struct hlist_head *head)
{
	head->first = NULL;
}

static inline void hlist_link(struct hlist_node *node, struct hlist_node **at)
{
	*node = (struct hlist_node) { .next = *at, .pprev = at };
	if (node->next)
		node->next->pprev = &node->next;
	*at = node;
}

static inline void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	hlist_link(node, &head->first);
}

static inline void hlist_del(struct hlist_node *node)
{
	*node->pprev = node->next;
	if (node->next)
		node->next->pprev = node->pprev;
}

#define hlist_entry_safe(node, type, member) ((node) ? container_of(node, type, member) : NULL)

#define hlist_for_each_entry(pos, head, member)					\
	for (pos = hlist_entry_safe((head)->first, typeof(*pos), member); pos;	\
	     pos = hlist_entry_safe(pos->member.next, typeof(*pos), member))

/* The kernel's is a tree. A sorted list behaves alike. */
struct timerqueue_node {
	struct hlist_node node;
	long long expires;
};

struct timerqueue_head {
	struct hlist_head nodes;
};

#define timerqueue_init_head(head)	INIT_HLIST_HEAD(&(head)->nodes)
#define timerqueue_init(timer)		((void)(timer))
#define timerqueue_del(head, timer)	((void)(head), hlist_del(&(timer)->node))
#define timerqueue_getnext(head)	((struct timerqueue_node *)(head)->nodes.first)

static inline void timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *timer)
{
	struct hlist_node **at = &head->nodes.first;

	while (*at && ((struct timerqueue_node *)*at)->expires <= timer->expires)
		at = &(*at)->next;
	hlist_link(&timer->node, at);
}

#endif /* SXRC_COMPAT_LIST_H */
