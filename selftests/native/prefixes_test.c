// SPDX-License-Identifier: GPL-2.0
/* A packet's address is found under exactly the prefixes that were added as keys. */
#include <kselftest_harness.h>
#include <linux/bloom_net.h>

#include "filter.h"
#include "selftests/random.h"

TEST(a_prefix_holds_the_addresses_that_start_with_it)
{
	static const enum bloom_hash hashes[] = { BLOOM_HASH_NH, BLOOM_HASH_JHASH, BLOOM_HASH_SIPHASH };
	u64 random = 1;
	u32 round, i;

	for (round = 0; round < 3 * BLOOM_ADDRESS_BYTES; round++) {
		struct bloom_storage *filter = native_create((struct bloom_spec){
			1000, BLOOM_RATE_ONE / 1000000, .hash = hashes[round % 3], .key.type = BLOOM_KEY_NET,
		}, round);
		u8 address[BLOOM_ADDRESS_BYTES], bytes = 1 + round / 3;
		bool is_wider = bytes < BLOOM_ADDRESS_BYTES;
		struct bloom_net_key key;

		random_fill(&random, address, sizeof(address));
		key = bloom_prefix_of(address, bytes);
		native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key));
		__bloom_check_prefix(filter, BLOOM_OP_ADD, &key, 0);
		EXPECT_EQ(is_wider && bytes > 12, bloom_holds_wider_prefix(filter, address, false));
		for (i = 0; i < 8 * BLOOM_ADDRESS_BYTES; i++) {
			address[i / 8] ^= 1 << i % 8;
			EXPECT_EQ(is_wider && i / 8 >= bytes, bloom_holds_wider_prefix(filter, address, true));
			address[i / 8] ^= 1 << i % 8;
		}
		bloom_storage_put(filter);
	}
}

TEST_HARNESS_MAIN
