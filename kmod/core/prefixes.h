/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One wrong answer about a short prefix would match a whole /16 or /8. So a net filter also
 * has a bit for each such prefix, and finds it only if that bit is set. The bits are for
 * IPv6 /8, IPv4 /8, IPv6 /16 and IPv4 /16, in that order. Snapshots hold them.
 */
#ifndef BLOOM_PREFIXES_H
#define BLOOM_PREFIXES_H

#include "core/kind/kind.h"

#define BLOOM_SHORT_PREFIX_WORDS	((2 * 256 + 2 * 65536) / BLOOM_WORD_BITS)

int __bloom_check_prefix(const struct bloom_storage *storage, enum bloom_op op,
			 const struct bloom_net_key *key, int answer);

/* Call this with the kind's @answer for every key. It returns the answer to give. */
static __always_inline int bloom_check_prefix(const struct bloom_storage *storage,
					      enum bloom_op op, const void *key, size_t len,
					      int answer)
{
	if (likely(len != sizeof(struct bloom_net_key) || !storage->short_prefixes))
		return answer;
	return __bloom_check_prefix(storage, op, key, answer);
}

/* Check the first @done keys of a chunk. @chunk is a copy from before the kind consumed it. */
void bloom_check_prefixes(const struct bloom_storage *storage, const struct bloom_chunk *chunk,
			  u32 done);

/* Whether the filter has a prefix of @address that is not all of it. Runs under rcu_read_lock(). */
bool bloom_holds_wider_prefix(const struct bloom_storage *storage, const u8 *address, bool ipv6);

/* Call this when bits are imported without their table: they may hold any short prefix. */
void bloom_allow_every_prefix(struct bloom_storage *storage);

#endif
