// SPDX-License-Identifier: GPL-2.0
/* add, test, remove and uniq: keys from arguments or standard input, in batches. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/message.h"
#include "../lib/spelling.h"
#include "capacity.h"
#include "commands.h"
#include "device.h"
#include "keys.h"
#include "lines.h"

#define BATCH_KEYS	8192
#define BATCH_BYTES	(128 * 1024)
#define OUTPUT_BYTES	(64 * 1024)
#define UNIQ_RATE	(BLOOM_RATE_ONE / 1000000)

struct stream {
	const struct options *options;
	int fd;
	unsigned long request;
	struct key_format format;
	struct capacity_watch capacity;
	bool selects_present;	/* else the keys that were absent */
	bool prints;
	__u64 done, selected;

	/* The batch */
	__u32 count, bytes;
	struct span shown[BATCH_KEYS];
	__u32 lengths[BATCH_KEYS];
	__u8 results[BATCH_KEYS];
	__u8 keys[BATCH_BYTES + BLOOM_MAX_KEY_BYTES];
};

static bool adds(const struct stream *stream)
{
	return stream->request == BLOOM_IOC_ADD || stream->request == BLOOM_IOC_TEST_AND_ADD;
}

static void print_selected(const struct stream *stream)
{
	__u32 i;

	for (i = 0; i < stream->count; i++) {
		if (stream->results[i] != stream->selects_present)
			continue;
		fwrite_unlocked(stream->shown[i].start, 1, stream->shown[i].len, stdout);
		putchar_unlocked(stream->options->zero ? '\0' : '\n');
	}
}

static void send_batch(struct stream *stream)
{
	__u32 width = key_width(stream->format.type);
	struct bloom_batch batch = {
		.keys = (uintptr_t)stream->keys,
		.lengths = width ? 0 : (uintptr_t)stream->lengths,
		.results = stream->prints ? (uintptr_t)stream->results : 0,
		.count = stream->count,
		.width = width,
	};
	bool fitted;

	if (!stream->count)
		return;
	fitted = filter_batch(stream->fd, stream->request, &batch);
	stream->count = batch.done;
	stream->selected += stream->selects_present ? batch.present : batch.done - batch.present;
	stream->done += stream->count;
	if (stream->prints) {
		print_selected(stream);
		fail_on(flush_output());
	}
	if (!fitted)
		fail("the filter is full: it has no room for %s (%llu keys were taken before it, and none after); remove keys, or make one with a larger -n",
		     quote_bytes(stream->shown[batch.done].start, stream->shown[batch.done].len),
		     stream->done);
	if (adds(stream))
		capacity_count(&stream->capacity, batch.done, batch.done - batch.present);
	stream->count = 0;
	stream->bytes = 0;
}

static bool is_finished(const struct stream *stream)
{
	return stream->options->quiet && stream->selected;
}

/* The keys before a bad one are handled first, so that the user can go on from it. */
static void refuse(struct stream *stream, const char *place, unsigned long long number,
		   const char *subject, const char *error)
{
	send_batch(stream);
	if (is_finished(stream))
		return;
	fail("%s %llu: %s%s%s (%llu %s %s before it)", place, number, subject, *subject ? " " : "",
	     error, stream->done, stream->done == 1 ? "key was" : "keys were",
	     adds(stream) ? "added" : stream->request == BLOOM_IOC_TEST ? "tested" : "removed");
}

static void queue_key(struct stream *stream, struct span shown, __u32 len)
{
	stream->shown[stream->count] = shown;
	stream->lengths[stream->count++] = len;
	stream->bytes += len;
	if (stream->count == BATCH_KEYS || stream->bytes >= BATCH_BYTES)
		send_batch(stream);
}

/* The addresses of a prefix differ in their last two bytes alone. */
static void queue_prefix(struct stream *stream, const struct key *first)
{
	__u8 address[16];
	__u32 i;

	memcpy(address, first->bytes, sizeof(address));
	for (i = 0; i < first->count; i++) {
		__u8 *to = memcpy(stream->keys + stream->bytes, address, sizeof(address));

		to[14] |= i >> 8;
		to[15] |= i;
		queue_key(stream, first->text, sizeof(address));
	}
}

