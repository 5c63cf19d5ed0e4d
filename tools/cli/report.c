// SPDX-License-Identifier: GPL-2.0
/* Reports as JSON, tables and Prometheus text. */
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/atomic_file.h"
#include "message.h"
#include "report.h"

#define for_each_column(c, columns) for (const struct column *c = (columns); c->field; c++)

struct report_format report_format;

const struct option_entry report_options[] = {
	{ 0, "json", NULL, "print JSON", .flag = &report_format.json },
	{ 0, "prometheus", NULL, "print Prometheus's text format", .flag = &report_format.prometheus },
	{ 0, "output", "FILE", "replace this file atomically instead of printing", .text = &report_format.output },
	{}
};

static FILE *stream;
static struct atomic_file file = { .fd = -1 };
static sigset_t old_mask;

static void __attribute__((__destructor__)) discard_file(void)
{
	atomic_file_close(&file);
}

static void check_output(bool worked)
{
	if (!worked)
		fail_errno("cannot write %s", quote(report_format.output));
}

FILE *begin_report(void)
{
	const char *path = report_format.output;
	struct stat old;
	sigset_t all;

	if (report_format.json && report_format.prometheus)
		fail("give one of --json and --prometheus");
	/* put_text() asks libc what is UTF-8. */
	setlocale(LC_CTYPE, "C.UTF-8");
	stream = stdout;
	if (!path)
		return stream;
	if (!*path || (!lstat(path, &old) && !S_ISREG(old.st_mode)))
		fail("%s is not a regular file, so it cannot be replaced", quote(path));
	/* A signal waits for the end, or counters could be zeroed and never reported. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old_mask);
	check_output(!atomic_file_open(&file, path, NULL, DEFFILEMODE) && !atomic_file_inherit(&file, true));
	stream = fdopen(dup(file.fd), "w");
	check_output(stream);
	return stream;
}

void end_report(void)
{
	if (!report_format.output)
		return;
	check_output(!ferror(stream) && !fclose(stream) && !atomic_file_commit(&file, true));
	atomic_file_close(&file);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
}

static json_object *allocated(json_object *value)
{
	if (!value)
		fail("out of memory");
	return value;
}

json_object *new_object(void)
{
	return allocated(json_object_new_object());
}

json_object *new_array(void)
{
	return allocated(json_object_new_array());
}

json_object *put(json_object *to, const char *field, json_object *value)
{
	if (field ? json_object_object_add(to, field, value) : json_object_array_add(to, value))
		fail("out of memory");
	return value;
}

void put_null(json_object *to, const char *field)
{
	put(to, field, NULL);
}

void put_flag(json_object *to, const char *field, bool value)
{
	put(to, field, allocated(json_object_new_boolean(value)));
}

void put_count(json_object *to, const char *field, __u64 value)
{
	put(to, field, allocated(json_object_new_uint64(value)));
}

void put_real(json_object *to, const char *field, const char *format, double value)
{
	char text[32];

	snprintf(text, sizeof(text), format, value);
	put(to, field, isfinite(value) ? allocated(json_object_new_double_s(value, text)) : NULL);
}

/* A device's name may have almost any bytes, but JSON and Prometheus take only UTF-8. */
void put_text(json_object *to, const char *field, const char *text)
{
	char *escaped, *end;
	bool is_utf8;

	if (!text) {
		put_null(to, field);
		return;
	}
	is_utf8 = mbstowcs(NULL, text, 0) != (size_t)-1;
	escaped = allocate(strlen(text) + 1, strlen("\\xNN"));
	for (end = escaped; *text; text++)
		end += sprintf(end, is_utf8 || !(*text & 0x80) ? "%c" : "\\x%02x", (unsigned char)*text);
	put(to, field, allocated(json_object_new_string(escaped)));
	free(escaped);
}

static void print_json(json_object *value)
{
	bool empty = json_object_is_type(value, json_type_array) && !json_object_array_length(value);
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE |
							  (empty ? 0 : JSON_C_TO_STRING_SPACED));

	if (!text)
		fail("out of memory");
	fprintf(stream, "%s\n", text);
}

void print_object(json_object *object)
{
	if (report_format.json) {
		print_json(object);
	} else {
		json_object_object_foreach(object, field, value)
			fprintf(stream, "%-19s%s\n", field, json_object_get_string(value) ?: "-");
	}
	json_object_put(object);
}

/* A NULL @row gives the headings. */
static void print_line(json_object *row, const struct column *columns)
{
	const char *gap = "";

	for_each_column(column, columns) {
		const char *text = column->heading;

		if (text && row)
			text = json_object_get_string(json_object_object_get(row, column->field)) ?: "-";
		if (!text || !*text)
			continue;
		fprintf(stream, "%s%*s", column->width ? gap : "  ", column->width, text);
		gap = " ";
	}
	fputc('\n', stream);
}

static void print_labels(json_object *row, const struct column *columns)
{
	char before = '{';

	for_each_column(column, columns) {
		const char *text = json_object_get_string(json_object_object_get(row, column->field));

		if (column->metric != METRIC_LABEL)
			continue;
		fprintf(stream, "%c%s=\"", before, column->help ?: column->field);
		for (; text && *text; text++)
			fprintf(stream, *text == '\n' ? "\\n" : strchr("\"\\", *text) ? "\\%c" : "%c", *text);
		fputc('"', stream);
		before = ',';
	}
	fputc('}', stream);
}

static void print_metric(json_object *rows, const struct column *columns, const char *prefix,
			 const struct column *column)
{
	bool counter = column->metric == METRIC_COUNTER;
	const char *name = problem("%s_%s%s", prefix, column->field, counter ? "_total" : "");

	fprintf(stream, "# HELP %s %s.\n# TYPE %s %s\n", name, column->help, name, counter ? "counter" : "gauge");
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);
		json_object *value = json_object_object_get(row, column->field);

		if (!value)
			continue;
		fputs(name, stream);
		print_labels(row, columns);
		if (json_object_is_type(value, json_type_boolean))
			fprintf(stream, " %d\n", json_object_get_boolean(value));
		else
			fprintf(stream, " %s\n", json_object_get_string(value));
	}
}

void print_rows(json_object *rows, const struct column *columns, const char *prefix, bool heading)
{
	if (report_format.json) {
		print_json(rows);
	} else if (report_format.prometheus) {
		for_each_column(column, columns)
			if (column->metric == METRIC_COUNTER || column->metric == METRIC_GAUGE)
				print_metric(rows, columns, prefix, column);
	} else {
		if (heading)
			print_line(NULL, columns);
		for (size_t i = 0; i < json_object_array_length(rows); i++)
			print_line(json_object_array_get_idx(rows, i), columns);
	}
	json_object_put(rows);
}
