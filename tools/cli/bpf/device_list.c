// SPDX-License-Identifier: GPL-2.0
/* The network devices of this namespace. */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <linux/if_arp.h>

#include "cli/message.h"
#include "device_list.h"
#include "netlink.h"

struct device_list {
	struct device *devices;
	size_t count, room;
};

static void parse_device(const struct nlmsghdr *answer, void *result)
{
	const struct ifinfomsg *info = NLMSG_DATA(answer);
	struct attributes all = attributes_of(answer, sizeof(*info));
	struct attributes xdp = find_attribute(all, IFLA_XDP);
	struct device device = {
		.ifindex = info->ifi_index,
		.link_namespace = THIS_NAMESPACE,
		.ethernet = info->ifi_type == ARPHRD_ETHER,
		.up = info->ifi_flags & IFF_UP,
		.carrier = info->ifi_flags & IFF_LOWER_UP,
	};

	read_attribute(all, IFLA_IFNAME, device.name, sizeof(device.name) - 1);
	read_attribute(find_attribute(all, IFLA_LINKINFO), IFLA_INFO_KIND, device.kind,
		       sizeof(device.kind) - 1);
	read_attribute(all, IFLA_LINK, &device.link, sizeof(__u32));
	read_attribute(all, IFLA_LINK_NETNSID, &device.link_namespace, sizeof(int));
	read_attribute(all, IFLA_MASTER, &device.master, sizeof(__u32));
	read_attribute(all, IFLA_MTU, &device.mtu, sizeof(__u32));
	read_attribute(xdp, IFLA_XDP_DRV_PROG_ID, &device.native_program, sizeof(__u32));
	read_attribute(xdp, IFLA_XDP_SKB_PROG_ID, &device.generic_program, sizeof(__u32));
	*(struct device *)result = device;
}

static void take_device(const struct nlmsghdr *answer, void *context)
{
	struct device_list *list = context;

	if (list->count == list->room) {
		list->room = 2 * list->room + 16;
		list->devices = reallocarray(list->devices, list->room, sizeof(*list->devices));
		if (!list->devices)
			fail_errno("cannot list the network devices");
	}
	parse_device(answer, &list->devices[list->count++]);
}

struct device *list_devices(size_t *count)
{
	const struct {
		struct nlmsghdr header;
		struct ifinfomsg info;
	} request = { { sizeof(request), RTM_GETLINK, NLM_F_REQUEST | NLM_F_DUMP } };
	struct device_list list = {};

	while (ask_kernel(NETLINK_ROUTE, &request.header, take_device, &list)) {
		if (errno != EAGAIN)
			fail_errno("cannot list the network devices");
		list.count = 0;
	}
	*count = list.count;
	return list.devices;
}

int read_device(int namespace, __u32 ifindex, struct device *device)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg info;
		struct nlattr attribute;
		int namespace;
	} request = {
		{ sizeof(request), RTM_GETLINK, NLM_F_REQUEST }, { .ifi_index = ifindex },
		{ NLA_HDRLEN + sizeof(int), IFLA_TARGET_NETNSID }, namespace
	};

	if (namespace == THIS_NAMESPACE)
		request.header.nlmsg_len -= request.attribute.nla_len;
	return ask_kernel(NETLINK_ROUTE, &request.header, parse_device, device);
}
