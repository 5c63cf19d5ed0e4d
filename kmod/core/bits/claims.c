// SPDX-License-Identifier: GPL-2.0
/* Claiming one hash, and finishing the claims of other callers. */
#include "claims.h"

struct located_key {
	const struct bloom_geometry *geometry;
	atomic64_t *words;
	u64 hash;
};

static __always_inline bool test_key(const void *context)
{
	const struct located_key *key = context;

	return bloom_array_test_inline(key->geometry, key->words, key->hash);
}

/* A word of a blocked array seldom has all its bits already, so it is not read first. */
static __always_inline void set_key(const void *context)
{
	const struct located_key *key = context;
	u32 visits = key->geometry->visits;
	struct bloom_probe probe[2];
	u64 hash = key->hash;

	do {
		if (bloom_is_blocked(key->geometry)) {
			bloom_locate_blocked(key->geometry, hash, probe);
			atomic64_or(probe[0].mask, &key->words[probe[0].word]);
			atomic64_or(probe[1].mask, &key->words[probe[1].word]);
		} else {
			probe[0] = bloom_locate_classic(key->geometry, hash);
			bloom_word_or(&key->words[probe[0].word], probe[0].mask);
		}
		hash = bloom_remix(hash);
	} while (--visits);
}

void bloom_set_claimed(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	set_key(&(struct located_key){ geometry, words, hash });
}

static __always_inline bool claim_in(struct bloom_claimant *claimant,
				     const struct bloom_geometry *geometry, u64 hash)
{
	const struct located_key key = { geometry, claimant->words, hash };

	return __bloom_claim(claimant, hash, &key, test_key, set_key);
}

bool bloom_claim(struct bloom_claimant *claimant, u64 hash)
{
	const struct bloom_geometry full = bloom_full_lines(claimant->geometry);

	if (likely(bloom_has_full_lines(claimant->geometry)))
		return claim_in(claimant, &full, hash);
	return claim_in(claimant, claimant->geometry, hash);
}

void bloom_finish_claim(struct bloom_claimant *claimant, u32 index, u64 pending)
{
	/* Pairs with the barrier in bloom_finish_claims(), as the claim's own cmpxchg does. */
	smp_mb();
	claimant->add(claimant, (pending & BLOOM_CLAIM_HASH) | index, false);
	atomic64_cmpxchg(&claimant->claims[index], pending, pending & ~BLOOM_CLAIM_PENDING);
}

void bloom_finish_claims(struct bloom_claimant *claimant)
{
	u32 index;

	/* Pairs with the cmpxchg that takes a claim: we see the claim, or it sees our state. */
	smp_mb();
	for (index = 0; index < BLOOM_CLAIMS; index++) {
		/* As in __bloom_claim(). */
		u64 claim = atomic64_read_acquire(&claimant->claims[index]);

		if (claim & BLOOM_CLAIM_PENDING)
			bloom_finish_claim(claimant, index, claim);
	}
}

void bloom_add_to_only_array(struct bloom_claimant *claimant, u64 hash, bool ours)
{
	bloom_set_claimed(claimant->geometry, claimant->words, hash);
}
