/* SPDX-License-Identifier: GPL-2.0 */
/* What all filters with a window share: a workqueue, and a limit on their number. */
#ifndef BLOOM_UPKEEP_H
#define BLOOM_UPKEEP_H

#include <linux/workqueue.h>

int bloom_upkeep_init(void);
void bloom_upkeep_exit(void);

/* Count one more window. Returns 0 or -EUSERS. */
int bloom_upkeep_enrol(void);
void bloom_upkeep_leave(void);

void bloom_upkeep_queue(struct work_struct *work);

#endif
