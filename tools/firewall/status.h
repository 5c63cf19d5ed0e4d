/* SPDX-License-Identifier: GPL-2.0 */
/* Showing the rules and their counters. */
#ifndef BLOOM_FIREWALL_STATUS_H
#define BLOOM_FIREWALL_STATUS_H

#include "cli/program.h"

int run_status(const struct options *options);

#endif
