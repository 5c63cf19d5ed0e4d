/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file or a pipe, which may be gzipped, until it ends or a signal comes. */
#ifndef BLOOM_PCAP_INPUT_H
#define BLOOM_PCAP_INPUT_H

#include <linux/types.h>
#include <sys/stat.h>

struct input {
	const char *path;	/* "-" is standard input */
	struct stat status;
	bool is_live;		/* a pipe or the like, whose bytes may be yet to come */
	int fd;			/* -1 if the file is opened anew for each read */
	off_t offset;		/* of the next read */
	__u8 *buffer;
	size_t size, start, end;	/* the bytes from @start to @end are read but not used */
	struct gzip *gzip;	/* if the buffer is filled by inflating what is read */
	const char *error;	/* after FILLED_UNTIL_DAMAGE */
};

enum filled { FILLED_MORE, FILLED_NOTHING_YET, FILLED_ALL, FILLED_UNTIL_STOPPED, FILLED_UNTIL_DAMAGE };

/* These exit on an error. */
void open_input(struct input *input, const char *path);
/* Read more, without waiting. This moves the unused bytes. */
enum filled fill_input(struct input *input);
void close_input(struct input *input);

/* Wait a moment for more to read. Returns the microseconds that it took. */
__u64 wait_for_input(const struct input *input);

/* The input's name for messages. It lasts as long as a result of quote(). */
const char *input_name(const struct input *input);

/* From now on, the first SIGINT, SIGTERM or SIGHUP only ends the inputs. */
void stop_inputs_on_signal(void);
/* Returns that signal, or 0 if none has come. */
int stopping_signal(void);

#endif
