// SPDX-License-Identifier: GPL-2.0
/*
 * merge: adding the keys of other filters to one. Several sources are first merged with each
 * other, so that the target takes all of them or none.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "lib/text/explain.h"
#include "lib/text/spelling.h"
#include "cli/message.h"
#include "bloomctl/capacity.h"
#include "bloomctl/compare.h"
#include "bloomctl/files.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "bloomctl/snapshots.h"
#include "commands.h"

/* A refusal waits until every filter has been counted, so that it can name a capacity for all. */
static struct {
	const char *first_name;
	struct bloom_spec first;
	__u64 keys, capacity;
	char *obstacle;
} merge;

static void note_obstacle(const char *obstacle)
{
	merge.obstacle = strdup(obstacle);
	if (!merge.obstacle)
		fail("%s", obstacle);
}

static void examine(const char *name, struct kbloom *filter)
{
	struct bloom_info info = filter_survey(filter, 0);
	const char *differences;

	if (!(info.spec.flags & BLOOM_SPEC_F_SEED))
		fail("cannot merge: " NOT_ALLOWED);
	if (!merge.first_name) {
		merge.first_name = name;
		merge.first = info.spec;
	}
	merge.keys += info.estimated_keys;
	merge.capacity = MAX(merge.capacity, info.spec.capacity);
	differences = merge_differences(&merge.first, &info.spec);
	if (differences && !merge.obstacle)
		note_obstacle(problem("%s and %s differ in %s", quote(merge.first_name), quote(name),
				      differences));
}

static void try_to_merge(struct kbloom *filter, struct kbloom *other)
{
	int err = merge.obstacle ? 0 : kbloom_merge(filter, other);

	fail_on(file_trouble(filter, err));
	if (err == -ENOSPC)
		note_obstacle("the filter has no room for all the keys at its error rate");
	else if (err == -EDQUOT || err == -ENOMEM)
		fail("cannot merge: %s", explain_no_room(err, BLOOM_KIND_GROWING));
	else if (err)
		fail("cannot merge: %s", explain_error(err));
}

/* An eighth more than the estimates covers their error. */
static void refuse_at_obstacle(void)
{
	if (merge.obstacle)
		fail("%s; nothing was changed. Filters made like this would merge: create the first with -n %llu, which has room for the keys of all, and each of the others with --like the first; then add their keys again",
		     merge.obstacle, MAX(merge.capacity, merge.keys + merge.keys / 8 + 16));
}

/* Others use the first source, so only a copy of it may take the keys of the rest. */
static struct kbloom *private_copy(struct kbloom *filter)
{
	struct kbloom *copy;

	checked(filter, kbloom_copy(filter, PRIVATE, &copy), "merge");
	kbloom_close(filter);
	return copy;
}

/* Returns a filter with the keys of all the sources. */
static struct kbloom *unite_sources(const struct options *options, int count)
{
	struct kbloom *all = NULL;
	int i;

	for (i = 1; i <= count; i++) {
		bool is_argument = i < options->arg_count;
		const char *name = is_argument ? options->args[i] : options->file;
		bool goes_to_kernel = count == 1 && !names_a_file(options->args[0]);
		struct kbloom *source = is_argument ? open_filter(name, KBLOOM_READ_ONLY) :
					load_snapshot(name, goes_to_kernel ? KBLOOM_KERNEL : PRIVATE);

		examine(name, source);
		if (all) {
			try_to_merge(all, source);
			kbloom_close(source);
		} else {
			all = count > 1 && is_argument ? private_copy(source) : source;
		}
	}
	return all;
}

/* Returns the exit status. */
static int warn_if_overfull(struct kbloom *filter, const struct bloom_info *before)
{
	struct capacity_watch capacity;

	capacity_begin(&capacity, filter, before);
	capacity_count(&capacity, 1, 0);
	return capacity_end(&capacity);
}

int run_merge(const struct options *options)
{
	int count = options->arg_count - 1 + !!options->file;
	const char *name = options->args[0];
	struct kbloom *target, *all;
	struct bloom_info before;

	if (!count)
		fail("merge takes the filters whose keys to add, or --file FILE");
	target = names_a_file(name) ? file_find(name) : open_filter(name, 0);
	if (target)
		examine(name, target);
	all = unite_sources(options, count);
	refuse_at_obstacle();

	if (!target) {
		before = filter_info(all, BLOOM_INFO_F_SAMPLE);
		if (file_create(name, all))
			return warn_if_overfull(all, &before);
		/* Another writer created it first. */
		target = open_filter(name, 0);
		examine(name, target);
	}
	before = filter_info(target, BLOOM_INFO_F_SAMPLE);
	try_to_merge(target, all);
	refuse_at_obstacle();
	file_sync(target);
	return warn_if_overfull(target, &before);
}
