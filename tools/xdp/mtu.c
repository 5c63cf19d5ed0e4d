// SPDX-License-Identifier: GPL-2.0
/*
 * A card receives frames with two VLAN tags beyond its MTU, but a redirect or a veth allows only
 * one. So a card's target needs an MTU that is larger by a tag.
 */
#include <sys/param.h>

#include "cli/message.h"
#include "mtu.h"
#include "namespace.h"
#include "pass.h"

#define VLAN_TAG_SIZE 4
#define WOULD_CHANGE_AN_INPUT "that would change an input too"

struct device narrower_end(const struct device *target)
{
	struct device receiver;

	return !read_receiver(target, &receiver) && receiver.mtu < target->mtu ? receiver : *target;
}

void find_raised_mtus(struct ports *ports)
{
	for_each_port(input, ports) {
		const struct dedup_settings *settings = &input->program.settings;

		for_each_role(role) {
			struct port *target = port_with_index(ports, settings->targets[role]);

			/* If somebody has changed the MTU since, it is theirs. */
			if (target && settings->changes & RAISED_MTU(role) &&
			    target->device.mtu == input->device.mtu + VLAN_TAG_SIZE)
				target->raised_mtu = target->device.mtu;
		}
	}
}

/* Returns NULL unless @port is a veth whose peer is in this namespace. */
static const struct port *peer_of(const struct ports *ports, const struct port *port)
{
	const struct device *device = &port->device;

	return is_kind(device, "veth") && device->link_namespace == THIS_NAMESPACE ?
	       port_with_index(ports, device->link) : NULL;
}

/* An input with a larger MTU would outgrow its own targets. */
static bool leads_to_an_input(const struct ports *ports, const struct port *target)
{
	const struct port *peer = peer_of(ports, target);

	return target->next.filter_id || (peer && peer->next.filter_id);
}

__u32 mtu_as_input(const struct ports *ports, const struct port *port)
{
	const struct port *peer = peer_of(ports, port);
	bool is_raised = port->raised_mtu || (peer && peer->raised_mtu == port->device.mtu);

	return port->device.mtu - (is_raised ? VLAN_TAG_SIZE : 0);
}

static bool sends_to(const struct port *input, const struct port *target)
{
	for_each_role(role)
		if (input->next.targets[role] == target->device.ifindex)
			return true;
	return false;
}

static __u32 needed_mtu(const struct ports *ports, const struct port *target)
{
	__u32 mtu = 0;

	for_each_port(input, ports)
		if (input->named && sends_to(input, target) && !is_kind(&input->device, "veth"))
			mtu = MAX(mtu, mtu_as_input(ports, input) + VLAN_TAG_SIZE);
	return mtu;
}

static const char *change_one_end(const struct device *device, __u32 from, __u32 to)
{
	if (device->mtu != from)
		return problem("the MTU of %s is %u", quote(device->name), device->mtu);
	/* The host would send its own packets with the larger MTU, and neighbours might drop them. */
	if (to > from && (device->master || has_ip_address(device)))
		return problem("%s has an IP address or a master", quote(device->name));
	if (set_mtu(device, to))
		return problem("%s does not take it: %m", quote(device->name));
	return NULL;
}

/* A veth and its peer change together, or not at all. Returns why not, or NULL. */
static const char *change_mtu(const struct device *target, __u32 from, __u32 to)
{
	const char *reason = change_one_end(target, from, to);
	struct device peer;

	if (reason || !is_kind(target, "veth"))
		return reason;
	if (read_receiver(target, &peer) || enter_namespace(target->link_namespace))
		reason = problem("its peer cannot be reached: %m");
	else
		reason = change_one_end(&peer, from, to);
	leave_namespace();
	if (reason)
		set_mtu(target, from);
	return reason;
}

static void warn_of_small_mtu(const struct device *device, __u32 mtu, const char *reason)
{
	notice("warning: full-size frames with two VLAN tags need an MTU of %u on %s%s, but %s; run 'ip link set DEV mtu %u' if the mirror carries any",
	       mtu, quote(device->name), is_kind(device, "veth") ? " and its peer" : "", reason, mtu);
}

static void raise_mtu(const struct ports *ports, struct port *target, __u32 mtu)
{
	const char *reason = leads_to_an_input(ports, target) ? WOULD_CHANGE_AN_INPUT :
			     change_mtu(&target->device, mtu - VLAN_TAG_SIZE, mtu);

	if (reason)
		warn_of_small_mtu(&target->device, mtu, reason);
	else
		target->raised_mtu = mtu;
}

void raise_mtus(struct ports *ports)
{
	for_each_port(target, ports) {
		__u32 mtu = needed_mtu(ports, target);

		if (mtu && narrower_end(&target->device).mtu < mtu)
			raise_mtu(ports, target, mtu);
	}
	/* Every input of a target takes note, because any of them may be the last to leave. */
	for_each_port(input, ports) {
		for_each_role(role) {
			const struct port *target = port_with_index(ports, input->next.targets[role]);

			if (target && target->raised_mtu && !leads_to_an_input(ports, target))
				input->next.changes |= RAISED_MTU(role);
			else
				input->next.changes &= ~RAISED_MTU(role);
		}
	}
}

void lower_unused_mtus(const struct ports *ports)
{
	for_each_port(target, ports) {
		__u32 mtu = target->raised_mtu;
		const char *reason;
		bool used = false;

		for_each_port(input, ports)
			used |= sends_to(input, target);
		if (!mtu || (used && !leads_to_an_input(ports, target)))
			continue;
		reason = change_mtu(&target->device, mtu, mtu - VLAN_TAG_SIZE);
		if (reason)
			notice("warning: %s keeps its MTU of %u, because %s", quote(target->device.name),
			       mtu, reason);
		else if (used)
			warn_of_small_mtu(&target->device, mtu, WOULD_CHANGE_AN_INPUT);
	}
}
