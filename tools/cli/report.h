/* SPDX-License-Identifier: GPL-2.0 */
/* Reports. A command builds one as json-c objects, which print as JSON, a table or Prometheus text. */
#ifndef BLOOM_CLI_REPORT_H
#define BLOOM_CLI_REPORT_H

#include <json-c/json.h>
#include <linux/types.h>
#include <stdio.h>

#include "options.h"

/* These set report_format. A command that has rows and metrics takes all of REPORT_OPTIONS. */
extern const struct option_entry report_options[];
#define REPORT_OPTIONS "json prometheus output"

extern struct report_format {
	bool json, prometheus;
	const char *output;
} report_format;

static inline bool report_is_for_people(void)
{
	return !report_format.json && !report_format.prometheus;
}

/**
 * struct column - how one field of the rows shows; a table ends with an empty entry
 * @field: its name in a row
 * @heading: in a table; NULL leaves it out
 * @width: in a table; negative to align left, and 0 for free text at the end of the line
 * @metric: what it is to Prometheus
 * @help: a metric's description, or a label's name if that is not @field
 */
struct column {
	const char *field, *heading;
	int width;
	enum { METRIC_NONE, METRIC_LABEL, METRIC_COUNTER, METRIC_GAUGE } metric;
	const char *help;
};

/* Call this first, so that a file that cannot be written is found before anything changes. */
FILE *begin_report(void);
/* With --output, this replaces the file whole, since a collector may read it at any time. */
void end_report(void);

/* These exit if there is no memory. A NULL @field appends to an array. */
json_object *new_object(void);
json_object *new_array(void);
json_object *put(json_object *to, const char *field, json_object *value);
void put_null(json_object *to, const char *field);
void put_flag(json_object *to, const char *field, bool value);
void put_count(json_object *to, const char *field, __u64 value);
/* @format is for printf(). */
void put_real(json_object *to, const char *field, const char *format, double value);
/* NULL gives null. In text that is not UTF-8, the bytes past ASCII become \xNN. */
void put_text(json_object *to, const char *field, const char *text);

/* Print an object as JSON, or else each field on a line. This frees it. */
void print_object(json_object *object);
/* Print an array of objects in the chosen format, and free it. Metrics' names start with @prefix. */
void print_rows(json_object *rows, const struct column *columns, const char *prefix, bool heading);

#endif
