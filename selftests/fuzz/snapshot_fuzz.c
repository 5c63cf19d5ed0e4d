// SPDX-License-Identifier: GPL-2.0
/* Loading a snapshot, and the core's sizing of what its header claims. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/lib/snapshot.h"
#include "selftests/native/filter.h"

#define LARGEST_LOADED	(1 << 16)
#define CLOCK_BYTES	24
#define PREFIX_BYTES	16448

/* Whatever geometry is accepted, no hash may reach outside it. */
static void check_geometry(struct bloom_spec spec)
{
	struct bloom_geometry geometry;
	struct bloom_probe probe[2];
	struct bloom_plan plan;

	if (bloom_make_plan(&spec, &plan))
		return;
	if (spec.kind == BLOOM_KIND_SLOTS) {
		struct bloom_slots slots = { .timed = spec.window_ns };
		u32 buckets = plan.words / bloom_bucket_words(slots.timed);

		slots.buckets = buckets / 2;
		assert(bloom_place_of(&slots, ~0ULL).bucket[1] < buckets);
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

/* Whatever has loaded can be copied out and in again, and merged with its copy. */
static void check_copy(struct kbloom *filter)
{
	struct kbloom *copy;

	assert(!kbloom_copy(filter, KBLOOM_ONE_THREAD, &copy));
	kbloom_merge(copy, filter);
	kbloom_close(copy);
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
	/* Nearly any time leaves no key alive, so an odd one counts back from now, in microseconds. */
	if (header->window_ns && bytes && *to & 1) {
		__le64 saved = htole64(bloom_env_wall_time() - get_unaligned_le32(to) * 1000ULL);

		memcpy(to, &saved, sizeof(saved));
	}
	crc = htole32(crc32(le32toh(header->crc), to, bytes));
	memcpy(to + bytes, &crc, sizeof(crc));
	if (load(file, sizeof(*header) + bytes + sizeof(crc), &filter, NULL)) {
		/* Any bytes are a table of slots, and any words their clock. */
		assert(header->kind != BLOOM_KIND_SLOTS);
		return;
	}
	kbloom_set_time(filter, 0);
	check_copy(filter);
	if (kbloom_apply(filter, BLOOM_OP_ADD, "key", 3) >= 0 &&
	    (!header->window_ns || header->kind == BLOOM_KIND_SLOTS))
		assert(kbloom_apply(filter, BLOOM_OP_TEST, "key", 3) == 1);
	kbloom_close(filter);
}

/* Put the checksums of a file of format 4 right. Whatever then loads must be usable. */
static void check_pages(const u8 *data, size_t size)
{
	static struct {
		struct kbloom_header_pages pages;
		u8 body[LARGEST_LOADED];
	} file;
	struct kbloom_header *header = &file.pages.header;
	struct kbloom *filter;
	__le32 crc;

	if (size < sizeof(file.pages) + sizeof(crc) || size > sizeof(file))
		return;
	memcpy(&file, data, size);
	header->crc = htole32(crc32(0, (u8 *)header, offsetof(struct kbloom_header, crc)));
	for (int i = 0; i < KBLOOM_FILE_LEVELS && file.pages.level[i].capacity; i++) {
		struct kbloom_file_level *level = &file.pages.level[i];

		level->crc = htole32(crc32(0, (u8 *)level, offsetof(struct kbloom_file_level, crc)));
	}
	crc = htole32(crc32(le32toh(header->crc), (u8 *)&file + sizeof(*header),
			    size - sizeof(*header) - sizeof(crc)));
	memcpy((u8 *)&file + size - sizeof(crc), &crc, sizeof(crc));
	if (load(&file, size, &filter, NULL))
		return;
	check_copy(filter);
	if (kbloom_apply(filter, BLOOM_OP_ADD, "key", 3) >= 0)
		assert(kbloom_apply(filter, BLOOM_OP_TEST, "key", 3) == 1);
	kbloom_close(filter);
}

static u64 body_bytes_of(const struct kbloom_header *header)
{
	u64 bytes = le64toh(header->bits) / 8;

	if (le32toh(header->version) < 3)
		return header->window_ns ? 0 : bytes;
	if (header->window_ns)
		bytes = CLOCK_BYTES + bytes * (header->kind == BLOOM_KIND_BITS ? 3 : 1);
	return bytes + (header->key_type == BLOOM_KEY_NET ? PREFIX_BYTES : 0);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t head = min(size, sizeof(struct kbloom_header));
	struct kbloom_report report = {};
	struct kbloom_header header = {};

	load(data, size, NULL, NULL);

	/* Again with the checks that a fuzzer cannot guess put right. */
	memcpy(&header, data, head);
	if (le32toh(header.version) == 4) {
		check_pages(data, size);
		return 0;
	}
	header.body_bytes = htole64(body_bytes_of(&header));
	header.crc = htole32(crc32(0, (u8 *)&header, offsetof(struct kbloom_header, crc)));
	load(&header, sizeof(header), NULL, &report);
	if (!report.spec.bits)
		return 0;
	check_geometry(report.spec);
	if (report.filter_bytes <= LARGEST_LOADED && report.body_bytes <= LARGEST_LOADED)
		check_body(&header, data + head, size - head);
	return 0;
}
