// SPDX-License-Identifier: GPL-2.0
/* The kernel's SipHash functions, which its headers only declare. */
#include "../../kmod/core/sip.h"

u64 __siphash_unaligned(const void *data, size_t len, const siphash_key_t *key)
{
	return bloom_siphash(key, data, len, NULL);
}

u64 siphash_1u64(const u64 number, const siphash_key_t *key)
{
	__le64 bytes = cpu_to_le64(number);

	return __siphash_unaligned(&bytes, sizeof(bytes), key);
}
