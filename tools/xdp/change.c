// SPDX-License-Identifier: GPL-2.0
/*
 * Changing ports. The steps that can fail come first. They affect no packet, since a new
 * program passes everything. Only then do the ports get their settings.
 */
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/if_link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "cli/bpf/hold.h"
#include "cli/message.h"
#include "cli/program.h"
#include "change.h"
#include "failures.h"
#include "loader.h"
#include "mtu.h"
#include "owner.h"
#include "pass.h"
#include "targets.h"

#define LOCK_FILE "/run/bloom-xdp.lock"

/**
 * struct step - what has been done to a port so far
 * @port: the port
 * @before: the program that it had
 * @old_owner: that program's owner, or -1
 * @owner: the new owner, or -1
 * @changes: what change_device() has changed
 * @detached_pass: the pass-all program that had the port to itself and was taken off, or -1
 * @owner_is_set: @owner is in the port's map
 */
struct step {
	struct port *port;
	struct program before;
	int old_owner, owner, detached_pass;
	unsigned int changes;
	bool owner_is_set;
};

/* An error ends the process, so an exit handler undoes these. */
static struct step *steps;
static size_t step_count;
static struct ports ports_to_undo;

struct ports begin_change(void)
{
	int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct ports ports;

	if (lock < 0 || flock(lock, LOCK_EX))
		fail_errno("cannot lock " LOCK_FILE ", which takes root");
	ports = find_ports();
	remove_stale_pins(&ports);
	find_raised_mtus(&ports);
	return ports;
}

static void undo_step(const struct step *step)
{
	const struct port *port = step->port;
	int err = 0;

	if (step->owner >= 0)
		release_filter(step->owner);
	change_device_back(&port->device, step->changes);
	if (port->program.fd >= 0 && port->program.id != step->before.id)
		err = detach_program(port->program.fd, &port->device, port->mode);
	else if (step->owner_is_set && step->old_owner >= 0)
		err = set_owner(port->program.owner_map, port->device.ifindex, step->old_owner);
	if (!err && step->detached_pass >= 0)
		err = bpf_xdp_attach(port->device.ifindex, step->detached_pass, port->mode, NULL);
	if (err)
		notice("cannot put %s back as it was: %m", quote(port->device.name));
}

static void undo_steps(void)
{
	while (step_count)
		undo_step(&steps[--step_count]);
	update_pass_programs(&ports_to_undo);
}

static void ensure_program(struct step *step)
{
	struct port *port = step->port;
	struct device now;
	int pass;

	if (port->program.fd >= 0) {
		step->old_owner = open_owner(port->program.owner_map);
		return;
	}
	pass = find_on_device(&port->device, PASS_PROGRAM_NAME);
	if (pass >= 0 && is_attached_alone(pass)) {
		if (detach_program(pass, &port->device, port->mode))
			fail_errno("cannot replace the program on %s", quote(port->device.name));
		step->detached_pass = pass;
	}
	if (install_program(&port->device, port->mode, &port->program) ||
	    read_device(THIS_NAMESPACE, port->device.ifindex, &now))
		fail_errno("cannot attach to %s%s", quote(port->device.name),
			   port->mode == XDP_FLAGS_SKB_MODE ? "" : " (try --generic)");
	port->mode = xdp_mode(&now);
}

static void make_owner(struct step *step)
{
	struct port *port = step->port;
	const char *reason;
	char label[64];

	step->owner = create_owner(&port->next.owner_id);
	if (step->owner < 0)
		fail_errno("cannot attach to %s", quote(port->device.name));
	snprintf(label, sizeof(label), "bloom-xdp on %s", port->device.name);
	fail_on(hold_filter(step->owner, port->next.filter_id, label));
	if (port->next.targets[FIRSTS] || port->next.targets[COPIES]) {
		reason = watch_for_failures(&port->program, &port->next, step->owner);
		port->next.counts_failures = !reason;
		if (reason)
			notice("warning: failed redirects from %s will not be counted: %s",
			       quote(port->device.name), reason);
	}
	if (set_owner(port->program.owner_map, port->device.ifindex, step->owner))
		fail_errno("cannot attach to %s", quote(port->device.name));
	step->owner_is_set = true;
}

/* @port->next.changes says what we want to change. Afterwards it says what detach must undo. */
static void prepare(struct port *port)
{
	struct step *step = &steps[step_count++];

	*step = (struct step){ port, port->program, .old_owner = -1, .owner = -1, .detached_pass = -1 };
	ensure_program(step);
	make_owner(step);
	step->changes = change_device(&port->device, port->next.changes);
	port->next.changes &= step->changes | step->before.settings.changes;
}

static void prepare_targets(const struct ports *ports, const struct port *input)
{
	for_each_role(role)
		if (input->next.targets[role])
			make_target_ready(input, port_with_index(ports, input->next.targets[role]));
}

/* While its link is down, a card may accept frames and silently lose them. */
static void wait_for_links(const struct ports *ports, const struct port *input)
{
	for_each_port(port, ports)
		if (port->device.carrier && (port == input || port->device.ifindex == input->next.targets[FIRSTS] ||
					     port->device.ifindex == input->next.targets[COPIES]))
			wait_for_carrier(&port->device);
}

/* An unnamed port changes too, if it becomes or stops being the only port of its filter. */
static void write_next_settings(struct ports *ports)
{
	for_each_port(port, ports)
		if (port->program.control >= 0 && memcmp(&port->next, &port->program.settings, sizeof(port->next)) &&
		    write_settings(&port->program, &port->next))
			fail_errno("cannot change the settings of %s", quote(port->device.name));
}

void attach_named(struct ports *ports)
{
	size_t count, i;

	steps = allocate(ports->count, sizeof(*steps));
	ports_to_undo = *ports;
	atexit(undo_steps);
	block_signals();
	for_each_port(port, ports)
		if (port->named)
			prepare(port);
	count = step_count;
	for (i = 0; i < count; i++)
		prepare_targets(ports, steps[i].port);
	raise_mtus(ports);
	for (i = 0; i < count; i++)
		wait_for_links(ports, steps[i].port);
	step_count = 0;
	ports_to_undo.count = 0;

	write_next_settings(ports);
	for (i = 0; i < count; i++) {
		const struct port *port = steps[i].port;

		change_device_back(&port->device, steps[i].before.settings.changes & ~port->next.changes);
		if (steps[i].old_owner >= 0)
			fail_on(release_filter(steps[i].old_owner));
	}
	update_pass_programs(ports);
	lower_unused_mtus(ports);
}

void detach_named(struct ports *ports)
{
	block_signals();
	for_each_port(port, ports) {
		int owner;

		if (!port->named)
			continue;
		owner = open_owner(port->program.owner_map);
		if (detach_program(port->program.fd, &port->device, port->mode))
			fail_errno("cannot detach from %s", quote(port->device.name));
		change_device_back(&port->device, port->program.settings.changes);
		if (owner >= 0)
			fail_on(release_filter(owner));
		port->program = NO_PROGRAM;
	}
	write_next_settings(ports);
	update_pass_programs(ports);
	lower_unused_mtus(ports);
}
