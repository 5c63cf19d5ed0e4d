/* SPDX-License-Identifier: GPL-2.0 */
/* Reading one capture, a record at a time. */
#ifndef BLOOM_PCAP_CAPTURE_H
#define BLOOM_PCAP_CAPTURE_H

#include "input.h"
#include "parser.h"

struct buffered;

struct capture {
	struct input input;
	struct parser parser;
	struct record header;	/* a copy of its first record */
	struct record next;	/* lasts until the next step */
	__u64 packets;
	/* captures.c uses the rest to merge several files. */
	__s64 first_ns, last_ns;
	int tap;		/* counts from 1, once it has had a packet */
	struct buffered *packet;	/* the one that next_packet() last gave */
	bool had_time, told_of_version;
};

enum stepped { STEPPED_ON, STEPPED_NOWHERE_YET, STEPPED_TO_END, STEPPED_INTO_DAMAGE };

/* Open a capture and read its header, or exit if it cannot be used. */
void open_capture(struct capture *capture, const char *path);

/* Go to the next record, without waiting. Damage is reported, and ends the capture. */
enum stepped step_capture(struct capture *capture);

#endif
