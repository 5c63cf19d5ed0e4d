/* SPDX-License-Identifier: GPL-2.0 */
/* From a packet to the hash of its key, whatever holds the packet. */
#ifndef BLOOM_CORE_PACKET_H
#define BLOOM_CORE_PACKET_H

#include "../hash/hash.h"
#include "frame.h"

/* @flags are BLOOM_PACKET_F_*. Keys that are prefixes take the next function instead. */
enum bloom_unkeyed bloom_frame_hash(const struct bloom_frame *frame,
				    const struct bloom_key_spec *key, u32 flags,
				    const struct bloom_hasher *hasher, u64 *hash);

/* The address that @flags choose, as BLOOM_KEY_IP has it. */
enum bloom_unkeyed bloom_frame_address(const struct bloom_frame *frame, u32 flags, u8 address[16],
				       bool *ipv6);

#endif
