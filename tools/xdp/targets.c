// SPDX-License-Identifier: GPL-2.0
/* Whether frames can go where a port's next settings send them. */
#include <linux/if_link.h>
#include <stdlib.h>
#include <string.h>

#include "../common/message.h"
#include "targets.h"

/* With a larger MTU, a frame does not fit a page of 4 KiB beside what XDP adds to it. */
#define LARGEST_ONE_PIECE_MTU 3498

static bool is_kind(const struct port *port, const char *kind)
{
	return !strcmp(port->device.kind, kind);
}

static void check_native(const struct port *input, const struct port *target)
{
	__u64 features = xdp_features(&target->device);

	if (!(xdp_features(&input->device) & CAN_REDIRECT))
		fail("the driver of %s cannot redirect frames; use --generic", quote(input->device.name));
	if (!(features & TAKES_REDIRECTS))
		fail("%s cannot take redirects from native XDP; %suse --generic", quote(target->device.name),
		     is_kind(target, "veth") ? "run 'ethtool -K PEER gro on' for its peer, or " :
		     features & HAS_NATIVE_XDP ? "some drivers can once the device has an XDP program of its own, so load one that passes everything, or " : "");
	if (input->device.mtu > LARGEST_ONE_PIECE_MTU && !(features & TAKES_LONG_REDIRECTS))
		fail("%s cannot take jumbo frames from native XDP; lower the MTU of %s to %d, or use --generic",
		     quote(target->device.name), quote(input->device.name), LARGEST_ONE_PIECE_MTU);
}

void check_target(const struct port *input, const struct port *target, bool ignore_carrier)
{
	const struct device *from = &input->device, *to = &target->device;

	if (!from->ethernet || !to->ethernet)
		fail("%s is not an Ethernet device, and frames are sent on unchanged; a veth pair leads to a local program",
		     quote(from->ethernet ? to->name : from->name));
	if (!to->up)
		fail("%s is down; run 'ip link set DEV up'", quote(to->name));
	if (!to->carrier && !ignore_carrier)
		fail("%s is down: it has no carrier; bring its other end up, or give --ignore-carrier",
		     quote(to->name));
	if (to->mtu < from->mtu)
		fail("the MTU of %s is %u, too small for frames from %s; run 'ip link set DEV mtu %u'",
		     quote(to->name), to->mtu, quote(from->name), from->mtu);
	if (input->mode == XDP_FLAGS_DRV_MODE)
		check_native(input, target);
}

/* Following the frames that @origin sends, as far as this namespace shows their way. */
struct walk {
	const struct ports *ports;
	const struct port *origin;
	bool *has_sent;		/* for each port */
};

static void send_from(struct walk *walk, const struct port *port);

static void refuse_if_input(const struct walk *walk, const struct port *port, const char *how)
{
	const struct port *origin = walk->origin;

	if (port->next.filter_id == origin->next.filter_id && (port->named || origin->named))
		fail("that is a loop: frames from %s would %s %s, an input of the same filter; send them to another device",
		     quote(origin->device.name), how, quote(port->device.name));
}

static void send_to_targets(struct walk *walk, const struct port *port)
{
	int outlet;

	for (outlet = 0; outlet < OUTLETS; outlet++)
		send_from(walk, port_with_index(walk->ports, port->next.targets[outlet]));
}

static void send_from_members(struct walk *walk, const struct port *master, const struct port *except)
{
	for_each_port(member, walk->ports)
		if (member->device.master == master->device.ifindex && member != except)
			send_from(walk, member);
}

static void arrive_at(struct walk *walk, const struct port *port)
{
	const struct port *master = port_with_index(walk->ports, port->device.master);

	refuse_if_input(walk, port, "come back in through");
	send_to_targets(walk, port);
	if (!master || port->next.targets[FIRSTS])
		return;
	refuse_if_input(walk, master, "come back in through");
	if (is_kind(master, "bridge"))
		send_from_members(walk, master, port);
}

static void send_from(struct walk *walk, const struct port *port)
{
	const struct port *link;

	if (!port || walk->has_sent[port - walk->ports->all])
		return;
	walk->has_sent[port - walk->ports->all] = true;
	refuse_if_input(walk, port, "leave through");
	send_from_members(walk, port, NULL);
	link = port_with_index(walk->ports, port->device.link);
	if (link && (is_kind(port, "veth") || is_kind(port, "netkit")))
		arrive_at(walk, link);
	else
		send_from(walk, link);
}

void check_for_loops(const struct ports *ports)
{
	for_each_port(port, ports) {
		struct walk walk = { ports, port };

		if (!port->next.targets[FIRSTS] && !port->next.targets[COPIES])
			continue;
		walk.has_sent = allocate(ports->count, sizeof(bool));
		send_to_targets(&walk, port);
		free(walk.has_sent);
	}
}
