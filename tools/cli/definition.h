/* SPDX-License-Identifier: GPL-2.0 */
/* The options that define a filter. */
#ifndef BLOOM_CLI_DEFINITION_H
#define BLOOM_CLI_DEFINITION_H

#include "lib/fullness.h"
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
	OPTION_IGNORE,
	OPTION_LAYOUT,
	OPTION_HASH,
	OPTION_SEED,
	OPTION_WINDOW,
	OPTION_REFRESH,
	FIRST_OWN_OPTION	/* a tool's own long options start here */
};

struct definition {
	struct kbloom_definition wanted;	/* its key type is still as --key names it */
	bool given;				/* any of the options */
	bool key_given, inner, across_nat;
	__u16 ignore;				/* BLOOM_IGNORE_* */
};

extern const struct option_entry definition_options[], tuning_options[], packet_options[];

/* These return NULL or a message. @context is a struct definition. */
const char *take_definition_option(int code, const char *value, void *context);
/* Make what kbloom_create() takes, if the options are complete and make sense together. */
const char *finish_definition(const struct definition *definition, struct kbloom_definition *finished);

#endif
