/* SPDX-License-Identifier: GPL-2.0 */
/* Definitions that every tool uses. The build puts this before every file of a tool. */
#ifndef BLOOM_CLI_BASICS_H
#define BLOOM_CLI_BASICS_H

#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#endif
