// SPDX-License-Identifier: GPL-2.0
/* Whether two filters go together. */
#include <stdio.h>
#include <string.h>

#include "../lib/message.h"
#include "../lib/spelling.h"
#include "../lib/units.h"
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

/* Growing filters of one capacity and rate have the same arrays, however many each has made. */
static char *compare_sizes(char *end, const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	if (ours->kind == BLOOM_KIND_GROWING && theirs->kind == BLOOM_KIND_GROWING) {
		if (ours->capacity != theirs->capacity)
			end += sprintf(end, ", capacity (%llu and %llu)", ours->capacity, theirs->capacity);
		if (ours->fp_rate != theirs->fp_rate)
			end += sprintf(end, ", error rate (%s and %s)", format_rate(ours->fp_rate),
				       format_rate(theirs->fp_rate));
		return end;
	}
	if (ours->bits != theirs->bits)
		end += sprintf(end, ", bits (%llu and %llu)", ours->bits, theirs->bits);
	if (ours->hashes != theirs->hashes)
		end += sprintf(end, ", hashes (%u and %u)", ours->hashes, theirs->hashes);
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
	if (ours->kind != theirs->kind)
		end += sprintf(end, ", kind (%s and %s)", kind_name(ours->kind),
			       kind_name(theirs->kind));
	if (ours->layout != theirs->layout)
		end += sprintf(end, ", layout (%s and %s)", layout_name(ours->layout),
			       layout_name(theirs->layout));
	end = compare_sizes(end, ours, theirs);
	if (ours->hash != theirs->hash)
		end += sprintf(end, ", hash (%s and %s)", hash_name(ours->hash),
			       hash_name(theirs->hash));
	if (memcmp(ours->seed, theirs->seed, sizeof(ours->seed)))
		end += sprintf(end, ", seed");
	if (end > list)
		fail("the two filters differ in%s; make filters that merge with 'create --like'",
		     list + 1);
}
