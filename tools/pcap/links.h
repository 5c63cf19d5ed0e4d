/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what follows the link header of a captured packet. */
#ifndef BLOOM_PCAP_LINKS_H
#define BLOOM_PCAP_LINKS_H

#include <kbloom.h>

#include "parser.h"

/*
 * If the link header is cut short or of an unknown type, all the bytes count as that header.
 * The frame's bytes may be a copy, which lasts until the next call.
 */
struct kbloom_frame frame_in(const struct record *packet);

bool is_known_link_type(__u16 link_type);

/* Whether the packets themselves have fields in the byte order of their file. */
bool follows_file_byte_order(__u16 link_type);

#endif
