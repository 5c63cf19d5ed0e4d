// SPDX-License-Identifier: GPL-2.0
/* add, test, remove and uniq: passing batches of keys to a filter, and printing its answers. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/tool_calls.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "bloomctl/capacity.h"
#include "bloomctl/compare.h"
#include "bloomctl/files.h"
#include "bloomctl/filter.h"
#include "bloomctl/input/lines.h"
#include "bloomctl/input/reader.h"
#include "bloomctl/names.h"
#include "bloomctl/new_lines.h"
#include "bloomctl/output.h"
#include "bloomctl/signals.h"
#include "commands.h"

/* About the least time in which a writer adds a key to a file. */
#define FASTEST_ADD_NS	50

static struct stream {
	const struct options *options;
	struct kbloom *filter;
	enum bloom_op op;
	__u32 width;
	struct capacity_watch capacity;
	struct fill_guard guard;
	bool selects_present;	/* else the keys that were absent */
	bool prints;
	bool records_lines;	/* the filter outlives us, so a rerun skips what it has seen */
	__u64 done, selected;
	__u64 answered;		/* lines, with --answers */
} stream;

static bool adds(void)
{
	return stream.op == BLOOM_OP_ADD || stream.op == BLOOM_OP_TEST_AND_ADD;
}

/* Move what is selected to the start of @shown. An address is present if any of its prefixes is. */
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

static char line_ending(void)
{
	return stream.options->zero ? '\0' : '\n';
}

static void print_lines(const struct span *lines, size_t count)
{
	int error = write_lines(lines, count, line_ending()).error;

	if (error)
		fail("cannot write to standard output: %s", strerror(-error));
}

static void print_heading(struct span heading)
{
	print_lines(&heading, 1);
}

/* Pass the keys to the filter, and then print the lines that its answers select. */
static int apply_and_print(struct kbloom_keys *batch, struct span *shown)
{
	__u32 selected;
	int err;

	if (stream.capacity.guards_lines)
		err = test_and_add_within_rate(&stream.guard, stream.filter, batch);
	else
		err = kbloom_batch(stream.filter, stream.op, batch);
	selected = select_lines(shown, batch->results, batch->done);
	if (stream.prints)
		print_lines(shown, selected);
	stream.selected += selected;
	return err;
}

/* @line is the first that the filter did not take. */
static _Noreturn void fail_at(int err, struct span line)
{
	const char *trouble = file_trouble(stream.filter, err);
	const char *rerun = stream.records_lines ? ", so a rerun repeats any that were printed from there on" : "";

	if (trouble)
		fail("%s (%llu keys were taken before %s, and none after%s)", trouble, stream.done,
		     quote_bytes(line.start, line.len), rerun);
	if (err == -EACCES)
		fail("cannot %s keys: " NOT_ALLOWED, adds() ? "add" : "remove");
	if (err == -EOPNOTSUPP)
		fail(CANNOT_REMOVE);
	if (err == -EOVERFLOW)
		fail("the filter is full: made for %llu keys, it would lose lines above its error rate from %s on (%llu lines were taken before it, and none after); use a larger -n, or --kind growing",
		     stream.guard.info.spec.capacity, quote_bytes(line.start, line.len), stream.done);
	fail("the filter %s for %s (%llu keys were taken before it, and none after%s); %s",
	     err == -ENOSPC ? "is full: it has no room" : "has no room",
	     quote_bytes(line.start, line.len), stream.done, rerun,
	     explain_no_room(err, stream.capacity.first.spec.kind));
}

/* Other writers may have filled a file while we waited, and then it would take new lines for seen. */
static void recheck_fixed_file(void)
{
	static __u64 checked_ns;
	struct bloom_spec spec;
	struct timespec now;
	__u64 now_ns;

	if (!kbloom_is_in_file(stream.filter) || kbloom_file_spec(stream.filter, &spec) ||
	    spec.kind == BLOOM_KIND_GROWING || spec.window_ns)
		return;
	clock_gettime(CLOCK_MONOTONIC, &now);
	now_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	if (now_ns - checked_ns < spec.capacity / 8 * FASTEST_ADD_NS)
		return;
	checked_ns = now_ns;
	stream.guard.unchecked = MAX_UNCHECKED;
}

static bool send_batch(struct key_batch *keys)
{
	static __u8 results[MOST_BATCH_KEYS];
	struct kbloom_keys rest = {
		.data = keys->keys,
		.lengths = stream.width ? NULL : keys->lengths,
		.width = stream.width,
		.count = keys->count,
		.results = results,
	};
	struct span *shown = keys->shown;

	if (stream.capacity.guards_lines)
		recheck_fixed_file();
	while (rest.count) {
		struct kbloom_keys part = rest;
		int err;

		require_file_in_place(stream.filter);
		if (stream.records_lines)
			err = print_new_lines(stream.filter, &stream.guard, &part, shown, line_ending());
		else
			err = apply_and_print(&part, shown);
		stream.done += part.done;
		shown += part.done;
		if (err)
			fail_at(err, *shown);
		if (adds())
			capacity_count(&stream.capacity, part.done, part.done - part.present);
		rest.count -= part.done;
		if (rest.count)
			kbloom_skip_keys(&rest, part.done);
	}
	return !(stream.options->quiet && stream.selected);
}

