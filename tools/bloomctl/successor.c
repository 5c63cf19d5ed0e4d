// SPDX-License-Identifier: GPL-2.0
/* The definition of a filter that replaces another. Its size and its seed are always new. */
#include <sys/param.h>

#include "../lib/message.h"
#include "../lib/spelling.h"
#include "../lib/units.h"
#include "successor.h"

/* Plain bits are not kept, since later adds could fill them until they match every key. */
static void inherit_kind(struct definition *definition, const struct bloom_spec *old)
{
	struct bloom_spec *spec = &definition->spec;

	if (definition->kind_given)
		return;
	if (spec->millibits_per_key || spec->hashes ||
	    (spec->layout && spec->layout != BLOOM_LAYOUT_BUCKETS))
		spec->kind = BLOOM_KIND_BITS;
	else if (old->kind == BLOOM_KIND_SLOTS || (old->window_ns && !spec->window_ns))
		spec->kind = old->kind;
	else
		return;
	definition->kind_given = true;
}

static const char *inherit_window(struct bloom_spec *spec, const struct bloom_spec *old,
				  bool may_drop)
{
	if (spec->window_ns || !old->window_ns)
		return NULL;
	if (spec->kind == BLOOM_KIND_GROWING)
		return may_drop ? NULL :
		       problem("the filter has a window of %s, which a growing one cannot keep; leave out --kind, or give --force to drop the window",
			       format_duration(old->window_ns));
	if (spec->kind == BLOOM_KIND_BITS &&
	    (old->window_ns < BLOOM_MIN_WINDOW_NS || old->window_ns > BLOOM_MAX_WINDOW_NS))
		return problem("the filter has a window of %s, which bits cannot keep; give --window with 10ms to 24h",
			       format_duration(old->window_ns));
	spec->window_ns = old->window_ns;
	spec->flags |= old->flags & BLOOM_SPEC_F_REFRESH;
	return NULL;
}

const char *define_successor(struct definition definition, const struct bloom_spec *old,
			     bool may_drop_window, struct bloom_spec *spec)
{
	struct bloom_spec *wanted = &definition.spec;
	const char *error;

	if (!definition.key_given) {
		wanted->key = old->key;
		wanted->key.type = key_traits(&old->key)->base;
		definition.inner = key_traits(&old->key)->inner;
	}
	inherit_kind(&definition, old);
	error = inherit_window(wanted, old, may_drop_window);
	if (error)
		return error;
	if (definition.kind_given && wanted->kind == old->kind)
		wanted->layout = wanted->layout ?: old->layout;
	if (!wanted->fp_rate && !wanted->millibits_per_key) {
		wanted->fp_rate = MIN(MAX(old->fp_rate, BLOOM_MIN_RATE), BLOOM_MAX_RATE);
		if (wanted->kind == BLOOM_KIND_SLOTS && wanted->window_ns)
			wanted->fp_rate = MAX(wanted->fp_rate, BLOOM_SLOTS_WINDOW_RATE);
	}
	error = finish_definition(&definition, spec);
	/* A hash that was only the old kind's default gives way to the new kind's. */
	if (!definition.hash_given)
		spec->hash = old->hash == default_hash(old->kind) ? default_hash(spec->kind) : old->hash;
	return error;
}
