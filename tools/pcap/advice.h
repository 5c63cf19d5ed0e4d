/* SPDX-License-Identifier: GPL-2.0 */
/* The live filter that a study recommends. */
#ifndef BLOOM_PCAP_ADVICE_H
#define BLOOM_PCAP_ADVICE_H

#include "findings.h"

/* The 'bloomctl create' command to run, or NULL if no window had a copy. */
const char *recommendation(const struct study *study);

#endif
