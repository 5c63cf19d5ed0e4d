// SPDX-License-Identifier: GPL-2.0
/*
 * replace: a list, all or nothing. Its keys wait in the spool, a file with no name in $TMPDIR,
 * until they have been counted, since the input may be a pipe.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "bloomctl/files.h"
#include "bloomctl/filter.h"
#include "bloomctl/input/reader.h"
#include "bloomctl/names.h"
#include "bloomctl/shrink.h"
#include "bloomctl/inherit.h"
#include "bloomctl/swap.h"
#include "commands.h"

/* So that a few keys can be added before the next update. */
#define LEAST_CAPACITY	100
#define SPARE_FRACTION	8

static struct reader reader;

static struct {
	FILE *spool;
	__u64 ranges;		/* in the spool, which has either these or batches */
	struct kbloom *filter;	/* the new one */
	__u8 kind;
	__u64 digests;	/* all keys, if all look like digests */
} list;

static const char *spool_directory(void)
{
	const char *path = getenv("TMPDIR");

	return path && *path ? path : P_tmpdir;
}

static void check_spool(bool worked)
{
	if (!worked)
		fail("cannot keep the keys in %s, so nothing was changed: %s; set TMPDIR to another directory",
		     quote(spool_directory()), strerror(errno));
}

static FILE *spool_open(void)
{
	FILE *spool;
	char *path;
	int fd;

	check_spool(asprintf(&path, "%s/bloomctl-XXXXXX", spool_directory()) >= 0);
	fd = mkostemp(path, O_CLOEXEC);
	check_spool(fd >= 0 && !unlink(path));
	free(path);
	spool = fdopen(fd, "w+");
	check_spool(spool);
	return spool;
}

static void spool_write(FILE *spool, const void *data, size_t len)
{
	check_spool(fwrite(data, 1, len, spool) == len);
}

static void spool_rewind(FILE *spool)
{
	check_spool(!fseek(spool, 0, SEEK_SET));
}

static void spool_read(FILE *spool, void *data, size_t len)
{
	check_spool(fread(data, 1, len, spool) == len);
}

static __u32 width(void)
{
	return key_width(reader.blank.format.type);
}

static struct kbloom_keys keys_of(const struct key_batch *batch)
{
	return (struct kbloom_keys){
		.data = batch->keys,
		.lengths = width() ? NULL : batch->lengths,
		.count = batch->count,
		.width = width(),
	};
}

/* These are the lengths of MD5, SHA-1 and the four of SHA-2, in hex. */
static bool looks_like_a_digest(const __u8 *key, __u32 len)
{
	if (len != 32 && len != 40 && len != 56 && len != 64 && len != 96 && len != 128)
		return false;
	while (len && isxdigit(key[len - 1]))
		len--;
	return !len;
}

static void count_digests(const struct key_batch *batch)
{
	const __u8 *key = batch->keys;
	__u32 i;

	for (i = 0; i < batch->count && looks_like_a_digest(key, batch->lengths[i]); i++)
		key += batch->lengths[i];
	list.digests += i;
}

static bool spool_batch(struct key_batch *batch)
{
	struct kbloom_keys keys = keys_of(batch);

	count_digests(batch);
	shrink_note_text(&keys, batch->shown);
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
	reader.note_excepted = shrink_note_excepted;
	reader.passed_file = shrink_note_end_of_file;
	reader.limits_expansion = !options->force;
	reader_begin(&reader, key);
	read_files(&reader, (const char * const *)options->args + 1, options->arg_count - 1);
	spool_rewind(list.spool);

	if (!reader.keys && reader.excepted && !options->allow_empty)
		fail("--except took out every address of the list, so nothing was changed; check its files, or if the filter should be empty give --allow-empty");
	if (!reader.keys && !options->allow_empty)
		fail("the list has no keys, so nothing was changed; if it should be empty, give --allow-empty");
}

static bool add_batch(struct key_batch *keys)
{
	struct kbloom_keys batch = keys_of(keys);
	int err = kbloom_batch(list.filter, BLOOM_OP_ADD, &batch);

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

static void refuse_failed_download(void)
{
	struct address_range range;
	__u64 i;

	/* A list also shrinks when its prefixes are joined into wider ones. */
	for (i = 0; i < list.ranges && shrink_seems_cut(reader.lines, reader.keys); i++) {
		spool_read(list.spool, &range, sizeof(range));
		shrink_note_covered(range);
	}
	spool_rewind(list.spool);
	shrink_refuse_bad_list(reader.lines, reader.keys);
}

int run_replace(const struct options *options)
{
	struct definition definition = options->definition;
	const char *name = options->args[0];
	bool in_file = names_a_file(name), other_keys;
	struct bloom_info before = {}, plan;
	struct kbloom_definition wanted;
	struct kbloom *old;
	__u64 bytes;

	if (definition.wanted.bits)
		fail("replace sizes the filter to fit its keys, so it takes no --bits");
	definition.wanted.capacity = definition.wanted.capacity ?: LEAST_CAPACITY;
	old = in_file ? file_find(name) : name_find(name);
	if (old) {
		before = filter_info(old, BLOOM_INFO_F_SAMPLE);
		fail_on(inherit_definition(definition, &before.spec, options->force, &wanted));
	} else {
		fail_on(finish_definition(&definition, &wanted));
	}
	plan = filter_plan(&wanted);
	if (key_traits(&plan.spec.key)->base == BLOOM_KEY_PACKET)
		fail("this filter's keys are whole packets, which no list can hold; to change its definition, use 'bloomctl create --replace'");
	other_keys = old && kbloom_differences(&plan.spec, &before.spec) & KBLOOM_DIFFERS_IN_KEY;
	if (other_keys && before.users)
		fail("%s has key type %s and is under a rule, which cannot follow it to another; load the list under a new name, and change the rule",
		     quote(name), key_name(&before.spec.key));

	/* Keys of another type cannot be compared, and an empty list has its own check. */
	if (old && !other_keys && !options->force)
		shrink_begin(name, old);
	read_list(options, &wanted.key);
	if (reader.keys)
		refuse_failed_download();

	/* A window is sized for the keys that are to come, which the list does not tell. */
	if (old && before.spec.window_ns && wanted.window_ns && !options->definition.wanted.capacity)
		wanted.capacity = before.spec.capacity;
	wanted.capacity = MAX(wanted.capacity, reader.keys + reader.keys / SPARE_FRACTION);
	list.filter = filter_create(&wanted, in_file ? PRIVATE : KBLOOM_KERNEL);
	list.kind = plan.spec.kind;
	add_spooled();
	bytes = filter_info(list.filter, BLOOM_INFO_F_SAMPLE).bytes;
	if (in_file)
		file_replace(name, old, list.filter);
	else if (other_keys)
		destroy_and_publish(name, list.filter);
	else
		swap_or_publish(name, list.filter, options->force);
	if (before.spec.window_ns && !plan.spec.window_ns)
		notice("%s no longer has a window, and keeps its keys for good", quote(name));
	if (!old && !definition.key_given)
		notice("%s has text keys, as no --key was given; %s", quote(name),
		       list.digests && list.digests == reader.keys ?
		       "these look like digests, which --key hex matches in either letter case" :
		       "for addresses and prefixes, give --key net");
	printf("%s: %llu %s from %llu %s, in %s\n", name, reader.keys, reader.keys == 1 ? "key" : "keys",
	       reader.lines, reader.lines == 1 ? "line" : "lines", format_bytes(bytes));
	return 0;
}
