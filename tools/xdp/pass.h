/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a target take frames from native XDP. Most cards do so only while they have an XDP
 * program of their own, and a veth only while its peer has one. So we give them pass.bpf.c.
 */
#ifndef BLOOM_XDP_PASS_H
#define BLOOM_XDP_PASS_H

#include "device.h"

#define PASS_PROGRAM_NAME "bloom_pass"

/* Read a veth's peer, in any namespace, or else the target itself. Returns 0, or -1 with errno set. */
int read_receiver(const struct device *target, struct device *receiver);

bool takes_redirects(const struct device *target);

/* Both do nothing if that is done already. They return NULL, or the reason why they could not. */
const char *add_pass_program(const struct device *target);
const char *remove_pass_program(const struct device *target);

#endif
