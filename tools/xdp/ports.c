// SPDX-License-Identifier: GPL-2.0
/* Every device of this namespace, with our program if it has one. */
#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bpf/hold.h"
#include "cli/message.h"
#include "loader.h"
#include "owner.h"
#include "pass.h"
#include "ports.h"

struct ports find_ports(void)
{
	struct ports ports;
	struct device *devices = list_devices(&ports.count);

	ports.all = allocate(ports.count, sizeof(*ports.all));
	for_each_port(port, &ports) {
		port->device = devices[port - ports.all];
		port->program = find_program(&port->device);
		port->next = port->program.settings;
		port->mode = xdp_mode(&port->device);
	}
	free(devices);
	return ports;
}

struct port *port_with_index(const struct ports *ports, __u32 ifindex)
{
	for_each_port(port, ports)
		if (port->device.ifindex == ifindex)
			return port;
	return NULL;
}

struct port *port_named(const struct ports *ports, const char *name)
{
	struct port *port = port_with_index(ports, if_nametoindex(name));

	if (!port)
		fail("no network device named %s; see 'ip link'", quote(name));
	return port;
}

/* A port that seems to have only a foreign program may have ours behind an unreadable dispatcher. */
static bool has_lost(const struct port *port, const struct program *program)
{
	return !port->mode || (port->program.fd >= 0 && port->program.id != program->id);
}

/*
 * libxdp's own cleanup would remove the programs of other namespaces. A program is stale only if
 * its device has vanished, or is in our namespace and somebody ran "ip link set DEV xdp off".
 */
static bool is_stale_input(const struct ports *ports, const struct program *program)
{
	const struct port *port = port_with_index(ports, program->settings.ifindex);
	int owner;

	if (program->owner_map < 0 || !program->settings.filter_id)
		return false;
	owner = open_owner(program->owner_map);
	if (owner < 0)
		return errno == ENOENT;
	if (program->settings.namespace != this_namespace() || !port || !has_lost(port, program)) {
		close(owner);
		return false;
	}
	fail_on(release_filter(owner));
	change_device_back(&port->device, program->settings.changes);
	close(owner);
	return true;
}

static bool is_stale(const struct ports *ports, int fd)
{
	struct program program;

	if (is_program_named(fd, PASS_PROGRAM_NAME))
		return has_lost_its_device(fd);
	program = examine_program(fd);
	return is_stale_input(ports, &program);
}

/* The files are dispatch-IFINDEX-ID/progN-prog and progN-link. */
static void unpin(char *path)
{
	unlink(path);
	memcpy(path + strlen(path) - strlen("prog"), "link", strlen("link"));
	unlink(path);
	/* This fails while the directory has other programs, which are not for us to remove. */
	rmdir(dirname(path));
}

void remove_stale_pins(const struct ports *ports)
{
	glob_t pins;
	size_t i;

	if (glob(BPF_MOUNT "/xdp/dispatch-*/prog*-prog", 0, NULL, &pins))
		return;
	for (i = 0; i < pins.gl_pathc; i++) {
		int fd = bpf_obj_get(pins.gl_pathv[i]);

		if (fd >= 0 && is_stale(ports, fd))
			unpin(pins.gl_pathv[i]);
	}
	globfree(&pins);
}
