/* SPDX-License-Identifier: GPL-2.0 */
/* uniq on a filter that outlives it: printing the new lines, and only then recording them. */
#ifndef BLOOMCTL_NEW_LINES_H
#define BLOOMCTL_NEW_LINES_H

#include "lib/fullness.h"
#include "lib/keys/span.h"

/**
 * print_new_lines() - print and record the first lines of a batch
 * @filter: the filter
 * @guard: keeps a filter of fixed size within its error rate
 * @keys: at most a reader's batch. Its @done and @present are set as by a test-and-add.
 * @lines: the line of each key
 * @ending: follows each line
 *
 * It takes only the lines that the output has room for, so call it again with the rest.
 * If the output fails, it records the lines that were written, and exits.
 *
 * Return: 0, or an error of test_and_add_within_rate().
 */
int print_new_lines(struct kbloom *filter, struct fill_guard *guard, struct kbloom_keys *keys,
		    const struct span *lines, char ending);

#endif
