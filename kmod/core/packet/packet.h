/* SPDX-License-Identifier: GPL-2.0 */
/* From a packet to the hash of its key, whatever holds the packet. */
#ifndef BLOOM_PACKET_PACKET_H
#define BLOOM_PACKET_PACKET_H

#include "core/hash/hash.h"
#include "origin.h"

/* @flags are BLOOM_PACKET_F_*. Keys that are prefixes take bloom_frame_address() instead. */
enum bloom_unkeyed bloom_frame_hash(const struct bloom_frame *frame,
				    const struct bloom_key_spec *key, u32 flags,
				    const struct bloom_hasher *hasher, u64 *hash);

/* Find the hash and the origin in one pass. Unless origin->bare, the rest of @origin is not set. */
enum bloom_unkeyed bloom_frame_hash_and_origin(const struct bloom_frame *frame,
					       const struct bloom_key_spec *key,
					       const struct bloom_hasher *hasher, u64 *hash,
					       struct bloom_origin *origin);

/* The address that @flags choose, as BLOOM_KEY_IP has it. */
enum bloom_unkeyed bloom_frame_address(const struct bloom_frame *frame, u32 flags, u8 address[16],
				       bool *ipv6);

#endif
