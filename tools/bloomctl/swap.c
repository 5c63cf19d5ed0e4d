// SPDX-License-Identifier: GPL-2.0
/* Giving a named filter a new definition and keys, while rules and programs use it. */
#include <string.h>

#include "cli/definition.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "capacity.h"
#include "compare.h"
#include "filter.h"
#include "names.h"
#include "swap.h"

#define TRIES 100

/* Whether packets may meet the filter. .users leaves out BPF programs, and is 0 while rules are reloaded. */
static bool is_live(const struct bloom_info *info)
{
	return info->users || info->state & BLOOM_STATE_F_FOUND_BY_ID ||
	       info->matched || info->missed || info->unkeyed;
}

void require_harmless(const struct bloom_info *named, const struct bloom_info *incoming, bool force)
{
	if (force || !is_live(named))
		return;
	if (errs_far_too_often(incoming))
		fail("%s is under a rule or a program, and its replacement is so full that it would match %s of all other keys, not the %s asked for; use 'bloomctl replace', which sizes it to fit, or give --force",
		     quote(named->name), format_rate(incoming->estimated_fp_rate),
		     format_rate(incoming->spec.fp_rate));
	if (named->spec.window_ns && !incoming->spec.window_ns)
		fail("%s is under a rule or a program, and has a window of %s, but its replacement would keep keys for good; make that with --window, or give --force to drop the window",
		     quote(named->name), format_duration(named->spec.window_ns));
}

/* This warns even if the filter seems unused, since an attached program may have seen no packet yet. */
void warn_if_ageless(const char *name, const struct bloom_spec *before, const struct bloom_spec *after)
{
	if (comes_from_packets(&after->key) && !fills_up_for_good(before) && fills_up_for_good(after))
		notice("warning: %s is now of kind bits with no --window; if packets add to it, as under bloom-xdp or a --test-and-add rule, it will fill up and then drop all traffic",
		       quote(name));
}

/* Returns false, with nothing changed, if @old lost its name meanwhile. */
static bool swap_in(const char *name, struct kbloom *old, struct kbloom *filter, bool force)
{
	struct bloom_info before = filter_info(old, BLOOM_INFO_F_SAMPLE);
	struct bloom_info after = filter_info(filter, BLOOM_INFO_F_SAMPLE);

	require_swappable(&before.spec, &after.spec);
	require_harmless(&before, &after, force);
	filter_swap(old, filter);
	if (strcmp(filter_info(old, BLOOM_INFO_F_SAMPLE).name, name)) {
		filter_swap(old, filter);
		return false;
	}
	warn_if_ageless(name, &before.spec, &after.spec);
	return true;
}

void swap_or_publish(const char *name, struct kbloom *filter, bool force)
{
	int tries;

	for (tries = 0; tries < TRIES; tries++) {
		struct kbloom *old = name_find(name);

		if (old ? swap_in(name, old, filter, force) : name_try_publish(filter, name))
			return;
		kbloom_close(old);
	}
	fail("%s keeps being created and destroyed by someone else; nothing was changed", quote(name));
}

void destroy_and_publish(const char *name, struct kbloom *filter)
{
	name_destroy(name);
	swap_or_publish(name, filter, false);
	notice("warning: with another key type %s is a new filter, so attach any XDP or tc program to it again",
	       quote(name));
}
