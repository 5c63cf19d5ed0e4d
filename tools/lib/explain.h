/* SPDX-License-Identifier: GPL-2.0 */
/* The cause and the remedy of an error from the module. @err is a negative errno. */
#ifndef BLOOM_LIB_EXPLAIN_H
#define BLOOM_LIB_EXPLAIN_H

#include <linux/types.h>

/* Of opening BLOOM_DEVICE. */
const char *explain_device(int err);
/* @action is a verb, as in "cannot open NAME". */
const char *explain_name(int err, const char *action, const char *name);
const char *explain_plan(int err);
/* @name may be NULL. */
/* For a batch that stopped. */
const char *explain_no_room(int err, __u8 kind);
const char *explain_create(int err, const char *name, __u64 bytes);

#endif
