/* SPDX-License-Identifier: GPL-2.0 */
/* Replacing a text file so that its readers never see half of it. On an error these exit. */
#ifndef BLOOMCTL_DRAFT_H
#define BLOOMCTL_DRAFT_H

#include <stdio.h>

struct draft {
	const char *path;
	FILE *stream;
};

/* There is one draft at a time. An exit removes it, and a signal waits until it is published. */
void draft_begin(struct draft *draft, const char *path);
void draft_publish(struct draft *draft);

#endif
