/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each returns the exit status. */
#ifndef BLOOM_PCAP_COMMANDS_H
#define BLOOM_PCAP_COMMANDS_H

#include "request.h"

int run_dedup(struct request *request);
int run_study(struct request *request);

#endif
