// SPDX-License-Identifier: GPL-2.0
/* Commands that make, change or remove a whole filter. */
#include "../../kmod/core/key_types.h"
#include "../lib/message.h"
#include "capacity.h"
#include "commands.h"
#include "compare.h"
#include "device.h"
#include "load.h"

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

/* XDP programs do not count as users, so go by the loss of the window. */
static void warn_if_ageless(const char *name, const struct bloom_spec *before,
			    const struct bloom_spec *after)
{
	const struct bloom_key_traits *traits = bloom_key_traits(after->key.type);

	if (!fills_up_for_good(before) && fills_up_for_good(after) && traits &&
	    traits->source != BLOOM_FROM_NO_PACKET)
		notice("warning: %s now has no --window, so under bloom-xdp or a --test-and-add rule it will fill up and then drop all traffic",
		       quote(name));
}

int run_swap(const struct options *options)
{
	int fd = device_open(options->args[0]), other = device_open(options->args[1]);
	struct bloom_spec ours = spec_of(fd), theirs = spec_of(other);

	require_swappable(&ours, &theirs);
	filter_swap(fd, other);
	warn_if_ageless(options->args[0], &ours, &theirs);
	warn_if_ageless(options->args[1], &theirs, &ours);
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
	if (existing < 0) {
		filter_publish(load_body(&loading), name);
		return 0;
	}
	ours = spec_of(existing);
	require_swappable(&ours, &loading.spec);
	filter_swap(existing, load_body(&loading));
	warn_if_ageless(name, &ours, &loading.spec);
	return 0;
}
