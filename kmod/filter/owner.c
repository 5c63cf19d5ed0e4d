// SPDX-License-Identifier: GPL-2.0
/*
 * A filter's sole owner. Counting references would not do: another task can get a
 * descriptor in the middle of a batch, through pidfd_getfd(). So it is the second
 * task's first use that ends the ownership, once and for good.
 */
#include <linux/sched.h>

#include "filter.h"

void bloom_filter_claim(struct bloom_filter *filter)
{
	if (!rcu_dereference_protected(filter->contents, true)->kind->has_sole_owner)
		return;
	filter->owner = current;
	filter->exclusive = true;
}

void bloom_filter_share(struct bloom_filter *filter)
{
	bool ours;

	/* Pairs with the release below: our writes come after the last plain store. */
	if (likely(!smp_load_acquire(&filter->exclusive)))
		return;
	ours = READ_ONCE(filter->owner) == current;
	WRITE_ONCE(filter->owner, NULL);
	/*
	 * The owner may be in a slice, which runs under RCU; its next slice will see the
	 * NULL. The filter stays exclusive meanwhile, so that a third task waits too.
	 */
	if (!ours)
		synchronize_rcu();
	/* Pairs with the acquire above. */
	smp_store_release(&filter->exclusive, false);
}

void bloom_filter_enter(struct bloom_filter *filter)
{
	if (READ_ONCE(filter->owner) != current)
		bloom_filter_share(filter);
}
