// SPDX-License-Identifier: GPL-2.0
/* The live filter that a study recommends. */
#include <sys/param.h>

#include "../common/spelling.h"
#include "../common/units.h"
#include "advice.h"
#include "replay.h"

#define HEADROOM	2
#define LEAST_CAPACITY	1000

static __u64 copies(const struct findings *window)
{
	return window->found + window->missed;
}

/* A longer window also drops more intended repeats, so it must find over 0.1% more copies. */
static int shortest_sufficient(const struct study *study)
{
	__u64 most = 0;
	int i;

	for (i = 0; i < study->request->window_count; i++)
		if (most < copies(&study->windows[i]))
			most = copies(&study->windows[i]);
	for (i = 0; copies(&study->windows[i]) < most - most / 1000; i++)
		;
	return i;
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
	return to + sprintf(to, " --key %s%s%s%s", key_name(key), key_traits(key)->inner ? " --inner" : "",
			    key_traits(key)->across_nat ? " --across-nat" : "",
			    key->flags & BLOOM_KEY_F_VLAN ? " --vlan" : "");
}

const char *recommendation(const struct study *study)
{
	static char line[256];
	const struct kbloom_definition *definition = &study->request->definition;
	const struct bloom_spec *spec = &study->request->spec;
	bool slots = spec->kind == BLOOM_KIND_SLOTS;
	int chosen = shortest_sufficient(study);
	__u64 window = study->request->windows[chosen], keys = study->windows[chosen].peak_keys;
	__u64 shortest = shortest_window(spec->kind);
	char *to = line;

	if (!copies(&study->windows[chosen]))
		return NULL;
	/*
	 * If the module has no window so short, take its shortest. That holds no more keys
	 * than so many short windows do, nor than any longer window that was studied.
	 */
	if (window && window < shortest) {
		keys *= (shortest + window - 1) / window;
		window = shortest;
		while (++chosen < study->request->window_count)
			if (!study->request->windows[chosen] || study->request->windows[chosen] >= window)
				keys = MIN(keys, study->windows[chosen].peak_keys);
		keys = MIN(keys, study->packets);
	}
	window = MIN(window, longest_window(spec->kind));

	to += sprintf(to, "bloomctl create %s --kind %s",
		      key_traits(&spec->key)->width ? "conns" : "pkts", kind_name(spec->kind));
	to = print_capacity(print_key(to, &spec->key), HEADROOM * keys);
	if (!slots && definition->rate)
		to += sprintf(to, " -p %g", definition->rate);
	if (!slots && definition->layout == BLOOM_LAYOUT_CLASSIC)
		to += sprintf(to, " --layout classic");
	if (definition->hash)
		to += sprintf(to, " --hash %s", hash_name(spec->hash));
	if (window)
		sprintf(to, " --window %s%s", format_duration(window),
			spec->flags & BLOOM_SPEC_F_REFRESH ? " --refresh" : "");
	return line;
}
