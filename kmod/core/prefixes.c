// SPDX-License-Identifier: GPL-2.0
/* A net filter's exact table of short prefixes. */
#include "prefixes.h"

/* The number of the prefix's bit, or -1 if it is not short. */
static int bit_of(const struct bloom_net_key *key)
{
	static const u8 ipv4_mapped[12] = { [10] = 0xff, [11] = 0xff };
	const u8 *address = key->address;

	if (key->bytes == 1)
		return address[0];
	if (key->bytes == 2)
		return 512 + get_unaligned_be16(address);
	if ((key->bytes != 13 && key->bytes != 14) || memcmp(address, ipv4_mapped, 12))
		return -1;
	if (key->bytes == 13)
		return 256 + address[12];
	return 512 + 65536 + get_unaligned_be16(address + 12);
}

int __bloom_check_prefix(const struct bloom_storage *storage, enum bloom_op op,
			 const struct bloom_net_key *key, int answer)
{
	int bit = bit_of(key);
	atomic64_t *word;

	if (bit < 0 || answer < 0)
		return answer;
	word = &storage->short_prefixes[bit / BLOOM_WORD_BITS];
	if (!bloom_op_adds(op))
		return answer && atomic64_read(word) & BIT_ULL(bit % BLOOM_WORD_BITS);
	bloom_word_or(word, BIT_ULL(bit % BLOOM_WORD_BITS));
	return answer;
}

void bloom_check_prefixes(const struct bloom_storage *storage, const struct bloom_chunk *chunk,
			  u32 done)
{
	const u8 *key = chunk->data;
	u32 i;

	for (i = 0; i < done; i++) {
		u32 len = chunk->lengths ? chunk->lengths[i] : chunk->width;

		chunk->results[i] = bloom_check_prefix(storage, chunk->op, key, len,
						       chunk->results[i]);
		key += len;
	}
}

void bloom_allow_every_prefix(struct bloom_storage *storage)
{
	u32 i;

	for (i = 0; i < BLOOM_SHORT_PREFIX_WORDS; i++)
		bloom_word_or(&storage->short_prefixes[i], U64_MAX);
}
