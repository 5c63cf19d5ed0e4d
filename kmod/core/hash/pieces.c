// SPDX-License-Identifier: GPL-2.0
/*
 * Hashing a key that comes in pieces. Each absorb function works on a copy of the
 * state, because the data could alias it, which would keep it out of registers.
 */
#include "pieces.h"

void bloom_pieces_init(struct bloom_pieces *pieces, const struct bloom_hasher *hasher)
{
	*pieces = (struct bloom_pieces){ .hasher = hasher };
	switch (hasher->kind) {
	case BLOOM_HASH_JHASH:
		pieces->jhash = hasher->jhash;
		break;
	case BLOOM_HASH_SIPHASH:
		pieces->sip = bloom_sip_start(&hasher->siphash);
		break;
	case BLOOM_HASH_NH:
		pieces->nh.sum = hasher->nh.zeroes[0];
		break;
	}
}

static size_t absorb_jhash(struct bloom_pieces *pieces, const u8 *data, size_t len)
{
	struct bloom_jhash s = pieces->jhash;

	for (; len >= BLOOM_JHASH_BLOCK; len -= BLOOM_JHASH_BLOCK, data += BLOOM_JHASH_BLOCK)
		bloom_jhash_block(&s, data, NULL);
	pieces->jhash = s;
	return len;
}

static size_t absorb_siphash(struct bloom_pieces *pieces, const u8 *data, size_t len)
{
	struct bloom_sip s = pieces->sip;

	for (; len >= BLOOM_SIP_BLOCK; len -= BLOOM_SIP_BLOCK, data += BLOOM_SIP_BLOCK)
		bloom_sip_block(&s, get_unaligned_le64(data));
	pieces->sip = s;
	return len;
}

/* @len is a whole number of blocks, but for the key's last bytes. */
static void add_to_nh(struct bloom_pieces *pieces, const u8 *data, size_t len)
{
	const struct bloom_nh *nh = &pieces->hasher->nh;

	while (len) {
		size_t at = pieces->nh.absorbed % BLOOM_NH_SEGMENT;
		size_t taken = min(len, BLOOM_NH_SEGMENT - at);

		/* A full segment is joined only now that the key is known to go on. */
		if (!at && pieces->nh.absorbed) {
			pieces->nh.joined = bloom_nh_join(nh, pieces->nh.joined, pieces->nh.sum);
			pieces->nh.sum = nh->zeroes[0];
		}
		pieces->nh.sum = bloom_nh_sum(pieces->nh.sum, nh->words + at / 8, data, taken,
					      NULL);
		pieces->nh.absorbed += taken;
		data += taken;
		len -= taken;
	}
}

/* Absorb the whole blocks, and return how many bytes remain. */
static size_t absorb(struct bloom_pieces *pieces, const u8 *data, size_t len)
{
	switch (pieces->hasher->kind) {
	case BLOOM_HASH_JHASH:
		return absorb_jhash(pieces, data, len);
	case BLOOM_HASH_SIPHASH:
		return absorb_siphash(pieces, data, len);
	case BLOOM_HASH_NH:
		add_to_nh(pieces, data, len - len % BLOOM_NH_BLOCK);
		return len % BLOOM_NH_BLOCK;
	}
	return 0;
}

void bloom_pieces_update(struct bloom_pieces *pieces, const void *data, size_t len)
{
	static const u8 block_bytes[] = {
		[BLOOM_HASH_JHASH] = BLOOM_JHASH_BLOCK,
		[BLOOM_HASH_SIPHASH] = BLOOM_SIP_BLOCK,
		[BLOOM_HASH_NH] = BLOOM_NH_BLOCK,
	};
	size_t block = block_bytes[pieces->hasher->kind];
	const u8 *bytes = data;

	if (!len)
		return;
	pieces->len += len;
	if (pieces->pending_len) {
		size_t taken = min(len, block - pieces->pending_len);

		memcpy(pieces->pending + pieces->pending_len, bytes, taken);
		pieces->pending_len += taken;
		if (pieces->pending_len < block)
			return;
		absorb(pieces, pieces->pending, block);
		bytes += taken;
		len -= taken;
	}
	pieces->pending_len = absorb(pieces, bytes, len);
	memcpy(pieces->pending, bytes + len - pieces->pending_len, pieces->pending_len);
}

static u64 finish_nh(struct bloom_pieces pieces)
{
	const struct bloom_nh *nh = &pieces.hasher->nh;

	add_to_nh(&pieces, pieces.pending, pieces.pending_len);
	if (pieces.nh.absorbed <= BLOOM_NH_SEGMENT)
		return bloom_nh_final(pieces.nh.sum, pieces.nh.absorbed);
	return bloom_nh_final_long(nh, bloom_nh_join(nh, pieces.nh.joined, pieces.nh.sum),
				   pieces.nh.absorbed);
}

u64 bloom_pieces_final(const struct bloom_pieces *pieces)
{
	struct bloom_pair tail = bloom_load_pair(pieces->pending, pieces->pending_len, NULL);

	switch (pieces->hasher->kind) {
	case BLOOM_HASH_JHASH:
		return bloom_jhash_final(pieces->jhash, tail, pieces->len);
	case BLOOM_HASH_SIPHASH:
		return bloom_sip_final(pieces->sip, tail.low, pieces->len);
	case BLOOM_HASH_NH:
		return finish_nh(*pieces);
	}
	return 0;
}
