// SPDX-License-Identifier: GPL-2.0
/* Every device of this namespace, with our program if it has one. */
#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../bpf/hold.h"
#include "../common/message.h"
#include "anchor.h"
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
		port->mode = port->device.native_program ? XDP_FLAGS_DRV_MODE :
			     port->device.generic_program ? XDP_FLAGS_SKB_MODE : 0;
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

__u64 this_namespace(void)
{
	struct stat namespace;

	if (stat("/proc/self/ns/net", &namespace))
		fail_errno("cannot examine /proc/self/ns/net");
	return namespace.st_ino;
}

/* With a program that is not ours, the device may have a dispatcher that could not be read. */
static bool has_lost(const struct port *port, const struct program *program)
{
	return !port->mode || (port->program.fd >= 0 && port->program.id != program->id);
}

/*
 * libxdp's own cleaning would take the programs of other namespaces for stale. We know better:
 * either the device has vanished, or it is ours and somebody ran "ip link set DEV xdp off".
 */
static bool is_stale(const struct ports *ports, const struct program *program)
{
	const struct port *port = port_with_index(ports, program->settings.ifindex);
	int anchor;

	if (program->anchor < 0 || !program->settings.filter_id)
		return false;
	anchor = open_anchor(program->anchor);
	if (anchor < 0)
		return errno == ENOENT;
	if (program->settings.namespace != this_namespace() || !port || !has_lost(port, program)) {
		close(anchor);
		return false;
	}
	fail_on(release_filter(anchor));
	change_device_back(&port->device, program->settings.changes);
	close(anchor);
	return true;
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
		struct program program = fd < 0 ? NO_PROGRAM : examine_program(fd);

		if (is_stale(ports, &program))
			unpin(pins.gl_pathv[i]);
	}
	globfree(&pins);
}
