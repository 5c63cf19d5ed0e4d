/* SPDX-License-Identifier: GPL-2.0 */
/* libkbloom's calls on a filter, as commands want them: on an error these exit. */
#ifndef BLOOMCTL_FILTER_H
#define BLOOMCTL_FILTER_H

#include <kbloom.h>

/* The flags for a filter in this process. */
#define PRIVATE		KBLOOM_ONE_THREAD

#define NOT_ALLOWED	"the filter was lent without the right to do that"
#define CANNOT_REMOVE	"this filter cannot remove keys; that takes one made with --kind slots"

/* As fail(). If @err means that the module is out of reach, it adds that files need none. */
_Noreturn void fail_with_hint(int err, const char *explanation);

/* Returns the @result of a call on @filter, unless that is an error. */
int checked(struct kbloom *filter, int result, const char *action);

struct bloom_info filter_plan(const struct kbloom_definition *definition);
/* @where is KBLOOM_KERNEL or PRIVATE. */
struct kbloom *filter_create(const struct kbloom_definition *definition, unsigned int where);
struct kbloom *filter_create_like(struct kbloom *other, unsigned int where);

struct bloom_info filter_info(struct kbloom *filter, __u32 flags);
/*
 * A sample would read a MiB of each of a file's arrays. So for a file this gives only the spec,
 * unless the caller @adds keys and the filter can fill up.
 */
struct bloom_info filter_glance(struct kbloom *filter, bool adds);
/* Estimates from a sample, unless that has too few keys to tell how many there are. */
struct bloom_info filter_survey(struct kbloom *filter, __u32 flags);
int filter_lend(struct kbloom *filter, __u32 allow);
void filter_clear(struct kbloom *filter);
void filter_swap(struct kbloom *filter, struct kbloom *other);

#endif
