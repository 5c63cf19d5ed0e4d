/* SPDX-License-Identifier: GPL-2.0 */
/* The network devices of this namespace. */
#ifndef BLOOM_XDP_DEVICE_H
#define BLOOM_XDP_DEVICE_H

#include "dedup.h"

struct device {
	char name[DEVICE_NAME_SIZE];
	char kind[16];		/* such as veth; empty for a card */
	__u32 ifindex;
	__u32 link;		/* a veth's peer, or the device below; 0 if it is not in this namespace */
	__u32 master;		/* its bridge or bond, or 0 */
	__u32 mtu;
	__u32 native_program;	/* ids, or 0 */
	__u32 generic_program;
	bool ethernet, up, carrier;
};

/* The kernel's NETDEV_XDP_ACT_*, which the headers of Linux 6.1 lack. */
#define HAS_NATIVE_XDP		(1U << 0)
#define CAN_REDIRECT		(1U << 1)
#define TAKES_REDIRECTS		(1U << 2)
#define TAKES_LONG_REDIRECTS	(1U << 6)

/* These two exit on an error. */
struct device *list_devices(size_t *count);
__u64 xdp_features(const struct device *device);

/*
 * Make the @changes, which are MADE_PROMISCUOUS and KEPT_VLAN_TAGS, where the device is not so
 * already. Returns those that were made. Both functions warn of those that fail.
 */
unsigned int change_device(const struct device *device, unsigned int changes);
void change_device_back(const struct device *device, unsigned int changes);

#endif
