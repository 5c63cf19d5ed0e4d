/* SPDX-License-Identifier: GPL-2.0 */
/* Recognising TCP segments with no payload, with the parser that makes the keys. */
#ifndef BLOOM_PCAP_SEGMENTS_H
#define BLOOM_PCAP_SEGMENTS_H

#include <kbloom.h>

/* With @inner, it is the packet inside any tunnels that counts. */
bool is_bare_segment(const struct kbloom_frame *frame, bool inner);

#endif
