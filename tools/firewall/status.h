/* SPDX-License-Identifier: GPL-2.0 */
/* Showing the rules and their counters. */
#ifndef BLOOM_FIREWALL_STATUS_H
#define BLOOM_FIREWALL_STATUS_H

#include "program.h"

void print_table(const struct firewall *firewall);
void print_json(const struct firewall *firewall);

#endif
