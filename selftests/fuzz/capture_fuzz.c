// SPDX-License-Identifier: GPL-2.0
/* bloom-pcap's parser, its link headers, and the changes that a merge makes to a block. */
#include <assert.h>
#include <stdlib.h>

#include "tools/pcap/byte_order.h"
#include "tools/pcap/do_not_copy.h"
#include "tools/pcap/links.h"

static void check_packet(const struct record *packet)
{
	const __u8 *data = packet->bytes + packet->data_at, *start;
	struct kbloom_frame frame = frame_in(packet);
	struct kbloom_packet found;

	start = frame.data;
	assert((__u64)packet->data_at + packet->data_len <= packet->size);
	assert((__u64)frame.link_len + frame.len <= packet->data_len);
	/* A cooked frame may be a copy, and a radiotap header may be gone, but no byte is made up. */
	assert(!frame.len || memmem(data, packet->data_len, start, frame.len));
	assert(!frame.link_len || memmem(data, packet->data_len, start - frame.link_len, frame.link_len));
	assert(packet->time_ns >= 0);
	kbloom_find_packet(&frame, true, &found);
}

/* The block must mean the same in the other byte order. Returns false if @mirror cannot follow. */
static bool check_swapping(struct parser *mirror, const struct record *record)
{
	__u8 *block = memcpy(malloc(record->size), record->bytes, record->size);
	bool swapped = swap_block(block, record);
	struct record twin;

	if (swapped) {
		assert(parse_record(mirror, block, record->size, &twin) == PARSED_RECORD);
		assert(twin.swapped != record->swapped && twin.kind == record->kind);
		assert(twin.time_ns == record->time_ns && twin.link_type == record->link_type);
		assert(twin.data_len == record->data_len && twin.wire_len == record->wire_len);
		assert(!memcmp(block + twin.data_at, record->bytes + record->data_at, twin.data_len));
	}
	free(block);
	return swapped || record->kind == RECORD_PACKET || record->kind == RECORD_OTHER;
}

static void check_copying(const struct record *record)
{
	__u8 *block = malloc(record->size);
	__u32 size = copy_allowed_parts(block, record);

	assert(size <= record->size && size % 4 == 0);
	assert(get32(block + 4, record->swapped) == size);
	assert(get32(block + size - BLOCK_TRAILER_BYTES, record->swapped) == size);
	assert(size < record->size || !memcmp(block, record->bytes, size));
	assert(!memcmp(block + record->data_at, record->bytes + record->data_at, record->data_len));
	free(block);
}

int LLVMFuzzerTestOneInput(const __u8 *bytes, size_t len)
{
	struct parser parser = {}, mirror = {};
	bool mirrored = true;
	struct record record;

	for (; parse_record(&parser, bytes, len, &record) == PARSED_RECORD; len -= record.size) {
		__u8 *copy;

		assert(record.size && record.size <= len);
		/* The record is copied, so that the sanitizer sees any read beside it. */
		copy = memcpy(malloc(record.size), bytes, record.size);
		record.bytes = copy;
		if (record.kind == RECORD_PACKET)
			check_packet(&record);
		if (parser.format == FORMAT_PCAPNG)
			check_copying(&record);
		if (parser.format == FORMAT_PCAPNG && mirrored)
			mirrored = check_swapping(&mirror, &record);
		free(copy);
		bytes += record.size;
	}
	free(parser.interfaces);
	free(mirror.interfaces);
	return 0;
}
