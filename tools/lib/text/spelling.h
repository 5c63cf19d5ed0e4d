/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the parts of a filter's definition. */
#ifndef KBLOOM_SPELLING_H
#define KBLOOM_SPELLING_H

#include <kbloom.h>

/* These give the numbers of <linux/bloom.h>, and return NULL or a message. */
const char *parse_kind(const char *text, __u8 *kind);
const char *parse_layout(const char *text, __u8 *layout);
const char *parse_hash(const char *text, __u8 *hash);
const char *parse_key_type(const char *text, struct bloom_key_spec *key);
/* Adds the fields of a comma-separated list to @fields. */
const char *parse_ignored(const char *text, __u16 *fields);
const char *parse_seed(const char *text, __u8 seed[BLOOM_SEED_SIZE]);

const char *kind_name(__u8 kind);
const char *layout_name(__u8 layout);
const char *hash_name(__u8 hash);
/* Never NULL, even for the type of a newer module. */
const struct kbloom_key_traits *key_traits(const struct bloom_key_spec *key);
/* As --key takes it. Lasts for two calls. */
const char *key_name(const struct bloom_key_spec *key);
/* The names of BLOOM_IGNORE_* @fields, with @separator between them. Lasts for two calls. */
const char *ignored_names(__u16 fields, const char *separator);

static inline bool comes_from_packets(const struct bloom_key_spec *key)
{
	return key_traits(key)->from_address || key_traits(key)->from_packet;
}

#endif
