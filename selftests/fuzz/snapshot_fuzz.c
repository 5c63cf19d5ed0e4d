// SPDX-License-Identifier: GPL-2.0
/* Loading a snapshot, and the core's sizing of what its header claims. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "../../tools/lib/snapshot.h"
#include "../native/filter.h"

#define LARGEST_LOADED	(1 << 16)

/* Any bytes are a table of slots. Each of its keys must load, and be found from its own slot. */
static void check_slots(struct bloom_spec spec, const u8 *body, size_t size)
{
	struct bloom_info plan = { .size = sizeof(plan) };
	struct bloom_contents *filter;

	spec.window_ns = 0;
	spec.bits = 512 * (1 + spec.bits / 512 % 8);
	if (kbloom_plan_spec(&spec, &plan))
		return;
	filter = native_create(spec, 0);
	for (size_t i = 0; i < min(size / 8, spec.bits / 64); i++) {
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

static int load(const void *data, size_t size, struct kbloom **filter, struct kbloom_report *report)
{
	int fd = memfd_create("snapshot", 0), err;

	if (pwrite(fd, data, size, 0) != size)
		abort();
	err = kbloom_load(fd, KBLOOM_ONE_THREAD, filter, report);
	close(fd);
	return err;
}

/* Under a sound header and checksum, any body loads or is refused, and can then be used. */
static void check_body(const struct kbloom_header *header, const u8 *body, size_t size)
{
	static u8 file[sizeof(*header) + LARGEST_LOADED + sizeof(__le32)];
	size_t bytes = le64toh(header->body_bytes);
	u8 *to = mempcpy(file, header, sizeof(*header));
	struct kbloom *filter;
	__le32 crc;

	memset(to, 0, bytes);
	memcpy(to, body, min(size, bytes));
	crc = htole32(crc32(le32toh(header->crc), to, bytes));
	memcpy(to + bytes, &crc, sizeof(crc));
	if (load(file, sizeof(*header) + bytes + sizeof(crc), &filter, NULL))
		return;
	if (kbloom_apply(filter, BLOOM_OP_ADD, "key", 3) >= 0 && !header->window_ns)
		assert(kbloom_apply(filter, BLOOM_OP_TEST, "key", 3) == 1);
	kbloom_close(filter);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t head = min(size, sizeof(struct kbloom_header));
	struct kbloom_report report = {};
	struct kbloom_header header = {};

	load(data, size, NULL, NULL);

	/* Again with the checks that a fuzzer cannot guess put right. */
	memcpy(&header, data, head);
	if (le32toh(header.version) < 3)
		header.body_bytes = header.window_ns ? 0 : htole64(le64toh(header.bits) / 8);
	header.crc = htole32(crc32(0, (u8 *)&header, offsetof(struct kbloom_header, crc)));
	load(&header, sizeof(header), NULL, &report);
	if (!report.spec.bits)
		return 0;
	check_geometry(report.spec);
	if (report.spec.kind == BLOOM_KIND_SLOTS)
		check_slots(report.spec, data + head, size - head);
	if (report.filter_bytes <= LARGEST_LOADED && report.body_bytes <= LARGEST_LOADED)
		check_body(&header, data + head, size - head);
	return 0;
}
