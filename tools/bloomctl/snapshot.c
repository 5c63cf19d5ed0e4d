// SPDX-License-Identifier: GPL-2.0
/* The snapshot format, which docs/format.md defines. */
#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "../../kmod/core/key_types.h"
#include "../../kmod/core/prefixes.h"
#include "magic.h"
#include "snapshot.h"

#define MAGIC		"\211BLOOM\r\n"
#define F_REFRESH	(1U << 0)
#define F_VLAN		(1U << 1)
#define CRC_POLYNOMIAL	0xedb88320

_Static_assert(sizeof(struct snapshot_header) == 96, "the header has no padding");

/* Entry [n][b] is the effect of byte b followed by n zero bytes. */
static __u32 crc_table[8][256];

static void fill_crc_table(void)
{
	int byte, bit;

	for (byte = 0; byte < 256; byte++) {
		__u32 crc = byte;

		for (bit = 0; bit < 64; bit++) {
			crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
			crc_table[bit / 8][byte] = crc;
		}
	}
}

__u32 snapshot_crc(__u32 crc, const void *data, size_t len)
{
	const __u8 *bytes = data;
	int i;

	if (!crc_table[0][1])
		fill_crc_table();
	crc = ~crc;
	for (; len >= 8; len -= 8, bytes += 8) {
		__u64 word;

		memcpy(&word, bytes, sizeof(word));
		word = le64toh(word) ^ crc;
		crc = 0;
#pragma GCC unroll 8
		for (i = 0; i < 8; i++)
			crc ^= crc_table[7 - i][word >> 8 * i & 255];
	}
	while (len--)
		crc = crc >> 8 ^ crc_table[0][(crc ^ *bytes++) & 255];
	return ~crc;
}

static __le32 header_crc(const struct snapshot_header *header)
{
	return htole32(snapshot_crc(0, header, offsetof(struct snapshot_header, crc)));
}

__u32 snapshot_range_flags(const struct snapshot_header *header)
{
	return le32toh(header->version) >= 3 ? BLOOM_RANGE_F_EXTRA : 0;
}

void snapshot_encode(const struct bloom_spec *spec, __u64 extra_bytes, struct snapshot_header *header)
{
	*header = (struct snapshot_header){
		.version = htole32(extra_bytes ? 3 : spec->kind == BLOOM_KIND_BITS ? 1 : 2),
		.flags = htole32((spec->flags & BLOOM_SPEC_F_REFRESH ? F_REFRESH : 0) |
				 (spec->key.flags & BLOOM_KEY_F_VLAN ? F_VLAN : 0)),
		.capacity = htole64(spec->capacity),
		.fp_rate = htole64(spec->fp_rate),
		.bits = htole64(spec->bits),
		.window_ns = htole64(spec->window_ns),
		.hashes = htole32(spec->hashes),
		.kind = spec->kind,
		.layout = spec->layout,
		.hash = spec->hash,
		.key_type = spec->key.type,
		.key_offset = htole16(spec->key.offset),
		.key_length = htole16(spec->key.length),
		.body_bytes = htole64(extra_bytes + (spec->window_ns ? 0 : spec->bits / 8)),
	};
	memcpy(header->magic, MAGIC, sizeof(header->magic));
	memcpy(header->seed, spec->seed, sizeof(header->seed));
	header->crc = header_crc(header);
}

const char *snapshot_decode(const struct snapshot_header *header, size_t len,
			    struct bloom_spec *spec)
{
	static char message[128];
	struct snapshot_header again;
	__u32 flags;

	if (!len)
		return "is empty";
	if (starts_as_capture((const char *)header, len))
		return "is a packet capture, not a snapshot; use bloom-pcap";
	if (memcmp(header->magic, MAGIC, len < sizeof(header->magic) ? len : sizeof(header->magic)))
		return "is not a snapshot: it does not start as 'bloomctl save' writes one";
	if (len >= offsetof(struct snapshot_header, flags) &&
	    le32toh(header->version) > SNAPSHOT_VERSION) {
		sprintf(message, "has format version %u, newer than this bloomctl's %d; upgrade bloom",
			le32toh(header->version), SNAPSHOT_VERSION);
		return message;
	}
	if (len < sizeof(*header))
		return "is truncated: it ends within its header";
	if (header->crc != header_crc(header))
		return "is damaged: its header's checksum is wrong";

	flags = le32toh(header->flags);
	*spec = (struct bloom_spec){
		.capacity = le64toh(header->capacity),
		.fp_rate = le64toh(header->fp_rate),
		.bits = le64toh(header->bits),
		.window_ns = le64toh(header->window_ns),
		.hashes = le32toh(header->hashes),
		.flags = BLOOM_SPEC_F_SEED | (flags & F_REFRESH ? BLOOM_SPEC_F_REFRESH : 0),
		.kind = header->kind,
		.layout = header->layout,
		.hash = header->hash,
		.key.type = header->key_type,
		.key.flags = flags & F_VLAN ? BLOOM_KEY_F_VLAN : 0,
		.key.offset = le16toh(header->key_offset),
		.key.length = le16toh(header->key_length),
	};
	memcpy(spec->seed, header->seed, sizeof(spec->seed));

	/* This catches unknown flags, reserved fields and a body of the wrong size. */
	snapshot_encode(spec, snapshot_range_flags(header) && spec->key.type == BLOOM_KEY_NET ?
			      BLOOM_SHORT_PREFIXES / 8 : 0, &again);
	/* The first bloomctl calls all that it saves version 1, whatever the module holds. */
	if (le32toh(header->version) == 1) {
		again.version = header->version;
		again.crc = header_crc(&again);
	}
	if (memcmp(header, &again, sizeof(again)) || !spec->bits || !spec->layout)
		return "has a header that contradicts itself, or that a newer bloom wrote";
	if (spec->kind > BLOOM_KIND_GROWING || spec->layout > BLOOM_LAYOUT_BUCKETS ||
	    spec->hash > BLOOM_HASH_NH || !bloom_key_spec_is_valid(&spec->key))
		return "has a kind, layout, hash or key type that this bloom cannot make; a newer one may";
	/* The limit is on one array, and a growing filter's earlier ones are smaller together. */
	if (spec->bits > BLOOM_MAX_BITS * (spec->kind == BLOOM_KIND_GROWING ? 2 : 1))
		return "claims a filter too large for any machine";
	return NULL;
}

bool snapshot_may_be_newer(const struct snapshot_header *header, size_t len)
{
	return len == sizeof(*header) && !memcmp(header->magic, MAGIC, sizeof(header->magic)) &&
	       (le32toh(header->version) > SNAPSHOT_VERSION || header->crc == header_crc(header));
}
