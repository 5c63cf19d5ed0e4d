/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's reference to its filter, and its tracepoint programs, must end when the port vanishes.
 * They cannot belong to the port's XDP program, because libxdp pins that in a file.
 *
 * So they belong to an owner, which is a BPF program that never runs. Only the port's entry in a
 * device map keeps the owner alive, and the kernel deletes that entry when the device leaves.
 */
#ifndef BLOOM_XDP_OWNER_H
#define BLOOM_XDP_OWNER_H

#include <linux/types.h>

/* bloom-xdp finds the map of a running program by this name, so the name must not change. */
#define OWNER_MAP "bloom_anchor"

/* These return a descriptor, or -1 with errno set. The map lasts as long as @program. */
int create_owner_map(int program);
int create_owner(__u32 *id);
int open_owner(int map);

/* Whether the device that set_owner() entered in @program's map has left the namespace. */
bool has_lost_its_device(int program);

/* Replace the entry. With an @owner of 0, it only names the device. Returns 0, or -1 with errno set. */
int set_owner(int map, __u32 ifindex, int owner);

#endif
