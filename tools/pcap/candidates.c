// SPDX-License-Identifier: GPL-2.0
/* The types of key that a study tries: the one that was asked for, and looser ones. */
#include "lib/text/spelling.h"
#include "candidates.h"
#include "replay.h"

/*
 * The looser keys that are tried, the safest first. Each keeps the IP id or the sequence numbers,
 * which show that two packets are one. The advice ignores only the fields in which copies differ.
 */
static const struct {
	bool across_nat;
	__u16 ignore;
} loosenings[] = {
	{ false, BLOOM_IGNORE_TCP_OPTIONS | BLOOM_IGNORE_IPV6_FLOW | BLOOM_IGNORE_IP_ID },
	{ false, BLOOM_IGNORE_TCP_OPTIONS | BLOOM_IGNORE_TCP_SEQ | BLOOM_IGNORE_TCP_ACK },
	{ true, BLOOM_IGNORE_TCP_OPTIONS },
};

static struct bloom_key_spec packet_key(struct bloom_key_spec key, bool inner, bool across_nat)
{
	for (key.type = 0;; key.type++) {
		const struct kbloom_key_traits *traits = key_traits(&key);

		if (traits->base == BLOOM_KEY_PACKET && traits->inner == inner &&
		    traits->across_nat == across_nat)
			return key;
	}
}

/* The second hash has another seed, so that the exact set does not share the filter's collisions. */
static struct kbloom *create_hasher(const struct bloom_spec *spec, struct bloom_key_spec key,
				    bool second)
{
	struct kbloom_definition definition = {
		.capacity = 1,
		.kind = KBLOOM_BITS,
		.hash = second ? KBLOOM_NH : KBLOOM_JHASH + spec->hash,
		.flags = BLOOM_SPEC_F_SEED,
		.key = key,
	};
	int i;

	for (i = 0; i < BLOOM_SEED_SIZE; i++)
		definition.seed[i] = second ? ~spec->seed[i] : spec->seed[i];
	return create_filter(&definition);
}

static void set_key(struct candidate *candidate, const struct bloom_spec *spec,
		    struct bloom_key_spec key, bool two_hashes)
{
	candidate->hashers[0] = two_hashes ? create_hasher(spec, key, false) : NULL;
	candidate->hashers[1] = create_hasher(spec, key, true);
	candidate->inner = key_traits(&key)->inner;
	candidate->repeats.evidence->key = key;
}

static struct candidate *add_candidate(struct candidates *candidates, __u64 horizon_ns)
{
	struct study *study = candidates->study;
	struct candidate *candidate = &candidates->all[study->candidates];

	candidate->histories.value_bytes = sizeof(struct history);
	candidate->histories.memory_ns = horizon_ns;
	start_repeats(&candidate->repeats, study->request, horizon_ns,
		      &study->evidence[study->candidates++]);
	return candidate;
}

void start_candidates(struct candidates *candidates, struct study *study,
		      const struct bloom_spec *spec, __u64 horizon_ns)
{
	bool across_nat = key_traits(&spec->key)->across_nat;
	struct candidate *first;
	size_t i;

	candidates->study = study;
	first = add_candidate(candidates, horizon_ns);
	first->histories.value_bytes += study->request->window_count * sizeof(__u64);
	set_key(first, spec, spec->key, true);
	for (i = 0; looks_for_copies(study) && i < ARRAY_SIZE(loosenings); i++) {
		struct bloom_key_spec key = packet_key(spec->key, first->inner,
						       across_nat || loosenings[i].across_nat);

		if (across_nat && loosenings[i].across_nat)
			continue;
		key.ignore |= loosenings[i].ignore;
		/* No filter is checked against this candidate, so a single hash is exact enough. */
		set_key(add_candidate(candidates, horizon_ns), spec, key, false);
	}
}

void add_inner_candidates(struct candidates *candidates, const struct bloom_spec *spec)
{
	struct study *study = candidates->study;
	int count = study->candidates, i;

	if (!looks_for_copies(study) || candidates->all[count - 1].inner)
		return;
	for (i = 0; i < count; i++) {
		struct candidate *old = &candidates->all[i], *new = old + count;
		struct bloom_key_spec key = study->evidence[i].key;

		new->histories = exact_copy(&old->histories);
		copy_repeats(&new->repeats, &old->repeats, &study->evidence[study->candidates++]);
		set_key(new, spec, packet_key(key, true, key_traits(&key)->across_nat), old->hashers[0]);
	}
}

enum kbloom_unkeyed make_key(const struct candidate *candidate, const struct kbloom_frame *frame,
			     struct exact_key *key)
{
	enum kbloom_unkeyed unkeyed = hash_frame(candidate->hashers[1], frame, &key->hashes[1]);

	key->hashes[0] = key->hashes[1];
	if (unkeyed || !candidate->hashers[0])
		return unkeyed;
	return hash_frame(candidate->hashers[0], frame, &key->hashes[0]);
}

void finish_candidates(struct candidates *candidates)
{
	int i;

	for (i = 0; i < candidates->study->candidates; i++) {
		struct candidate *candidate = &candidates->all[i];

		finish_repeats(&candidate->repeats);
		exact_forget_all(&candidate->histories);
		kbloom_close(candidate->hashers[0]);
		kbloom_close(candidate->hashers[1]);
	}
}
