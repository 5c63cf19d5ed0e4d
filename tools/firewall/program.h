/* SPDX-License-Identifier: GPL-2.0 */
/* The program in firewall.bpf.c, and its links to netfilter's hooks. On an error these exit. */
#ifndef BLOOM_FIREWALL_PROGRAM_H
#define BLOOM_FIREWALL_PROGRAM_H

#include <stdbool.h>

#include "ruleset.h"

/* The descriptors of a loaded ruleset, each -1 if there is none. The links come last. */
enum part {
	PART_PROGRAM,
	PART_RULES,
	PART_COUNTERS,
	PART_IPV4_IN,
	PART_IPV6_IN,
	PART_IPV4_OUT,
	PART_IPV6_OUT,
	PARTS,
	FIRST_LINK = PART_IPV4_IN,
};

struct firewall {
	struct ruleset set;
	int parts[PARTS];
};

/* Whether the kernel can run BPF programs in netfilter. If it will not say, the answer is yes. */
bool kernel_has_netfilter_links(void);

/* Load a program for .set, holding its filters. */
void load_program(struct firewall *firewall);

/* Attach the program to netfilter's hooks. Unless the links are pinned, it stops when we exit. */
void link_program(struct firewall *firewall);

/* Stop the program and release its filters. Some of its parts may be missing. */
void detach_program(const struct firewall *firewall);

struct rule_counters read_counters(const struct firewall *firewall, unsigned int index);
void write_counters(const struct firewall *firewall, unsigned int index, struct rule_counters sum);

#endif
