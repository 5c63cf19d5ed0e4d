// SPDX-License-Identifier: GPL-2.0
/* The options that define a filter. */
#include "../../kmod/core/key_types.h"
#include "definition.h"
#include "message.h"
#include "spelling.h"
#include "units.h"

#define MAX_BITS_PER_KEY	1000000
#define FIRST_CAPACITY		100000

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
	{ OPTION_LAYOUT, "layout", "LAYOUT", "blocked (default), or classic: smaller and slower" },
	{ OPTION_HASH, "hash", "HASH", "jhash, nh (the fastest), or siphash for keys an adversary picks" },
	{ OPTION_SEED, "seed", "HEX", "up to 32 hex digits (default: random)" },
	{ OPTION_WINDOW, "window", "TIME", "forget keys after this. Bits take 10ms to 24h, and up to twice"
	  HELP_INDENT "as long; slots 1ms to 30d, and up to an eighth longer" },
	{ OPTION_REFRESH, "refresh", NULL, "seeing a key again restarts its window" },
	{}
};

const char *take_definition_option(int code, const char *value, struct definition *definition)
{
	struct bloom_spec *spec = &definition->spec;
	const char *error = NULL;
	__u64 number = 0;

	switch (code) {
	case OPTION_CAPACITY:
		error = parse_count("-n", value, BLOOM_MAX_CAPACITY, &spec->capacity);
		break;
	case OPTION_RATE:
		error = parse_rate("-p", value, &spec->fp_rate);
		break;
	case OPTION_KIND:
		error = parse_kind(value, &spec->kind);
		definition->kind_given = true;
		break;
	case OPTION_BITS_PER_KEY:
		error = parse_thousandths("--bits-per-key", value, MAX_BITS_PER_KEY, &number);
		spec->millibits_per_key = number;
		break;
	case OPTION_BITS:
		error = parse_count("--bits", value, BLOOM_MAX_BITS, &spec->bits);
		break;
	case OPTION_HASHES:
		error = parse_count("--hashes", value, BLOOM_MAX_HASHES, &number);
		spec->hashes = number;
		break;
	case OPTION_KEY:
		error = parse_key_type(value, &spec->key);
		definition->key_given = true;
		break;
	case OPTION_VLAN:
		spec->key.flags |= BLOOM_KEY_F_VLAN;
		break;
	case OPTION_INNER:
		definition->inner = true;
		break;
	case OPTION_ACROSS_NAT:
		definition->across_nat = true;
		break;
	case OPTION_LAYOUT:
		error = parse_layout(value, &spec->layout);
		break;
	case OPTION_HASH:
		error = parse_hash(value, &spec->hash);
		definition->hash_given = true;
		break;
	case OPTION_SEED:
		error = parse_seed(value, spec->seed);
		spec->flags |= BLOOM_SPEC_F_SEED;
		break;
	case OPTION_WINDOW:
		error = parse_duration("--window", value, &spec->window_ns);
		break;
	case OPTION_REFRESH:
		spec->flags |= BLOOM_SPEC_F_REFRESH;
		break;
	default:
		return NULL;
	}
	definition->given = true;
	return error;
}

static __u64 lowest_rate(const struct bloom_spec *spec)
{
	return spec->kind == BLOOM_KIND_SLOTS && spec->window_ns ? BLOOM_SLOTS_WINDOW_RATE : BLOOM_MIN_RATE;
}

static bool bits_keep_window(__u64 window_ns)
{
	return window_ns >= BLOOM_MIN_WINDOW_NS && window_ns <= BLOOM_MAX_WINDOW_NS;
}

static const char *check_bits(const struct bloom_spec *spec)
{
	__u32 hashes = spec->hashes;

	if (spec->window_ns && !bits_keep_window(spec->window_ns))
		return problem("--window: %s is out of range; give 10ms to 24h, or with --kind slots 1ms to 30d",
			       format_duration(spec->window_ns));
	if (spec->layout == BLOOM_LAYOUT_BUCKETS)
		return "--layout buckets needs --kind slots";
	if (!!spec->fp_rate + !!spec->millibits_per_key + !!spec->bits > 1)
		return "-p, --bits-per-key and --bits each set the size; give only one";
	if (spec->bits && !hashes)
		return "--bits needs --hashes";
	if (hashes && !spec->bits && !spec->millibits_per_key)
		return "--hashes needs --bits or --bits-per-key; with an error rate it is chosen for you";
	if (spec->layout == BLOOM_LAYOUT_BLOCKED && hashes != 2 && hashes != 4 && hashes % 8)
		return "the blocked layout takes 2, 4 or a multiple of 8 hashes; or use --layout classic";
	return NULL;
}

