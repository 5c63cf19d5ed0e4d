/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each returns the exit status. */
#ifndef BLOOMCTL_COMMANDS_H
#define BLOOMCTL_COMMANDS_H

#include "bloomctl/options.h"

/* manage.c */
int run_create(const struct options *options);
int run_clear(const struct options *options);
int run_destroy(const struct options *options);
int run_swap(const struct options *options);
int run_save(const struct options *options);
int run_load(const struct options *options);
int run_check(const struct options *options);

/* lend.c */
int run_lend(const struct options *options);

/* merge.c */
int run_merge(const struct options *options);

/* reload.c */
int run_reload_modules(const struct options *options);

/* replace.c */
int run_replace(const struct options *options);

/* info.c */
int run_plan(const struct options *options);
int run_info(const struct options *options);
int run_list(const struct options *options);

/* stats.c */
int run_stats(const struct options *options);

/* stream.c */
int run_add(const struct options *options);
int run_test(const struct options *options);
int run_remove(const struct options *options);
int run_uniq(const struct options *options);

#endif
