// SPDX-License-Identifier: GPL-2.0
/* bloom-pcap's parser, its link headers, and its conversion between byte orders. */
#include <assert.h>
#include <stdlib.h>

#include "tools/pcap/byte_order.h"
#include "tools/pcap/links.h"

static void check_packet(const struct record *packet)
{
	const __u8 *data = packet->bytes + packet->data_at, *start;
	struct kbloom_frame frame = frame_in(packet);
	struct kbloom_packet found;

	start = frame.data;
	assert((__u64)packet->data_at + packet->data_len <= packet->size);
	assert(start >= data && start + frame.len <= data + packet->data_len);
	assert(start - frame.link_len == data);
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
		if (parser.format == FORMAT_PCAPNG && mirrored)
			mirrored = check_swapping(&mirror, &record);
		free(copy);
		bytes += record.size;
	}
	free(parser.interfaces);
	free(mirror.interfaces);
	return 0;
}
