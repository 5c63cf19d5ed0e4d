/* SPDX-License-Identifier: GPL-2.0 */
/* Putting XDP programs on a device, and finding them there. */
#ifndef BLOOM_XDP_LOADER_H
#define BLOOM_XDP_LOADER_H

#include <linux/bpf.h>

#include "device.h"

#define BPF_MOUNT "/sys/fs/bpf"

struct bpf_object;

/* These exit if they cannot examine a program. */
struct bpf_prog_info info_of_program(int fd);
bool is_program_named(int fd, const char *name);
bool is_attached_alone(int fd);

/* Returns a descriptor, or -1 if the device has no such program. */
int find_on_device(const struct device *device, const char *name);

/* Whether a program that shares the device keeps all the others from getting jumbo frames. */
bool has_single_buffer_program(const struct device *device);

/* Returns why we cannot add a program to those on the device, or NULL if we can. */
const char *explain_taken(const struct device *device);

/*
 * Load the one program of @object and attach it. @mode is one of XDP_FLAGS_*_MODE, or 0 to let
 * the kernel choose. Both return the program's descriptor, or -1 with errno set.
 */
int attach_shared(struct bpf_object *object, const struct device *device, __u32 mode, unsigned int priority);
int attach_alone(struct bpf_object *object, const struct device *device, __u32 mode);

/* Returns 0, or -1 with errno set. */
int detach_program(int fd, const struct device *device, __u32 mode);

#endif
