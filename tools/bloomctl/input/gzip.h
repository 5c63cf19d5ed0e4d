/* SPDX-License-Identifier: GPL-2.0 */
/* Unpacking gzip as it arrives. Unlike gzread(), this never waits while it has bytes to give. */
#ifndef BLOOMCTL_GZIP_H
#define BLOOMCTL_GZIP_H

#include "lib/keys/span.h"

#define GZIP_MAGIC "\x1f\x8b\x08"

struct gzip;

/* @start is what has been read from @fd already. Returns NULL if memory is short. */
struct gzip *gzip_begin(int fd, struct span start);
void gzip_end(struct gzip *gzip);

/* Returns NULL, or what is wrong. *@got is 0 only at the end of a file that is whole. */
const char *gzip_read(struct gzip *gzip, char *buffer, size_t room, size_t *got);

#endif
