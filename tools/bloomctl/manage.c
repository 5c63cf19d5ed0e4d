// SPDX-License-Identifier: GPL-2.0
/* Commands that make, change or remove a whole filter. */
#include "../lib/message.h"
#include "capacity.h"
#include "commands.h"
#include "compare.h"
#include "device.h"
#include "load.h"
#include "takeover.h"

static struct bloom_spec spec_of(int fd)
{
	return filter_info(fd, BLOOM_INFO_F_SAMPLE).spec;
}

int run_create(const struct options *options)
{
	struct bloom_spec spec;

	if (options->like && options->definition.given)
		fail("--like copies the whole definition, so it takes no other option");
	spec = options->like ? spec_of(device_open(options->like)) : defined_spec(options);
	if (options->like && !(spec.flags & BLOOM_SPEC_F_SEED))
		fail("cannot copy the filter's seed: " NOT_ALLOWED);
	/* Or it would start as large as the other has grown. */
	if (spec.kind == BLOOM_KIND_GROWING) {
		spec.bits = 0;
		spec.hashes = 0;
	}
	device_create(options->args[0], &spec);
	return 0;
}

int run_clear(const struct options *options)
{
	filter_clear(device_open(options->args[0]));
	return 0;
}

int run_destroy(const struct options *options)
{
	device_destroy(options->args[0]);
	return 0;
}

int run_swap(const struct options *options)
{
	int fd = device_open(options->args[0]), other = device_open(options->args[1]);
	struct bloom_info ours = filter_info(fd, BLOOM_INFO_F_SAMPLE);
	struct bloom_info theirs = filter_info(other, BLOOM_INFO_F_SAMPLE);

	require_swappable(&ours.spec, &theirs.spec);
	if (ours.id != theirs.id) {
		require_harmless(&ours, &theirs, options->force);
		require_harmless(&theirs, &ours, options->force);
	}
	filter_swap(fd, other);
	warn_if_ageless(ours.name, &ours.spec, &theirs.spec);
	warn_if_ageless(theirs.name, &theirs.spec, &ours.spec);
	return 0;
}

int run_merge(const struct options *options)
{
	struct capacity_watch capacity;
	struct bloom_info info;
	int fd, other;

	if (options->arg_count + !!options->file != 2)
		fail("merge takes either a second filter's name or --file FILE");
	fd = device_open(options->args[0]);
	info = filter_info(fd, BLOOM_INFO_F_SAMPLE);
	if (options->file) {
		struct loading loading = load_header(options->file);

		require_mergeable(&info.spec, &loading.spec);
		other = load_body(&loading);
	} else {
		struct bloom_spec theirs;

		other = device_open(options->args[1]);
		theirs = spec_of(other);
		require_mergeable(&info.spec, &theirs);
	}
	capacity_begin(&capacity, fd, &info);
	filter_merge(fd, other);
	capacity_count(&capacity, 1, 0);
	capacity_end(&capacity);
	return 0;
}

int run_load(const struct options *options)
{
	const char *name = options->args[0];
	int existing = device_find(name);
	struct loading loading;
	struct bloom_spec ours;

	if (existing >= 0 && !options->replace)
		fail("the name %s is taken: that filter exists; use 'load --replace', or 'merge --file'",
		     quote(name));
	loading = load_header(options->args[1]);
	if (existing >= 0) {
		ours = spec_of(existing);
		require_swappable(&ours, &loading.spec);
	}
	if (options->replace)
		take_over(name, load_body(&loading), options->force);
	else
		filter_publish(load_body(&loading), name);
	return 0;
}

int run_check(const struct options *options)
{
	check_snapshot(options->args[0]);
	return 0;
}
