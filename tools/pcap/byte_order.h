/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a pcapng block into the other byte order. */
#ifndef BLOOM_PCAP_BYTE_ORDER_H
#define BLOOM_PCAP_BYTE_ORDER_H

#include "parser.h"

/* @block is a copy of @record's bytes. Returns false if it has parts whose layout is unknown. */
bool swap_block(__u8 *block, const struct record *record);

#endif
