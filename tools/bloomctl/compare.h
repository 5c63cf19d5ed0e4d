/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two filters go together. The checks exit if not, naming all that differs. */
#ifndef BLOOMCTL_COMPARE_H
#define BLOOMCTL_COMPARE_H

#include <kbloom.h>

/* The options in which two unequal key specs differ, as a list. It lasts until the next call. */
const char *key_differences(const struct bloom_key_spec *ours, const struct bloom_key_spec *theirs);

void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs);
/* What keeps two filters from merging, as such a list, or NULL. It exits if their kind never merges. */
const char *merge_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs);

/* Exit if an option that the user gave in @wanted contradicts @spec, that of the file at @path. */
void require_as_defined(const char *path, const struct bloom_spec *spec,
			const struct kbloom_definition *wanted, bool key_given);

#endif
