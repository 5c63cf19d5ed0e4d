/* SPDX-License-Identifier: GPL-2.0 */
/* A flow as people write it: PROTOCOL ADDRESS PORT ADDRESS PORT. */
#ifndef KBLOOM_FLOWS_H
#define KBLOOM_FLOWS_H

#include <linux/bloom.h>

#include "span.h"

#define FLOW_COLUMNS 5

/* Returns NULL, or what is wrong with the column that it leaves in @at_fault. */
const char *parse_flow(const struct span columns[FLOW_COLUMNS], bool both_ways,
		       struct bloom_flow_key *flow, struct span *at_fault);

#endif