static void take_line(struct stream *stream, struct span line, const char *place,
		      unsigned long long number)
{
	struct key key = { .bytes = stream->keys + stream->bytes };
	const char *error = parse_key(&stream->format, line, &key);
	bool shows_line = stream->request == BLOOM_IOC_TEST_AND_ADD || stream->format.field;

	if (error)
		refuse(stream, place, number, quote_bytes(key.text.start, key.text.len), error);
	else if (key.count == 1)
		queue_key(stream, shows_line ? line : key.text, key.len);
	else if (key.count)
		queue_prefix(stream, &key);
}

static void take_arguments(struct stream *stream)
{
	const struct options *options = stream->options;
	struct stat file;
	int i;

	for (i = 1; i < options->arg_count && !is_finished(stream); i++) {
		const char *arg = options->args[i];

		if (!stat(arg, &file) && !S_ISDIR(file.st_mode))
			notice("warning: %s names a file, but is taken as a key; to read keys from it, use <",
			       quote(arg));
		take_line(stream, (struct span){ arg, strlen(arg) }, "key", i);
	}
	send_batch(stream);
}

static void take_input(struct stream *stream)
{
	static struct lines lines = { .fd = STDIN_FILENO };
	const char *place = stream->options->zero ? "record" : "line";
	bool shows_progress = !isatty(STDIN_FILENO) && !(stream->prints && isatty(STDOUT_FILENO));
	struct span line;

	lines.zero = stream->options->zero;
	while (!is_finished(stream) && lines_fill(&lines)) {
		while (!is_finished(stream) && lines_next(&lines, &line))
			take_line(stream, line, place, lines.number);
		/* The next read may block, and it overwrites the lines. */
		send_batch(stream);
		if (shows_progress)
			progress("%llu keys", stream->done);
	}
	if (lines.error)
		refuse(stream, place, lines.number, "", lines.error);
	progress_end();
}

/* Returns how many keys were selected. */
static __u64 run_stream(const struct options *options, int fd, unsigned long request)
{
	static char output[OUTPUT_BYTES];
	static struct stream stream;
	struct bloom_info info = filter_info(fd, BLOOM_INFO_F_SAMPLE);
	bool only_changes = request == BLOOM_IOC_ADD || request == BLOOM_IOC_REMOVE;

	if (key_traits(&info.spec.key)->base == BLOOM_KEY_PACKET)
		fail("this filter's keys are whole packets; feed it with bloom-xdp or an iptables rule, or use bloom-pcap on a capture");
	if (info.spec.key.flags & BLOOM_KEY_F_VLAN || !bloom_key_traits(info.spec.key.type))
		fail("this filter's keys cannot be written as text");
	if (request == BLOOM_IOC_REMOVE && info.spec.kind == BLOOM_KIND_BITS)
		fail(CANNOT_REMOVE);
	setvbuf(stdout, output, _IOFBF, sizeof(output));

	stream.options = options;
	stream.fd = fd;
	stream.request = request;
	stream.format.type = key_traits(&info.spec.key)->base;
	stream.format.field = options->field;
	stream.format.prefixes = only_changes;
	stream.selects_present = !adds(&stream) && !options->invert;
	stream.prints = !only_changes && !options->count && !options->quiet;
	capacity_begin(&stream.capacity, fd, &info);

	if (options->arg_count > 1)
		take_arguments(&stream);
	else
		take_input(&stream);
	capacity_end(&stream.capacity);
	return stream.selected;
}

int run_add(const struct options *options)
{
	run_stream(options, device_open(options->args[0]), BLOOM_IOC_ADD);
	return 0;
}

int run_test(const struct options *options)
{
	__u64 selected = run_stream(options, device_open(options->args[0]), BLOOM_IOC_TEST);

	if (options->count && !options->quiet)
		printf("%llu\n", selected);
	return !selected;
}

int run_remove(const struct options *options)
{
	return !run_stream(options, device_open(options->args[0]), BLOOM_IOC_REMOVE);
}

int run_uniq(const struct options *options)
{
	int fd;

	if (options->definition.given == !!options->arg_count)
		fail("uniq takes either a filter's name or -n CAPACITY, and reads standard input");
	if (options->definition.given) {
		struct bloom_spec spec = defined_spec(options);

		if (!spec.fp_rate && !spec.bits && !spec.millibits_per_key)
			spec.fp_rate = UNIQ_RATE;
		if (!options->definition.hash_given)
			spec.hash = BLOOM_HASH_NH;
		fd = device_create(NULL, &spec);
	} else {
		fd = device_open(options->args[0]);
	}
	run_stream(options, fd, BLOOM_IOC_TEST_AND_ADD);
	return 0;
}
