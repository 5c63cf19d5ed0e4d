// SPDX-License-Identifier: GPL-2.0
/*
 * A filter's sole owner. Counting references would not do: another task can get a
 * descriptor in the middle of a batch, through pidfd_getfd(). So it is the second
 * task's first use that ends the ownership, once and for good.
 */
#include <linux/sched.h>

#include "internal.h"

void bloom_filter_claim(struct bloom_filter *filter)
{
	struct bloom_entry *entry = bloom_entry_of(filter);

	if (!rcu_dereference_protected(filter->storage, true)->kind->has_sole_owner)
		return;
	entry->owner = current;
	entry->exclusive = true;
}

void bloom_filter_share(struct bloom_filter *filter)
{
	struct bloom_entry *entry = bloom_entry_of(filter);
	bool ours;

	/* Pairs with the release below: our writes come after the last plain store. */
	if (likely(!smp_load_acquire(&entry->exclusive)))
		return;
	ours = READ_ONCE(entry->owner) == current;
	WRITE_ONCE(entry->owner, NULL);
	/*
	 * The owner may be in a chunk, which runs under RCU; its next chunk will see the
	 * NULL. The filter stays exclusive meanwhile, so that a third task waits too.
	 */
	if (!ours)
		synchronize_rcu();
	/* Pairs with the acquire above. */
	smp_store_release(&entry->exclusive, false);
}

/* A chunk asks this under RCU, so that bloom_filter_share() can wait for it. */
bool bloom_env_is_alone(const struct bloom_filter *filter)
{
	return READ_ONCE(bloom_entry_of(filter)->owner) == current;
}

void bloom_filter_enter(struct bloom_filter *filter)
{
	if (!bloom_env_is_alone(filter))
		bloom_filter_share(filter);
}
