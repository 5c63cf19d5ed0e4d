/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel as the core's host. core/host.h declares the rest. */
#ifndef BLOOM_HOST_H
#define BLOOM_HOST_H

#include "arrays.h"

struct bloom_host;

struct bloom_arrays *bloom_host_arrays(struct bloom_host *host);

int bloom_hosts_init(void);
void bloom_hosts_exit(void);

#endif
