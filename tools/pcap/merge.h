/* SPDX-License-Identifier: GPL-2.0 */
/* Making one file of several: pcap if they can share its header, or else one pcapng section. */
#ifndef BLOOM_PCAP_JOINER_H
#define BLOOM_PCAP_JOINER_H

#include "captures.h"
#include "output.h"

/* This writes the header. Both exit on an error. */
struct joiner *start_joiner(struct output *output, const struct captures *captures);
void join_record(struct joiner *joiner, const struct capture *capture, const struct record *record);

#endif