/* Print @present for each line up to @number that has no answer yet. */
static void answer_up_to(__u64 number, bool present)
{
	for (; stream.answered < number; stream.answered++) {
		putchar_unlocked('0' + present);
		putchar_unlocked(line_ending());
	}
}

/* The next read may block, and whoever feeds it may be waiting for these answers. */
static void finish_answers(__u64 number)
{
	answer_up_to(number, false);
	fail_on(flush_output());
}

/* Returns the answer for each key. */
static const __u8 *test_batch(const struct key_batch *keys)
{
	static __u8 results[MOST_BATCH_KEYS];
	struct kbloom_keys batch = {
		.data = keys->keys,
		.lengths = stream.width ? NULL : keys->lengths,
		.results = results,
		.count = keys->count,
		.width = stream.width,
	};

	checked(stream.filter, kbloom_batch(stream.filter, BLOOM_OP_TEST, &batch), "test keys");
	return results;
}

static bool answer_batch(struct key_batch *keys)
{
	const __u8 *results = test_batch(keys);
	__u32 i = 0;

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

static void print_prefix(char separator, const struct bloom_net_key *prefix)
{
	bool ipv4 = prefix->bytes > IPV4_OFFSET && !memcmp(prefix->address, ipv4_block.first, IPV4_OFFSET);
	int skipped = ipv4 ? IPV4_OFFSET : 0;
	char text[INET6_ADDRSTRLEN];

	inet_ntop(ipv4 ? AF_INET : AF_INET6, prefix->address + skipped, text, sizeof(text));
	printf("%c%s/%d", separator, text, 8 * (prefix->bytes - skipped));
}

/* The reader gives each address as a run of its prefixes, the longest first. */
static bool print_matching_prefixes(struct key_batch *keys)
{
	const struct bloom_net_key *prefixes = (const void *)keys->keys;
	const __u8 *results = test_batch(keys);
	__u32 i = 0;

	while (i < keys->count) {
		struct span shown = without_final_crs(keys->shown[i]);
		bool present = false;

		do {
			if (!results[i])
				continue;
			if (!present)
				fwrite(shown.start, 1, shown.len, stdout);
			print_prefix(present ? ' ' : '\t', &prefixes[i]);
			present = true;
		} while (++i < keys->count && !keys->shown[i].start);
		if (present)
			putchar(line_ending());
		stream.selected += present;
	}
	fail_on(flush_output());
	return true;
}

static void refuse_prefixes(const struct bloom_key_spec *key)
{
	if (key->type == BLOOM_KEY_NET)
		fail("uniq does not take prefixes; use --key ip, or 'test -v' to print what a list lacks");
}

/* Returns how many keys were selected. */
static __u64 run_stream(const struct options *options, struct kbloom *filter, enum bloom_op op)
{
	static struct reader reader;
	bool tests = op == BLOOM_OP_TEST, uniq = op == BLOOM_OP_TEST_AND_ADD;
	struct bloom_info info = filter_glance(filter, uniq || op == BLOOM_OP_ADD);

	if (options->arg_count > 1 && (options->input_count || options->header))
		fail("-i and --header are for keys in files, so give no keys as arguments");
	if (op == BLOOM_OP_REMOVE && info.spec.kind != BLOOM_KIND_SLOTS)
		fail(CANNOT_REMOVE);
	if (uniq)
		refuse_prefixes(&info.spec.key);
	if (options->why && info.spec.key.type != BLOOM_KEY_NET)
		fail("--why prints the prefix that matched, so it needs key type net, and this filter has %s",
		     key_name(&info.spec.key));
	stream.options = options;
	stream.filter = filter;
	stream.op = op;
	stream.selects_present = adds() ? options->repeated : !options->invert;
	stream.prints = uniq || (tests && !options->count && !options->quiet);
	stream.records_lines = uniq && options->arg_count && !options->repeated;
	capacity_begin(&stream.capacity, filter, &info);
	stream.capacity.guards_lines = uniq;

	reader.options = options;
	reader.use = uniq ? KEYS_OF_LINES : tests ? KEYS_TO_LOOK_UP : KEYS_TO_CHANGE;
	reader.consume = options->answers ? answer_batch : options->why ? print_matching_prefixes : send_batch;
	reader.passed_lines = options->answers ? finish_answers : NULL;
	reader.show_heading = uniq ? print_heading : NULL;
	reader.outcome = adds() ? "added" : tests ? "tested" : "removed";
	reader.quiet = stream.prints && isatty(STDOUT_FILENO);
	reader.limits_expansion = op == BLOOM_OP_ADD && !options->force;
	reader_begin(&reader, &info.spec.key);
	stream.width = reader.width;
	if (stream.records_lines)
		catch_signals();

	if (options->arg_count > 1)
		read_arguments(&reader, options->args + 1, options->arg_count - 1);
	else if (options->input_count)
		read_files(&reader, options->inputs, options->input_count);
	else
		read_files(&reader, (const char *[]){ "-" }, 1);
	file_sync(filter);
	return stream.selected;
}

/* Other tools take their input's name here, so say what to do with a file that is no filter. */
static struct kbloom *open_named(const char *name, unsigned int flags)
{
	struct kbloom *filter;
	struct stat file;

	if (strchr(name, '/') || stat(name, &file) || S_ISDIR(file.st_mode))
		return open_filter(name, flags);
	if (kbloom_open(name, &filter))
		fail("%s is a file, but the first argument names a filter; to read keys from the file, put -i before it, and if it holds a filter, put ./ before it",
		     quote(name));
	return filter;
}

static struct kbloom *create_private(const struct definition *given)
{
	struct kbloom_definition definition;

	fail_on(finish_definition(given, &definition));
	refuse_prefixes(&definition.key);
	return filter_create(&definition, PRIVATE);
}

/* If the file is missing, create it with the options that were @given. */
static struct kbloom *open_or_create(const char *name, const struct definition *given)
{
	struct kbloom *filter = names_a_file(name) ? file_find(name) : open_named(name, 0);

	if (filter)
		return filter;
	filter = create_private(given);
	/* If another writer creates it first, we use theirs. */
	file_create(name, filter);
	kbloom_close(filter);
	return open_filter(name, 0);
}

/* A NULL @path is standard input. */
static void refuse_as_output(const char *path)
{
	struct stat input, output;

	if (fstat(STDOUT_FILENO, &output) || !S_ISREG(output.st_mode) ||
	    (path ? stat(path, &input) : fstat(STDIN_FILENO, &input)))
		return;
	if (input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		fail("%s is also the output; write to another file", path ? quote(path) : "standard input");
}

/* A command that printed into its input would read its own lines, and might never end. */
static void require_separate_output(const struct options *options)
{
	int i;

	if (options->arg_count && names_a_file(options->args[0]))
		refuse_as_output(options->args[0]);
	if (options->arg_count <= 1 && !options->input_count)
		refuse_as_output(NULL);
	for (i = 0; i < options->input_count; i++)
		refuse_as_output(strcmp(options->inputs[i], "-") ? options->inputs[i] : NULL);
}

int run_add(const struct options *options)
{
	run_stream(options, open_or_create(options->args[0], &options->definition), BLOOM_OP_ADD);
	return capacity_end(&stream.capacity);
}

int run_test(const struct options *options)
{
	__u64 selected;

	if (options->answers && (options->invert || options->count || options->quiet))
		fail("--answers prints 1 or 0 for every line, so it takes no -v, -c or -q");
	if (options->why && (options->invert || options->count || options->quiet || options->answers))
		fail("--why prints each address that matched, so it takes no -v, -c, -q or --answers");
	if (!options->count && !options->quiet)
		require_separate_output(options);
	selected = run_stream(options, open_named(options->args[0], KBLOOM_READ_ONLY), BLOOM_OP_TEST);
	if (options->count && !options->quiet)
		printf("%llu\n", selected);
	return !selected;
}

int run_remove(const struct options *options)
{
	return !run_stream(options, open_named(options->args[0], 0), BLOOM_OP_REMOVE);
}

/* The options need not repeat the file's capacity, but must not contradict the file. */
static void require_file_as_defined(const char *path, struct kbloom *filter, struct definition given)
{
	struct bloom_info info = filter_info(filter, BLOOM_INFO_F_SAMPLE);
	struct kbloom_definition definition;

	if (!given.wanted.capacity && !given.wanted.bits)
		given.wanted.capacity = info.spec.capacity;
	fail_on(finish_definition(&given, &definition));
	require_as_defined(path, &info.spec, &definition, given.key_given);
}

int run_uniq(const struct options *options)
{
	const char *name = options->arg_count ? options->args[0] : NULL;
	struct kbloom *filter;

	if (name && !names_a_file(name) && options->definition.given)
		fail("uniq takes either a filter's name or the options for one of its own, not both");
	require_separate_output(options);
	filter = name ? open_or_create(name, &options->definition) : create_private(&options->definition);
	if (name && options->definition.given)
		require_file_as_defined(name, filter, options->definition);
	run_stream(options, filter, BLOOM_OP_TEST_AND_ADD);
	return capacity_end(&stream.capacity);
}
