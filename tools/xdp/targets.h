/* SPDX-License-Identifier: GPL-2.0 */
/* Whether frames can go where a port's next settings send them. */
#ifndef BLOOM_XDP_TARGETS_H
#define BLOOM_XDP_TARGETS_H

#include "ports.h"

/* Exits with the cause and the remedy if they cannot. @input has its mode by now. */
void check_target(const struct port *input, const struct port *target, bool ignore_carrier);

/* Exits if frames that any port sends could come back to it, or to its filter. */
void check_for_loops(const struct ports *ports);

#endif
