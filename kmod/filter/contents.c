// SPDX-License-Identifier: GPL-2.0
/* Making and freeing a filter's contents. */
#include <linux/random.h>
#include <linux/slab.h>

#include "../core/prefixes.h"
#include "contents.h"
#include "memory.h"
#include "words.h"

/* @spec has been checked. */
static const struct bloom_kind_ops *kind_of(const struct bloom_spec *spec)
{
	switch ((enum bloom_kind)spec->kind) {
	case BLOOM_KIND_BITS:
		return spec->window_ns ? &bloom_window_ops : &bloom_bits_ops;
	case BLOOM_KIND_SLOTS:
		return spec->window_ns ? &bloom_slots_window_ops : &bloom_slots_ops;
	case BLOOM_KIND_GROWING:
		return &bloom_growing_ops;
	}
	return NULL;
}

int __bloom_check_prefix(const struct bloom_contents *contents, enum bloom_op op,
			 const struct bloom_net_key *key, int answer)
{
	int bit = bloom_short_prefix_bit(key);

	if (bit < 0 || answer < 0)
		return answer;
	if (!bloom_op_adds(op))
		return answer && atomic64_read(&contents->short_prefixes[bit / 64]) & BIT_ULL(bit % 64);
	bloom_word_or(&contents->short_prefixes[bit / 64], BIT_ULL(bit % 64));
	return answer;
}

u64 bloom_extra_bytes(const struct bloom_spec *spec)
{
	return spec->key.type == BLOOM_KEY_NET && !spec->window_ns ? BLOOM_SHORT_PREFIXES / 8 : 0;
}

static void free_arrays(struct bloom_contents *contents)
{
	if (contents->short_prefixes)
		bloom_words_free(contents->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
	bloom_words_free(contents->words, contents->plan.words);
}

struct bloom_contents *bloom_contents_create(const struct bloom_spec *wanted)
{
	struct bloom_contents *contents = kzalloc(sizeof(*contents), GFP_KERNEL_ACCOUNT);
	struct bloom_spec *spec;
	int err;

	if (!contents)
		return ERR_PTR(-ENOMEM);
	spec = &contents->spec;
	*spec = *wanted;
	err = bloom_make_plan(spec, &contents->plan);
	if (err)
		goto free_contents;
	contents->kind = kind_of(spec);

	if (!(spec->flags & BLOOM_SPEC_F_SEED))
		get_random_bytes(spec->seed, sizeof(spec->seed));
	spec->flags |= BLOOM_SPEC_F_SEED;
	bloom_hasher_init(&contents->hasher, spec->hash, spec->seed);

	contents->words = bloom_words_alloc(contents->plan.words);
	err = PTR_ERR_OR_ZERO(contents->words);
	if (err)
		goto free_contents;

	if (spec->key.type == BLOOM_KEY_NET) {
		atomic64_t *table = bloom_words_alloc(BLOOM_SHORT_PREFIX_WORDS);

		err = PTR_ERR_OR_ZERO(table);
		if (err)
			goto free_words;
		contents->short_prefixes = table;
	}

	err = contents->kind->start ? contents->kind->start(contents) : 0;
	if (err)
		goto free_words;
	return contents;

free_words:
	free_arrays(contents);
free_contents:
	kfree_sensitive(contents);
	return ERR_PTR(err);
}

void bloom_contents_free(struct bloom_contents *contents)
{
	if (contents->kind->stop)
		contents->kind->stop(contents);
	free_arrays(contents);
	kfree_sensitive(contents);
}
