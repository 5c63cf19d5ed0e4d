/* SPDX-License-Identifier: GPL-2.0 */
/* What bloom-xdp and its BPF programs share. */
#ifndef BLOOM_DEDUP_H
#define BLOOM_DEDUP_H

#include <linux/types.h>

#define DEVICE_NAME_SIZE 16

/* A target gets either the first of each frame (--to) or the copies (--copies-to). */
enum role { FIRSTS, COPIES, ROLES };

/* What bloom-xdp has changed on a port, and must change back. */
#define MADE_PROMISCUOUS	(1U << 0)
#define KEPT_VLAN_TAGS		(1U << 1)
#define RAISED_MTU(role)	(1U << (2 + (role)))	/* of that target */

/* A port that only tests must know where the IP header is, to spare what its link needs. */
enum test_mode { NO_TEST, TEST_ETHERNET, TEST_BARE_IP };

/**
 * struct dedup_settings - what one port does
 * @filter_id: 0 for none, and then every packet passes
 * @verdict_if_present: XDP_DROP, or XDP_PASS to treat a copy like the first
 * @only_test: an &enum test_mode; unless it is 0, the port adds nothing
 * @packet_flags: BLOOM_PACKET_F_*
 * @source: for BLOOM_PACKET_SOURCE(), or 0 while no other port adds to the filter
 * @owner_id: the id of the port's owner program, which is unique on the host
 * @targets: the ifindex of each target, or 0
 * @target_names: their names, which status shows once a target is gone
 * @namespace: the inode of the port's network namespace
 * @ifindex: the port's index
 * @changes: MADE_PROMISCUOUS, KEPT_VLAN_TAGS and RAISED_MTU()
 * @counts_failures: the tracepoints are being watched
 */
struct dedup_settings {
	__u64 filter_id;
	__u32 verdict_if_present;
	__u16 only_test;
	__u16 packet_flags;
	__u32 source;
	__u32 owner_id;
	__u32 targets[ROLES];
	char target_names[ROLES][DEVICE_NAME_SIZE];
	__u64 namespace;
	__u32 ifindex;
	__u16 changes;
	__u16 counts_failures;
};

/* bloom-xdp fills in the spare settings and then switches, so no packet sees half of each. */
struct dedup_control {
	__u64 current;
	struct dedup_settings settings[2];
};

/* Each packet counts in one of the first four. */
enum dedup_counter { NEW, COPY, UNKEYED, UNCHECKED, FAILED_REDIRECT, COUNTERS };

struct dedup_counters {
	__u64 count[COUNTERS];
};

#endif
