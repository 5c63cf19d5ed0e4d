// SPDX-License-Identifier: GPL-2.0
/* From what the user wants to a spec, and what the library knows of kinds and key types. */
#include "core/filter.h"
#include "handle.h"

/* A growing filter's capacity, if none is given. */
#define FIRST_CAPACITY	100000

/* A value that is out of range gives a result that is too, so the planner refuses it. */
static u64 scaled(double value, double unit, u64 most)
{
	if (!(value >= 0 && value * unit < most))
		return most;
	return value ? max_t(u64, value * unit + 0.5, 1) : 0;
}

static int plan_as(const struct kbloom_definition *wanted, u8 kind, struct bloom_spec *spec,
		   const char **flaw)
{
	const struct bloom_kind_row *row = bloom_kind_row(kind);
	struct bloom_plan plan;
	int err;

	*spec = (struct bloom_spec){
		.capacity = wanted->capacity,
		.fp_rate = scaled(wanted->rate, BLOOM_RATE_ONE, 2 * BLOOM_RATE_ONE),
		.bits = wanted->bits,
		.window_ns = wanted->window_ns,
		.millibits_per_key = scaled(wanted->bits_per_key, 1000, UINT32_MAX),
		.hashes = wanted->hashes,
		.flags = wanted->flags,
		.kind = kind,
		.layout = min(wanted->layout, 255U),
		.hash = wanted->hash ? min(wanted->hash - 1, 255U) : row ? row->usual_hash : 0,
		.reserved[0] = !!memchr_inv(wanted->reserved, 0, sizeof(wanted->reserved)),
		.key = wanted->key,
	};
	/* The planner would take this value for a size like any other. */
	if (spec->millibits_per_key == UINT32_MAX)
		return bloom_refuse(flaw, -ERANGE, "`bits_per_key` is out of range; give up to 4 million");
	memcpy(spec->seed, wanted->seed, sizeof(spec->seed));
	if (row && row->ops->sized_by_rate && !spec->capacity)
		spec->capacity = FIRST_CAPACITY;
	err = bloom_make_plan(spec, &plan);
	*flaw = err ? plan.flaw : NULL;
	return err;
}

static int complete(const struct kbloom_definition *wanted, struct bloom_spec *spec,
		    const char **flaw)
{
	const struct bloom_key_traits *keys = bloom_key_traits(wanted->key.type);
	const char *ignored;
	int err;

	if (wanted->kind)
		return plan_as(wanted, min(wanted->kind - 1, 255U), spec, flaw);
	if (wanted->layout || wanted->bits || wanted->bits_per_key || wanted->hashes)
		return plan_as(wanted, BLOOM_KIND_BITS, spec, flaw);
	if (!wanted->window_ns)
		return plan_as(wanted, BLOOM_KIND_GROWING, spec, flaw);
	if (keys && keys->prefixes)
		return plan_as(wanted, BLOOM_KIND_BITS, spec, flaw);
	/* Bits may fit where slots are too large. If neither fits, report the limits of slots. */
	err = plan_as(wanted, BLOOM_KIND_SLOTS, spec, flaw);
	if (err != -EFBIG || plan_as(wanted, BLOOM_KIND_BITS, spec, &ignored))
		return err;
	*flaw = NULL;
	return 0;
}

const char *kbloom_flaw(const struct kbloom_definition *definition)
{
	struct bloom_spec spec;
	const char *flaw;

	complete(definition, &spec, &flaw);
	return flaw;
}

int kbloom_plan_spec(const struct bloom_spec *spec, struct bloom_info *plan)
{
	struct bloom_info whole = {};
	int err = bloom_describe_spec(spec, &whole);

	whole.size = sizeof(whole);
	*plan = whole;
	return err;
}

int kbloom_plan(const struct kbloom_definition *definition, struct bloom_info *plan)
{
	struct bloom_info whole;
	struct bloom_spec spec;
	const char *flaw;
	int err;

	if (!bloom_info_is_valid(plan))
		return -EINVAL;
	err = complete(definition, &spec, &flaw) ?: kbloom_plan_spec(&spec, &whole);
	if (!err)
		bloom_copy_info(plan, &whole);
	return err;
}

int kbloom_create(const struct kbloom_definition *definition, unsigned int flags,
		  struct kbloom **filter)
{
	struct bloom_spec spec;
	const char *flaw;

	return complete(definition, &spec, &flaw) ?: kbloom_create_exact(&spec, flags, filter);
}

int kbloom_create_like(const struct bloom_spec *spec, unsigned int flags, struct kbloom **filter)
{
	struct bloom_spec twin = *spec;

	/* Forget the size, or the twin would start as large as the original has grown. */
	if (bloom_kind_row(spec->kind) && bloom_kind_of(spec)->sized_by_rate) {
		twin.bits = 0;
		twin.hashes = 0;
		twin.fourfold_levels = 0;
	}
	return kbloom_create_exact(&twin, flags, filter);
}

unsigned int kbloom_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	BUILD_BUG_ON(BIT(BLOOM_OTHER_WINDOW) != KBLOOM_DIFFERS_IN_WINDOW);
	return bloom_differences(ours, theirs);
}

const char *kbloom_kind_name(unsigned int kind)
{
	return bloom_kind_row(kind) ? bloom_kind_row(kind)->name : NULL;
}

int kbloom_key_traits(unsigned int type, struct kbloom_key_traits *traits)
{
	const struct bloom_key_traits *core = bloom_key_traits(min(type, 255U));

	if (!core)
		return -EINVAL;
	*traits = (struct kbloom_key_traits){
		.name = core->name,
		.base = core->base,
		.width = core->width,
		.inner = core->inner,
		.across_nat = core->across_nat,
		.from_address = core->source == BLOOM_FROM_ONE_ADDRESS,
		.from_packet = core->source == BLOOM_FROM_WHOLE_PACKET,
	};
	return 0;
}
