/* SPDX-License-Identifier: GPL-2.0 */
/* The definition of a filter that replaces another. */
#ifndef BLOOMCTL_INHERIT_H
#define BLOOMCTL_INHERIT_H

#include "cli/definition.h"

/* As finish_definition(), with what the options do not say taken from @old. */
const char *inherit_definition(struct definition definition, const struct bloom_spec *old,
			       bool may_drop_window, struct kbloom_definition *finished);

#endif
