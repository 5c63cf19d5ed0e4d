/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two filters go together. These exit if not, naming all that differs. */
#ifndef BLOOMCTL_COMPARE_H
#define BLOOMCTL_COMPARE_H

#include <linux/bloom.h>

void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs);
void require_mergeable(const struct bloom_spec *ours, const struct bloom_spec *theirs);

#endif