static const char *check_slots(const struct bloom_spec *spec)
{
	if (spec->key.type == BLOOM_KEY_NET)
		return "--key net needs --kind bits or growing: prefixes overlap, so slots could not remove them";
	if (spec->window_ns && (spec->window_ns < BLOOM_SLOTS_MIN_WINDOW_NS ||
				spec->window_ns > BLOOM_SLOTS_MAX_WINDOW_NS))
		return problem("--window: %s is out of range; give 1ms to 30d",
			       format_duration(spec->window_ns));
	if (spec->bits || spec->millibits_per_key || spec->hashes ||
	    (spec->layout && spec->layout != BLOOM_LAYOUT_BUCKETS))
		return "slots are sized by -n alone; --bits, --bits-per-key, --hashes and --layout are for --kind bits";
	if (spec->fp_rate && spec->fp_rate < lowest_rate(spec))
		return problem("-p: the lowest error rate of slots with a window is %s; ask for that or more, or use --kind bits",
			       format_rate(lowest_rate(spec)));
	return NULL;
}

static const char *check_growing(const struct bloom_spec *spec)
{
	if (spec->window_ns)
		return "a growing filter never forgets, so it takes no --window; use --kind slots or bits";
	if (spec->bits || spec->millibits_per_key || spec->hashes || spec->layout > BLOOM_LAYOUT_BLOCKED)
		return "a growing filter is sized by -n and -p alone; --bits, --bits-per-key, --hashes and --layout are for --kind bits";
	return NULL;
}

/* --inner and --across-nat make another key type of the one that --key names. */
static const char *choose_key_type(const struct definition *definition, struct bloom_key_spec *key)
{
	const struct bloom_key_traits *traits;
	__u8 type;

	for (type = 0; (traits = bloom_key_traits(type)); type++) {
		if (traits->base == key->type && traits->inner == definition->inner &&
		    traits->across_nat == definition->across_nat) {
			key->type = type;
			return NULL;
		}
	}
	return definition->across_nat ? "--across-nat needs --key packet" :
					"--inner needs --key packet, flow or biflow";
}

enum bloom_kind default_kind(const struct bloom_spec *spec)
{
	if (spec->layout == BLOOM_LAYOUT_BUCKETS)
		return BLOOM_KIND_SLOTS;
	if (spec->layout || spec->bits || spec->millibits_per_key || spec->hashes)
		return BLOOM_KIND_BITS;
	if (!spec->window_ns)
		return BLOOM_KIND_GROWING;
	if (spec->key.type == BLOOM_KEY_NET)
		return BLOOM_KIND_BITS;
	if ((spec->fp_rate ?: BLOOM_DEFAULT_RATE) >= BLOOM_SLOTS_WINDOW_RATE)
		return BLOOM_KIND_SLOTS;
	return bits_keep_window(spec->window_ns) ? BLOOM_KIND_BITS : BLOOM_KIND_SLOTS;
}

static const char *check_kind(const struct bloom_spec *spec)
{
	switch ((enum bloom_kind)spec->kind) {
	case BLOOM_KIND_BITS:
		return check_bits(spec);
	case BLOOM_KIND_SLOTS:
		return check_slots(spec);
	case BLOOM_KIND_GROWING:
		return check_growing(spec);
	}
	return "the kind is unknown";
}

const char *finish_definition(const struct definition *definition, struct bloom_spec *spec)
{
	const char *error;

	*spec = definition->spec;
	error = choose_key_type(definition, &spec->key);
	if (error)
		return error;
	if (!definition->kind_given)
		spec->kind = default_kind(spec);
	if (!definition->hash_given)
		spec->hash = default_hash(spec->kind);
	if (!spec->fp_rate && !spec->bits && !spec->millibits_per_key)
		spec->fp_rate = lowest_rate(spec);
	if (spec->kind == BLOOM_KIND_GROWING && !spec->capacity)
		spec->capacity = FIRST_CAPACITY;
	if (!spec->bits && !spec->capacity)
		return "give the number of distinct keys with -n CAPACITY";
	if (spec->flags & BLOOM_SPEC_F_REFRESH && !spec->window_ns)
		return "--refresh needs --window";
	if (!bloom_key_spec_is_valid(&spec->key))
		return "--vlan needs --key packet, --key payload or --inner";
	return check_kind(spec);
}
