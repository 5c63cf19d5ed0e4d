/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Claims decide which of racing copies of a key is new, in every kind that is made of bits.
 * The bits cannot decide that, because another key may set the last one that is missing.
 * docs/design.md states the protocol.
 */
#ifndef BLOOM_BITS_CLAIMS_H
#define BLOOM_BITS_CLAIMS_H

#include "array.h"

/*
 * The low byte of a hash picks one of this many words. The word holds the other seven bytes of
 * the last hash that claimed it, so any value names some hash, and none is invalid.
 */
#define BLOOM_CLAIMS		256
#define BLOOM_CLAIM_HASH	(~0xffULL)
/* This counts the claims, so that the word differs when a forgotten key claims it again. */
#define BLOOM_CLAIM_SEQUENCE	0xfeULL
/* The key's bits may not all be set yet. */
#define BLOOM_CLAIM_PENDING	0x01ULL

/**
 * struct bloom_claimant - a caller that test-and-adds keys, within one RCU read lock
 * @claims: the storage's claims
 * @geometry: the shape of the array that takes new keys
 * @words: that array
 * @state: the word that says which array takes new keys, or NULL if there is only one
 * @expected: while @state has this value, no claimed key is completed in any other array.
 *	The caller has already looked for its keys in those.
 * @inserted: how many of its own keys it has put in @words as expected. The caller counts them.
 * @test: with @state; look for a hash in all arrays that are in use now
 * @add: add a hash to the array that takes new keys now; and if it is @ours, count it there
 */
struct bloom_claimant {
	atomic64_t *claims;
	const struct bloom_geometry *geometry;
	atomic64_t *words;
	const atomic_t *state;
	int expected;
	u32 inserted;
	bool (*test)(struct bloom_claimant *claimant, u64 hash);
	void (*add)(struct bloom_claimant *claimant, u64 hash, bool ours);
};

/*
 * Test-and-add a key, and return whether it was present. Of callers that race, exactly one finds
 * that it was not. Test the key first, so that one that is present costs no read of a claim.
 */
bool bloom_claim(struct bloom_claimant *claimant, u64 hash);

/* Set the bits of a key that has been claimed. */
void bloom_set_claimed(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash);

/* Add the key of claim @index, which was read as @pending, on behalf of whoever claimed it. */
void bloom_finish_claim(struct bloom_claimant *claimant, u32 index, u64 pending);

/* Finish every claim that is pending. Those that come later see the @state that we have seen. */
void bloom_finish_claims(struct bloom_claimant *claimant);

/* The add() of a claimant whose filter has only one array. */
void bloom_add_to_only_array(struct bloom_claimant *claimant, u64 hash, bool ours);

/* Returns the @claims that @op needs, or NULL. Only a test-and-add that can race needs any. */
static __always_inline atomic64_t *bloom_claims_for(atomic64_t *claims, enum bloom_op op, bool sole)
{
	return op == BLOOM_OP_TEST_AND_ADD && !sole ? claims : NULL;
}

static __always_inline bool bloom_state_is_expected(const struct bloom_claimant *claimant)
{
	return !claimant->state || atomic_read(claimant->state) == claimant->expected;
}

/*
 * As bloom_claim(), for a caller that has its own way to the key's bits in claimant->words.
 * @test says whether all bits of @key are set there, and @set sets them.
 *
 * A claim changes hands only when its key is complete. So a second copy of that key either
 * finds the bits, or fails to take the claim and looks again.
 */
static __always_inline bool __bloom_claim(struct bloom_claimant *claimant, u64 hash,
					  const void *key, bool (*test)(const void *key),
					  void (*set)(const void *key))
{
	u32 index = hash % BLOOM_CLAIMS;
	atomic64_t *claim = &claimant->claims[index];
	u64 last, ours;

	for (;;) {
		/* Pairs with the cmpxchg that ended the last claim: we see its key's bits. */
		last = atomic64_read_acquire(claim);
		if (unlikely(last & BLOOM_CLAIM_PENDING)) {
			bloom_finish_claim(claimant, index, last);
			continue;
		}
		if (likely(bloom_state_is_expected(claimant)) ? test(key) :
								claimant->test(claimant, hash))
			return true;
		ours = (hash & BLOOM_CLAIM_HASH) | ((last + 2) & BLOOM_CLAIM_SEQUENCE);
		/* Fully ordered; pairs with the barrier in bloom_finish_claims(). */
		if (likely(atomic64_cmpxchg(claim, last, ours | BLOOM_CLAIM_PENDING) == last))
			break;
	}
	if (likely(bloom_state_is_expected(claimant))) {
		set(key);
		claimant->inserted++;
	} else {
		claimant->add(claimant, hash, true);
	}
	/* If this fails, another caller has finished the claim for us. The key is still ours. */
	last = atomic64_cmpxchg(claim, ours | BLOOM_CLAIM_PENDING, ours);
	if (unlikely(last != (ours | BLOOM_CLAIM_PENDING))) {
		/* A cmpxchg that fails orders nothing, and a window's wipe() pairs with ours. */
		smp_mb();
	}
	return false;
}

#endif
