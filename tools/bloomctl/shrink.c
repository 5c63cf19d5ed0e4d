// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a failed download from a new list. A filter knows how many keys it holds, but not
 * how many lines they came from, and one line may stand for hundreds of keys. So we count the
 * keys that the list fails to account for, and assume that each of them was a line.
 */
#include <sys/param.h>

#include "cli/message.h"
#include "filter.h"
#include "lib/keys/keys.h"
#include "shrink.h"

/* A list with less than one part in this many of the old one's lines is likely cut off. */
#define SHRINK_FACTOR		10
/* The old filter's estimate of its keys may be off by one part in this many. */
#define ESTIMATE_ERROR		16
#define MOST_MESSAGE_LINES	20

/* The addresses by which a prefix is sampled, and the error rate up to which one match counts. */
#define SAMPLES			4
#define TRUSTED_RATE		(BLOOM_RATE_ONE / 10000)

static struct {
	const char *name;
	struct kbloom *old;
	enum bloom_key_type type;
	__u64 held;
	unsigned int enough_samples;	/* so many do not match by chance */

	__u64 lines_left_out;	/* lines that --except removed from the old list too */
	__s64 keys_excepted;	/* the old filter's keys that a new --except takes away */
	__u64 pieces;		/* the keys that a line gained when --except split its prefixes */
	__u64 keys_covered;	/* old ones that now lie within a wider prefix, as when an --except is dropped */

	const char *error_page;	/* the first file that looks like one */
} guard;

/* What the file that is being read has shown so far. */
static struct {
	__u64 text_lines;
	bool has_prose, has_old_key;
} file;

void shrink_begin(const char *name, struct kbloom *old)
{
	struct bloom_info info = filter_info(old, 0);

	guard.name = name;
	guard.old = old;
	guard.type = info.spec.key.type;
	/* The estimate for an overfull filter can be far too high. */
	guard.held = MIN(info.estimated_keys, info.capacity_now);
	guard.enough_samples = info.estimated_fp_rate <= TRUSTED_RATE ? 1 : SAMPLES - 1;
}

static __u32 count_held(struct kbloom_keys batch)
{
	checked(guard.old, kbloom_batch(guard.old, BLOOM_OP_TEST, &batch), "compare the list with the old one");
	return batch.present;
}

/* A server's error is a sentence, markup, JSON, or one of a few single words. */
static bool could_be_an_error(struct span line)
{
	static const char * const signs[] = { " ", "<", "{", "error", "forbidden", "unauthorized" };
	char start[128] = "";
	size_t i;

	memcpy(start, line.start, MIN(line.len, sizeof(start) - 1));
	for (i = 0; i < ARRAY_SIZE(signs); i++)
		if (strcasestr(start, signs[i]))
			return true;
	return false;
}

void shrink_note_text(const struct kbloom_keys *batch, const struct span *lines)
{
	__u32 i;

	file.text_lines += batch->count;
	if (!guard.held || guard.type != BLOOM_KEY_TEXT || file.text_lines > MOST_MESSAGE_LINES)
		return;
	file.has_old_key |= count_held(*batch);
	for (i = 0; i < batch->count; i++)
		file.has_prose |= could_be_an_error(lines[i]);
}

/* Each file is judged alone, since one download of several may have failed. */
void shrink_note_end_of_file(const char *path)
{
	if (file.has_prose && !file.has_old_key && file.text_lines <= MOST_MESSAGE_LINES)
		guard.error_page = guard.error_page ?: path;
	memset(&file, 0, sizeof(file));
}

/* Returns how many keys the range makes, and counts in @held those that the old filter has. */
static __u64 look_up_range(struct address_range range, __u64 *held)
{
	struct bloom_net_key prefixes[256];
	struct kbloom_keys batch = { .data = prefixes, .width = key_width(guard.type) };
	struct range_keys keys = keys_of_range(guard.type, range, false);
	__u64 count;

	for (count = 0; next_range_key(&keys); count++) {
		memcpy((__u8 *)prefixes + batch.count++ * batch.width, &keys.key, batch.width);
		if (!keys.has_rest || batch.count == ARRAY_SIZE(prefixes)) {
			*held += count_held(batch);
			batch.count = 0;
		}
	}
	return count;
}

