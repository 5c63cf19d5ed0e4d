// SPDX-License-Identifier: GPL-2.0
/* The options that define a filter. */
#include "definition.h"
#include "lib/text/explain.h"
#include "message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"

#define MAX_BITS_PER_KEY	1000000

const struct option_entry definition_options[] = {
	{ OPTION_CAPACITY, "capacity", "KEYS", "distinct keys to hold, as in 5000, 200k, 10M or 1e7" },
	{ OPTION_RATE, "rate", "RATE", "false positives at capacity, from 1e-9 (default) to 0.5 or 50%" },
	{ OPTION_KIND, "kind", "KIND", "growing (default with no window), which needs no -n; bits, of a"
	  HELP_INDENT "fixed size; or slots, which remove keys and keep tight windows" },
	{ OPTION_BITS_PER_KEY, "bits-per-key", "B", "size by memory instead of by error rate" },
	{ OPTION_BITS, "bits", "M", "size of the bit array, rounded up to whole words" },
	{ OPTION_HASHES, "hashes", "K", "bits that one key sets, up to 64" },
	{ OPTION_KEY, "key", "TYPE", "text (default), hex, u32, u64, ip, net, flow, biflow,"
	  HELP_INDENT "packet or payload[:OFFSET:LENGTH]" },
	{ OPTION_VLAN, "vlan", NULL, "keep VLANs apart, and with --inner tunnels too" },
	{ OPTION_INNER, "inner", NULL, "take tunnels off first, for packet, flow and biflow keys" },
	{ OPTION_ACROSS_NAT, "across-nat", NULL, "leave addresses and ports out of a packet key" },
	{ OPTION_IGNORE, "ignore", "FIELDS", "leave fields out of a packet key, by Wireshark's names, as in"
	  HELP_INDENT "tcp.options,tcp.seq,tcp.ack,ip.id,ip.src,udp.port" },
	{ OPTION_LAYOUT, "layout", "LAYOUT", "blocked (default), or classic: smaller and slower" },
	{ OPTION_HASH, "hash", "HASH", "jhash, nh (the fastest), or siphash for keys an adversary picks" },
	{ OPTION_SEED, "seed", "HEX", "up to 32 hex digits (default: random)" },
	{ OPTION_WINDOW, "window", "TIME", "forget keys after this. Bits take 10ms to 24h, and up to twice"
	  HELP_INDENT "as long; slots 50us to 30d, and up to an eighth longer" },
	{ OPTION_REFRESH, "refresh", NULL, "seeing a key again restarts its window" },
	{}
};

const char *take_definition_option(int code, const char *value, struct definition *definition)
{
	struct kbloom_definition *wanted = &definition->wanted;
	const char *error = NULL;
	__u64 number = 0;
	__u8 word = 0;

	switch (code) {
	case OPTION_CAPACITY:
		error = parse_count("-n", value, BLOOM_MAX_CAPACITY, &number);
		wanted->capacity = number;
		break;
	case OPTION_RATE:
		error = parse_rate("-p", value, &number);
		wanted->rate = (double)number / BLOOM_RATE_ONE;
		break;
	case OPTION_KIND:
		error = parse_kind(value, &word);
		wanted->kind = KBLOOM_BITS + word;
		break;
	case OPTION_BITS_PER_KEY:
		error = parse_thousandths("--bits-per-key", value, MAX_BITS_PER_KEY, &number);
		wanted->bits_per_key = number / 1000.0;
		break;
	case OPTION_BITS:
		error = parse_count("--bits", value, BLOOM_MAX_BITS, &number);
		wanted->bits = number;
		break;
	case OPTION_HASHES:
		error = parse_count("--hashes", value, BLOOM_MAX_HASHES, &number);
		wanted->hashes = number;
		break;
	case OPTION_KEY:
		error = parse_key_type(value, &wanted->key);
		definition->key_given = true;
		break;
	case OPTION_VLAN:
		wanted->key.flags |= BLOOM_KEY_F_VLAN;
		break;
	case OPTION_INNER:
		definition->inner = true;
		break;
	case OPTION_ACROSS_NAT:
		definition->across_nat = true;
		break;
	case OPTION_IGNORE:
		error = parse_ignored(value, &definition->ignore);
		break;
	case OPTION_LAYOUT:
		error = parse_layout(value, &word);
		wanted->layout = word;
		break;
	case OPTION_HASH:
		error = parse_hash(value, &word);
		wanted->hash = KBLOOM_JHASH + word;
		break;
	case OPTION_SEED:
		error = parse_seed(value, wanted->seed);
		wanted->flags |= BLOOM_SPEC_F_SEED;
		break;
	case OPTION_WINDOW:
		error = parse_duration("--window", value, &number);
		wanted->window_ns = number;
		break;
	case OPTION_REFRESH:
		wanted->flags |= BLOOM_SPEC_F_REFRESH;
		break;
	default:
		return NULL;
	}
	definition->given = true;
	return error;
}

/* --inner and --across-nat make another key type of the one that --key names. */
static const char *choose_key_type(const struct definition *definition, struct bloom_key_spec *key)
{
	struct kbloom_key_traits traits;
	__u8 type;

	for (type = 0; !kbloom_key_traits(type, &traits); type++) {
		if (traits.base == key->type && traits.inner == definition->inner &&
		    traits.across_nat == definition->across_nat) {
			key->type = type;
			return NULL;
		}
	}
	return definition->across_nat ? "--across-nat needs --key packet" :
					"--inner needs --key packet, flow or biflow";
}

const char *finish_definition(const struct definition *definition, struct kbloom_definition *finished)
{
	*finished = definition->wanted;
	finished->key.ignore |= definition->ignore;
	return choose_key_type(definition, &finished->key) ?: explain_definition(finished);
}
