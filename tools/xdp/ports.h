/* SPDX-License-Identifier: GPL-2.0 */
/* Every device of this namespace, with our program if it has one. On an error these exit. */
#ifndef BLOOM_XDP_PORTS_H
#define BLOOM_XDP_PORTS_H

#include "program.h"

/**
 * struct port - a device, and what a command means to do with it
 * @device: the device as it was found
 * @program: our program on it
 * @next: the settings that it is to have; at first, those of @program
 * @mode: the XDP_FLAGS_*_MODE of its programs, or 0 if it has none
 * @raised_mtu: the MTU to which we have raised it as a target, or 0
 * @named: the command names it as an input
 */
struct port {
	struct device device;
	struct program program;
	struct dedup_settings next;
	__u32 mode;
	__u32 raised_mtu;
	bool named;
};

struct ports {
	struct port *all;
	size_t count;
};

#define for_each_port(each, ports) \
	for (struct port *each = (ports)->all; each < (ports)->all + (ports)->count; each++)

#define for_each_role(each) for (int each = 0; each < ROLES; each++)

struct ports find_ports(void);
struct port *port_named(const struct ports *ports, const char *name);
/* NULL if there is none. */
struct port *port_with_index(const struct ports *ports, __u32 ifindex);

/* Delete the files in which libxdp keeps our programs, for those that no port has any more. */
void remove_stale_pins(const struct ports *ports);

#endif
