// SPDX-License-Identifier: GPL-2.0
/* Whether two filters go together. */
#include <stdio.h>
#include <string.h>

#include "../lib/message.h"
#include "../lib/spelling.h"
#include "compare.h"

static char *compare_keys(char *end, const struct bloom_key_spec *ours,
			  const struct bloom_key_spec *theirs)
{
	if (strcmp(key_name(ours), key_name(theirs)))
		end += sprintf(end, ", key type (%s and %s)", key_name(ours), key_name(theirs));
	if (key_traits(ours)->inner != key_traits(theirs)->inner)
		end += sprintf(end, ", --inner");
	if (key_traits(ours)->across_nat != key_traits(theirs)->across_nat)
		end += sprintf(end, ", --across-nat");
	if (ours->flags != theirs->flags)
		end += sprintf(end, ", --vlan");
	return end;
}

void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	char list[128];

	if (compare_keys(list, &ours->key, &theirs->key) > list)
		fail("the two filters differ in%s; one can replace another only with the same keys",
		     list + 1);
}

void require_mergeable(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	char list[384], *end = compare_keys(list, &ours->key, &theirs->key);

	if (ours->window_ns || theirs->window_ns)
		fail("a filter with a window cannot be merged, since the age of its keys means nothing to another");
	if (ours->kind == BLOOM_KIND_GROWING || theirs->kind == BLOOM_KIND_GROWING)
		fail("a growing filter cannot be merged, since its arrays are full already; add the other's keys to it instead");
	if (ours->kind != theirs->kind)
		end += sprintf(end, ", kind (%s and %s)", kind_name(ours->kind),
			       kind_name(theirs->kind));
	if (ours->layout != theirs->layout)
		end += sprintf(end, ", layout (%s and %s)", layout_name(ours->layout),
			       layout_name(theirs->layout));
	if (ours->bits != theirs->bits)
		end += sprintf(end, ", bits (%llu and %llu)", ours->bits, theirs->bits);
	if (ours->hashes != theirs->hashes)
		end += sprintf(end, ", hashes (%u and %u)", ours->hashes, theirs->hashes);
	if (ours->hash != theirs->hash)
		end += sprintf(end, ", hash (%s and %s)", hash_name(ours->hash),
			       hash_name(theirs->hash));
	if (memcmp(ours->seed, theirs->seed, sizeof(ours->seed)))
		end += sprintf(end, ", seed");
	if (end > list)
		fail("the two filters differ in%s; make filters that merge with 'create --like'",
		     list + 1);
}
