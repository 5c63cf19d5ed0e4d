/* SPDX-License-Identifier: GPL-2.0 */
/* The definition of a filter that replaces another. */
#ifndef BLOOMCTL_SUCCESSOR_H
#define BLOOMCTL_SUCCESSOR_H

#include "cli/definition.h"

/* As finish_definition(), with what the options do not say taken from @old. */
const char *define_successor(struct definition definition, const struct bloom_spec *old,
			     bool may_drop_window, struct kbloom_definition *finished);

#endif
