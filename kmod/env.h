/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel as the core's host. core/env.h declares the rest. */
#ifndef BLOOM_ENV_H
#define BLOOM_ENV_H

#include "arrays.h"

struct bloom_env;

struct bloom_arrays *bloom_env_arrays(struct bloom_env *env);

int bloom_hosts_init(void);
void bloom_hosts_exit(void);

#endif
