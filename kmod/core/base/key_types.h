/* SPDX-License-Identifier: GPL-2.0 */
/* What each key type is like. */
#ifndef BLOOM_BASE_KEY_TYPES_H
#define BLOOM_BASE_KEY_TYPES_H

#include "base.h"

/* The part of a packet that a key is made from. */
enum bloom_key_source {
	BLOOM_FROM_NO_PACKET,
	BLOOM_FROM_ONE_ADDRESS,		/* the caller says which */
	BLOOM_FROM_WHOLE_PACKET,
};

/**
 * struct bloom_key_traits - the properties of a key type
 * @name: as bloomctl's --key takes it
 * @base: the type that this is a variant of, if @inner or @across_nat is set; else itself
 * @inner: the key is made from the innermost packet of any tunnels
 * @across_nat: the key leaves out the fields that a NAT changes
 * @width: bytes in every key, or 0 if that varies
 * @source: an &enum bloom_key_source
 * @known_flags: the BLOOM_KEY_F_* that it takes
 * @takes_range: it takes an offset and a length
 * @prefixes: an address is looked up under each of its prefixes
 */
struct bloom_key_traits {
	const char *name;
	__u8 base;
	bool inner;
	bool across_nat;
	__u8 width;
	__u8 source;
	__u8 known_flags;
	bool takes_range;
	bool prefixes;
};

/* NULL if there is no such type. */
const struct bloom_key_traits *bloom_key_traits(__u8 type);

#define BLOOM_IGNORE_KNOWN	(2 * BLOOM_IGNORE_TCP_OPTIONS - 1)

/* All the BLOOM_IGNORE_* fields that a key with these traits leaves out. */
static inline __u16 bloom_ignored_fields(const struct bloom_key_traits *traits,
					 const struct bloom_key_spec *key)
{
	return key->ignore | (traits->across_nat ? BLOOM_IGNORE_NAT : 0);
}

/* Rewrite a valid @key in the one form that all specs of the same keys share. */
void bloom_normalise_key(struct bloom_key_spec *key);

/* The most keys that one lookup tries. @key is valid. */
static inline __u32 bloom_key_tries(const struct bloom_key_spec *key)
{
	return bloom_key_traits(key->type)->prefixes ? 16 : 1;
}

/* Whether BLOOM_PACKET_F_* @flags say how to make a key of this type from a packet. */
static inline bool bloom_packet_flags_suit(const struct bloom_key_traits *traits, __u32 flags)
{
	if (traits->source == BLOOM_FROM_ONE_ADDRESS)
		return flags == BLOOM_PACKET_F_SRC || flags == BLOOM_PACKET_F_DST;
	return traits->source == BLOOM_FROM_WHOLE_PACKET && !flags;
}

#endif
