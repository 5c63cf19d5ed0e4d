// SPDX-License-Identifier: GPL-2.0
/* Asking the kernel about network devices, over netlink. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "cli/message.h"
#include "device_list.h"

struct device_list {
	struct device *devices;
	size_t count, room;
};

__u64 this_namespace(void)
{
	struct stat namespace;

	if (stat(OWN_NAMESPACE, &namespace))
		fail_errno("cannot examine " OWN_NAMESPACE);
	return namespace.st_ino;
}

/* libmnl's own handler for NLMSG_DONE ignores the error of a dump that failed. */
static int take_status(const struct nlmsghdr *reply, void *unused)
{
	errno = -*(const int *)mnl_nlmsg_get_payload(reply);
	return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

int netlink_request(int bus, struct nlmsghdr *request, mnl_cb_t take, void *context)
{
	static mnl_cb_t control[] = { [NLMSG_ERROR] = take_status, [NLMSG_DONE] = take_status };
	static struct nlmsghdr replies[4096];
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	ssize_t ret;

	if (!socket)
		return -1;
	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	ret = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (ret > 0 && (ret = mnl_socket_recvfrom(socket, replies, sizeof(replies))) > 0)
		ret = mnl_cb_run2(replies, ret, 0, 0, take, context, control, ARRAY_SIZE(control));
	mnl_socket_close(socket);
	return ret;
}

static const struct nlattr *find_nested(const struct nlattr *nest, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

static int take_attribute(const struct nlattr *attr, void *result)
{
	struct device *device = result;
	const struct nlattr *nested;

	switch (mnl_attr_get_type(attr)) {
	case IFLA_IFNAME:
		snprintf(device->name, sizeof(device->name), "%s", mnl_attr_get_str(attr));
		break;
	case IFLA_LINKINFO:
		nested = find_nested(attr, IFLA_INFO_KIND);
		snprintf(device->kind, sizeof(device->kind), "%s", nested ? mnl_attr_get_str(nested) : "");
		break;
	case IFLA_LINK:
		device->link = mnl_attr_get_u32(attr);
		break;
	case IFLA_LINK_NETNSID:
		device->link_namespace = mnl_attr_get_u32(attr);
		break;
	case IFLA_MASTER:
		device->master = mnl_attr_get_u32(attr);
		break;
	case IFLA_MTU:
		device->mtu = mnl_attr_get_u32(attr);
		break;
	case IFLA_XDP:
		nested = find_nested(attr, IFLA_XDP_DRV_PROG_ID);
		device->native_program = nested ? mnl_attr_get_u32(nested) : 0;
		nested = find_nested(attr, IFLA_XDP_SKB_PROG_ID);
		device->generic_program = nested ? mnl_attr_get_u32(nested) : 0;
		break;
	}
	return MNL_CB_OK;
}

static int take_device(const struct nlmsghdr *reply, void *device)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(reply);

	*(struct device *)device = (struct device){
		.ifindex = info->ifi_index,
		.link_namespace = THIS_NAMESPACE,
		.ethernet = info->ifi_type == ARPHRD_ETHER,
		.up = info->ifi_flags & IFF_UP,
		.carrier = info->ifi_flags & IFF_LOWER_UP,
	};
	return mnl_attr_parse(reply, sizeof(*info), take_attribute, device);
}

static int append_device(const struct nlmsghdr *reply, void *context)
{
	struct device_list *list = context;

	if (list->count == list->room) {
		list->room = 2 * list->room + 16;
		list->devices = reallocarray(list->devices, list->room, sizeof(*list->devices));
		if (!list->devices)
			return MNL_CB_ERROR;
	}
	return take_device(reply, &list->devices[list->count++]);
}

struct device *list_devices(size_t *count)
{
	NETLINK_MESSAGE(request, RTM_GETLINK);
	struct device_list list = {};

	request->nlmsg_flags = NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
	while (netlink_request(NETLINK_ROUTE, request, append_device, &list)) {
		if (errno != EINTR)
			fail_errno("cannot list the network devices");
		list.count = 0;
	}
	*count = list.count;
	return list.devices;
}

int read_device(int namespace, __u32 ifindex, struct device *device)
{
	NETLINK_MESSAGE(request, RTM_GETLINK);
	struct ifinfomsg *info = mnl_nlmsg_put_extra_header(request, sizeof(*info));

	info->ifi_index = ifindex;
	if (namespace != THIS_NAMESPACE)
		mnl_attr_put_u32(request, IFLA_TARGET_NETNSID, namespace);
	return netlink_request(NETLINK_ROUTE, request, take_device, device);
}
