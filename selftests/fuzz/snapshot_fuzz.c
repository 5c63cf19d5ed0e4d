// SPDX-License-Identifier: GPL-2.0
/* bloomctl's snapshot header, and the module's sizing of what it claims. */
#include <assert.h>

#include "../../tools/bloomctl/snapshot.h"
#include "../../tools/lib/local.h"

/* Any bytes are a table of slots. Each of its keys must load, and be found from its own slot. */
static void check_slots(struct bloom_spec spec, const u8 *body, size_t size)
{
	struct bloom_contents *filter;

	spec.window_ns = 0;
	spec.bits = 512 * (1 + spec.bits / 512 % 8);
	if (local_create(&spec, &filter))
		return;
	for (size_t i = 0; i < min(size / 8, filter->plan.words); i++) {
		u64 word = get_unaligned_le64(body + 8 * i), before[64];

		assert(!bloom_slots_import(slots_of(filter), i, word, true));
		memcpy(before, filter->words, spec.bits / 8);
		assert(!bloom_slots_import(slots_of(filter), i, word, false));
		assert(!memcmp(before, filter->words, spec.bits / 8));
	}
	bloom_contents_put(filter);
}

/* Whatever geometry is accepted, no hash may reach outside it. */
static void check_geometry(struct bloom_spec spec)
{
	struct bloom_geometry geometry;
	struct bloom_probe probe[2];
	struct bloom_plan plan;

	if (bloom_make_plan(&spec, &plan))
		return;
	if (spec.kind == BLOOM_KIND_SLOTS) {
		struct bloom_slots slots;

		bloom_slots_init(&slots, &spec, NULL, 0);
		assert(bloom_place_of(&slots, ~0ULL).bucket[1] < plan.words / BLOOM_BUCKET_WORDS);
		return;
	}
	geometry = plan.geometry;
	if (bloom_is_blocked(&geometry)) {
		bloom_locate_blocked(&geometry, ~0ULL, probe);
	} else {
		probe[0] = bloom_locate_classic(&geometry, ~0ULL);
		probe[1] = probe[0];
	}
	assert(geometry.visits && geometry.bits <= BLOOM_MAX_BITS);
	assert(probe[0].word < geometry.bits / 64 && probe[1].word < geometry.bits / 64);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct snapshot_header header = {};
	struct bloom_spec spec;
	size_t body = size - min(size, sizeof(header));

	size -= body;
	memcpy(&header, data, size);
	snapshot_decode(&header, size, &spec);

	/* Again with the checks that a fuzzer cannot guess put right. */
	header.body_bytes = header.window_ns ? 0 : htole64(le64toh(header.bits) / 8);
	header.crc = htole32(snapshot_crc(0, &header, offsetof(struct snapshot_header, crc)));
	if (snapshot_decode(&header, size, &spec))
		return 0;
	check_geometry(spec);
	if (spec.kind == BLOOM_KIND_SLOTS)
		check_slots(spec, data + size, body);
	return 0;
}
