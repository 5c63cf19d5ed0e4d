/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What bloom-firewall and its program share. A later bloom-firewall reads these back from a
 * running program, so their layout stays.
 */
#ifndef BLOOM_FIREWALL_RULESET_H
#define BLOOM_FIREWALL_RULESET_H

#include <linux/bloom.h>
#include <linux/types.h>

#define MAX_RULES		32
#define DEVICE_NAME_SIZE	16

struct rule {
	__u64 filter_id;
	char filter[BLOOM_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];	/* "" for all but loopback */
	__u32 mark;			/* the bits to set, or 0 to drop */
	__u16 address;			/* BLOOM_PACKET_F_SRC or BLOOM_PACKET_F_DST */
	__u16 outgoing;
};

struct ruleset {
	__u64 count;
	struct rule rules[MAX_RULES];
};

struct rule_counters {
	__u64 packets;
	__u64 matched;
};

#endif
