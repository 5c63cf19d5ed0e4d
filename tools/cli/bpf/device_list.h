/* SPDX-License-Identifier: GPL-2.0 */
/* The network devices of this namespace. */
#ifndef BLOOM_BPF_DEVICE_LIST_H
#define BLOOM_BPF_DEVICE_LIST_H

#include <linux/types.h>

/* In place of the number by which this network namespace knows another. */
#define THIS_NAMESPACE (-1)

struct device {
	char name[16];
	char kind[16];		/* such as veth; empty for a card */
	__u32 ifindex;
	__u32 link;		/* a veth's peer, or the device below */
	int link_namespace;	/* where that is */
	__u32 master;		/* its bridge or bond, or 0 */
	__u32 mtu;
	__u32 native_program;	/* ids, or 0 */
	__u32 generic_program;
	bool ethernet, up, carrier;
};

/* The caller frees the result. This exits on an error. */
struct device *list_devices(size_t *count);

/* Read one device as it is now. Returns 0, or -1 with errno set. */
int read_device(int namespace, __u32 ifindex, struct device *device);

#endif
