/* SPDX-License-Identifier: GPL-2.0 */
/* The snapshot format, which docs/format.md defines. */
#ifndef BLOOMCTL_SNAPSHOT_H
#define BLOOMCTL_SNAPSHOT_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>

/* The newest. A filter is saved in the oldest version that can hold it. */
#define SNAPSHOT_VERSION	3
#define SNAPSHOT_CHUNK_BYTES	(256 * 1024)

struct snapshot_header {
	__u8 magic[8];
	__le32 version;
	__le32 flags;
	__le64 capacity;
	__le64 fp_rate;
	__le64 bits;
	__le64 window_ns;
	__le32 hashes;
	__u8 kind;
	__u8 layout;
	__u8 hash;
	__u8 key_type;
	__le16 key_offset;
	__le16 key_length;
	__le32 reserved;
	__u8 seed[BLOOM_SEED_SIZE];
	__le64 body_bytes;
	__le32 reserved2;
	__le32 crc;
};

/* @extra_bytes is as in &struct bloom_info. */
void snapshot_encode(const struct bloom_spec *spec, __u64 extra_bytes, struct snapshot_header *header);
/* @len bytes of @header were read. Returns NULL, or what is wrong with the file. */
const char *snapshot_decode(const struct snapshot_header *header, size_t len,
			    struct bloom_spec *spec);

/* Of a header that did not decode: whether a later release may have written it so. */
bool snapshot_may_be_newer(const struct snapshot_header *header, size_t len);

/* The BLOOM_RANGE_F_* with which the body is exported and imported. */
__u32 snapshot_range_flags(const struct snapshot_header *header);

/* Continue a CRC-32. The file's last four bytes continue the header's over the body. */
__u32 snapshot_crc(__u32 crc, const void *data, size_t len);

#endif
