// SPDX-License-Identifier: GPL-2.0
/* Putting into words why two filters do not go together. */
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "compare.h"
#include "filter.h"

static char *compare_keys(char *end, const struct bloom_key_spec *ours,
			  const struct bloom_key_spec *theirs)
{
	if (strcmp(key_name(ours), key_name(theirs)))
		end += sprintf(end, ", key type (%s and %s)", key_name(ours), key_name(theirs));
	if (key_traits(ours)->inner != key_traits(theirs)->inner)
		end += sprintf(end, ", --inner");
	if (key_traits(ours)->across_nat != key_traits(theirs)->across_nat)
		end += sprintf(end, ", --across-nat");
	if (ours->ignore != theirs->ignore)
		end += sprintf(end, ", --ignore (%s)", ignored_names(ours->ignore ^ theirs->ignore, ","));
	if (ours->flags != theirs->flags)
		end += sprintf(end, ", --vlan");
	return end;
}

const char *key_differences(const struct bloom_key_spec *ours, const struct bloom_key_spec *theirs)
{
	static char list[512];

	compare_keys(list, ours, theirs);
	return list + strlen(", ");
}

void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	if (kbloom_differences(ours, theirs) & KBLOOM_DIFFERS_IN_KEY)
		fail("the two filters differ in %s; one can replace another only with the same keys",
		     key_differences(&ours->key, &theirs->key));
}

static bool is_window_of_bits(const struct bloom_spec *spec)
{
	return spec->kind == BLOOM_KIND_BITS && spec->window_ns;
}

static const char *window_name(const struct bloom_spec *spec)
{
	return spec->window_ns ? format_duration(spec->window_ns) : "none";
}

const char *merge_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	unsigned int differences = kbloom_differences(ours, theirs);
	static char list[1024];
	char *end = compare_keys(list, &ours->key, &theirs->key);

	if (is_window_of_bits(ours) || is_window_of_bits(theirs))
		fail("a window of bits cannot be merged, since it does not know each key's age; make both filters with --kind slots");
	if (differences & KBLOOM_DIFFERS_IN_WINDOW)
		end += sprintf(end, ", window (%s and %s)", window_name(ours), window_name(theirs));
	if (differences & KBLOOM_DIFFERS_IN_KIND)
		end += sprintf(end, ", kind (%s and %s)", kind_name(ours->kind),
			       kind_name(theirs->kind));
	if (differences & KBLOOM_DIFFERS_IN_LAYOUT)
		end += sprintf(end, ", layout (%s and %s)", layout_name(ours->layout),
			       layout_name(theirs->layout));
	if (differences & KBLOOM_DIFFERS_IN_CAPACITY)
		end += sprintf(end, ", capacity (%llu and %llu)", ours->capacity, theirs->capacity);
	if (differences & KBLOOM_DIFFERS_IN_RATE)
		end += sprintf(end, ", error rate (%s and %s)", format_rate(ours->fp_rate),
			       format_rate(theirs->fp_rate));
	if (differences & KBLOOM_DIFFERS_IN_BITS)
		end += sprintf(end, ", bits (%llu and %llu)", ours->bits, theirs->bits);
	if (differences & KBLOOM_DIFFERS_IN_HASHES)
		end += sprintf(end, ", hashes (%u and %u)", ours->hashes, theirs->hashes);
	if (differences & KBLOOM_DIFFERS_IN_HASH)
		end += sprintf(end, ", hash (%s and %s)", hash_name(ours->hash),
			       hash_name(theirs->hash));
	if (differences & KBLOOM_DIFFERS_IN_SEED)
		end += sprintf(end, ", seed");
	return end > list ? list + strlen(", ") : NULL;
}

/* The first option that contradicts @spec, or NULL. */
static const char *option_at_odds(const struct bloom_spec *spec, const struct kbloom_definition *wanted,
				  bool key_given)
{
	struct bloom_spec asked = filter_plan(wanted).spec;

	if (key_given && kbloom_differences(spec, &asked) & KBLOOM_DIFFERS_IN_KEY)
		return "--key";
	if (wanted->key.ignore && asked.key.ignore != spec->key.ignore)
		return "--ignore";
	if (wanted->kind && asked.kind != spec->kind)
		return "--kind";
	if (wanted->capacity && asked.capacity != spec->capacity)
		return "-n";
	if (wanted->rate && asked.fp_rate != spec->fp_rate)
		return "-p";
	if (wanted->window_ns && (asked.window_ns != spec->window_ns ||
				  wanted->flags & ~spec->flags & BLOOM_SPEC_F_REFRESH))
		return "--window";
	if ((wanted->bits || wanted->bits_per_key) && (asked.bits != spec->bits || asked.hashes != spec->hashes))
		return "size";
	if (wanted->layout && asked.layout != spec->layout)
		return "--layout";
	if (wanted->hash && asked.hash != spec->hash)
		return "--hash";
	if (wanted->flags & BLOOM_SPEC_F_SEED && memcmp(wanted->seed, spec->seed, sizeof(spec->seed)))
		return "--seed";
	return NULL;
}

void require_as_defined(const char *path, const struct bloom_spec *spec,
			const struct kbloom_definition *wanted, bool key_given)
{
	const char *option = option_at_odds(spec, wanted, key_given);

	if (option)
		fail("%s exists, and was made with another %s; leave that out, or use a new file",
		     quote(path), option);
}
