// SPDX-License-Identifier: GPL-2.0
/* Operations on all of a filter's keys at once: clear, merge, swap, export and import. */
#include <linux/export.h>

#include "../core/prefixes.h"
#include "filter.h"
#include "words.h"

static void keep_reserve_if_named(const struct bloom_filter *filter, struct bloom_contents *contents)
{
	if (bloom_filter_is_named(filter))
		bloom_contents_keep_reserve(contents);
}

int bloom_clear(struct bloom_filter *filter)
{
	struct bloom_contents *contents;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	filter->stamp++;
	err = contents->kind->clear(contents);
	if (!err && contents->short_prefixes)
		err = bloom_words_clear(contents->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
	keep_reserve_if_named(filter, contents);
	mutex_unlock(&filter->lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_clear);

/* Run @action with two filters locked. With one filter twice there is nothing to do. */
static int with_pair(struct bloom_filter *filter, struct bloom_filter *other,
		     int (*action)(struct bloom_filter *, struct bloom_filter *))
{
	struct bloom_filter *first = min(filter, other), *second = max(filter, other);
	int err;

	if (filter == other)
		return 0;
	if (memcmp(&filter->key, &other->key, sizeof(filter->key)))
		return -EXDEV;
	if (mutex_lock_killable(&first->lock))
		return -EINTR;
	err = mutex_lock_killable_nested(&second->lock, SINGLE_DEPTH_NESTING);
	if (!err) {
		err = action(filter, other);
		mutex_unlock(&second->lock);
	}
	mutex_unlock(&first->lock);
	return err;
}

/* A growing filter's capacity and rate give the geometry of all its levels, however many. */
static bool same_geometry(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	if (ours->kind == BLOOM_KIND_GROWING)
		return ours->capacity == theirs->capacity && ours->fp_rate == theirs->fp_rate;
	return ours->layout == theirs->layout && ours->bits == theirs->bits &&
	       ours->hashes == theirs->hashes;
}

static int merge_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_contents *to = bloom_locked_contents(filter);
	struct bloom_contents *from = bloom_locked_contents(other);
	int err;

	if (!to->kind->merge || !from->kind->merge)
		return -EOPNOTSUPP;
	if (to->kind != from->kind || !same_geometry(&to->spec, &from->spec) ||
	    to->spec.hash != from->spec.hash ||
	    memcmp(to->spec.seed, from->spec.seed, BLOOM_SEED_SIZE))
		return -EXDEV;
	err = to->kind->merge(to, from);
	if (err)
		return err;
	keep_reserve_if_named(filter, to);
	if (!to->short_prefixes)
		return 0;
	return bloom_words_merge(to->short_prefixes, from->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
}

int bloom_merge(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_enter(other);
	return with_pair(filter, other, merge_locked);
}
EXPORT_SYMBOL_GPL(bloom_merge);

int bloom_hold_removal(struct bloom_filter *filter)
{
	int err = 0;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	if (bloom_locked_contents(filter)->kind->can_remove)
		atomic_inc(&filter->removers);
	else
		err = -EOPNOTSUPP;
	mutex_unlock(&filter->lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_hold_removal);

void bloom_release_removal(struct bloom_filter *filter)
{
	atomic_dec(&filter->removers);
}
EXPORT_SYMBOL_GPL(bloom_release_removal);

static bool suits_users(const struct bloom_contents *contents, const struct bloom_filter *filter)
{
	return contents->kind->can_remove || !atomic_read(&filter->removers);
}

static int swap_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_contents *ours = bloom_locked_contents(filter);

	if (!suits_users(ours, other) || !suits_users(bloom_locked_contents(other), filter))
		return -EXDEV;
	keep_reserve_if_named(filter, bloom_locked_contents(other));
	keep_reserve_if_named(other, ours);
	rcu_assign_pointer(filter->contents, bloom_locked_contents(other));
	rcu_assign_pointer(other->contents, ours);
	filter->stamp++;
	other->stamp++;

	/*
	 * The caller's next step may be to clear the other filter, which must not
	 * happen under a reader that still takes its contents for this one's.
	 */
	synchronize_rcu();
	return 0;
}

int bloom_swap(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_share(filter);
	bloom_filter_share(other);
	return with_pair(filter, other, swap_locked);
}
EXPORT_SYMBOL_GPL(bloom_swap);

/* The words before the kind's own. */
static u64 extra_words(const struct bloom_contents *contents, const struct bloom_range *range)
{
	return range->flags & BLOOM_RANGE_F_EXTRA ? bloom_extra_bytes(&contents->spec) / 8 : 0;
}

static int check_range(struct bloom_filter *filter, const struct bloom_range *range)
{
	const struct bloom_contents *contents = bloom_locked_contents(filter);
	const struct bloom_kind_ops *kind = contents->kind;
	u64 words = kind->words_in_use ? kind->words_in_use(contents) : contents->plan.words;
	u64 bytes = 8 * (extra_words(contents, range) + words);

	if (range->stamp != filter->stamp)
		return -ESTALE;
	if (!kind->import)
		return -EOPNOTSUPP;
	return range->offset > bytes || range->length > bytes - range->offset ? -ERANGE : 0;
}

/* Returns how many of the @count words it handled, or a negative errno. */
static ssize_t transfer_some(struct bloom_contents *contents, u64 extra, u64 first, __le64 *words,
			     size_t count, bool import)
{
	if (first >= extra)
		return import ? contents->kind->import(contents, first - extra, words, count) :
				contents->kind->export(contents, first - extra, words, count);
	if (import)
		bloom_word_or(&contents->short_prefixes[first], le64_to_cpu(*words));
	else
		bloom_words_export(&contents->short_prefixes[first], words, 1);
	return 1;
}

/* Bits that come without their table may hold any short prefix. */
static void allow_every_prefix(struct bloom_contents *contents)
{
	u32 i;

	for (i = 0; i < BLOOM_SHORT_PREFIX_WORDS; i++)
		bloom_word_or(&contents->short_prefixes[i], U64_MAX);
}

int bloom_filter_transfer(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import)
{
	u64 first = (range->offset + at) / sizeof(*buffer), extra;
	size_t count = bytes / sizeof(*buffer), done = 0;
	struct bloom_contents *contents;
	ssize_t ret;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	extra = extra_words(contents, range);
	ret = check_range(filter, range);
	if (!ret && import && contents->short_prefixes && !extra && !at && count)
		allow_every_prefix(contents);
	for (; ret >= 0 && done < count; done += ret)
		ret = transfer_some(contents, extra, first + done, buffer + done, count - done,
				    import);
	if (import && done)
		keep_reserve_if_named(filter, contents);
	mutex_unlock(&filter->lock);
	return ret < 0 ? ret : 0;
}
