// SPDX-License-Identifier: GPL-2.0
/* libkbloom's calls on a filter, as commands want them: on an error these exit. */
#include <errno.h>
#include <string.h>

#include "lib/tool_calls.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "files.h"
#include "filter.h"

/* What BLOOM_INFO_F_SAMPLE reads, and the keys in it that give an estimate good to about 3%. */
#define SAMPLE_BYTES		(1 << 20)
#define ENOUGH_SAMPLED_KEYS	1000

void fail_with_hint(int err, const char *explanation)
{
	bool out_of_reach = err == -ENODEV || err == -EACCES || err == -EPERM;

	fail("%s%s", explanation, !out_of_reach ? "" :
	     ". A filter in a file needs neither root nor the module: give a path with a /, as ./seen.bloom");
}

int checked(struct kbloom *filter, int result, const char *action)
{
	fail_on(filter ? file_trouble(filter, result) : NULL);
	if (result < 0)
		fail("cannot %s: %s", action, result == -EACCES ? NOT_ALLOWED : explain_error(result));
	return result;
}

struct bloom_info filter_plan(const struct kbloom_definition *definition)
{
	struct bloom_info plan = { .size = sizeof(plan) };

	fail_on(explain_definition(definition));
	checked(NULL, kbloom_plan(definition, &plan), "plan the filter");
	return plan;
}

struct kbloom *filter_create(const struct kbloom_definition *definition, unsigned int where)
{
	struct kbloom *filter;
	int err = kbloom_create(definition, where, &filter);

	if (err)
		fail_with_hint(err, explain_create(err, NULL, filter_plan(definition).bytes));
	return filter;
}

struct kbloom *filter_create_like(struct kbloom *other, unsigned int where)
{
	struct bloom_info info = filter_info(other, BLOOM_INFO_F_SAMPLE);
	struct kbloom *filter;
	int err;

	if (!(info.spec.flags & BLOOM_SPEC_F_SEED))
		fail("cannot copy the filter's seed: " NOT_ALLOWED);
	err = kbloom_create_like(&info.spec, where, &filter);
	if (err)
		fail_with_hint(err, explain_create(err, NULL, info.bytes));
	return filter;
}

struct bloom_info filter_info(struct kbloom *filter, __u32 flags)
{
	struct bloom_info info = { .size = sizeof(info), .flags = flags };

	checked(filter, kbloom_info(filter, &info), "examine the filter");
	return info;
}

struct bloom_info filter_glance(struct kbloom *filter, bool adds)
{
	struct bloom_info info = {};

	if (kbloom_is_in_file(filter) && !kbloom_file_spec(filter, &info.spec) &&
	    (!adds || info.spec.kind == BLOOM_KIND_GROWING))
		return info;
	return filter_info(filter, BLOOM_INFO_F_SAMPLE);
}

struct bloom_info filter_survey(struct kbloom *filter, __u32 flags)
{
	struct bloom_info info = filter_info(filter, flags | BLOOM_INFO_F_SAMPLE), whole;
	__u64 samples = info.spec.bits / 8 / SAMPLE_BYTES + 1;

	if (info.spec.bits / 8 <= SAMPLE_BYTES || info.estimated_keys / samples >= ENOUGH_SAMPLED_KEYS)
		return info;
	/* The counters stay those of the first answer, which may have zeroed them. */
	whole = filter_info(filter, 0);
	if (whole.stamp == info.stamp) {
		info.set_bits = whole.set_bits;
		info.estimated_keys = whole.estimated_keys;
		info.estimated_fp_rate = whole.estimated_fp_rate;
	}
	return info;
}

int filter_lend(struct kbloom *filter, __u32 allow)
{
	return checked(filter, kbloom_lend(filter, allow), "lend the filter");
}

void filter_clear(struct kbloom *filter)
{
	checked(filter, kbloom_clear(filter), "clear the filter");
}

void filter_swap(struct kbloom *filter, struct kbloom *other)
{
	int err = kbloom_swap(filter, other);

	/* The caller has compared their key types, which leaves one other cause. */
	if (err == -EXDEV)
		fail("a firewall rule or a module removes keys from the filter, so its replacement needs --kind slots too");
	checked(filter, err, "swap");
}
