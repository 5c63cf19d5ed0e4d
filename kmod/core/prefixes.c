// SPDX-License-Identifier: GPL-2.0
/* A net filter's exact table of short prefixes. */
#include <uapi/linux/bloom_net.h>

#include "storage.h"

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
	const struct bloom_chunk keys = *chunk;
	const u8 *key = keys.data;
	u32 i;

	for (i = 0; i < done; i++) {
		u32 len = keys.lengths ? keys.lengths[i] : keys.width;

		/* The table can only turn a yes into a no. */
		if (keys.results[i] || bloom_op_adds(keys.op))
			keys.results[i] = bloom_check_prefix(storage, keys.op, key, len,
							     keys.results[i]);
		key += len;
	}
}

bool bloom_holds_wider_prefix(const struct bloom_storage *storage, const u8 *address, bool ipv6)
{
	u64 first = get_unaligned_le64(address), second = get_unaligned_le64(address + 8);
	struct bloom_net_key key;
	u32 bytes;

	for (bytes = bloom_shortest_prefix(ipv6); bytes < BLOOM_ADDRESS_BYTES; bytes++) {
		u64 mask = BIT_ULL(bytes % 8 * 8) - 1, hash;

		/* The hash loads whole words, and would stall on ones that were stored as bytes. */
		put_unaligned_le64(bytes < 8 ? first & mask : first, key.address);
		put_unaligned_le64(bytes < 8 ? 0 : second & mask, key.address + 8);
		key.bytes = bytes;
		/* The table of short prefixes is cheaper than a hash, so ask it first. */
		if (!__bloom_check_prefix(storage, BLOOM_OP_TEST, &key, true))
			continue;
		hash = storage->hasher.kind == BLOOM_HASH_NH ?
		       bloom_nh(&storage->hasher.nh, (const u8 *)&key, sizeof(key), NULL) :
		       bloom_hash_any(&storage->hasher, &key, sizeof(key));
		if (bloom_storage_apply(storage, BLOOM_OP_TEST, hash))
			return true;
	}
	return false;
}

void bloom_allow_every_prefix(struct bloom_storage *storage)
{
	u32 i;

	for (i = 0; i < BLOOM_SHORT_PREFIX_WORDS; i++)
		bloom_word_or(&storage->short_prefixes[i], U64_MAX);
}
