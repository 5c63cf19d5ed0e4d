/* SPDX-License-Identifier: GPL-2.0 */
/* Hashing a key that comes in pieces. The result does not depend on where it is cut. */
#ifndef BLOOM_HASH_PIECES_H
#define BLOOM_HASH_PIECES_H

#include "hash.h"
#include "sip.h"

/**
 * struct bloom_pieces - a hash in progress; it must fit a &struct bloom_stream
 * @hasher: which must outlive it
 * @jhash: the state of that hash
 * @sip: likewise
 * @nh: likewise
 * @nh.sum: of the latest chunk
 * @nh.joined: the chunks before that
 * @nh.absorbed: bytes in those two
 * @pending: the start of a block
 * @pending_len: how many bytes that is
 * @len: of the key, modulo 256, which is all that jhash and siphash take of it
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
