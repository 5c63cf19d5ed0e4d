// SPDX-License-Identifier: GPL-2.0
/* What a study finds. */
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "findings.h"

bool looks_for_copies(const struct study *study)
{
	return key_traits(&study->request->spec.key)->base == BLOOM_KEY_PACKET;
}

__u64 delay_bin_end(__u32 bin)
{
	__u64 end = bin % 3 == 2 ? 5000 : 1000 * (bin % 3 + 1);

	for (; bin >= 3; bin -= 3)
		end *= 10;
	return end;
}

void delay_bins_in_use(const struct study *study, int *first, int *last)
{
	for (*first = 0; *first < DELAY_BINS && !study->delays[*first]; ++*first)
		;
	for (*last = DELAY_BINS - 1; *last >= 0 && !study->delays[*last]; --*last)
		;
}

const char *window_name(__u64 window_ns)
{
	return window_ns ? format_duration(window_ns) : "none";
}
