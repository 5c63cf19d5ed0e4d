/* SPDX-License-Identifier: GPL-2.0 */
/* A file with no name in $TMPDIR, written once and then read back. These exit on an error. */
#ifndef BLOOMCTL_SPOOL_H
#define BLOOMCTL_SPOOL_H

#include <stdio.h>

FILE *spool_open(void);
void spool_write(FILE *spool, const void *data, size_t len);
void spool_rewind(FILE *spool);
void spool_read(FILE *spool, void *data, size_t len);

#endif
