/* SPDX-License-Identifier: GPL-2.0 */
/* The cause and the remedy of an error from libkbloom. @err is a negative errno. */
#ifndef KBLOOM_EXPLAIN_H
#define KBLOOM_EXPLAIN_H

#include <kbloom.h>

#define MODULE_DIRECTORY	"/sys/module/bloom"
#define RELOAD_COMMAND		"bloomctl reload-modules"

/* The version of the loaded bloom.ko. It is empty if no module is loaded, or it states none. */
const char *loaded_version(void);

/* If the loaded modules are older than this program, a message that says what to do; else NULL. */
const char *old_modules(void);

/* As strerror(), but if old modules may not have understood the request, it says that. */
const char *explain_error(int err);

/* Why the library refuses a definition, in terms of options; or NULL if it does not. */
const char *explain_definition(const struct kbloom_definition *definition);

/* For ENODEV or EACCES from a function that opens BLOOM_DEVICE. */
const char *explain_device(int err);

/* For a function that takes a filter's name. @action is a verb, as in "cannot open NAME". */
const char *explain_name(int err, const char *action, const char *name);

/* For a batch that stopped. @kind is an &enum bloom_kind. */
const char *explain_no_room(int err, __u8 kind);

/* For creating a filter of that size. @name may be NULL. */
const char *explain_create(int err, const char *name, __u64 bytes);

#endif
