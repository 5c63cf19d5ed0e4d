// SPDX-License-Identifier: GPL-2.0
/* The options that define a filter. */
#include "definition.h"
#include "lib/text/explain.h"
#include "message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"

#define MAX_BITS_PER_KEY	1000000
#define IGNORABLE_FIELDS							\
	"ip.src ip.dst ip.addr ip.id ipv6.src ipv6.dst ipv6.addr ipv6.flow "	\
	"tcp.srcport tcp.dstport tcp.port tcp.seq tcp.ack tcp.options "		\
	"udp.srcport udp.dstport udp.port sctp.port dccp.port icmp.ident"

const struct option_entry definition_options[] = {
	{ OPTION_CAPACITY, "capacity", "KEYS", "distinct keys to hold, as in 5000, 200k, 10M or 1e7",
	  "With a window, these are the keys of one window.\n"
	  "For a growing filter it is only a hint, and 100k by default." },
	{ OPTION_RATE, "rate", "RATE", "false positives at capacity, from 1e-9 (default) to 0.5 or 50%" },
	{ OPTION_KEY, "key", "TYPE",
	  "the type of keys: text (default), hex, u32, u64, ip, net, flow, biflow, packet or payload[:OFFSET:LENGTH]",
	  "net holds prefixes and ranges, matches any address in one, and does not work with slots or uniq.",
	  "text hex u32 u64 ip net flow biflow packet payload" },
	{ OPTION_WINDOW, "window", "TIME",
	  "forget keys after this. Bits take 10ms to 24h, and may keep a key twice as long; slots take 50us to 30d, and may keep it an eighth longer" },
	{ OPTION_REFRESH, "refresh", NULL, "seeing a key again restarts its window" },
	{ OPTION_KIND, "kind", "KIND",
	  "one of growing (default with no window), which needs no -n; bits, of a fixed size; or slots, which remove keys and keep tight windows",
	  "A growing filter keeps its error rate past its capacity, and bits are the smallest.\n"
	  "The default is bits if a layout or a size in bits is given.\n"
	  "With a window it is slots, or bits for net keys or where slots would be over 8 GiB.\n"
	  "At any load, the error rate of slots is at most 3.8e-9, or 1e-9 with a window.\n"
	  "Without a window they reach the default of 1e-9 with a table twice as large, and keep it up to their capacity.\n"
	  "Within the capacity, fewer than one add in 10 million finds no room.",
	  "bits growing slots" },
	{}
};

const struct option_entry tuning_options[] = {
	{ OPTION_HASH, "hash", "HASH", "use jhash, nh (the fastest), or siphash for keys an adversary picks",
	  "The default is jhash for bits, and nh for the other kinds.\n"
	  "siphash matters if the adversary can see the answers.", "jhash nh siphash" },
	{ OPTION_SEED, "seed", "HEX", "up to 32 hex digits (default: random)" },
	{ OPTION_LAYOUT, "layout", "LAYOUT", "either blocked (default), or classic: smaller and slower",
	  "blocked keeps a key's bits in few cache lines.\n"
	  "The layout is classic with --bits, or if --hashes is not 2, 4 or a multiple of 8.", "blocked classic" },
	{ OPTION_BITS_PER_KEY, "bits-per-key", "B", "size by memory instead of by error rate" },
	{ OPTION_BITS, "bits", "M", "size of the bit array, rounded up to whole words" },
	{ OPTION_HASHES, "hashes", "K", "bits that one key sets, up to 64" },
	{}
};

const struct option_entry packet_options[] = {
	{ OPTION_VLAN, "vlan", NULL, "keep VLANs apart, and with --inner tunnels too",
	  "This is for packet and payload keys, and with --inner for flow and biflow keys too." },
	{ OPTION_INNER, "inner", NULL, "take tunnels off first, for packet, flow and biflow keys" },
	{ OPTION_ACROSS_NAT, "across-nat", NULL, "leave addresses and ports out of a packet key" },
	{ OPTION_IGNORE, "ignore", "FIELDS",
	  "leave fields out of a packet key, by Wireshark's names, as in tcp.options,tcp.seq,ip.id",
	  "The fields are: " IGNORABLE_FIELDS ".", IGNORABLE_FIELDS },
	{}
};

const char *take_definition_option(int code, const char *value, void *context)
{
	struct definition *definition = context;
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
