/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An anchor owns what must end when a port vanishes: the hold on the filter, and the watch for
 * failed redirects. The port's own program cannot, because libxdp pins it in a file.
 *
 * An anchor is a BPF program that never runs. It lies in a device map, in an entry for the
 * port, and the kernel deletes that entry when the device leaves the namespace.
 */
#ifndef BLOOM_XDP_ANCHOR_H
#define BLOOM_XDP_ANCHOR_H

#include <linux/types.h>

#define ANCHOR_MAP "bloom_anchor"

/* These return a descriptor, or -1 with errno set. The map lasts as long as @program. */
int create_anchor_map(int program);
int create_anchor(__u32 *id);
int open_anchor(int map);

/* Whether the device has left, for which set_anchor() was called on the map of @program. */
bool has_lost_its_device(int program);

/* Takes the place of any other. An @anchor of 0 only marks the device. Returns 0, or -1 with errno set. */
int set_anchor(int map, __u32 ifindex, int anchor);

#endif
