/* SPDX-License-Identifier: GPL-2.0 */
/* From a packet to the hash of its key, whatever holds the packet. */
#ifndef BLOOM_CORE_PACKET_H
#define BLOOM_CORE_PACKET_H

#include "hash.h"

/**
 * struct bloom_frame - a packet's bytes, from just after an EtherType
 * @head: the first of them
 * @head_len: how many lie at @head
 * @len: how many there are in all
 * @ethertype: what they are: IP, or a VLAN tag
 * @vlan: the id of an outer tag that was taken off, or 0
 * @gso: several packets are merged in this one
 * @copy: copies out bytes, within @len, that may run past the head. Returns 0
 *	unless they cannot be read.
 */
struct bloom_frame {
	const u8 *head;
	u32 head_len;
	u32 len;
	u16 ethertype;
	u16 vlan;
	bool gso;
	int (*copy)(const struct bloom_frame *frame, u32 offset, void *to, u32 len);
};

/* Returns false if the packet has no key of this type. @flags are BLOOM_PACKET_F_*. */
bool bloom_frame_hash(const struct bloom_frame *frame, const struct bloom_key_spec *key, u32 flags,
		      const struct bloom_hasher *hasher, u64 *hash);

#endif
