// SPDX-License-Identifier: GPL-2.0
/*
 * Warning that a filter of bits has passed its capacity, as "bloomctl add" does. We count the new
 * keys that we add, and examine the filter now and then to learn of those that others add.
 */
#include "core.h"

#include <sys/param.h>

#include "lib/text/units.h"

void count_added(struct filter *filter, const struct kbloom_keys *keys)
{
	size_t new_keys = keys->done - keys->present;

	filter->watch.held += new_keys;
	filter->watch.unchecked += keys->done;
	/* These keys have taken room that add() counts on. */
	filter->guard.held += new_keys;
	filter->guard.unchecked += keys->done;
	filter->guard.room -= MIN(filter->guard.room, new_keys);
}

/* Returns whether the filter has become overfull since it was last examined. */
static bool note_state(struct fill_watch *watch, const struct bloom_info *now)
{
	__u64 capacity = now->spec.capacity;
	bool was_warned;

	/* Count afresh after a clear or a swap. */
	if (watch->unchecked_due && now->stamp != watch->stamp)
		*watch = (struct fill_watch){};
	was_warned = watch->warned;
	watch->stamp = now->stamp;
	watch->held = MAX(watch->held, surely_held(now));
	watch->warned = fills_up_for_good(&now->spec) && (watch->held > capacity || is_full(now)) &&
			now->estimated_fp_rate > now->spec.fp_rate;
	/* Sizes are rounded up, so bits may keep their rate for some keys more. Those go in small steps. */
	watch->held_due = watch->warned ? UINT64_MAX : MAX(capacity, watch->held + watch->held / 128) + 1;
	watch->unchecked = 0;
	watch->unchecked_due = MIN(MAX_UNCHECKED, capacity / 8) + 1;
	return watch->warned && !was_warned;
}

int warn_if_overfull(struct filter *filter, int stack_level)
{
	struct bloom_info now = { .size = sizeof(now), .flags = BLOOM_INFO_F_SAMPLE };
	struct fill_watch *watch = &filter->watch;
	struct kbloom *kbloom = filter->kbloom;
	PyObject *handle;
	bool is_news;

	if (!kbloom || !can_fill_up(filter) ||
	    (watch->held < watch->held_due && watch->unchecked < watch->unchecked_due))
		return 0;
	handle = Py_NewRef(filter->handle);
	/* The keys are in, so a failure to look is not an error of this call. */
	is_news = !WITHOUT_GIL(kbloom_info(kbloom, &now)) && filter->kbloom == kbloom && note_state(watch, &now);
	Py_DECREF(handle);
	if (!is_news)
		return 0;
	return PyErr_WarnFormat(PyExc_RuntimeWarning, stack_level,
				"the filter is over its capacity of %llu keys, so %s%s of new keys now test as present, where %s was asked for; use a larger capacity, or kind \"growing\"",
				now.spec.capacity, now.spec.key.type == BLOOM_KEY_NET ? "up to " : "",
				format_rate(now.estimated_fp_rate), format_rate(now.spec.fp_rate));
}
