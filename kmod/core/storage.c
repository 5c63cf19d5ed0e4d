// SPDX-License-Identifier: GPL-2.0
/* Making and freeing a filter's storage. */
#include "storage.h"

static int allocate(struct bloom_storage *storage, atomic64_t **array, u64 count)
{
	atomic64_t *words = bloom_env_alloc_words(storage->env, count);

	if (IS_ERR(words))
		return PTR_ERR(words);
	*array = words;
	return 0;
}

/* Free everything but the kind's own state. The storage may be only partly made. */
static void free_common_parts(struct bloom_storage *storage)
{
	if (storage->short_prefixes)
		bloom_env_free_words(storage->env, storage->short_prefixes,
				     BLOOM_SHORT_PREFIX_WORDS);
	if (storage->words)
		bloom_env_free_words(storage->env, storage->words, storage->plan.words);
	if (!IS_ERR_OR_NULL(storage->env))
		bloom_env_free(storage->env);
	kfree(storage->claims);
	kfree_sensitive(storage);
}

static int start(struct bloom_storage *storage)
{
	struct bloom_spec *spec = &storage->spec;
	int err = bloom_make_plan(spec, &storage->plan);

	if (!err && !(spec->flags & BLOOM_SPEC_F_SEED))
		err = bloom_env_random(spec->seed, sizeof(spec->seed));
	if (err)
		return err;
	spec->flags |= BLOOM_SPEC_F_SEED;
	bloom_hasher_init(&storage->hasher, spec->hash, spec->seed);
	storage->kind = bloom_kind_of(spec);

	if (storage->kind->has_claims && !storage->one_thread) {
		storage->claims = kzalloc(sizeof(atomic64_t[BLOOM_CLAIMS]), GFP_KERNEL_ACCOUNT);
		if (!storage->claims)
			return -ENOMEM;
	}

	storage->env = storage->env ?: bloom_env_create(storage);
	if (IS_ERR(storage->env))
		return PTR_ERR(storage->env);
	storage->mapped_state = bloom_env_mapped_state(storage->env);

	/* <linux/bloom_map.h> numbers the arrays in this order. */
	err = allocate(storage, &storage->words, storage->plan.words);
	if (!err && bloom_key_traits(spec->key.type)->prefixes)
		err = allocate(storage, &storage->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
	if (!err && storage->kind->start)
		err = storage->kind->start(storage);
	return err;
}

struct bloom_storage *bloom_storage_create_on(struct bloom_env *env,
					      const struct bloom_spec *spec, bool one_thread)
{
	struct bloom_storage *storage = kzalloc(sizeof(*storage), GFP_KERNEL_ACCOUNT);
	int err;

	if (!storage) {
		if (env)
			bloom_env_free(env);
		return ERR_PTR(-ENOMEM);
	}
	storage->env = env;
	storage->spec = *spec;
	storage->one_thread = one_thread;
	refcount_set(&storage->refs, 1);
	err = start(storage);
	if (!err)
		return storage;
	free_common_parts(storage);
	return ERR_PTR(err);
}

void bloom_storage_put(struct bloom_storage *storage)
{
	if (!refcount_dec_and_test(&storage->refs))
		return;
	bloom_env_stop(storage->env);
	if (storage->kind->stop)
		storage->kind->stop(storage);
	free_common_parts(storage);
}
