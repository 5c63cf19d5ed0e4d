// SPDX-License-Identifier: GPL-2.0
/* Records that have been read: judged in time order, but let go in the order they came. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "reorder.h"

#define BACKLOG_BYTES	(16 << 20)

static size_t room_for(const struct record *record)
{
	return sizeof(struct held) + roundup(record->size, __alignof__(struct held));
}

static struct held *claim(struct backlog *backlog, size_t bytes)
{
	if (!backlog->count && bytes > backlog->size) {
		free(backlog->ring);
		backlog->size = MAX(bytes, BACKLOG_BYTES);
		backlog->ring = allocate(backlog->size, 1);
	}
	if (!backlog->wrap && backlog->tail + bytes > backlog->size) {
		backlog->wrap = backlog->tail;
		backlog->tail = 0;
	}
	if (backlog->wrap && backlog->tail + bytes > backlog->head)
		return NULL;
	backlog->count++;
	backlog->tail += bytes;
	return (struct held *)(backlog->ring + backlog->tail - bytes);
}

void let_oldest_go(struct backlog *backlog)
{
	backlog->head += room_for(&oldest_held(backlog)->record);
	if (!--backlog->count)
		backlog->tail = 0;
	if (!backlog->count || backlog->head == backlog->wrap) {
		backlog->head = 0;
		backlog->wrap = 0;
	}
}

static bool is_earlier(const struct held *a, const struct held *b)
{
	if (a->era != b->era)
		return a->era < b->era;
	if (a->record.time_ns != b->record.time_ns)
		return a->record.time_ns < b->record.time_ns;
	return a->number < b->number;
}

static void push(struct backlog *backlog, struct held *packet)
{
	size_t at = backlog->heap_count++;

	if (at == backlog->heap_size) {
		backlog->heap_size = 2 * at + 1024;
		backlog->heap = reallocarray(backlog->heap, backlog->heap_size, sizeof(*backlog->heap));
		if (!backlog->heap)
			fail("out of memory");
	}
	for (; at && is_earlier(packet, backlog->heap[(at - 1) / 2]); at = (at - 1) / 2)
		backlog->heap[at] = backlog->heap[(at - 1) / 2];
	backlog->heap[at] = packet;
}

static struct held *pop(struct backlog *backlog)
{
	size_t count = --backlog->heap_count, at, child;
	struct held **heap = backlog->heap, *earliest = heap[0], *last = heap[count];

	for (at = 0; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return earliest;
}

static void await_judgement(struct backlog *backlog, struct held *packet)
{
	if (!packet->record.timed) {
		packet->record.time_ns = MAX(backlog->newest_ns, backlog->judged_ns);
	} else if (packet->record.time_ns < backlog->judged_ns) {
		/*
		 * The clock may have been set back. If the packets after that were sorted before
		 * those still held, the two times would alternate until the last of those had gone.
		 */
		backlog->era++;
		backlog->judged_ns = 0;
	}
	backlog->newest_ns = packet->record.time_ns;
	packet->era = backlog->era;
	if (!backlog->run) {
		backlog->run = packet;
	} else if (is_earlier(backlog->run_end, packet)) {
		backlog->run_end->next_in_run = packet;
	} else {
		push(backlog, packet);
		return;
	}
	backlog->run_end = packet;
}

struct held *hold(struct backlog *backlog, const struct record *record)
{
	struct held *held = claim(backlog, room_for(record));

	if (!held)
		return NULL;
	held->record = *record;
	held->record.bytes = memcpy(held + 1, record->bytes, record->size);
	held->number = backlog->next_number++;
	held->next_in_run = NULL;
	held->is_copy = false;
	held->judged = record->kind != RECORD_PACKET;
	if (!held->judged)
		await_judgement(backlog, held);
	return held;
}

struct held *take_earliest(struct backlog *backlog)
{
	struct held *packet = backlog->run;

	if (!packet || (backlog->heap_count && is_earlier(backlog->heap[0], packet)))
		packet = pop(backlog);
	else
		backlog->run = packet->next_in_run;
	if (packet->era == backlog->era)
		backlog->judged_ns = packet->record.time_ns;
	packet->judged = true;
	return packet;
}
