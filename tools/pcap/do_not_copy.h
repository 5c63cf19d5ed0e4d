/* SPDX-License-Identifier: GPL-2.0 */
/* The options that a vendor marks "do not copy", since they depend on the rest of their file. */
#ifndef BLOOM_PCAP_DO_NOT_COPY_H
#define BLOOM_PCAP_DO_NOT_COPY_H

#include "parser.h"

static inline bool may_copy_option(__u16 code)
{
	return code != CODE_DO_NOT_COPY_TEXT && code != CODE_DO_NOT_COPY_BYTES;
}

/* Copy a pcapng block to @to, which has room for all of it, less those options. Returns its size. */
__u32 copy_allowed_parts(__u8 *to, const struct record *record);

#endif
