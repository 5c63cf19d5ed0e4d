// SPDX-License-Identifier: GPL-2.0
/* Copying a filter's keys out and in, as words. */
#include "filter.h"

u64 bloom_extra_bytes(const struct bloom_spec *spec)
{
	bool has_table = bloom_key_traits(spec->key.type)->prefixes && !spec->window_ns;

	return has_table ? BLOOM_SHORT_PREFIX_WORDS * sizeof(u64) : 0;
}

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

	if (range->stamp != atomic64_read(&filter->stamp))
		return -ESTALE;
	if (contents->spec.window_ns)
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
		bloom_allow_every_prefix(contents);
	for (; ret >= 0 && done < count; done += ret)
		ret = transfer_some(contents, extra, first + done, buffer + done, count - done,
				    import);
	if (import && done)
		bloom_keep_reserve_in(filter, contents);
	mutex_unlock(&filter->lock);
	return ret < 0 ? ret : 0;
}
