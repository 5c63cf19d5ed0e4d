/* SPDX-License-Identifier: GPL-2.0 */
/* Named filters, per network namespace. */
#ifndef BLOOM_NAMES_H
#define BLOOM_NAMES_H

#include "filter.h"

int bloom_names_init(void);
void bloom_names_exit(void);

/* Take a reference, and if @user also keep the filter from being destroyed. */
struct bloom_filter *bloom_lookup(struct net *net, const char *name, bool user);

#endif
