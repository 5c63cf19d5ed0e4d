/* SPDX-License-Identifier: GPL-2.0 */
/*
 * bloom.service overwrites a filter's snapshot only if a receipt says that the filter came from
 * it. A receipt starts with the filter's id and the device's inode, and a reload changes both.
 */
#ifndef BLOOMCTL_RECEIPTS_H
#define BLOOMCTL_RECEIPTS_H

/* Remember the filter's receipt, if it has a valid one. */
void note_receipt(const char *name);
/* Make those receipts valid again. This never exits: without one, the service only keeps a copy. */
void renew_receipts(void);

#endif
