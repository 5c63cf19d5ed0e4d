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

/* The hash has another seed than the trials', so that the exact set does not share their collisions. */
static void add_candidate(struct candidates *candidates, const struct bloom_spec *spec,
			  struct bloom_key_spec key)
{
	struct kbloom_definition definition = {
		.capacity = 1,
		.kind = KBLOOM_BITS,
		.hash = KBLOOM_NH,
		.flags = BLOOM_SPEC_F_SEED,
		.key = key,
	};
	int number = candidates->study->candidates++, i;

	for (i = 0; i < BLOOM_SEED_SIZE; i++)
		definition.seed[i] = ~spec->seed[i];
	candidates->hashers[number] = create_filter(&definition);
	candidates->inner |= key_traits(&key)->inner << number;
	candidates->study->evidence[number].key = key;
}

void start_candidates(struct candidates *candidates, struct study *study, const struct bloom_spec *spec)
{
	bool across_nat = key_traits(&spec->key)->across_nat;
	size_t i;

	candidates->study = study;
	add_candidate(candidates, spec, spec->key);
	for (i = 0; looks_for_copies(study) && i < ARRAY_SIZE(loosenings); i++) {
		struct bloom_key_spec key = packet_key(spec->key, candidates->inner,
						       across_nat || loosenings[i].across_nat);

		if (across_nat && loosenings[i].across_nat)
			continue;
		key.ignore |= loosenings[i].ignore;
		add_candidate(candidates, spec, key);
	}
}

void add_inner_candidates(struct candidates *candidates, const struct bloom_spec *spec)
{
	int count = candidates->study->candidates, i;

	for (i = 0; i < count; i++) {
		struct bloom_key_spec key = candidates->study->evidence[i].key;

		add_candidate(candidates, spec, packet_key(key, true, key_traits(&key)->across_nat));
	}
}

void finish_candidates(struct candidates *candidates)
{
	for (int i = 0; i < candidates->study->candidates; i++)
		kbloom_close(candidates->hashers[i]);
}
