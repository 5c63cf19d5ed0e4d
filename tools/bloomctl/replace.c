// SPDX-License-Identifier: GPL-2.0
/*
 * replace: a list, all or nothing. Its keys wait in a file with no name until they
 * have been counted, since the input may be a pipe.
 */
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#include "../lib/explain.h"
#include "../lib/ioctls.h"
#include "../lib/message.h"
#include "../lib/spelling.h"
#include "../lib/units.h"
#include "capacity.h"
#include "commands.h"
#include "device.h"
#include "reader.h"
#include "spool.h"
#include "successor.h"
#include "takeover.h"

/* So that a few keys can be added before the next update. */
#define LEAST_CAPACITY	100
#define SPARE_FRACTION	8

/* A list with less than one part in this many of the old one's keys is likely a bad download. */
#define SHRINK_FACTOR	10

/* Addresses that the ranges of an ip list may stand for. This many make up a /8. */
#define MOST_EXPANDED	(1 << 24)

static struct reader reader;

static struct {
	FILE *spool;
	__u64 ranges;		/* in the spool, which has either these or batches */
	int fd;			/* of the new filter */
	__u8 kind;
} list;

static __u32 width(void)
{
	return key_width(reader.blank.format.type);
}

static bool spool_batch(struct key_batch *batch)
{
	spool_write(list.spool, &batch->count, sizeof(batch->count));
	spool_write(list.spool, &batch->bytes, sizeof(batch->bytes));
	spool_write(list.spool, batch->keys, batch->bytes);
	if (!width())
		spool_write(list.spool, batch->lengths, batch->count * sizeof(*batch->lengths));
	return true;
}

static void unspool_batch(struct key_batch *batch)
{
	spool_read(list.spool, &batch->count, sizeof(batch->count));
	spool_read(list.spool, &batch->bytes, sizeof(batch->bytes));
	spool_read(list.spool, batch->keys, batch->bytes);
	if (!width())
		spool_read(list.spool, batch->lengths, batch->count * sizeof(*batch->lengths));
}

static void spool_range(const struct address_range *range, void *spool)
{
	spool_write(spool, range, sizeof(*range));
	list.ranges++;
}

static void read_list(const struct options *options, const struct bloom_key_spec *key)
{
	list.spool = spool_open();
	reader.options = options;
	reader.use = KEYS_TO_CHANGE;
	reader.consume = spool_batch;
	reader.consume_range = spool_range;
	reader.context = list.spool;
	reader_begin(&reader, key);
	read_files(&reader, (const char * const *)options->args + 1, options->arg_count - 1);
	spool_rewind(list.spool);

	if (!reader.keys && !options->allow_empty)
		fail("the list has no keys, so nothing was changed; if it should be empty, give --allow-empty");
	if (key->type == BLOOM_KEY_IP && reader.keys - list.ranges > MOST_EXPANDED && !options->force)
		fail("the list stands for %llu addresses, each a key of its own, so nothing was changed; give --key net, which keeps prefixes whole, or else --force",
		     reader.keys);
}

static bool add_batch(struct key_batch *keys)
{
	struct bloom_batch batch = {
		.keys = (uintptr_t)keys->keys,
		.lengths = width() ? 0 : (uintptr_t)keys->lengths,
		.count = keys->count,
		.width = width(),
	};
	int err = ioctl_batch(list.fd, BLOOM_IOC_ADD, &batch);

	if (err)
		fail("the new filter has no room, so nothing was changed; %s",
		     explain_no_room(err, list.kind));
	return true;
}

/* The reader counts the keys again as they go in. */
static void add_spooled(void)
{
	struct address_range range;
	__u64 keys = reader.keys;

	reader.consume = add_batch;
	for (reader.keys = 0; reader.keys < keys; ) {
		if (list.ranges) {
			spool_read(list.spool, &range, sizeof(range));
			reader_expand(&reader, range);
		} else {
			unspool_batch(&reader.batch);
			reader.keys += reader.batch.count;
			reader_flush(&reader);
		}
	}
	reader_flush(&reader);
}

static void refuse_if_shrunk(int old)
{
	struct bloom_info info = filter_info(old, 0);
	__u64 held = info.estimated_keys;

	/* The estimate for an overfull filter can be far too high. */
	if (capacity_now(&info))
		held = MIN(held, capacity_now(&info));
	if (reader.keys * SHRINK_FACTOR < held)
		fail("the list has %llu %s, but %s holds about %llu, so nothing was changed; check the download, or if it should shrink that much give --force",
		     reader.keys, reader.keys == 1 ? "key" : "keys", quote(info.name), held);
}

/* What the new filter could not inherit. */
static void report_losses(const char *name, const struct bloom_spec *old,
			  const struct bloom_spec *spec, bool rate_given)
{
	if (old->window_ns && !spec->window_ns)
		notice("%s no longer has a window, and keeps its keys for good", quote(name));
	if (!rate_given && spec->fp_rate > old->fp_rate && spec->fp_rate == BLOOM_SLOTS_WINDOW_RATE)
		notice("%s now has the error rate %s, the lowest of slots with a window", quote(name),
		       format_rate(spec->fp_rate));
}

int run_replace(const struct options *options)
{
	struct definition definition = options->definition;
	const char *name = options->args[0];
	struct bloom_info before = {};
	int old = device_find(name);
	struct bloom_spec spec;
	bool other_keys;
	__u64 bytes;

	if (definition.spec.bits)
		fail("replace sizes the filter to fit its keys, so it takes no --bits");
	definition.spec.capacity = definition.spec.capacity ?: LEAST_CAPACITY;
	if (old >= 0) {
		before = filter_info(old, BLOOM_INFO_F_SAMPLE);
		fail_on(define_successor(definition, &before.spec, options->force, &spec));
	} else {
		fail_on(finish_definition(&definition, &spec));
	}
	other_keys = old >= 0 && memcmp(&spec.key, &before.spec.key, sizeof(spec.key));
	if (other_keys && before.users)
		fail("%s has key type %s and is under a rule, which cannot follow it to another; load the list under a new name, and change the rule",
		     quote(name), key_name(&before.spec.key));

	read_list(options, &spec.key);
	/* Keys of another type cannot be compared, and an empty list has had its own check. */
	if (old >= 0 && !other_keys && reader.keys && !options->force)
		refuse_if_shrunk(old);

	spec.capacity = MAX(spec.capacity, reader.keys + reader.keys / SPARE_FRACTION);
	list.fd = device_create(NULL, &spec);
	list.kind = spec.kind;
	add_spooled();
	bytes = filter_info(list.fd, BLOOM_INFO_F_SAMPLE).bytes;
	if (other_keys)
		take_name(name, list.fd);
	else
		take_over(name, list.fd, options->force);
	if (old >= 0)
		report_losses(name, &before.spec, &spec, definition.spec.fp_rate);
	if (old < 0 && !definition.key_given)
		notice("%s has text keys, as no --key was given; for addresses and prefixes, give --key net",
		       quote(name));
	printf("%s: %llu %s from %llu %s, in %s\n", name, reader.keys, reader.keys == 1 ? "key" : "keys",
	       reader.lines, reader.lines == 1 ? "line" : "lines", format_bytes(bytes));
	return 0;
}
