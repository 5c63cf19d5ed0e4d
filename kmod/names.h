/* SPDX-License-Identifier: GPL-2.0 */
/* Named filters, per network namespace. */
#ifndef BLOOM_NAMES_H
#define BLOOM_NAMES_H

#include "lifetime.h"

int bloom_names_init(void);
void bloom_names_exit(void);

/* Take a reference, and if @user also keep the filter from being destroyed. */
struct bloom_filter *bloom_lookup(struct net *net, const char *name, bool user);

/* Copy out the name and return the id. An anonymous filter has "" and 0. */
u64 bloom_read_name(const struct bloom_filter *filter, char name[BLOOM_NAME_SIZE]);

#endif
