// SPDX-License-Identifier: GPL-2.0
/* A buffer that hands out packets in time order, and releases records in the order of their files. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "reorder.h"

#define BUFFER_BYTES	(16 << 20)
#define HEAP_CHILDREN	4
/* Times are below 2^62. */
#define EPOCH_SHIFT	62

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

/* The buffer has at most two epochs and far under 2^31 records, so both counts may wrap around. */
static bool is_earlier(const struct turn *a, const struct turn *b)
{
	return (__s64)(a->time - b->time - ((a->number - b->number) >> 31)) < 0;
}

static struct buffered *packet_at(const struct reorder_buffer *buffer, const struct turn *turn)
{
	return (struct buffered *)(buffer->ring + turn->offset);
}

/* Fill the hole at @at with @turn, or with its parents for as long as those are later. */
static void sift_up(struct turn *heap, size_t at, struct turn turn)
{
	for (; at && is_earlier(&turn, &heap[(at - 1) / HEAP_CHILDREN]); at = (at - 1) / HEAP_CHILDREN)
		heap[at] = heap[(at - 1) / HEAP_CHILDREN];
	heap[at] = turn;
}

static void push(struct reorder_buffer *buffer, struct turn turn)
{
	if (buffer->heap_count == buffer->heap_size) {
		buffer->heap_size = 2 * buffer->heap_size + 1024;
		buffer->heap = reallocarray(buffer->heap, buffer->heap_size, sizeof(*buffer->heap));
		if (!buffer->heap)
			fail("out of memory");
	}
	sift_up(buffer->heap, buffer->heap_count++, turn);
}

/* The last turn nearly always belongs at the bottom, so the hole goes all the way down first. */
static struct buffered *pop(struct reorder_buffer *buffer)
{
	struct buffered *earliest = packet_at(buffer, buffer->heap);
	size_t count = --buffer->heap_count, at, child, left, right;
	struct turn *heap = buffer->heap;

	for (at = 0; (child = HEAP_CHILDREN * at + 1) < count; at = child) {
		left = child + is_earlier(&heap[MIN(child + 1, count - 1)], &heap[child]);
		right = MIN(child + 2, count - 1);
		right += is_earlier(&heap[MIN(child + 3, count - 1)], &heap[right]);
		child = left + (right - left) * is_earlier(&heap[right], &heap[left]);
		heap[at] = heap[child];
	}
	sift_up(heap, at, heap[count]);
	__builtin_prefetch(packet_at(buffer, heap));
	__builtin_prefetch(packet_at(buffer, heap) + 1);
	return earliest;
}

static void await_judgement(struct reorder_buffer *buffer, struct buffered *packet)
{
	/* A packet with no time is judged just after the one before it. */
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
	packet->turn = (struct turn){ buffer->epoch << EPOCH_SHIFT | packet->record.time_ns,
				      buffer->next_number++, (__u8 *)packet - buffer->ring };
	if (!buffer->run) {
		buffer->run = packet;
	} else if (is_earlier(&buffer->run_end->turn, &packet->turn)) {
		buffer->run_end->next_in_run = packet;
	} else {
		push(buffer, packet->turn);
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

	if (!packet || (buffer->heap_count && is_earlier(buffer->heap, &packet->turn)))
		packet = pop(buffer);
	else
		buffer->run = packet->next_in_run;
	if (packet->turn.time >> EPOCH_SHIFT == buffer->epoch % 4)
		buffer->judged_ns = packet->record.time_ns;
	packet->judged = true;
	return packet;
}
