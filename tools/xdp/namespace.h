/* SPDX-License-Identifier: GPL-2.0 */
/* Entering the network namespace of a veth's peer. */
#ifndef BLOOM_XDP_NAMESPACE_H
#define BLOOM_XDP_NAMESPACE_H

/* @id is as in &device.link_namespace. Returns 0, or -1 with errno set. */
int enter_namespace(int id);
/* Go back, if enter_namespace() went anywhere. This keeps errno. */
void leave_namespace(void);

#endif
