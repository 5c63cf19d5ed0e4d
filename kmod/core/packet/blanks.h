/* SPDX-License-Identifier: GPL-2.0 */
/* Leaving fields out of a packet key. */
#ifndef BLOOM_CORE_BLANKS_H
#define BLOOM_CORE_BLANKS_H

#include "headers.h"

/*
 * Copy the parsed packet's headers to its buffer, and zero there what any hop may change and
 * the BLOOM_IGNORE_* fields in @ignore. The key is the first header_len bytes of the buffer,
 * and then the packet from @rest on. Returns false if a field is missing.
 */
bool bloom_blank_headers(struct bloom_packet *packet, u16 ignore, u32 *rest);

#endif
