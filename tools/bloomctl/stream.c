// SPDX-License-Identifier: GPL-2.0
/* add, test, remove and uniq: passing batches of keys to a filter, and printing its answers. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/explain.h"
#include "../lib/ioctls.h"
#include "../lib/message.h"
#include "capacity.h"
#include "commands.h"
#include "device.h"
#include "headroom.h"
#include "output.h"
#include "reader.h"

static struct stream {
	const struct options *options;
	int fd;
	unsigned long request;
	__u32 width;
	struct capacity_watch capacity;
	bool selects_present;	/* else the keys that were absent */
	bool prints;
	bool records_lines;	/* a line that is not written now will not be by a rerun either */
	__u64 done, selected;
	__u64 answered;		/* lines, with --answers */
} stream;

static bool adds(void)
{
	return stream.request == BLOOM_IOC_ADD || stream.request == BLOOM_IOC_TEST_AND_ADD;
}

/* Move what is selected to the start of @shown. An address is present if any of its tries is. */
static __u32 select_lines(struct span *shown, const __u8 *results, __u32 count)
{
	__u32 selected = 0, i = 0;

	while (i < count) {
		bool present = results[i];

		shown[selected] = shown[i];
		while (++i < count && !shown[i].start)
			present |= results[i];
		selected += present == stream.selects_present;
	}
	return selected;
}

static void print_lines(const struct span *lines, size_t count, bool recorded)
{
	size_t written = write_lines(lines, count, stream.options->zero ? '\0' : '\n');

	if (written == count)
		return;
	if (!recorded)
		fail_errno("cannot write to standard output");
	fail("cannot write to standard output: %s; %zu %s recorded as seen but not written, from %s on, so a rerun will not print %s",
	     strerror(errno), count - written, count - written == 1 ? "line was" : "lines were",
	     quote_bytes(lines[written].start, lines[written].len),
	     count - written == 1 ? "it" : "them");
}

static void print_heading(struct span heading)
{
	print_lines(&heading, 1, false);
}

static bool send_batch(struct key_batch *keys)
{
	static __u8 results[MOST_BATCH_KEYS];
	static struct headroom headroom;
	struct bloom_batch batch = {
		.keys = (uintptr_t)keys->keys,
		.lengths = stream.width ? 0 : (uintptr_t)keys->lengths,
		.results = (uintptr_t)results,
		.count = keys->count,
		.width = stream.width,
	};
	__u32 selected;
	int err;

	defer_signals();
	if (stream.capacity.guards_lines)
		err = test_and_add_within_rate(&headroom, stream.fd, &batch);
	else
		err = ioctl_batch(stream.fd, stream.request, &batch);
	selected = select_lines(keys->shown, results, batch.done);
	if (stream.prints)
		print_lines(keys->shown, selected, stream.records_lines);
	allow_signals();

	stream.selected += selected;
	stream.done += batch.done;
	if (err == -EACCES)
		fail("cannot %s keys: " NOT_ALLOWED, adds() ? "add" : "remove");
	if (err == -EOPNOTSUPP)
		fail(CANNOT_REMOVE);
	if (err == -EOVERFLOW)
		fail("the filter is full: made for %llu keys, it would lose lines above its error rate from %s on (%llu lines were taken before it, and none after); use a larger -n, or --kind growing",
		     headroom.info.spec.capacity,
		     quote_bytes(keys->shown[batch.done].start, keys->shown[batch.done].len), stream.done);
	if (err)
		fail("the filter %s for %s (%llu keys were taken before it, and none after); %s",
		     err == -ENOSPC ? "is full: it has no room" : "has no room",
		     quote_bytes(keys->shown[batch.done].start, keys->shown[batch.done].len),
		     stream.done, explain_no_room(err, stream.capacity.first.spec.kind));
	if (adds())
		capacity_count(&stream.capacity, batch.done, batch.done - batch.present);
	return !(stream.options->quiet && stream.selected);
}

/* Give every line up to @number that has no answer yet this one. */
static void answer_up_to(__u64 number, bool present)
{
	for (; stream.answered < number; stream.answered++) {
		putchar_unlocked('0' + present);
		putchar_unlocked(stream.options->zero ? '\0' : '\n');
	}
}

/* The next read may block, and whoever feeds it may be waiting for these answers. */
static void finish_answers(__u64 number)
{
	answer_up_to(number, false);
	fail_on(flush_output());
}

