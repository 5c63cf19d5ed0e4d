// SPDX-License-Identifier: GPL-2.0
/* The keys that uniq has printed in this turn on a file: each is a __u32 length and its bytes. */
#include <stdlib.h>

#include "cli/message.h"
#include "filter.h"
#include "journal.h"
#include "turns.h"

/* It may grow to this or to the filter's size, so that saving costs no more than printing. */
#define ALWAYS_ALLOWED_BYTES	(16 << 20)

static struct {
	unsigned long turn;
	__u8 *bytes;
	size_t used, size, allowed;
} journal;

static void make_room(size_t more)
{
	if (journal.used + more <= journal.size)
		return;
	journal.size = 2 * (journal.used + more);
	journal.bytes = realloc(journal.bytes, journal.size);
	if (!journal.bytes) {
		/* The copy may hold lines that were not printed, so it must not be saved. */
		restart_turn();
		fail("out of memory");
	}
}

void journal_note(const struct key_batch *batch, const __u8 *present, size_t printed)
{
	const __u32 *len = batch->lengths;
	const __u8 *key = batch->keys;

	if (journal.turn != turn_number()) {
		journal.turn = turn_number();
		journal.used = 0;
	}
	make_room(batch->bytes + printed * sizeof(*len));
	for (; printed; key += *len++) {
		if (*present++)
			continue;
		memcpy(journal.bytes + journal.used, len, sizeof(*len));
		memcpy(journal.bytes + journal.used + sizeof(*len), key, *len);
		journal.used += sizeof(*len) + *len;
		printed--;
	}
}

bool journal_is_large(struct kbloom *filter)
{
	if (journal.used <= ALWAYS_ALLOWED_BYTES || journal.used <= journal.allowed)
		return false;
	journal.allowed = filter_info(filter, BLOOM_INFO_F_SAMPLE).bytes;
	return journal.used > journal.allowed;
}

void journal_replay(void)
{
	struct kbloom *copy = restart_turn();
	size_t at;
	__u32 len;

	for (at = 0; at < journal.used; at += sizeof(len) + len) {
		memcpy(&len, journal.bytes + at, sizeof(len));
		if (kbloom_apply(copy, BLOOM_OP_ADD, journal.bytes + at + sizeof(len), len) < 0)
			break;
		mark_changed();
	}
}
