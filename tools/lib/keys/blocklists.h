/* SPDX-License-Identifier: GPL-2.0 */
/* The two formats in which file-sharing programs keep their lists of IPv4 ranges. */
#ifndef KBLOOM_BLOCKLISTS_H
#define KBLOOM_BLOCKLISTS_H

#include "addresses.h"

/* "NAME:FIRST-LAST", where the name may be any text. */
bool parse_p2p_line(struct span line, struct address_range *range);

/* "FIRST - LAST , LEVEL , NAME", where a high level allows the range instead of blocking it. */
bool parse_emule_line(struct span line, struct address_range *range, bool *allows);

#endif
