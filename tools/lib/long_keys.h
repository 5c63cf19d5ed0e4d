/* SPDX-License-Identifier: GPL-2.0 */
/* Keys that are longer than a filter takes. Stored filters depend on this: see docs/format.md. */
#ifndef KBLOOM_LONG_KEYS_H
#define KBLOOM_LONG_KEYS_H

#include <stddef.h>
#include <stdint.h>

#define STAND_IN_BYTES	66

/* Make the key that a filter gets in place of one of over BLOOM_MAX_KEY_BYTES. */
void kbloom_stand_in(const void *key, size_t len, uint8_t stand_in[STAND_IN_BYTES]);

#endif
