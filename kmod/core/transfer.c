// SPDX-License-Identifier: GPL-2.0
/*
 * Exporting and importing a filter's keys as 64-bit words. With BLOOM_RANGE_F_EXTRA, a window's
 * clock and a net filter's short prefixes come first, and then the kind's own words. Without that
 * flag, only the kind's words are copied. BLOOM_RANGE_F_LEVELS copies a growing filter's table of
 * levels instead.
 */
#include "filter.h"

/* The words of a window's clock. */
enum {
	CLOCK_WALL_TIME,
	CLOCK_NUMBER,
	CLOCK_AGE,
	CLOCK_WORDS
};

/* Where the second and the third part start. */
struct parts {
	u64 prefixes;
	u64 keys;
};

static struct parts parts_of(const struct bloom_spec *spec, u32 flags)
{
	struct parts parts = {};

	if (!(flags & BLOOM_RANGE_F_EXTRA))
		return parts;
	parts.prefixes = spec->window_ns ? CLOCK_WORDS : 0;
	parts.keys = parts.prefixes;
	if (bloom_key_traits(spec->key.type)->prefixes)
		parts.keys += BLOOM_SHORT_PREFIX_WORDS;
	return parts;
}

/* A window of bits has more arrays than the one whose size is in its spec. */
u64 bloom_extra_bytes(const struct bloom_spec *spec, const struct bloom_plan *plan)
{
	return (parts_of(spec, BLOOM_RANGE_F_EXTRA).keys + plan->count_words) * sizeof(u64) +
	       plan->bytes - spec->bits / BITS_PER_BYTE;
}

static int check_range(const struct bloom_storage *storage, const struct bloom_range *range)
{
	const struct bloom_kind_ops *kind = storage->kind;
	u64 words = kind->words_in_use ? kind->words_in_use(storage) : storage->plan.words;
	u64 bytes = (parts_of(&storage->spec, range->flags).keys + words +
		     storage->plan.count_words) * sizeof(u64);

	/* A window's keys mean nothing without its clock. */
	if (storage->spec.window_ns && !(range->flags & BLOOM_RANGE_F_EXTRA))
		return -EOPNOTSUPP;
	return range->offset > bytes || range->length > bytes - range->offset ? -ERANGE : 0;
}

/* Export and import both read the two clocks in the order that makes keys seem younger. */
static void export_clock(struct bloom_storage *storage, __le64 words[CLOCK_WORDS])
{
	struct bloom_clock clock = storage->kind->read_clock(storage);

	words[CLOCK_WALL_TIME] = cpu_to_le64(bloom_env_wall_time());
	words[CLOCK_NUMBER] = cpu_to_le64(clock.number);
	words[CLOCK_AGE] = cpu_to_le64(clock.age_ns);
}

static int import_clock(struct bloom_storage *storage, const __le64 words[CLOCK_WORDS])
{
	struct bloom_clock clock = {
		le64_to_cpu(words[CLOCK_NUMBER]), le64_to_cpu(words[CLOCK_AGE])
	};
	u64 saved = le64_to_cpu(words[CLOCK_WALL_TIME]), now = bloom_env_wall_time();
	int err = storage->kind->set_clock(storage, clock, now > saved ? now - saved : 0);

	if (!err)
		storage->clock_is_set = true;
	return err;
}

/* Returns how many of the @count words it handled, or a negative errno. */
static ssize_t export_some(struct bloom_storage *storage, struct parts parts, u64 first,
			   __le64 *words, size_t count)
{
	if (first >= parts.keys)
		return storage->kind->export(storage, first - parts.keys, words, count);
	if (first < parts.prefixes) {
		export_clock(storage, words);
		return CLOCK_WORDS;
	}
	count = min_t(u64, count, parts.keys - first);
	bloom_words_export(storage->short_prefixes + (first - parts.prefixes), words, count);
	return count;
}

static ssize_t import_some(struct bloom_storage *storage, struct parts parts, u64 first,
			   const __le64 *words, size_t count)
{
	if (first < parts.prefixes)
		return import_clock(storage, words) ?: CLOCK_WORDS;
	if (storage->spec.window_ns && !storage->clock_is_set)
		return -EINVAL;
	if (first >= parts.keys)
		return storage->kind->import(storage, first - parts.keys, words, count);
	count = min_t(u64, count, parts.keys - first);
	bloom_words_import(storage->short_prefixes + (first - parts.prefixes), words, count);
	return count;
}

static int transfer_words(struct bloom_storage *storage, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import)
{
	struct parts parts = parts_of(&storage->spec, range->flags);
	u64 first = (range->offset + at) / sizeof(*buffer);
	size_t count = bytes / sizeof(*buffer), done = 0;
	ssize_t ret = check_range(storage, range);

	/* The clock goes in one piece. */
	if (!ret && count && first < parts.prefixes && (first || count < CLOCK_WORDS))
		ret = -EINVAL;
	if (!ret && count && import && storage->short_prefixes && !parts.keys && !at)
		bloom_allow_every_prefix(storage);
	for (; ret >= 0 && done < count; done += ret) {
		__le64 *words = buffer + done;

		ret = import ? import_some(storage, parts, first + done, words, count - done) :
			       export_some(storage, parts, first + done, words, count - done);
	}
	return ret < 0 ? ret : 0;
}

static int transfer_levels(struct bloom_storage *storage, const struct bloom_range *range,
			   void *table, size_t bytes, bool import)
{
	if (range->flags != BLOOM_RANGE_F_LEVELS || range->offset || range->length != bytes ||
	    bytes != sizeof(struct bloom_level_table))
		return -EINVAL;
	if (!storage->kind->export_levels)
		return -EOPNOTSUPP;
	if (import)
		return storage->kind->import_levels(storage, table);
	storage->kind->export_levels(storage, table);
	return 0;
}

int bloom_filter_transfer(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import)
{
	struct bloom_storage *storage;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	storage = bloom_locked_storage(filter);
	if (range->stamp != atomic64_read(&filter->stamp))
		err = -ESTALE;
	else if (range->flags & BLOOM_RANGE_F_LEVELS)
		err = transfer_levels(storage, range, buffer, bytes, import);
	else
		err = transfer_words(storage, range, at, buffer, bytes, import);
	if (import && !err)
		bloom_keep_reserve_in(filter, storage);
	mutex_unlock(&filter->lock);
	return err;
}
