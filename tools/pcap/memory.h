/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for a study's tables, which grow with the keys of its longest window. */
#ifndef BLOOM_PCAP_MEMORY_H
#define BLOOM_PCAP_MEMORY_H

#include <stddef.h>

/* These are calloc() and reallocarray(), but they exit if the machine has too little memory left. */
void *allocate_table(size_t count, size_t size);
void *resize_table(void *table, size_t count, size_t size);

#endif