static bool answer_batch(struct key_batch *keys)
{
	static __u8 results[MOST_BATCH_KEYS];
	struct bloom_batch batch = {
		.keys = (uintptr_t)keys->keys,
		.lengths = stream.width ? 0 : (uintptr_t)keys->lengths,
		.results = (uintptr_t)results,
		.count = keys->count,
		.width = stream.width,
	};
	int err = ioctl_batch(stream.fd, BLOOM_IOC_TEST, &batch);
	__u32 i = 0;

	if (err)
		fail("cannot test keys: %s", err == -EACCES ? NOT_ALLOWED : strerror(-err));
	while (i < keys->count) {
		struct line_numbers lines = keys->lines[i];
		bool present = results[i];

		while (++i < keys->count && !keys->shown[i].start)
			present |= results[i];
		answer_up_to(lines.first - 1, false);
		answer_up_to(lines.last, present);
		stream.selected += present;
	}
	return true;
}

/* Returns how many keys were selected. */
static __u64 run_stream(const struct options *options, int fd, unsigned long request)
{
	static struct reader reader;
	struct bloom_info info = filter_info(fd, BLOOM_INFO_F_SAMPLE);
	bool tests = request == BLOOM_IOC_TEST, uniq = request == BLOOM_IOC_TEST_AND_ADD;

	if (options->arg_count > 1 && (options->input_count || options->header))
		fail("-i and --header are for keys in files, so give no keys as arguments");
	if (request == BLOOM_IOC_REMOVE && info.spec.kind != BLOOM_KIND_SLOTS)
		fail(CANNOT_REMOVE);
	if (uniq && info.spec.key.type == BLOOM_KEY_NET)
		fail("uniq does not take prefixes; use --key ip, or 'test -v' to print what a list lacks");
	stream.options = options;
	stream.fd = fd;
	stream.request = request;
	stream.selects_present = adds() ? options->repeated : !options->invert;
	stream.prints = uniq || (tests && !options->count && !options->quiet);
	stream.records_lines = uniq && options->arg_count && !options->repeated;
	capacity_begin(&stream.capacity, fd, &info);
	stream.capacity.guards_lines = uniq;

	reader.options = options;
	reader.use = uniq ? KEYS_OF_LINES : tests ? KEYS_TO_LOOK_UP : KEYS_TO_CHANGE;
	reader.consume = options->answers ? answer_batch : send_batch;
	reader.passed_lines = options->answers ? finish_answers : NULL;
	reader.show_heading = uniq ? print_heading : NULL;
	reader.outcome = adds() ? "added" : tests ? "tested" : "removed";
	reader.quiet = stream.prints && isatty(STDOUT_FILENO);
	reader_begin(&reader, &info.spec.key);
	stream.width = key_width(reader.blank.format.type);
	if (stream.records_lines)
		guard_output();

	if (options->arg_count > 1)
		read_arguments(&reader, options->args + 1, options->arg_count - 1);
	else if (options->input_count)
		read_files(&reader, options->inputs, options->input_count);
	else
		read_files(&reader, (const char *[]){ "-" }, 1);
	capacity_end(&stream.capacity);
	return stream.selected;
}

/* Other tools take their input's name here. */
static int open_named(const struct options *options)
{
	const char *name = options->args[0];
	struct stat file;

	if (!stat(name, &file) && !S_ISDIR(file.st_mode) && device_lacks(name))
		fail("%s is a file, but the first argument names a filter; to read the file, put -i before it",
		     quote(name));
	return device_open(name);
}

int run_add(const struct options *options)
{
	run_stream(options, open_named(options), BLOOM_IOC_ADD);
	return 0;
}

int run_test(const struct options *options)
{
	__u64 selected;

	if (options->answers && (options->invert || options->count || options->quiet))
		fail("--answers prints 1 or 0 for every line, so it takes no -v, -c or -q");
	selected = run_stream(options, open_named(options), BLOOM_IOC_TEST);
	if (options->count && !options->quiet)
		printf("%llu\n", selected);
	return !selected;
}

int run_remove(const struct options *options)
{
	return !run_stream(options, open_named(options), BLOOM_IOC_REMOVE);
}

static int create_own(struct definition definition)
{
	struct bloom_spec spec;

	fail_on(finish_definition(&definition, &spec));
	return device_create(NULL, &spec);
}

int run_uniq(const struct options *options)
{
	int fd = options->arg_count ? open_named(options) : create_own(options->definition);

	if (options->arg_count && options->definition.given)
		fail("uniq takes either a filter's name or the options for one of its own, not both");
	run_stream(options, fd, BLOOM_IOC_TEST_AND_ADD);
	return 0;
}
