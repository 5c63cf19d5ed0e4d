// SPDX-License-Identifier: GPL-2.0
/* The options that a vendor marks "do not copy", since they depend on the rest of their file. */
#include <sys/param.h>

#include "do_not_copy.h"

/* This is at or past the block's end if it has no options, or if its layout is unknown. */
static __u32 options_at(const struct record *record)
{
	const __u8 *block = record->bytes;
	__u32 at = BLOCK_BODY_AT, size;

	switch (get32(block, record->swapped)) {
	case BLOCK_INTERFACE:
		return INTERFACE_OPTIONS_AT;
	case BLOCK_STATISTICS:
		return STATISTICS_OPTIONS_AT;
	case BLOCK_PACKET:
	case BLOCK_OLD_PACKET:
		return PACKET_DATA_AT + padded(record->data_len);
	case BLOCK_SECRETS:
		if (record->size < SECRETS_DATA_AT)
			return record->size;
		size = get32(block + SECRETS_LENGTH_AT, record->swapped);
		return SECRETS_DATA_AT + padded(MIN(size, record->size));
	case BLOCK_NAMES:
		/* The list of names has the same format as the list of options that follows it. */
		while ((size = option_size(block, record->size, at, record->swapped)))
			at += size;
		return get32(block + at, false) ? record->size : at + OPTION_VALUE_AT;
	default:
		return record->size;
	}
}

__u32 copy_allowed_parts(__u8 *to, const struct record *record)
{
	__u32 end = record->size - BLOCK_TRAILER_BYTES, at = MIN(options_at(record), end), len = at, size;
	const __u8 *block = record->bytes;

	memcpy(to, block, at);
	for (; (size = option_size(block, record->size, at, record->swapped)); at += size) {
		if (!may_copy_option(get16(block + at, record->swapped)))
			continue;
		memcpy(to + len, block + at, size);
		len += size;
	}
	memcpy(to + len, block + at, end - at);
	len += end - at + BLOCK_TRAILER_BYTES;
	size = record->swapped ? bswap_32(len) : len;
	memcpy(to + 4, &size, sizeof(size));
	memcpy(to + len - BLOCK_TRAILER_BYTES, &size, sizeof(size));
	return len;
}
