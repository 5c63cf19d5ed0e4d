/* SPDX-License-Identifier: GPL-2.0 */
/* The network devices of this namespace. */
#ifndef BLOOM_BPF_DEVICE_LIST_H
#define BLOOM_BPF_DEVICE_LIST_H

#include <linux/types.h>

struct device {
	char name[16];
	char kind[16];		/* such as veth; empty for a card */
	__u32 ifindex;
	__u32 link;		/* a veth's peer, or the device below; 0 if it is not in this namespace */
	__u32 master;		/* its bridge or bond, or 0 */
	__u32 mtu;
	__u32 native_program;	/* ids, or 0 */
	__u32 generic_program;
	bool ethernet, up, carrier;
};

/* The caller frees the result. This exits on an error. */
struct device *list_devices(size_t *count);

#endif
