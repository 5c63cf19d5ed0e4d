/* SPDX-License-Identifier: GPL-2.0 */
/* Pins keep this network namespace's rules in force. On an error these exit. */
#ifndef BLOOM_FIREWALL_PINS_H
#define BLOOM_FIREWALL_PINS_H

#include "program.h"

/* Call this first. Other bloom-firewall commands then wait until we exit. */
void open_firewall(struct firewall *current);

/* Put @set, which may be empty, in the place of @current: all of it or none, and with no gap. */
void replace_firewall(const struct firewall *current, const struct ruleset *set);

#endif
