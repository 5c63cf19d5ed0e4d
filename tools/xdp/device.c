// SPDX-License-Identifier: GPL-2.0
/* What XDP can do on a network device, and the settings that a mirror port needs. */
#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/ethtool.h>
#include <linux/genetlink.h>
#include <linux/if_arp.h>
#include <linux/sockios.h>

#include "cli/message.h"
#include "device.h"

/* From <linux/netdev.h>, which came with Linux 6.3. */
#define NETDEV_CMD_DEV_GET		1
#define NETDEV_A_DEV_IFINDEX		1
#define NETDEV_A_DEV_XDP_FEATURES	3

/* A 10GBASE-T link takes about ten seconds to train. */
#define CARRIER_SECONDS 20

static int take_family(const struct nlmsghdr *reply, void *family)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			*(__u16 *)family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

static int take_features(const struct nlmsghdr *reply, void *features)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == NETDEV_A_DEV_XDP_FEATURES)
			*(__u64 *)features = mnl_attr_get_u64(attr);
	return MNL_CB_OK;
}

static void put_command(struct nlmsghdr *request, __u8 command)
{
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	*header = (struct genlmsghdr){ .cmd = command, .version = 1 };
}

__u64 xdp_features(const struct device *device)
{
	NETLINK_MESSAGE(get_family, GENL_ID_CTRL);
	NETLINK_MESSAGE(get_device, 0);
	__u64 features = 0;
	int err;

	put_command(get_family, CTRL_CMD_GETFAMILY);
	mnl_attr_put_strz(get_family, CTRL_ATTR_FAMILY_NAME, "netdev");
	err = netlink_request(NETLINK_GENERIC, get_family, take_family, &get_device->nlmsg_type);
	if (err && errno == ENOENT)
		return UNKNOWN_FEATURES;

	put_command(get_device, NETDEV_CMD_DEV_GET);
	mnl_attr_put_u32(get_device, NETDEV_A_DEV_IFINDEX, device->ifindex);
	if (err || netlink_request(NETLINK_GENERIC, get_device, take_features, &features))
		fail_errno("cannot ask what %s can do in XDP", quote(device->name));
	return features;
}

bool is_kind(const struct device *device, const char *kind)
{
	return !strcmp(device->kind, kind);
}

__u32 xdp_mode(const struct device *device)
{
	return device->native_program ? XDP_FLAGS_DRV_MODE : device->generic_program ? XDP_FLAGS_SKB_MODE : 0;
}

void wait_for_carrier(const struct device *device)
{
	struct device now;
	int tries;

	for (tries = 0; tries < CARRIER_SECONDS * 50; tries++) {
		if (read_device(THIS_NAMESPACE, device->ifindex, &now) || now.carrier)
			return;
		usleep(1000000 / 50);
	}
	notice("warning: the link of %s has not come back in %d seconds", quote(device->name), CARRIER_SECONDS);
}

static int device_ioctl(const struct device *device, unsigned long command, struct ifreq *request)
{
	/* A socket stays in the namespace in which it was made, so each call makes its own. */
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -1;
	memcpy(request->ifr_name, device->name, IFNAMSIZ);
	err = ioctl(fd, command, request);
	close(fd);
	return err;
}

int set_mtu(const struct device *device, __u32 mtu)
{
	return device_ioctl(device, SIOCSIFMTU, &(struct ifreq){ .ifr_mtu = mtu });
}

static bool is_routable(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
	return address->sa_family == AF_INET;
}

bool has_ip_address(const struct device *device)
{
	struct ifaddrs *all;
	bool found = false;

	if (getifaddrs(&all))
		return true;
	/* An IPv4 address may have a label after its device's name and a colon. */
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		found |= each->ifa_addr && is_routable(each->ifa_addr) &&
			 strcspn(each->ifa_name, ":") == strlen(device->name) &&
			 !strncmp(each->ifa_name, device->name, strlen(device->name));
	freeifaddrs(all);
	return found;
}

/* These two return whether they changed anything. */
static bool set_promiscuous(const struct device *device, bool on)
{
	struct ifreq request = {};

	if (!device_ioctl(device, SIOCGIFFLAGS, &request)) {
		if (!!(request.ifr_flags & IFF_PROMISC) == on)
			return false;
		request.ifr_flags ^= IFF_PROMISC;
		if (!device_ioctl(device, SIOCSIFFLAGS, &request))
			return true;
	}
	notice("warning: cannot turn promiscuous mode %s on %s: %m", on ? "on" : "off", quote(device->name));
	return false;
}

static bool set_tag_stripping(const struct device *device, bool on)
{
	struct ethtool_value flags = { ETHTOOL_GFLAGS };
	struct ifreq request = { .ifr_data = &flags };

	if (!device_ioctl(device, SIOCETHTOOL, &request)) {
		if (!!(flags.data & ETH_FLAG_RXVLAN) == on)
			return false;
		flags = (struct ethtool_value){ ETHTOOL_SFLAGS, flags.data ^ ETH_FLAG_RXVLAN };
		if (!device_ioctl(device, SIOCETHTOOL, &request))
			return true;
	}
	notice("warning: cannot turn rxvlan %s on %s: %m%s", on ? "on" : "off", quote(device->name),
	       on ? "" : "; frames may leave without their VLAN tags");
	return false;
}

unsigned int change_device(const struct device *device, unsigned int changes)
{
	if (changes & MADE_PROMISCUOUS && !set_promiscuous(device, true))
		changes &= ~MADE_PROMISCUOUS;
	if (changes & KEPT_VLAN_TAGS && !set_tag_stripping(device, false))
		changes &= ~KEPT_VLAN_TAGS;
	return changes;
}

void change_device_back(const struct device *device, unsigned int changes)
{
	if (changes & MADE_PROMISCUOUS)
		set_promiscuous(device, false);
	if (changes & KEPT_VLAN_TAGS)
		set_tag_stripping(device, true);
}
