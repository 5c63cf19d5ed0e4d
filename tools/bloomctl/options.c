// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "options.h"
#include "spec.h"
#include "units.h"

#define SHORT_OPTIONS		":n:p:vcqzh"
#define MAX_FIELD		1000
#define MAX_BITS_PER_KEY	1000000

static const struct {
	char code;
	const char *name, *value, *help;
} table[] = {
	{ 'n', "capacity", "KEYS", "distinct keys to hold, as in 5000, 200k, 10M or 1e7" },
	{ 'p', "rate", "RATE", "false positives at capacity, from 1e-9 to 0.5 (or 50%)" },
	{ 'B', "bits-per-key", "B", "size by memory instead of by error rate" },
	{ 'M', "bits", "M", "size of the bit array, rounded up to whole words" },
	{ 'K', "hashes", "K", "bits that one key sets, up to 64" },
	{ 'k', "key", "TYPE", "text (default), hex, u32, u64, ip, flow, biflow, packet,\n"
			      "\t\t\t  or payload[:OFFSET:LENGTH]" },
	{ 'V', "vlan", NULL, "keep VLANs apart, for packet and payload keys" },
	{ 'L', "layout", "LAYOUT", "blocked (default), or classic: smaller and slower" },
	{ 'H', "hash", "HASH", "jhash (default), or siphash for keys an adversary picks" },
	{ 'S', "seed", "HEX", "up to 32 hex digits (default: random)" },
	{ 'w', "window", "TIME", "forget keys after one to two times this: 10ms to 24h" },
	{ 'R', "refresh", NULL, "seeing a key again restarts its window" },
	{ 'l', "like", "OTHER", "copy a filter's definition and seed, so the two can merge" },
	{ 'v', "invert", NULL, "print the keys that are absent instead" },
	{ 'c', "count", NULL, "print only how many" },
	{ 'q', "quiet", NULL, "print nothing, and stop at the first" },
	{ 'f', "field", "N", "take the key from column N, blank- or comma-separated" },
	{ 'z', "zero", NULL, "records end with NUL, and text is taken exactly" },
	{ 'j', "json", NULL, "print JSON" },
	{ 'F', "file", "FILE", "a snapshot; - for standard input" },
	{ 'r', "replace", NULL, "if NAME exists, change its contents under its users" },
	{ 'h', "help", NULL, "print this" },
};

static void take(int code, const char *value, struct options *options)
{
	struct bloom_spec *spec = &options->spec;

	switch (code) {
	case 'n':
		spec->capacity = parse_count("-n", value, BLOOM_MAX_CAPACITY);
		break;
	case 'p':
		spec->fp_rate = parse_rate("-p", value);
		break;
	case 'B':
		spec->millibits_per_key = parse_thousandths("--bits-per-key", value,
							    MAX_BITS_PER_KEY);
		break;
	case 'M':
		spec->bits = parse_count("--bits", value, BLOOM_MAX_BITS);
		break;
	case 'K':
		spec->hashes = parse_count("--hashes", value, BLOOM_MAX_HASHES);
		break;
	case 'k':
		parse_key_type(value, &spec->key);
		break;
	case 'V':
		spec->key.flags |= BLOOM_KEY_F_VLAN;
		break;
	case 'L':
		spec->layout = parse_layout(value);
		break;
	case 'H':
		spec->hash = parse_hash(value);
		break;
	case 'S':
		parse_seed(value, spec->seed);
		spec->flags |= BLOOM_SPEC_F_SEED;
		break;
	case 'w':
		spec->window_ns = parse_window("--window", value);
		break;
	case 'R':
		spec->flags |= BLOOM_SPEC_F_REFRESH;
		break;
	case 'l':
		options->like = value;
		break;
	case 'f':
		options->field = parse_count("--field", value, MAX_FIELD);
		break;
	case 'F':
		options->file = value;
		break;
	}
	options->defines |= !!strchr(DEFINING_OPTIONS, code);
	options->invert |= code == 'v';
	options->count |= code == 'c';
	options->quiet |= code == 'q';
	options->zero |= code == 'z';
	options->json |= code == 'j';
	options->replace |= code == 'r';
	options->help |= code == 'h';
}

static bool is_allowed(int code, const char *allowed)
{
	return code == 'h' || strchr(allowed, code);
}

void parse_options(int argc, char **argv, const char *allowed, struct options *options)
{
	struct option known[ARRAY_SIZE(table) + 1] = {};
	size_t i, count = 0;
	int code;

	for (i = 0; i < ARRAY_SIZE(table); i++)
		if (is_allowed(table[i].code, allowed))
			known[count++] = (struct option){ table[i].name, !!table[i].value, NULL,
							  table[i].code };

	while ((code = getopt_long(argc, argv, SHORT_OPTIONS, known, NULL)) != -1) {
		char letter[] = { '-', code == '?' ? optopt : code, 0 };

		if (code == ':')
			fail("%s needs a value", quote(argv[optind - 1]));
		if (!is_allowed(code, allowed))
			fail("%s takes no option %s; see 'bloomctl %s --help', or put -- before keys",
			     argv[0], quote(strncmp(argv[optind - 1], "--", 2) ? letter :
					    argv[optind - 1]), argv[0]);
		take(code, optarg, options);
	}
	options->args = argv + optind;
	options->arg_count = argc - optind;
}

void print_options(const char *allowed)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(table); i++) {
		int width;

		if (!is_allowed(table[i].code, allowed))
			continue;
		width = printf(strchr(SHORT_OPTIONS, table[i].code) ? "  -%c, " : "      ",
			       table[i].code);
		width += printf("--%s %s", table[i].name, table[i].value ?: "");
		printf("%*s%s\n", 26 - width, "", table[i].help);
	}
}

struct bloom_spec defined_spec(const struct options *options)
{
	const struct bloom_spec *spec = &options->spec;
	__u32 hashes = spec->hashes;

	if (!!spec->fp_rate + !!spec->millibits_per_key + !!spec->bits > 1)
		fail("-p, --bits-per-key and --bits each set the size; give only one");
	if (spec->bits && !hashes)
		fail("--bits needs --hashes");
	if (!spec->bits && !spec->capacity)
		fail("give the number of distinct keys with -n CAPACITY");
	if (hashes && !spec->bits && !spec->millibits_per_key)
		fail("--hashes needs --bits or --bits-per-key; with an error rate it is chosen for you");
	if (spec->layout == BLOOM_LAYOUT_BLOCKED && hashes != 2 && hashes != 4 && hashes % 8)
		fail("the blocked layout takes 2, 4 or a multiple of 8 hashes; or use --layout classic");
	if (spec->flags & BLOOM_SPEC_F_REFRESH && !spec->window_ns)
		fail("--refresh needs --window");
	if (spec->key.flags && spec->key.type != BLOOM_KEY_PACKET &&
	    spec->key.type != BLOOM_KEY_PAYLOAD)
		fail("--vlan needs --key packet or --key payload");
	return *spec;
}
