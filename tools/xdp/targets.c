// SPDX-License-Identifier: GPL-2.0
/* Whether frames can go where a port's next settings send them. */
#include <linux/if_link.h>
#include <stdlib.h>

#include "cli/message.h"
#include "mtu.h"
#include "pass.h"
#include "targets.h"

void check_target(const struct ports *ports, const struct port *input, const struct port *target,
		  bool ignore_carrier)
{
	const struct device *from = &input->device, *to = &target->device;
	struct device narrower = narrower_end(to);
	__u32 mtu = mtu_as_input(ports, input);

	if (!from->ethernet || !to->ethernet)
		fail("%s is not an Ethernet device, and frames are sent on unchanged; a veth pair leads to a local program",
		     quote(from->ethernet ? to->name : from->name));
	if (!to->up)
		fail("%s is down; run 'ip link set DEV up'", quote(to->name));
	if (!to->carrier && !ignore_carrier)
		fail("%s is down: it has no carrier; bring its other end up, or give --ignore-carrier",
		     quote(to->name));
	if (narrower.mtu < mtu)
		fail("the MTU of %s is %u, too small for frames from %s; run 'ip link set DEV mtu %u'",
		     quote(narrower.name), narrower.mtu, quote(from->name), mtu);
	if (input->mode != XDP_FLAGS_DRV_MODE)
		return;
	if (!(xdp_features(from) & CAN_REDIRECT))
		fail("the driver of %s cannot redirect frames; use --generic", quote(from->name));
	if (!(xdp_features(to) & (HAS_NATIVE_XDP | TAKES_REDIRECTS)))
		fail("%s cannot take redirects from native XDP, since its driver has none; use --generic",
		     quote(to->name));
}

static bool refuses_jumbo_frames(const struct port *input, const struct port *target)
{
	return input->mode == XDP_FLAGS_DRV_MODE && input->device.mtu > MAX_SINGLE_BUFFER_MTU &&
	       !(xdp_features(&target->device) & TAKES_LONG_REDIRECTS);
}

void make_target_ready(const struct port *input, const struct port *target)
{
	const struct device *to = &target->device;
	const char *reason;

	if (input->mode != XDP_FLAGS_DRV_MODE)
		return;
	reason = add_pass_program(to);
	if (reason || !takes_redirects(to))
		fail("%s cannot take redirects from native XDP: %s; use --generic", quote(to->name),
		     reason ?: "its driver does not offer that");
	if (refuses_jumbo_frames(input, target))
		fail("%s cannot take jumbo frames from native XDP; lower the MTU of %s to %d, or use --generic",
		     quote(to->name), quote(input->device.name), MAX_SINGLE_BUFFER_MTU);
}

static bool gets_native_redirects(const struct ports *ports, const struct port *target)
{
	for_each_port(port, ports)
		for_each_role(role)
			if (port->mode == XDP_FLAGS_DRV_MODE &&
			    port->program.settings.targets[role] == target->device.ifindex)
				return true;
	return false;
}

void update_pass_programs(const struct ports *ports)
{
	for_each_port(port, ports) {
		const char *reason = gets_native_redirects(ports, port) ? add_pass_program(&port->device) :
									  remove_pass_program(&port->device);

		if (reason)
			notice("warning: target %s: %s", quote(port->device.name), reason);
	}
}

enum target_state state_of_target(const struct port *input, const struct port *target)
{
	if (!target)
		return TARGET_GONE;
	if (!target->device.carrier)
		return TARGET_DOWN;
	if (input->mode == XDP_FLAGS_DRV_MODE && !takes_redirects(&target->device))
		return TARGET_NOT_READY;
	if (narrower_end(&target->device).mtu < input->device.mtu)
		return TARGET_SMALL_MTU;
	return refuses_jumbo_frames(input, target) ? TARGET_NO_JUMBOS : TARGET_UP;
}

/* A walk follows the frames that @origin sends, until they leave this namespace. */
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
	for_each_role(role)
		send_from(walk, port_with_index(walk->ports, port->next.targets[role]));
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
	if (is_kind(&master->device, "bridge"))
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
	if (port->device.link_namespace != THIS_NAMESPACE)
		return;
	link = port_with_index(walk->ports, port->device.link);
	if (link && (is_kind(&port->device, "veth") || is_kind(&port->device, "netkit")))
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
