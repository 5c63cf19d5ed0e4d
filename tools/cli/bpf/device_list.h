/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the kernel about network devices, over netlink. */
#ifndef BLOOM_BPF_DEVICE_LIST_H
#define BLOOM_BPF_DEVICE_LIST_H

#include <libmnl/libmnl.h>
#include <linux/types.h>

/* Other network namespaces have ids from 0 up. This value stands for our own. */
#define THIS_NAMESPACE (-1)
#define OWN_NAMESPACE "/proc/self/ns/net"

struct device {
	char name[16];
	char kind[16];		/* such as veth; empty for a card */
	__u32 ifindex;
	__u32 link;		/* a veth's peer, or the device below */
	int link_namespace;	/* the namespace of @link */
	__u32 master;		/* its bridge or bond, or 0 */
	__u32 mtu;
	__u32 native_program;	/* the ids of its XDP programs, or 0 */
	__u32 generic_program;
	bool ethernet, up, carrier;
};

/* The inode number of our network namespace. This exits on an error. */
__u64 this_namespace(void);

/* List the devices of this namespace, or exit. The caller frees the result. */
struct device *list_devices(size_t *count);

/* Read one device as it is now. Returns 0, or -1 with errno set. */
int read_device(int namespace, __u32 ifindex, struct device *device);

/* Declare @name as an empty request, with room for a family's header and a few attributes. */
#define NETLINK_MESSAGE(name, type) \
	struct nlmsghdr name[8] = { { .nlmsg_len = MNL_NLMSG_HDRLEN, .nlmsg_type = (type) } }

/*
 * Send @request, and pass each reply to @take. Returns 0, or -1 with errno set. EINTR means
 * that a list changed while it was being read.
 */
int netlink_request(int bus, struct nlmsghdr *request, mnl_cb_t take, void *context);

#endif
