/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the parts of a filter's definition. */
#ifndef BLOOMCTL_SPEC_H
#define BLOOMCTL_SPEC_H

#include <linux/bloom.h>

/* These exit on a word that they do not know. */
enum bloom_layout parse_layout(const char *text);
enum bloom_hash parse_hash(const char *text);
void parse_key_type(const char *text, struct bloom_key_spec *key);
void parse_seed(const char *text, __u8 seed[BLOOM_SEED_SIZE]);

const char *layout_name(enum bloom_layout layout);
const char *hash_name(enum bloom_hash hash);
/* As --key takes it. Lasts for two calls. */
const char *key_name(const struct bloom_key_spec *key);

/* Exit, naming all that differs, unless the two can be swapped or merged. */
void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs);
void require_mergeable(const struct bloom_spec *ours, const struct bloom_spec *theirs);

#endif
