// SPDX-License-Identifier: GPL-2.0
/* A buffer that hands out packets in time order, and releases records in the order of their files. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "reorder.h"

#define BUFFER_BYTES	(16 << 20)

static size_t room_for(const struct record *record)
{
	return sizeof(struct buffered) + roundup(record->size, __alignof__(struct buffered));
}

static struct buffered *claim(struct reorder_buffer *buffer, size_t bytes)
{
	if (!buffer->count && bytes > buffer->size) {
		free(buffer->ring);
		buffer->size = MAX(bytes, BUFFER_BYTES);
		buffer->ring = allocate(buffer->size, 1);
	}
	if (!buffer->wrap && buffer->tail + bytes > buffer->size) {
		buffer->wrap = buffer->tail;
		buffer->tail = 0;
	}
	if (buffer->wrap && buffer->tail + bytes > buffer->head)
		return NULL;
	buffer->count++;
	buffer->tail += bytes;
	return (struct buffered *)(buffer->ring + buffer->tail - bytes);
}

void release_oldest(struct reorder_buffer *buffer)
{
	buffer->head += room_for(&oldest_buffered(buffer)->record);
	if (!--buffer->count)
		buffer->tail = 0;
	if (!buffer->count || buffer->head == buffer->wrap) {
		buffer->head = 0;
		buffer->wrap = 0;
	}
}

static bool is_earlier(const struct buffered *a, const struct buffered *b)
{
	if (a->epoch != b->epoch)
		return a->epoch < b->epoch;
	if (a->record.time_ns != b->record.time_ns)
		return a->record.time_ns < b->record.time_ns;
	return a->number < b->number;
}

static void push(struct reorder_buffer *buffer, struct buffered *packet)
{
	size_t at = buffer->heap_count++;

	if (at == buffer->heap_size) {
		buffer->heap_size = 2 * at + 1024;
		buffer->heap = reallocarray(buffer->heap, buffer->heap_size, sizeof(*buffer->heap));
		if (!buffer->heap)
			fail("out of memory");
	}
	for (; at && is_earlier(packet, buffer->heap[(at - 1) / 2]); at = (at - 1) / 2)
		buffer->heap[at] = buffer->heap[(at - 1) / 2];
	buffer->heap[at] = packet;
}

static struct buffered *pop(struct reorder_buffer *buffer)
{
	size_t count = --buffer->heap_count, at, child;
	struct buffered **heap = buffer->heap, *earliest = heap[0], *last = heap[count];

	for (at = 0; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return earliest;
}

static void await_judgement(struct reorder_buffer *buffer, struct buffered *packet)
{
	if (!packet->record.timed) {
		packet->record.time_ns = MAX(buffer->newest_ns, buffer->judged_ns);
	} else if (packet->record.time_ns < buffer->judged_ns) {
		/*
		 * The clock may have been set back. Later packets must not be sorted before those
		 * in the buffer, or the time would jump back and forth until the buffer had drained.
		 */
		buffer->epoch++;
		buffer->judged_ns = 0;
	}
	buffer->newest_ns = packet->record.time_ns;
	packet->epoch = buffer->epoch;
	if (!buffer->run) {
		buffer->run = packet;
	} else if (is_earlier(buffer->run_end, packet)) {
		buffer->run_end->next_in_run = packet;
	} else {
		push(buffer, packet);
		return;
	}
	buffer->run_end = packet;
}

struct buffered *buffer_record(struct reorder_buffer *buffer, const struct record *record)
{
	struct buffered *entry = claim(buffer, room_for(record));

	if (!entry)
		return NULL;
	entry->record = *record;
	entry->record.bytes = memcpy(entry + 1, record->bytes, record->size);
	entry->number = buffer->next_number++;
	entry->next_in_run = NULL;
	entry->is_copy = false;
	entry->judged = record->kind != RECORD_PACKET;
	if (!entry->judged)
		await_judgement(buffer, entry);
	return entry;
}

struct buffered *take_earliest(struct reorder_buffer *buffer)
{
	struct buffered *packet = buffer->run;

	if (!packet || (buffer->heap_count && is_earlier(buffer->heap[0], packet)))
		packet = pop(buffer);
	else
		buffer->run = packet->next_in_run;
	if (packet->epoch == buffer->epoch)
		buffer->judged_ns = packet->record.time_ns;
	packet->judged = true;
	return packet;
}
