// SPDX-License-Identifier: GPL-2.0
/* Commands that make, change, store or remove a whole filter. */
#include <errno.h>

#include "lib/text/explain.h"
#include "cli/message.h"
#include "bloomctl/compare.h"
#include "bloomctl/files.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "bloomctl/snapshots.h"
#include "bloomctl/swap.h"
#include "commands.h"

/* A rule is bound to its filter's key type, so only an unused filter can change that. */
static void replace_named(const char *name, struct kbloom *filter, bool force)
{
	struct bloom_info before, after = filter_info(filter, BLOOM_INFO_F_SAMPLE);
	struct kbloom *old = name_find(name);

	before = old ? filter_info(old, BLOOM_INFO_F_SAMPLE) : after;
	kbloom_close(old);
	if (!(kbloom_differences(&before.spec, &after.spec) & KBLOOM_DIFFERS_IN_KEY))
		swap_or_publish(name, filter, force);
	else if (!before.users)
		destroy_and_publish(name, filter);
	else
		fail("the new definition of %s differs in %s, and rules and ports cannot follow a filter to other keys; detach them, run this again, and attach them again",
		     quote(name), key_differences(&before.spec.key, &after.spec.key));
}

int run_create(const struct options *options)
{
	const char *name = options->args[0];
	unsigned int where = names_a_file(name) ? PRIVATE : KBLOOM_KERNEL;
	struct kbloom_definition definition;
	struct kbloom *filter, *old = NULL;

	if (options->like && options->definition.given)
		fail("--like copies the whole definition, so it takes no other option");
	fail_on(finish_definition(&options->definition, &definition));
	/* Find a bad or taken name before allocating. */
	if (where == KBLOOM_KERNEL && !options->replace && name_find(name))
		fail_on(explain_name(-EEXIST, "create", name));
	/* This exits at a file that is not a filter, which must not be overwritten. */
	if (where == PRIVATE && options->replace)
		old = file_find(name);
	filter = options->like ? filter_create_like(open_filter(options->like, KBLOOM_READ_ONLY), where) :
				 filter_create(&definition, where);
	if (where == KBLOOM_KERNEL && options->replace)
		replace_named(name, filter, options->force);
	else if (where == KBLOOM_KERNEL)
		name_publish(filter, name);
	else if (options->replace)
		file_replace(name, old, filter);
	else if (!file_create(name, filter))
		fail("the name %s is taken: that file exists; remove it, or choose another name",
		     quote(name));
	return 0;
}

int run_clear(const struct options *options)
{
	filter_clear(open_filter(options->args[0], 0));
	return 0;
}

int run_destroy(const struct options *options)
{
	name_destroy(options->args[0]);
	return 0;
}

int run_swap(const struct options *options)
{
	struct kbloom *filter = name_open(options->args[0]), *other = name_open(options->args[1]);
	struct bloom_info ours = filter_info(filter, BLOOM_INFO_F_SAMPLE);
	struct bloom_info theirs = filter_info(other, BLOOM_INFO_F_SAMPLE);

	require_swappable(&ours.spec, &theirs.spec);
	if (ours.id != theirs.id) {
		require_harmless(&ours, &theirs, options->force);
		require_harmless(&theirs, &ours, options->force);
	}
	filter_swap(filter, other);
	warn_if_ageless(ours.name, &ours.spec, &theirs.spec);
	warn_if_ageless(theirs.name, &theirs.spec, &ours.spec);
	return 0;
}

int run_save(const struct options *options)
{
	if (!options->force)
		refuse_to_replace_other_file(options->args[1]);
	save_snapshot(open_filter(options->args[0], KBLOOM_READ_ONLY), options->args[1]);
	return 0;
}

int run_load(const struct options *options)
{
	const char *name = options->args[0];
	struct kbloom *loaded;

	if (name_find(name) && !options->replace)
		fail("the name %s is taken: that filter exists; use 'load --replace', or 'merge --file'",
		     quote(name));
	loaded = load_snapshot(options->args[1], KBLOOM_KERNEL);
	if (options->replace)
		swap_or_publish(name, loaded, options->force);
	else
		name_publish(loaded, name);
	return 0;
}

int run_check(const struct options *options)
{
	check_snapshot(options->args[0]);
	return 0;
}