void shrink_note_excepted(const struct address_range *range, __u64 keys_left)
{
	__u64 keys, held = 0;

	if (!guard.held)
		return;
	keys = look_up_range(*range, &held);
	/* If the old filter has the whole line, the exception is new, and the user wants the loss. */
	if (held == keys)
		guard.keys_excepted += keys - keys_left;
	else if (keys_left > keys)
		guard.pieces += keys_left - keys;
	else if (!keys_left)
		guard.lines_left_out++;
}

/* Whether the old filter seems to match addresses of @prefix by narrower prefixes. */
static bool seems_split(const struct bloom_net_key *prefix)
{
	/* What is left beside an excepted range includes the first address or the last. */
	static const __u8 fillers[SAMPLES] = { 0x00, 0x55, 0xaa, 0xff };
	struct bloom_net_key narrower[BLOOM_ADDRESS_BYTES];
	struct kbloom_keys batch = {
		.data = narrower,
		.width = sizeof(*narrower),
		.count = BLOOM_ADDRESS_BYTES - prefix->bytes,
	};
	unsigned int sample, matches = 0, i;

	for (sample = 0; sample < SAMPLES; sample++) {
		struct bloom_net_key key = *prefix;

		for (i = 0; i < batch.count; i++) {
			key.address[key.bytes++] = fillers[sample];
			narrower[i] = key;
		}
		matches += !!count_held(batch);
	}
	return matches >= guard.enough_samples;
}

/* Count the old keys within @prefix. An --except splits a prefix at every byte down to its own. */
static void note_keys_within(const struct bloom_net_key *prefix, bool may_be_split)
{
	struct bloom_net_key within[256];
	__u8 is_held[ARRAY_SIZE(within)];
	struct kbloom_keys batch = {
		.data = within,
		.width = sizeof(*within),
		.count = ARRAY_SIZE(within),
		.results = is_held,
	};
	__u32 held, i;

	for (i = 0; i < batch.count; i++) {
		within[i] = *prefix;
		within[i].address[within[i].bytes++] = i;
	}
	held = count_held(batch);
	guard.keys_covered += held;
	if (!may_be_split || within->bytes == BLOOM_ADDRESS_BYTES || (!held && !seems_split(prefix)))
		return;
	for (i = 0; i < batch.count && guard.keys_covered < guard.held; i++)
		if (!is_held[i] && seems_split(&within[i]))
			note_keys_within(&within[i], true);
}

void shrink_note_covered(struct address_range range)
{
	struct range_keys keys = keys_of_range(guard.type, range, false);
	struct kbloom_keys whole = { .data = &keys.key, .width = sizeof(keys.key), .count = 1 };

	while (next_range_key(&keys))
		if (keys.key.bytes < BLOOM_ADDRESS_BYTES)
			note_keys_within(&keys.key, !count_held(whole));
}

bool shrink_seems_cut(__u64 lines, __u64 keys)
{
	__u64 further_keys, kept, may_lose;

	lines -= guard.lines_left_out;
	keys += guard.keys_excepted;
	kept = keys + guard.keys_covered;
	/* A list of wide prefixes loses many keys with each line, so it may lose as many as it has. */
	further_keys = keys - guard.pieces - lines;
	may_lose = (SHRINK_FACTOR - 1) * lines + further_keys + (kept - lines) / ESTIMATE_ERROR;
	return guard.held > kept + may_lose;
}

void shrink_refuse_bad_list(__u64 lines, __u64 keys)
{
	if (shrink_seems_cut(lines, keys))
		fail("the list has %llu %s, but %s holds about %llu, so nothing was changed; check the download, or if it should shrink that much give --force",
		     keys, keys == 1 ? "key" : "keys", quote(guard.name), guard.held);
	if (guard.error_page)
		fail("%s looks like an error message, and has none of the keys of %s, so nothing was changed; check the download, or if it is right give --force",
		     strcmp(guard.error_page, "-") ? quote(guard.error_page) : "the list", quote(guard.name));
}
