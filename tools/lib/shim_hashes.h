/* SPDX-License-Identifier: GPL-2.0 */
/* The rounds of lookup3 and of SipHash, under the names that the kernel's headers give them. */
#ifndef BLOOM_SHIM_HASHES_H
#define BLOOM_SHIM_HASHES_H

/* These work on vectors too, where rol32() is defined for them. */
#define JHASH_MIX_STEP(x, y, z, bits)	({ x = (x - (y)) ^ rol32(y, bits); y += z; })
#define JHASH_FINAL_STEP(x, y, bits)	({ x = (x ^ (y)) - rol32(y, bits); })

#define __jhash_mix(a, b, c) ({		\
	JHASH_MIX_STEP(a, c, b, 4);	\
	JHASH_MIX_STEP(b, a, c, 6);	\
	JHASH_MIX_STEP(c, b, a, 8);	\
	JHASH_MIX_STEP(a, c, b, 16);	\
	JHASH_MIX_STEP(b, a, c, 19);	\
	JHASH_MIX_STEP(c, b, a, 4);	\
})

#define __jhash_final(a, b, c) ({	\
	JHASH_FINAL_STEP(c, b, 14);	\
	JHASH_FINAL_STEP(a, c, 11);	\
	JHASH_FINAL_STEP(b, a, 25);	\
	JHASH_FINAL_STEP(c, b, 16);	\
	JHASH_FINAL_STEP(a, c, 4);	\
	JHASH_FINAL_STEP(b, a, 14);	\
	JHASH_FINAL_STEP(c, b, 24);	\
})

typedef struct {
	u64 key[2];
} siphash_key_t;

/* In ASCII: "somepseudorandomlygeneratedbytes". */
#define SIPHASH_CONST_0	0x736f6d6570736575ULL
#define SIPHASH_CONST_1	0x646f72616e646f6dULL
#define SIPHASH_CONST_2	0x6c7967656e657261ULL
#define SIPHASH_CONST_3	0x7465646279746573ULL

#define SIPHASH_STEP(sum, word, bits)	({ sum += word; word = rol64(word, bits) ^ (sum); })

#define SIPHASH_PERMUTATION(v0, v1, v2, v3) ({	\
	SIPHASH_STEP(v0, v1, 13);		\
	SIPHASH_STEP(v2, v3, 16);		\
	v0 = rol64(v0, 32);			\
	SIPHASH_STEP(v0, v3, 21);		\
	SIPHASH_STEP(v2, v1, 17);		\
	v2 = rol64(v2, 32);			\
})

#endif
