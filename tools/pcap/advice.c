// SPDX-License-Identifier: GPL-2.0
/* The live filter that a study recommends. */
#include <sys/param.h>

#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "advice.h"
#include "replay.h"

#define HEADROOM	2
#define LEAST_CAPACITY	1000

/* A mirror copies more than one packet in this many. Programs like traceroute make fewer. */
#define FEWEST_COPIES	100

__u64 all_copies(const struct study *study, const struct evidence *evidence)
{
	__u64 most = 0;
	int i;

	for (i = 0; i < study->request->window_count; i++)
		most = MAX(most, evidence->windows[i].copies);
	return most;
}

/* A looser key also drops more packets that only look alike, so it must find clearly more copies. */
static const struct evidence *best_key(const struct study *study)
{
	const struct evidence *best = study->evidence, *other;

	for (other = best + 1; other < study->evidence + study->candidates; other++) {
		__u64 copies = all_copies(study, best);

		if (all_copies(study, other) >= copies + MAX(MAX(copies / 10, study->packets / 50), 5))
			best = other;
	}
	return best;
}

bool copies_differ_in(const struct advice *advice, enum field field)
{
	return advice->evidence->differ[field].copies > advice->copies / 100;
}

static struct bloom_key_spec narrowest_key(const struct study *study, const struct advice *advice)
{
	struct bloom_key_spec key = advice->evidence->key;
	int field;

	key.ignore = study->evidence[0].key.ignore;
	if (key_traits(&key)->across_nat)
		key.ignore &= ~BLOOM_IGNORE_NAT;
	for (field = FIRST_FIREWALL_FIELD; field < FIELDS; field++)
		if (copies_differ_in(advice, field))
			key.ignore |= ignore_flag(field);
	return key;
}

/* A longer window also drops more meant repeats, so it must find over 0.1% more copies. */
static int shortest_sufficient(const struct evidence *evidence, __u64 copies)
{
	int i;

	for (i = 0; evidence->windows[i].copies < copies - copies / 1000; i++)
		;
	return i;
}

/* The nearest window that the module takes. */
static __u64 live_window(const struct request *request, int chosen)
{
	__u64 window = request->windows[chosen];

	if (!window)
		return 0;
	return MIN(MAX(window, shortest_window(request->spec.kind)), longest_window(request->spec.kind));
}

static bool takes_retransmissions(const struct request *request, const struct evidence *evidence,
				  int chosen)
{
	struct replay live = { .spec = request->spec, .window_ns = live_window(request, chosen) };

	if (!live.window_ns)
		return evidence->soonest_retransmission != NEVER;
	return evidence->soonest_retransmission <= live.window_ns + replay_leeway(&live);
}

/*
 * The live window may be longer than the chosen one. It holds at most the keys of the short
 * windows that cover it, and at most those of any longer window that was studied. These bounds
 * hold for a looser key too.
 */
static __u64 peak_keys(const struct study *study, int chosen)
{
	const struct request *request = study->request;
	__u64 window = live_window(request, chosen), keys = study->windows[chosen].peak_keys;

	if (window <= request->windows[chosen])
		return keys;
	keys *= howmany(window, request->windows[chosen]);
	while (++chosen < request->window_count)
		if (!request->windows[chosen] || request->windows[chosen] >= window)
			keys = MIN(keys, study->windows[chosen].peak_keys);
	return MIN(keys, study->packets);
}

/* 1, 2 or 5 times a power of ten. */
static char *print_capacity(char *to, __u64 keys)
{
	__u64 round = LEAST_CAPACITY;
	int step;

	for (step = 0; round < keys; step++)
		round = step % 3 == 1 ? round / 2 * 5 : round * 2;
	if (round < 1000000)
		return to + sprintf(to, " -n %lluk", round / 1000);
	return to + sprintf(to, " -n %lluM", round / 1000000);
}

static char *print_key(char *to, const struct bloom_key_spec *key)
{
	return to + sprintf(to, " --key %s%s%s%s%s%s", key_name(key), key_traits(key)->inner ? " --inner" : "",
			    key_traits(key)->across_nat ? " --across-nat" : "",
			    key->ignore ? " --ignore " : "", ignored_names(key->ignore, ","),
			    key->flags & BLOOM_KEY_F_VLAN ? " --vlan" : "");
}

static void print_command(char *to, const struct study *study, const struct bloom_key_spec *key,
			  int chosen)
{
	const struct kbloom_definition *definition = &study->request->definition;
	const struct bloom_spec *spec = &study->request->spec;
	__u64 window = live_window(study->request, chosen);
	bool slots = spec->kind == BLOOM_KIND_SLOTS;

	to += sprintf(to, "bloomctl create %s", key_traits(key)->from_address ? "hosts" :
		      key_traits(key)->width ? "conns" : "pkts");
	if (!slots || !window)
		to += sprintf(to, " --kind %s", kind_name(spec->kind));
	to = print_capacity(print_key(to, key), HEADROOM * peak_keys(study, chosen));
	if (!slots && definition->rate)
		to += sprintf(to, " -p %g", definition->rate);
	if (!slots && definition->layout == BLOOM_LAYOUT_CLASSIC)
		to += sprintf(to, " --layout classic");
	if (definition->hash)
		to += sprintf(to, " --hash %s", hash_name(spec->hash));
	if (window)
		sprintf(to, " --window %s%s", format_duration(window),
			spec->flags & BLOOM_SPEC_F_REFRESH ? " --refresh" : "");
}

struct advice advise(const struct study *study)
{
	const struct evidence *evidence = best_key(study);
	struct advice advice = { NO_COPIES, evidence, .copies = all_copies(study, evidence) };
	int sufficient = shortest_sufficient(evidence, advice.copies), chosen = sufficient;

	advice.key = narrowest_key(study, &advice);
	if (!advice.copies)
		return advice;
	advice.verdict = FEW_COPIES;
	if (looks_for_copies(study) && advice.copies * FEWEST_COPIES < study->packets)
		return advice;

	while (chosen >= 0 && takes_retransmissions(study->request, evidence, chosen))
		chosen--;
	advice.verdict = NO_SAFE_WINDOW;
	if (chosen < 0 || 2 * evidence->windows[chosen].copies < advice.copies)
		return advice;
	if (chosen < sufficient) {
		chosen = shortest_sufficient(evidence, evidence->windows[chosen].copies);
		advice.left = advice.copies - evidence->windows[chosen].copies;
	}
	advice.verdict = RECOMMENDED;
	advice.meant = study->evidence[0].windows[chosen].meant;
	print_command(advice.command, study, &advice.key, chosen);
	return advice;
}
