// SPDX-License-Identifier: GPL-2.0
/*
 * Hashing a key that comes in pieces. Each absorb function works on a copy of the
 * state, because the data could alias it, which would keep it out of registers.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "digest.h"

void bloom_digest_init(struct bloom_digest *digest, const struct bloom_hasher *hasher)
{
	*digest = (struct bloom_digest){ .hasher = hasher };
	switch (hasher->kind) {
	case BLOOM_HASH_JHASH:
		digest->jhash = hasher->jhash;
		break;
	case BLOOM_HASH_SIPHASH:
		digest->sip = bloom_sip_start(&hasher->siphash);
		break;
	case BLOOM_HASH_NH:
		digest->nh.sum = hasher->nh.zeroes[0];
		break;
	}
}

static size_t absorb_jhash(struct bloom_digest *digest, const u8 *data, size_t len)
{
	struct bloom_jhash s = digest->jhash;

	for (; len >= BLOOM_JHASH_BLOCK; len -= BLOOM_JHASH_BLOCK, data += BLOOM_JHASH_BLOCK)
		bloom_jhash_block(&s, data, NULL);
	digest->jhash = s;
	return len;
}

static size_t absorb_siphash(struct bloom_digest *digest, const u8 *data, size_t len)
{
	struct bloom_sip s = digest->sip;

	for (; len >= BLOOM_SIP_BLOCK; len -= BLOOM_SIP_BLOCK, data += BLOOM_SIP_BLOCK)
		bloom_sip_block(&s, get_unaligned_le64(data));
	digest->sip = s;
	return len;
}

/* @len is a whole number of blocks, but for the key's last bytes. */
static void add_to_nh(struct bloom_digest *digest, const u8 *data, size_t len)
{
	const struct bloom_nh *nh = &digest->hasher->nh;

	while (len) {
		size_t at = digest->nh.absorbed % BLOOM_NH_CHUNK;
		size_t taken = min(len, BLOOM_NH_CHUNK - at);

		/* A full chunk is joined only now that the key is known to go on. */
		if (!at && digest->nh.absorbed) {
			digest->nh.joined = bloom_nh_join(nh, digest->nh.joined, digest->nh.sum);
			digest->nh.sum = nh->zeroes[0];
		}
		digest->nh.sum = bloom_nh_sum(digest->nh.sum, nh->words + at / 8, data, taken,
					      NULL);
		digest->nh.absorbed += taken;
		data += taken;
		len -= taken;
	}
}

/* Absorb the whole blocks, and return how many bytes remain. */
static size_t absorb(struct bloom_digest *digest, const u8 *data, size_t len)
{
	switch (digest->hasher->kind) {
	case BLOOM_HASH_JHASH:
		return absorb_jhash(digest, data, len);
	case BLOOM_HASH_SIPHASH:
		return absorb_siphash(digest, data, len);
	case BLOOM_HASH_NH:
		add_to_nh(digest, data, len - len % BLOOM_NH_BLOCK);
		return len % BLOOM_NH_BLOCK;
	}
	return 0;
}

void bloom_digest_update(struct bloom_digest *digest, const void *data, size_t len)
{
	static const u8 block_bytes[] = {
		[BLOOM_HASH_JHASH] = BLOOM_JHASH_BLOCK,
		[BLOOM_HASH_SIPHASH] = BLOOM_SIP_BLOCK,
		[BLOOM_HASH_NH] = BLOOM_NH_BLOCK,
	};
	size_t block = block_bytes[digest->hasher->kind];
	const u8 *bytes = data;

	if (!len)
		return;
	digest->len += len;
	if (digest->pending_len) {
		size_t taken = min(len, block - digest->pending_len);

		memcpy(digest->pending + digest->pending_len, bytes, taken);
		digest->pending_len += taken;
		if (digest->pending_len < block)
			return;
		absorb(digest, digest->pending, block);
		bytes += taken;
		len -= taken;
	}
	digest->pending_len = absorb(digest, bytes, len);
	memcpy(digest->pending, bytes + len - digest->pending_len, digest->pending_len);
}

static u64 finish_nh(struct bloom_digest digest)
{
	const struct bloom_nh *nh = &digest.hasher->nh;

	add_to_nh(&digest, digest.pending, digest.pending_len);
	if (digest.nh.absorbed <= BLOOM_NH_CHUNK)
		return bloom_nh_final(digest.nh.sum, digest.nh.absorbed);
	return bloom_nh_final_long(nh, bloom_nh_join(nh, digest.nh.joined, digest.nh.sum),
				   digest.nh.absorbed);
}

u64 bloom_digest_final(const struct bloom_digest *digest)
{
	struct bloom_pair tail = bloom_load_pair(digest->pending, digest->pending_len, NULL);

	switch (digest->hasher->kind) {
	case BLOOM_HASH_JHASH:
		return bloom_jhash_final(digest->jhash, tail, digest->len);
	case BLOOM_HASH_SIPHASH:
		return bloom_sip_final(digest->sip, tail.low, digest->len);
	case BLOOM_HASH_NH:
		return finish_nh(*digest);
	}
	return 0;
}
