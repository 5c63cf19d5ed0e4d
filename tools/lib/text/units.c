// SPDX-License-Identifier: GPL-2.0
/* Quantities as people type and read them. */
#include <linux/bloom.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "problem.h"
#include "units.h"

struct unit {
	const char *suffix;
	double size;
};

static const struct unit counts[] = {
	{ "", 1 }, { "k", 1e3 }, { "K", 1e3 }, { "M", 1e6 }, { "G", 1e9 },
	{ "Ki", 1 << 10 }, { "Mi", 1 << 20 }, { "Gi", 1 << 30 }, {}
};

static const struct unit thousandths[] = { { "", 1e3 }, {} };
static const struct unit rates[] = { { "", BLOOM_RATE_ONE }, { "%", BLOOM_RATE_ONE / 100 }, {} };

static const struct unit durations[] = {
	{ "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 },
	{ "d", 86400e9 }, {}
};

static const struct unit sizes[] = {
	{ " B", 1 }, { " KiB", 1 << 10 }, { " MiB", 1 << 20 }, { " GiB", 1 << 30 }, {}
};

static const char *parse(const char *option, const char *text, const struct unit *unit,
			 const char *examples, double *value)
{
	char *end;

	*value = strtod(text, &end);
	/* strtod() also takes blanks, hex, "nan" and "inf". */
	if (end > text && text + strspn(text, "0123456789.eE+-") >= end) {
		for (; unit->suffix; unit++) {
			if (!strcmp(end, unit->suffix)) {
				*value *= unit->size;
				return NULL;
			}
		}
	}
	return problem("%s: cannot read %s; write it like %s", option, quote(text), examples);
}

const char *parse_count(const char *option, const char *text, __u64 most, __u64 *count)
{
	double value;
	const char *error = parse(option, text, counts, "5000, 200k, 10M or 1e7", &value);

	if (error)
		return error;
	if (value < 1 || value > most)
		return problem("%s: %s is out of range; give 1 to %llu", option, text, most);
	*count = value + 0.5;
	if (value - *count > 1e-4 || *count - value > 1e-4)
		return problem("%s: %s is not a whole number", option, text);
	return NULL;
}

static bool round_within(double value, __u64 least, __u64 most, __u64 *rounded)
{
	if (value + 0.5 < least || value - 0.5 > most)
		return false;
	*rounded = value + 0.5;
	return *rounded <= most;
}

const char *parse_thousandths(const char *option, const char *text, __u64 most, __u64 *count)
{
	double value;
	const char *error = parse(option, text, thousandths, "10 or 9.6", &value);

	if (error || round_within(value, 1, most * 1000, count))
		return error;
	return problem("%s: %s is out of range; give 0.001 to %llu", option, text, most);
}

const char *parse_rate(const char *option, const char *text, __u64 *rate)
{
	double value;
	const char *error = parse(option, text, rates, "0.001, 1e-6 or 0.1%", &value);

	if (error || round_within(value, BLOOM_MIN_RATE, BLOOM_MAX_RATE, rate))
		return error;
	return problem("%s: %s is out of range; give an error rate from 1e-9 to 0.5", option, text);
}

const char *parse_duration(const char *option, const char *text, __u64 *ns)
{
	double value;
	const char *error = parse(option, text, durations, "10ms, 30s, 5m or 2h", &value);

	if (error || round_within(value, 1, INT64_MAX, ns))
		return error;
	return problem("%s: %s is out of range; give a time like 10ms or 2h", option, text);
}

static const char *format_number(double number, int digits, const char *suffix)
{
	static __thread char buffers[4][32];
	static __thread unsigned int next;
	char *text = buffers[next++ % ARRAY_SIZE(buffers)];

	snprintf(text, sizeof(buffers[0]), "%.*g%s", digits, number, suffix);
	return text;
}

/* In the largest of the units that fits. */
static const char *format(__u64 value, const struct unit *unit)
{
	while (unit[1].suffix && value >= unit[1].size)
		unit++;
	return format_number(value / unit->size, 4, unit->suffix);
}

const char *format_rate(__u64 rate)
{
	double share = (double)rate / BLOOM_RATE_ONE;

	return share < 1e-4 ? format_number(share, 2, "") : format_number(100 * share, 3, "%");
}

const char *format_bytes(__u64 bytes)
{
	return format(bytes, sizes);
}

const char *format_duration(__u64 ns)
{
	return format(ns, durations);
}
