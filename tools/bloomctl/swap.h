/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a named filter other contents, under whatever uses it. These exit on an error. */
#ifndef BLOOMCTL_TAKEOVER_H
#define BLOOMCTL_TAKEOVER_H

#include <kbloom.h>

/* Refuse, unless forced, to put contents that err far too often under packets. */
void require_harmless(const struct bloom_info *named, const struct bloom_info *incoming, bool force);
void warn_if_ageless(const char *name, const struct bloom_spec *before, const struct bloom_spec *after);

/* Swap the anonymous @filter with the one called @name, or give it that name. */
void take_over(const char *name, struct kbloom *filter, bool force);

/* The same for another key type, which no swap can bring: the old filter is destroyed. */
void take_name(const char *name, struct kbloom *filter);

#endif
