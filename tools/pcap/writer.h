/* SPDX-License-Identifier: GPL-2.0 */
/* Writing records out: as they came from one capture, or merged into one from several. */
#ifndef BLOOM_PCAP_WRITER_H
#define BLOOM_PCAP_WRITER_H

#include "captures.h"
#include "output.h"

struct writer {
	struct output *output;
	struct merge *merge;		/* if there are several captures */
	/* If a section states its length, we must correct that after dropping packets. */
	__u64 length_at, section_start;
	bool section_swapped;
};

struct writer start_writer(struct output *output, const struct captures *captures);
void write_record(struct writer *writer, const struct buffered *entry);
void finish_writer(struct writer *writer);

#endif
