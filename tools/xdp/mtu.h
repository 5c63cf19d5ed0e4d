/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a target the MTU that full-size frames with two VLAN tags need, and taking it back. */
#ifndef BLOOM_XDP_MTU_H
#define BLOOM_XDP_MTU_H

#include "ports.h"

/* Of a veth and its peer, the one with the smaller MTU. Any other target is returned itself. */
struct device narrower_end(const struct device *target);

/* Find the targets whose MTU an earlier command raised. Call this before any setting changes. */
void find_raised_mtus(struct ports *ports);

/* The MTU that @port will have as an input, since one that we have raised then goes back. */
__u32 mtu_as_input(const struct ports *ports, const struct port *port);

/* Raise the MTUs that the named ports need, or say why not, and note that in the next settings. */
void raise_mtus(struct ports *ports);

/* Put back each raised MTU, once the next settings send nothing to its target, or make that an input. */
void lower_unused_mtus(const struct ports *ports);

#endif
