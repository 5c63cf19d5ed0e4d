// SPDX-License-Identifier: GPL-2.0
/*
 * uniq on a filter that outlives it. It tests some lines, writes the new ones, and only then adds
 * them, so a kill can repeat lines but never lose one. The filter's lock keeps other uniqs out
 * between the test and the add. It is taken only once the output has room for those lines, so a
 * uniq whose reader is slow holds nobody up.
 */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/random.h>

#include "cli/message.h"
#include "lib/tool_calls.h"
#include "input/reader.h"
#include "new_lines.h"
#include "output.h"
#include "signals.h"

/* Some lines, and for each its key and the place of that in the batch. */
struct selection {
	size_t count;
	struct span lines[MOST_BATCH_KEYS], keys[MOST_BATCH_KEYS];
	__u32 places[MOST_BATCH_KEYS];
};

static struct selection selected;

/* The multiplier is random, so that no input is slow every time. */
static __u32 hash_of(struct span key)
{
	static __u64 multiplier;
	__u64 hash = key.len, word;
	size_t at;

	if (!multiplier && getrandom(&multiplier, sizeof(multiplier), 0) < 0)
		fail_errno("cannot get a random number");
	for (at = 0; at + sizeof(word) <= key.len; at += sizeof(word)) {
		memcpy(&word, key.start + at, sizeof(word));
		hash = (hash ^ word) * (multiplier | 1);
		hash ^= hash >> 32;
	}
	for (word = 0; at < key.len; at++)
		word = word << 8 | (__u8)key.start[at];
	return (hash ^ word) * (multiplier | 1) >> 32;
}

static void select_line(const struct span *lines, size_t place)
{
	selected.lines[selected.count] = lines[place];
	selected.places[selected.count++] = place;
}

/* Select the first copy of each key that tested as absent. */
static void select_absent(const struct kbloom_keys *keys, const struct span *lines)
{
	/* A hash table with linear probing. An entry counts from 1 in the selection, and 0 is free. */
	static __u16 table[4 * MOST_BATCH_KEYS];
	size_t size = 4 * keys->count, i;
	struct span key = { keys->data };

	memset(table, 0, size * sizeof(*table));
	selected.count = 0;
	for (i = 0; i < keys->count; i++) {
		size_t at;

		key = (struct span){ span_end(key), keys->lengths ? keys->lengths[i] : keys->width };
		if (keys->results[i])
			continue;
		at = (__u64)hash_of(key) * size >> 32;
		while (table[at] && !spans_equal(selected.keys[table[at] - 1], key))
			at = (at + 1) % size;
		if (table[at])
			continue;
		selected.keys[selected.count] = key;
		select_line(lines, i);
		table[at] = selected.count;
	}
}

/*
 * A window may forget a key between the test and the add, and any filter may be cleared then.
 * Such a line was not printed, but is now recorded as new. Select those, to be printed after all.
 */
static void select_forgotten(const struct kbloom_keys *added, const struct span *lines)
{
	static __u32 places[MOST_BATCH_KEYS];
	size_t printed = selected.count, next = 0, i;

	memcpy(places, selected.places, printed * sizeof(*places));
	selected.count = 0;
	for (i = 0; i < added->done; i++) {
		if (next < printed && places[next] == i)
			next++;
		else if (!added->results[i])
			select_line(lines, i);
	}
}

/* Add the keys of the first @printed selected lines, and count all of @part up to the first that fails. */
static int add_printed(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *part,
		       size_t printed)
{
	static struct key_batch batch;
	struct kbloom_keys keys = { batch.keys, part->lengths ? batch.lengths : NULL, part->width, printed };
	size_t bytes = 0, i;
	int err;

	for (i = 0; i < printed; i++) {
		memcpy(batch.keys + bytes, selected.keys[i].start, selected.keys[i].len);
		batch.lengths[i] = selected.keys[i].len;
		bytes += batch.lengths[i];
	}
	err = fill_guard_add(guard, filter, &keys);
	part->done = keys.done < printed ? selected.places[keys.done] : part->count;
	part->present = part->done - (keys.done - keys.present);
	/* No line was recorded unprinted, so select_forgotten() must find none. */
	memset(part->results, true, part->done);
	guard->unchecked += part->done - keys.done;
	return err;
}

/* Test, write and add, under the lock. This cuts @part down to the keys that it tried to add. */
static int print_and_record(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *part,
			    const struct span *lines, char ending, struct written *written)
{
	int err = fill_guard_admit(guard, filter, part);

	if (err < 0)
		return err;
	part->count = err;
	err = kbloom_batch(filter, BLOOM_OP_TEST, part);
	part->done = 0;
	part->present = 0;
	if (err)
		return err;
	select_absent(part, lines);
	*written = write_reserved(selected.lines, selected.count, ending);
	if (written->error)
		part->count = selected.places[written->lines];
	/* Keys that were present go in too if the kernel counts them as seen, or a window refreshes them. */
	if (written->lines == part->count || kbloom_is_in_kernel(filter) ||
	    guard->info.spec.flags & BLOOM_SPEC_F_REFRESH)
		return fill_guard_add(guard, filter, part);
	return add_printed(filter, guard, part, written->lines);
}

/* Record the line that follows @part, and count it in @part. */
static int record_next(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *part)
{
	struct kbloom_keys next = *part;
	int err;

	kbloom_skip_keys(&next, part->done);
	next.count = 1;
	err = fill_guard_add(guard, filter, &next);
	part->done += next.done;
	part->present += next.present;
	return err;
}

/*
 * Taking the lock turns a snapshot into a file in use, so that waits for the first new line.
 * The kernel counts old lines too, and a window may refresh them.
 */
static bool has_nothing_to_record(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *keys)
{
	static bool records;

	records = records || kbloom_is_in_kernel(filter) ||
		  fill_guard_admit(guard, filter, keys) != (int)keys->count || guard->info.spec.window_ns ||
		  kbloom_batch(filter, BLOOM_OP_TEST, keys) || keys->present < keys->count;
	return !records;
}

int print_new_lines(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *keys,
		    const struct span *lines, char ending)
{
	struct written written = {};
	bool cut_short;
	int err;

	if (has_nothing_to_record(filter, guard, keys))
		return 0;
	keys->count = output_reserve(lines, keys->count);
	keys->done = 0;
	keys->present = 0;
	err = kbloom_lock(filter);
	/* Ctrl-Z must not stop us while others wait for the lock. output_release() allows it again. */
	block_signal(SIGTSTP, true);
	defer_signals();
	if (!err) {
		err = print_and_record(filter, guard, keys, lines, ending, &written);
		kbloom_unlock(filter);
	}

	/* If the output stalled within a line, others go on meanwhile, and may print that line too. */
	cut_short = written.error == -EAGAIN && written.bytes;
	if (cut_short)
		written.error = finish_line(selected.lines[written.lines], written.bytes, ending);
	output_release();
	if (cut_short && !written.error && !err)
		err = record_next(filter, guard, keys);

	if (!written.error || written.error == -EAGAIN) {
		select_forgotten(keys, lines);
		written = write_lines(selected.lines, selected.count, ending);
	}
	if (written.error)
		fail("cannot write to standard output: %s", strerror(-written.error));
	allow_signals();
	return err;
}
