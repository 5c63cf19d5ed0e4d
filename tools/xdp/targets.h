/* SPDX-License-Identifier: GPL-2.0 */
/* Whether frames can go where a port's next settings send them. */
#ifndef BLOOM_XDP_TARGETS_H
#define BLOOM_XDP_TARGETS_H

#include "ports.h"

enum target_state {
	TARGET_UP,
	TARGET_DOWN,
	TARGET_GONE,
	TARGET_NOT_READY,	/* it takes no redirects from native XDP */
	TARGET_SMALL_MTU,	/* its MTU is smaller than the input's */
	TARGET_NO_JUMBOS,	/* it takes no jumbo frames from native XDP, and the input may get some */
};

/* These two exit with the cause and the remedy if frames cannot go there. The first changes nothing. */
void check_target(const struct ports *ports, const struct port *input, const struct port *target,
		  bool ignore_carrier);
void make_target_ready(const struct port *input, const struct port *target);

/* Leave a pass-all program on just those targets that need one for the settings in force. */
void update_pass_programs(const struct ports *ports);

/* @target is NULL if it is gone. */
enum target_state state_of_target(const struct port *input, const struct port *target);

/* Exits if frames that any port sends could come back to it, or to its filter. */
void check_for_loops(const struct ports *ports);

#endif
