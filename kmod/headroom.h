/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding whether memory can be taken without starving anybody else of it. */
#ifndef BLOOM_HEADROOM_H
#define BLOOM_HEADROOM_H

#include <linux/list.h>

struct mem_cgroup;

/* An allocation that has been allowed, and that the cgroups may not have counted yet. */
struct bloom_claim {
	struct list_head node;
	struct mem_cgroup *memcg;
	unsigned long pages;
};

/*
 * Returns 0 if the machine, and every cgroup that will be charged, can spare @pages. Then
 * allocate them and end the claim. Otherwise returns -ENOMEM or -EINTR. This may sleep.
 */
int bloom_claim_headroom(struct bloom_claim *claim, unsigned long pages);
void bloom_end_claim(struct bloom_claim *claim);

#endif
