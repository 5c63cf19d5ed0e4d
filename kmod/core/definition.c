// SPDX-License-Identifier: GPL-2.0
/* The table of kinds, and the checking and comparing of definitions. */
#include "definition.h"

static const struct bloom_kind_row kinds[] = {
	[BLOOM_KIND_BITS] = { "bits", BLOOM_HASH_JHASH, &bloom_bits_ops, &bloom_window_ops },
	[BLOOM_KIND_SLOTS] = { "slots", BLOOM_HASH_NH, &bloom_slots_ops, &bloom_slots_ops },
	[BLOOM_KIND_GROWING] = { "growing", BLOOM_HASH_NH, &bloom_growing_ops, &bloom_growing_ops },
};

const struct bloom_kind_row *bloom_kind_row(unsigned int kind)
{
	return kind < ARRAY_SIZE(kinds) ? &kinds[kind] : NULL;
}

/* What is wrong with the fields that mean the same to every kind, or NULL. */
static const char *common_flaw(const struct bloom_spec *spec)
{
	const struct bloom_key_traits *traits = bloom_key_traits(spec->key.type);

	if (!bloom_kind_row(spec->kind) || !bloom_hash_is_known(spec->hash) || !traits)
		return "the kind, the hash or the key type is unknown";
	if (spec->flags & ~(BLOOM_SPEC_F_SEED | BLOOM_SPEC_F_REFRESH) ||
	    (spec->fourfold_levels && spec->kind != BLOOM_KIND_GROWING) ||
	    memchr_inv(spec->reserved, 0, sizeof(spec->reserved)) ||
	    spec->key.flags & ~BLOOM_KEY_F_VLAN || spec->key.ignore & ~BLOOM_IGNORE_KNOWN)
		return "an unknown flag or a reserved field is set";
	if (!(spec->flags & BLOOM_SPEC_F_SEED) && memchr_inv(spec->seed, 0, sizeof(spec->seed)))
		return "there is a seed, but not its flag";
	if (spec->flags & BLOOM_SPEC_F_REFRESH && !spec->window_ns)
		return "`refresh` needs `window`";
	if (spec->key.flags & ~traits->known_flags)
		return "`vlan` needs `key packet`, `key payload` or `inner`";
	if (spec->key.ignore && traits->base != BLOOM_KEY_PACKET)
		return "`ignore` needs `key packet`";
	if (!traits->takes_range && (spec->key.offset || spec->key.length))
		return "only `key payload` takes an offset and a length";
	return NULL;
}

int bloom_make_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	int err;

	*plan = (struct bloom_plan){ .flaw = common_flaw(spec) };
	if (plan->flaw)
		return -EINVAL;
	bloom_normalise_key(&spec->key);
	err = bloom_kind_of(spec)->plan(spec, plan);
	if (err == -EFBIG)
		bloom_refuse(&plan->flaw, err,
			     "too large: an array has at most 2^36 bits (8 GiB); ask for fewer keys or a higher error rate");
	plan->bytes = plan->bytes ?: plan->words * sizeof(u64);
	plan->capacity_now = plan->capacity_now ?: spec->capacity;
	return err;
}

u32 bloom_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	u32 found = !!memcmp(&ours->key, &theirs->key, sizeof(ours->key)) << BLOOM_OTHER_KEY |
		    (ours->kind != theirs->kind) << BLOOM_OTHER_KIND |
		    (ours->layout != theirs->layout) << BLOOM_OTHER_LAYOUT |
		    (ours->hash != theirs->hash) << BLOOM_OTHER_HASH |
		    !!memcmp(ours->seed, theirs->seed, sizeof(ours->seed)) << BLOOM_OTHER_SEED |
		    (ours->window_ns != theirs->window_ns) << BLOOM_OTHER_WINDOW;

	if (ours->kind == theirs->kind && bloom_kind_row(ours->kind) &&
	    bloom_kind_of(ours)->sized_by_rate)
		return found | (ours->capacity != theirs->capacity) << BLOOM_OTHER_CAPACITY |
		       (ours->fp_rate != theirs->fp_rate) << BLOOM_OTHER_RATE;
	return found | (ours->bits != theirs->bits) << BLOOM_OTHER_BITS |
	       (ours->hashes != theirs->hashes) << BLOOM_OTHER_HASHES;
}
