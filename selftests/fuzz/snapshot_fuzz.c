// SPDX-License-Identifier: GPL-2.0
/* bloomctl's snapshot header, and the module's sizing of what it claims. */
#include <assert.h>

#include "../../kmod/core/array.h"
#include "../../kmod/core/plan.h"
#include "../../tools/bloomctl/snapshot.h"

/* Whatever geometry is accepted, no hash may reach outside it. */
static void check_geometry(struct bloom_spec spec)
{
	struct bloom_geometry geometry;
	struct bloom_probe probe[2];
	struct bloom_plan plan;

	if (bloom_make_plan(&spec, &plan))
		return;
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

	size = min(size, sizeof(header));
	memcpy(&header, data, size);
	snapshot_decode(&header, size, &spec);

	/* Again with the checks that a fuzzer cannot guess put right. */
	header.body_bytes = header.window_ns ? 0 : htole64(le64toh(header.bits) / 8);
	header.crc = htole32(snapshot_crc(0, &header, offsetof(struct snapshot_header, crc)));
	if (!snapshot_decode(&header, size, &spec))
		check_geometry(spec);
	return 0;
}
