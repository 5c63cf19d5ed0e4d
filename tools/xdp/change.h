/* SPDX-License-Identifier: GPL-2.0 */
/* Changing ports: all of those that a command names, or none. On an error these exit. */
#ifndef BLOOM_XDP_CHANGE_H
#define BLOOM_XDP_CHANGE_H

#include "ports.h"

/* Wait for any other bloom-xdp that changes ports, and then find them. */
struct ports begin_change(void);

/* Give the named ports their next settings. */
void attach_named(struct ports *ports);
void detach_named(struct ports *ports);

#endif
