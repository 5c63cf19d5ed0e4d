/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel code takes for granted. The build puts this before every file of a tool. */
#ifndef BLOOM_LIB_BASICS_H
#define BLOOM_LIB_BASICS_H

#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#endif
