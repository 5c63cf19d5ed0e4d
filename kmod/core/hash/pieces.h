/* SPDX-License-Identifier: GPL-2.0 */
/* Hashing a key that comes in pieces. The result does not depend on where it is cut. */
#ifndef BLOOM_HASH_PIECES_H
#define BLOOM_HASH_PIECES_H

#include "hash.h"
#include "sip.h"

/**
 * struct bloom_pieces - a hash in progress; it must fit a &struct bloom_stream
 * @hasher: the hash and its seed, which must outlive this struct
 * @jhash: the state, if the hash is jhash
 * @sip: the state, if it is SipHash
 * @nh: the state, if it is NH
 * @nh.sum: the sum of the latest segment
 * @nh.joined: the joined sums of the earlier segments
 * @nh.absorbed: how many bytes those sums cover
 * @pending: bytes that do not fill a block yet
 * @pending_len: how many bytes @pending has
 * @len: the key's length modulo 256, which is all that jhash and SipHash use of it
 */
struct bloom_pieces {
	const struct bloom_hasher *hasher;
	union {
		struct bloom_jhash jhash;
		struct bloom_sip sip;
		struct {
			struct bloom_pair sum;
			u64 joined;
			u64 absorbed;
		} nh;
	};
	u8 pending[BLOOM_NH_BLOCK];
	u8 pending_len;
	u8 len;
};

void bloom_pieces_init(struct bloom_pieces *pieces, const struct bloom_hasher *hasher);
void bloom_pieces_update(struct bloom_pieces *pieces, const void *data, size_t len);
u64 bloom_pieces_final(const struct bloom_pieces *pieces);

#endif
