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
#include "commands.h"
#include "device.h"
#include "reader.h"
#include "takeover.h"

/* So that a few keys can be added before the next update. */
#define LEAST_CAPACITY	100
#define SPARE_FRACTION	8

#define CANNOT_SPOOL	"cannot keep the keys in /tmp, so nothing was changed"

static struct reader reader;
static FILE *spool;

static void transfer(void *data, size_t len, bool writing)
{
	if (len && (writing ? fwrite(data, len, 1, spool) : fread(data, len, 1, spool)) != 1)
		fail_errno(CANNOT_SPOOL);
}

static void transfer_batch(struct key_batch *batch, bool writing)
{
	transfer(&batch->count, sizeof(batch->count), writing);
	transfer(&batch->bytes, sizeof(batch->bytes), writing);
	transfer(batch->keys, batch->bytes, writing);
	if (!key_width(reader.blank.format.type))
		transfer(batch->lengths, batch->count * sizeof(*batch->lengths), writing);
}

static bool spool_batch(struct key_batch *batch)
{
	transfer_batch(batch, true);
	return true;
}

static void add_spooled(int fd, __u8 kind)
{
	__u32 width = key_width(reader.blank.format.type);
	struct key_batch *keys = &reader.batch;
	__u64 done;

	if (fseek(spool, 0, SEEK_SET))
		fail_errno(CANNOT_SPOOL);
	for (done = 0; done < reader.keys; done += keys->count) {
		struct bloom_batch batch = {
			.keys = (uintptr_t)keys->keys,
			.lengths = width ? 0 : (uintptr_t)keys->lengths,
			.width = width,
		};
		int err;

		transfer_batch(keys, false);
		batch.count = keys->count;
		err = ioctl_batch(fd, BLOOM_IOC_ADD, &batch);
		if (err)
			fail("the new filter has no room, so nothing was changed; %s",
			     explain_no_room(err, kind));
	}
}

/* What the options do not say comes from the old filter; all but its size and its seed. */
static void inherit(struct definition *definition, const struct bloom_spec *old)
{
	struct bloom_spec *spec = &definition->spec;

	if (!definition->key_given) {
		spec->key = old->key;
		spec->key.type = key_traits(&old->key)->base;
		definition->inner = key_traits(&old->key)->inner;
	}
	if (!definition->kind_given)
		spec->kind = old->kind;
	if (!definition->hash_given)
		spec->hash = old->hash;
	if (!spec->fp_rate && !spec->millibits_per_key)
		spec->fp_rate = MIN(MAX(old->fp_rate, BLOOM_MIN_RATE), BLOOM_MAX_RATE);
	if (spec->kind != old->kind)
		return;
	spec->layout = spec->layout ?: old->layout;
	if (!spec->window_ns) {
		spec->window_ns = old->window_ns;
		spec->flags |= old->flags & BLOOM_SPEC_F_REFRESH;
	}
}

int run_replace(const struct options *options)
{
	struct definition definition = options->definition;
	const char *name = options->args[0];
	int old = device_find(name), fd;
	struct bloom_info before = {};
	struct bloom_spec spec;
	bool other_keys;
	__u64 bytes;

	if (definition.spec.bits)
		fail("replace sizes the filter to fit its keys, so it takes no --bits");
	if (old >= 0) {
		before = filter_info(old, BLOOM_INFO_F_SAMPLE);
		inherit(&definition, &before.spec);
	}
	definition.spec.capacity = definition.spec.capacity ?: LEAST_CAPACITY;
	fail_on(finish_definition(&definition, &spec));
	other_keys = old >= 0 && memcmp(&spec.key, &before.spec.key, sizeof(spec.key));
	if (other_keys && before.users)
		fail("%s has key type %s and is under a rule, which cannot follow it to another; load the list under a new name, and change the rule",
		     quote(name), key_name(&before.spec.key));

	spool = tmpfile();
	if (!spool)
		fail_errno(CANNOT_SPOOL);
	reader.options = options;
	reader.use = KEYS_TO_CHANGE;
	reader.consume = spool_batch;
	reader_begin(&reader, &spec.key);
	read_files(&reader, (const char * const *)options->args + 1, options->arg_count - 1);
	if (!reader.keys && !options->allow_empty)
		fail("the list has no keys, so nothing was changed; if it should be empty, give --allow-empty");

	spec.capacity = MAX(spec.capacity, reader.keys + reader.keys / SPARE_FRACTION);
	fd = device_create(NULL, &spec);
	add_spooled(fd, spec.kind);
	bytes = filter_info(fd, BLOOM_INFO_F_SAMPLE).bytes;
	if (other_keys)
		take_name(name, fd);
	else
		take_over(name, fd, false);
	if (old < 0 && !definition.key_given)
		notice("%s has text keys, as no --key was given; for addresses and prefixes, give --key net",
		       quote(name));
	printf("%s: %llu %s from %llu %s, in %s\n", name, reader.keys, reader.keys == 1 ? "key" : "keys",
	       reader.lines, reader.lines == 1 ? "line" : "lines", format_bytes(bytes));
	return 0;
}
