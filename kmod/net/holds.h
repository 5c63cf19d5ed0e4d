/* SPDX-License-Identifier: GPL-2.0 */
/* Holds: how a BPF program keeps a filter from being destroyed. */
#ifndef BLOOM_NET_HOLDS_H
#define BLOOM_NET_HOLDS_H

#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/list.h>
#include <linux/llist.h>

#include <bloom_kfuncs.h>

/**
 * struct bloom_hold - one user of a named filter, with a label that tells people who it is
 * @filter: from bloom_open()
 * @id: the filter's id
 * @name: the filter's name
 * @label: the holder's own words
 * @node: its place among all holds, under the holds lock
 * @abandoned: its place among those that wait for the worker
 */
struct bloom_hold {
	struct bloom_filter *filter;
	u64 id;
	char name[BLOOM_NAME_SIZE];
	char label[BLOOM_HOLD_LABEL_SIZE];
	struct list_head node;
	struct llist_node abandoned;
};

int bloom_holds_init(void);
void bloom_holds_exit(void);

/* Both may sleep. Taking returns NULL on any failure. */
struct bloom_hold *bloom_hold_take(struct net *net, u64 id, const char *label, size_t size);
void bloom_hold_release(struct bloom_hold *hold);

/* Have a worker release it. This works in any context, even an NMI. */
void bloom_hold_abandon(struct bloom_hold *hold);

#endif
