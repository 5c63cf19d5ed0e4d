/* SPDX-License-Identifier: GPL-2.0 */
/* The options that define a filter. */
#ifndef BLOOM_LIB_DEFINITION_H
#define BLOOM_LIB_DEFINITION_H

#include <linux/bloom.h>
#include <stdbool.h>

#include "options.h"

enum definition_option {
	OPTION_CAPACITY = 'n',
	OPTION_RATE = 'p',
	OPTION_BITS_PER_KEY = LONG_ONLY,
	OPTION_KIND,
	OPTION_BITS,
	OPTION_HASHES,
	OPTION_KEY,
	OPTION_VLAN,
	OPTION_INNER,
	OPTION_ACROSS_NAT,
	OPTION_LAYOUT,
	OPTION_HASH,
	OPTION_SEED,
	OPTION_WINDOW,
	OPTION_REFRESH,
	FIRST_OWN_OPTION	/* a tool's own long options start here */
};

struct definition {
	struct bloom_spec spec;
	bool given;		/* any of the options */
	bool hash_given, key_given, kind_given, inner, across_nat;
};

extern const struct option_entry definition_options[];

/* These return NULL or a message. An option of another table changes nothing. */
const char *take_definition_option(int code, const char *value, struct definition *definition);
/*
 * Make the spec, if the options are complete and make sense together. It chooses the
 * kind and the hash unless they are marked as given, and the rate if nothing sets the size.
 */
const char *finish_definition(const struct definition *definition, struct bloom_spec *spec);

/* The kind that suits the rest of @spec. */
enum bloom_kind default_kind(const struct bloom_spec *spec);

static inline enum bloom_hash default_hash(enum bloom_kind kind)
{
	return kind == BLOOM_KIND_BITS ? BLOOM_HASH_JHASH : BLOOM_HASH_NH;
}

/* Whether test-and-add on it ends by taking every key for seen. */
static inline bool fills_up_for_good(const struct bloom_spec *spec)
{
	return spec->kind == BLOOM_KIND_BITS && !spec->window_ns;
}

#endif
