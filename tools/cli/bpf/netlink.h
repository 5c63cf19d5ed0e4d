/* SPDX-License-Identifier: GPL-2.0 */
/* Questions to the kernel over netlink. */
#ifndef BLOOM_BPF_NETLINK_H
#define BLOOM_BPF_NETLINK_H

#include <linux/rtnetlink.h>

struct attributes {
	const void *start;
	int len;
};

/*
 * Send @request, and pass each answer to @take. Returns 0, or -1 with errno set. EAGAIN means
 * that a list changed while it was being read.
 */
int ask_kernel(int protocol, const struct nlmsghdr *request,
	       void (*take)(const struct nlmsghdr *answer, void *context), void *context);

/* Those that follow a family's header of that size. */
struct attributes attributes_of(const struct nlmsghdr *message, size_t header_size);

/* The value of one attribute, or the attributes nested in it. Empty if it is absent. */
struct attributes find_attribute(struct attributes all, int type);

/* Copy up to @size bytes of its value, and return whether it is there. */
bool read_attribute(struct attributes all, int type, void *to, size_t size);

#endif
