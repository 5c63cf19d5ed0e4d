// SPDX-License-Identifier: GPL-2.0
/* Making and freeing a filter's contents. */
#include "contents.h"

static int allocate(struct bloom_contents *contents, atomic64_t **array, u64 count)
{
	atomic64_t *words = bloom_host_alloc_words(contents->host, count);

	if (IS_ERR(words))
		return PTR_ERR(words);
	*array = words;
	return 0;
}

/* All that the kind does not own, whether or not it was all made. */
static void free_common_parts(struct bloom_contents *contents)
{
	if (contents->short_prefixes)
		bloom_host_free_words(contents->host, contents->short_prefixes,
				      BLOOM_SHORT_PREFIX_WORDS);
	if (contents->words)
		bloom_host_free_words(contents->host, contents->words, contents->plan.words);
	if (!IS_ERR_OR_NULL(contents->host))
		bloom_host_free(contents->host);
	kfree_sensitive(contents);
}

static int start(struct bloom_contents *contents)
{
	struct bloom_spec *spec = &contents->spec;
	int err = bloom_make_plan(spec, &contents->plan);

	if (!err && !(spec->flags & BLOOM_SPEC_F_SEED))
		err = bloom_host_random(spec->seed, sizeof(spec->seed));
	if (err)
		return err;
	spec->flags |= BLOOM_SPEC_F_SEED;
	bloom_hasher_init(&contents->hasher, spec->hash, spec->seed);
	contents->kind = bloom_kind_of(spec);

	contents->host = contents->host ?: bloom_host_create(contents);
	if (IS_ERR(contents->host))
		return PTR_ERR(contents->host);
	contents->mapped_state = bloom_host_mapped_state(contents->host);

	/* <linux/bloom_map.h> numbers the arrays in this order. */
	err = allocate(contents, &contents->words, contents->plan.words);
	if (!err && bloom_key_traits(spec->key.type)->prefixes)
		err = allocate(contents, &contents->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
	if (!err && contents->kind->start)
		err = contents->kind->start(contents);
	return err;
}

struct bloom_contents *bloom_contents_create_on(struct bloom_host *host,
						const struct bloom_spec *spec, bool one_thread)
{
	struct bloom_contents *contents = kzalloc(sizeof(*contents), GFP_KERNEL_ACCOUNT);
	int err;

	if (!contents) {
		if (host)
			bloom_host_free(host);
		return ERR_PTR(-ENOMEM);
	}
	contents->host = host;
	contents->spec = *spec;
	contents->one_thread = one_thread;
	refcount_set(&contents->refs, 1);
	err = start(contents);
	if (!err)
		return contents;
	free_common_parts(contents);
	return ERR_PTR(err);
}

void bloom_contents_put(struct bloom_contents *contents)
{
	if (!refcount_dec_and_test(&contents->refs))
		return;
	bloom_host_stop(contents->host);
	if (contents->kind->stop)
		contents->kind->stop(contents);
	free_common_parts(contents);
}
