/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an input file or pipe, and being told to stop reading them. */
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
};

enum filled { FILLED_MORE, FILLED_NOTHING_YET, FILLED_ALL, FILLED_UNTIL_STOPPED };

/* These exit on an error. */
void open_input(struct input *input, const char *path);
/* Read more, without waiting. This moves the unused bytes. */
enum filled fill_input(struct input *input);
void close_input(struct input *input);

/* Wait a moment for more to read. Returns the microseconds that it took. */
__u64 wait_for_input(const struct input *input);

/* For messages. It lasts as quote()'s result does. */
const char *input_name(const struct input *input);

/* From now on, the first SIGINT, SIGTERM or SIGHUP only ends the inputs. */
void stop_inputs_on_signal(void);
/* That signal, or 0. */
int stopping_signal(void);

#endif
