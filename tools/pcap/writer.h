/* SPDX-License-Identifier: GPL-2.0 */
/* Writing records out: as they came from one capture, or joined into one from several. */
#ifndef BLOOM_PCAP_WRITER_H
#define BLOOM_PCAP_WRITER_H

#include "captures.h"
#include "output.h"

struct writer {
	struct output *output;
	struct joiner *joiner;		/* if there are several captures */
	/* A section that states its length, which dropping packets changes. */
	__u64 length_at, section_start;
	bool section_swapped;
};

struct writer start_writer(struct output *output, const struct captures *captures);
void write_record(struct writer *writer, const struct held *held);
void finish_writer(struct writer *writer);

#endif
