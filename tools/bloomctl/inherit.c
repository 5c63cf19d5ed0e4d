// SPDX-License-Identifier: GPL-2.0
/* The definition of a filter that replaces another. Its size and its seed are always new. */
#include <sys/param.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "filter.h"
#include "inherit.h"

/* Plain bits give way to the default kind, since later adds could fill them until every key matches. */
static void inherit_kind(struct kbloom_definition *wanted, const struct bloom_spec *old)
{
	if (wanted->kind)
		return;
	if (wanted->bits_per_key || wanted->hashes ||
	    (wanted->layout && wanted->layout != BLOOM_LAYOUT_BUCKETS))
		wanted->kind = KBLOOM_BITS;
	else if (old->kind == BLOOM_KIND_SLOTS || (old->window_ns && !wanted->window_ns))
		wanted->kind = KBLOOM_BITS + old->kind;
}

static const char *inherit_window(struct kbloom_definition *wanted, const struct bloom_spec *old,
				  bool may_drop)
{
	if (wanted->window_ns || !old->window_ns)
		return NULL;
	if (wanted->kind == KBLOOM_GROWING)
		return may_drop ? NULL :
		       problem("the filter has a window of %s, which a growing one cannot keep; leave out --kind, or give --force to drop the window",
			       format_duration(old->window_ns));
	if (wanted->kind == KBLOOM_BITS &&
	    (old->window_ns < BLOOM_MIN_WINDOW_NS || old->window_ns > BLOOM_MAX_WINDOW_NS))
		return problem("the filter has a window of %s, which bits cannot keep; give --window with 10ms to 24h",
			       format_duration(old->window_ns));
	wanted->window_ns = old->window_ns;
	wanted->flags |= old->flags & BLOOM_SPEC_F_REFRESH;
	return NULL;
}

static void inherit_rate(struct kbloom_definition *wanted, const struct bloom_spec *old)
{
	__u64 rate = MIN(MAX(old->fp_rate, BLOOM_MIN_RATE), BLOOM_MAX_RATE);

	if (!wanted->rate && !wanted->bits_per_key)
		wanted->rate = (double)rate / BLOOM_RATE_ONE;
}

/* A hash that was only the old kind's default gives way to the new kind's. */
static void inherit_hash(struct kbloom_definition *wanted, const struct bloom_spec *old)
{
	struct kbloom_definition usual = { .capacity = 1, .kind = KBLOOM_BITS + old->kind };

	if (!wanted->hash && old->hash != filter_plan(&usual).spec.hash)
		wanted->hash = KBLOOM_JHASH + old->hash;
}

const char *inherit_definition(struct definition definition, const struct bloom_spec *old,
			       bool may_drop_window, struct kbloom_definition *finished)
{
	struct kbloom_definition *wanted = &definition.wanted;
	const char *error;

	if (!definition.key_given) {
		wanted->key = old->key;
		wanted->key.type = key_traits(&old->key)->base;
		definition.inner = key_traits(&old->key)->inner;
		definition.across_nat = key_traits(&old->key)->across_nat;
	}
	inherit_kind(wanted, old);
	error = inherit_window(wanted, old, may_drop_window);
	if (error)
		return error;
	if (wanted->kind == (uint32_t)KBLOOM_BITS + old->kind)
		wanted->layout = wanted->layout ?: old->layout;
	inherit_rate(wanted, old);
	inherit_hash(wanted, old);
	return finish_definition(&definition, finished);
}
