/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a named filter a new definition and keys, while rules and programs use it. These exit on an error. */
#ifndef BLOOMCTL_SWAP_H
#define BLOOMCTL_SWAP_H

#include <kbloom.h>

/* Unless forced, refuse to let packets meet an @incoming filter that errs far too often, or drops their window. */
void require_harmless(const struct bloom_info *named, const struct bloom_info *incoming, bool force);
void warn_if_ageless(const char *name, const struct bloom_spec *before, const struct bloom_spec *after);

/* Swap the anonymous @filter with the one called @name, or give it that name. */
void swap_or_publish(const char *name, struct kbloom *filter, bool force);

/* A swap cannot change the key type, so this destroys the old filter and gives @filter its name. */
void destroy_and_publish(const char *name, struct kbloom *filter);

#endif
