// SPDX-License-Identifier: GPL-2.0
/* What a filter holds, and a swap exchanges: definition, seed and bits. */
#include <linux/bloom.h>
#include <linux/export.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "contents.h"
#include "memory.h"
#include "rotation.h"

#define SAMPLE_WORDS	(SZ_1M / sizeof(u64))

static bool key_spec_is_valid(const struct bloom_key_spec *key)
{
	bool payload = key->type == BLOOM_KEY_PAYLOAD;
	u8 known_flags = payload || key->type == BLOOM_KEY_PACKET ? BLOOM_KEY_F_VLAN : 0;

	return key->type <= BLOOM_KEY_PAYLOAD && !(key->flags & ~known_flags) && !key->reserved &&
	       (payload || (!key->offset && !key->length));
}

/* Check @spec and complete it, all but the seed. */
static int resolve(struct bloom_spec *spec, struct bloom_geometry *geometry)
{
	u32 known_flags = BLOOM_SPEC_F_SEED | (spec->window_ns ? BLOOM_SPEC_F_REFRESH : 0);

	if (spec->flags & ~known_flags || spec->kind != BLOOM_KIND_BITS ||
	    spec->hash > BLOOM_HASH_SIPHASH || !key_spec_is_valid(&spec->key) ||
	    spec->reserved0 || memchr_inv(spec->reserved, 0, sizeof(spec->reserved)))
		return -EINVAL;
	if (!(spec->flags & BLOOM_SPEC_F_SEED) && memchr_inv(spec->seed, 0, sizeof(spec->seed)))
		return -EINVAL;
	if (spec->window_ns &&
	    (spec->window_ns < BLOOM_MIN_WINDOW_NS || spec->window_ns > BLOOM_MAX_WINDOW_NS))
		return -ERANGE;
	return bloom_size(spec, geometry);
}

static u64 total_words(const struct bloom_spec *spec)
{
	return spec->bits / BLOOM_WORD_BITS * (spec->window_ns ? BLOOM_GENERATIONS : 1);
}

/* Fill @info with what follows from the definition alone. */
static void describe_spec(const struct bloom_spec *spec, const struct bloom_geometry *geometry,
			  struct bloom_info *info)
{
	memset_after(info, 0, flags);
	info->spec = *spec;
	info->bytes = total_words(spec) * sizeof(u64);
	info->predicted_fp_rate = bloom_rate_at_capacity(spec, geometry);
}

int bloom_plan(struct bloom_info *info)
{
	struct bloom_spec spec = info->spec;
	struct bloom_geometry geometry;
	int err = resolve(&spec, &geometry);

	if (!err)
		describe_spec(&spec, &geometry, info);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_plan);

struct bloom_contents *bloom_contents_create(const struct bloom_spec *wanted)
{
	struct bloom_contents *contents = kzalloc(sizeof(*contents), GFP_KERNEL_ACCOUNT);
	struct bloom_spec *spec;
	int err;

	if (!contents)
		return ERR_PTR(-ENOMEM);
	spec = &contents->spec;
	*spec = *wanted;
	err = resolve(spec, &contents->geometry);
	if (err)
		goto free_contents;

	if (!(spec->flags & BLOOM_SPEC_F_SEED))
		get_random_bytes(spec->seed, sizeof(spec->seed));
	spec->flags |= BLOOM_SPEC_F_SEED;
	bloom_hasher_init(&contents->hasher, spec->hash, spec->seed);

	contents->words = bloom_words_alloc(total_words(spec));
	err = PTR_ERR_OR_ZERO(contents->words);
	if (err)
		goto free_contents;

	if (spec->window_ns) {
		contents->window = bloom_window_start(spec, &contents->geometry, contents->words);
		err = PTR_ERR_OR_ZERO(contents->window);
		if (err)
			goto free_words;
	}
	return contents;

free_words:
	bloom_words_free(contents->words, total_words(spec));
free_contents:
	kfree_sensitive(contents);
	return ERR_PTR(err);
}

void bloom_contents_free(struct bloom_contents *contents)
{
	if (contents->window)
		bloom_window_stop(contents->window);
	bloom_words_free(contents->words, total_words(&contents->spec));
	kfree_sensitive(contents);
}

int bloom_contents_clear(struct bloom_contents *contents)
{
	if (contents->window)
		return bloom_window_clear(contents->window);
	return bloom_words_clear(contents->words, bloom_geometry_words(&contents->geometry));
}

/* Add one bit array's fill to @info. Keys spread evenly, so any part is a fair sample. */
static int add_fill(const struct bloom_geometry *geometry, const atomic64_t *words,
		    struct bloom_info *info)
{
	u32 all = bloom_geometry_words(geometry);
	u32 counted = info->flags & BLOOM_INFO_F_SAMPLE ? min_t(u32, all, SAMPLE_WORDS) : all;
	s64 weight = bloom_words_weight(words, counted);
	u64 set_bits, keys, rate;

	if (weight < 0)
		return weight;
	set_bits = counted == all ? weight : div_u64(weight * all, counted);
	keys = bloom_model_keys(geometry, set_bits);
	rate = set_bits == geometry->bits ? BLOOM_RATE_ONE : bloom_model_rate(geometry, keys);

	info->set_bits += set_bits;
	info->estimated_keys += keys;
	info->estimated_fp_rate = min(info->estimated_fp_rate + rate, BLOOM_RATE_ONE);
	return 0;
}

int bloom_contents_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	const struct bloom_geometry *geometry = &contents->geometry;
	struct bloom_window *window = contents->window;
	u32 generation;

	describe_spec(&contents->spec, geometry, info);
	if (!window)
		return add_fill(geometry, contents->words, info);

	bloom_window_counters(window, info);
	generation = BLOOM_GENERATION(atomic_read(&window->state));
	return add_fill(geometry, window->words[bloom_generation_before(generation)], info) ?:
	       add_fill(geometry, window->words[generation], info);
}
