// SPDX-License-Identifier: GPL-2.0
/* Turning a pcapng block into the other byte order. */
#include "byte_order.h"

/* Options that hold numbers. A layout is the width of each field, as a digit. */
static const struct {
	__u32 block_type;
	__u16 first_code, last_code;
	const char *layout;
} numeric_options[] = {
	{ BLOCK_INTERFACE, 8, 8, "8" },		/* speed */
	{ BLOCK_INTERFACE, 10, 10, "4" },	/* time zone */
	{ BLOCK_INTERFACE, 14, 14, "8" },	/* time offset */
	{ BLOCK_INTERFACE, 16, 17, "8" },	/* speed in each direction */
	{ BLOCK_OLD_PACKET, 2, 2, "4" },	/* flags */
	{ BLOCK_PACKET, 2, 2, "4" },		/* flags */
	{ BLOCK_PACKET, 4, 5, "8" },		/* drops, and the packet's id */
	{ BLOCK_PACKET, 6, 6, "4" },		/* queue */
	{ BLOCK_PACKET, 8, 8, "44" },		/* process and thread */
	{ BLOCK_STATISTICS, 2, 3, "44" },	/* start and end */
	{ BLOCK_STATISTICS, 4, 8, "8" },	/* counts */
};

#define CODE_VERDICT		7
#define CODE_FILTER		11
#define CODE_LAST_STANDARD	18

/* The block, and how far it has been swapped. */
struct cursor {
	__u8 *block;
	const struct record *record;
	__u32 at;
};

static bool swap_fields(struct cursor *cursor, const char *layout, __u32 end)
{
	for (; *layout; layout++) {
		__u32 width = *layout - '0', i;

		if (cursor->at + width > end)
			return false;
		for (i = 0; i < width; i++)
			cursor->block[cursor->at + i] = cursor->record->bytes[cursor->at + width - 1 - i];
		cursor->at += width;
	}
	return true;
}

/* Returns "" for text and plain bytes, and NULL if the layout is unknown. */
static const char *option_layout(__u32 type, __u16 code, const __u8 *value)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(numeric_options); i++)
		if (numeric_options[i].block_type == type && code >= numeric_options[i].first_code &&
		    code <= numeric_options[i].last_code)
			return numeric_options[i].layout;
	/* In these two, a first byte of 0 means that plain bytes follow. */
	if (type == BLOCK_PACKET && code == CODE_VERDICT)
		return *value ? "18" : "";
	if (type == BLOCK_INTERFACE && code == CODE_FILTER)
		return *value ? NULL : "";
	return code <= CODE_LAST_STANDARD ? "" : NULL;
}

static bool swap_options(struct cursor *cursor, __u32 type)
{
	const struct record *record = cursor->record;
	__u32 end = record->size - BLOCK_TRAILER_BYTES, size;

	while ((size = option_size(record->bytes, record->size, cursor->at, record->swapped))) {
		const __u8 *option = record->bytes + cursor->at;
		const char *layout = option_layout(type, get16(option, record->swapped),
						   option + OPTION_VALUE_AT);
		__u32 next = cursor->at + size;

		if (!layout || !swap_fields(cursor, "22", next) || !swap_fields(cursor, layout, next))
			return false;
		cursor->at = next;
	}
	return cursor->at == end ||
	       (get16(record->bytes + cursor->at, record->swapped) == CODE_END &&
		swap_fields(cursor, "22", end));
}

bool swap_block(__u8 *block, const struct record *record)
{
	__u32 type = get32(record->bytes, record->swapped), end = record->size - BLOCK_TRAILER_BYTES;
	struct cursor cursor = { block, record, end };
	__u32 data_len = record->data_len;
	const char *layout;

	swap_fields(&cursor, "4", record->size);
	cursor.at = 0;
	swap_fields(&cursor, "44", end);
	switch (type) {
	case BLOCK_JOURNAL:
		return true;
	case BLOCK_SIMPLE_PACKET:
		return swap_fields(&cursor, "4", end);
	case BLOCK_NAMES:
		/* The list of names has the same format as the list of options that follows it. */
		if (!swap_options(&cursor, type))
			return false;
		layout = "";
		break;
	case BLOCK_SECTION:
		layout = "4228";
		break;
	case BLOCK_INTERFACE:
		layout = "224";
		break;
	case BLOCK_OLD_PACKET:
		layout = "224444";
		break;
	case BLOCK_PACKET:
		layout = "44444";
		break;
	case BLOCK_STATISTICS:
		layout = "444";
		break;
	case BLOCK_SECRETS:
		layout = "44";
		break;
	default:
		return false;
	}
	if (!swap_fields(&cursor, layout, end))
		return false;
	if (type == BLOCK_SECRETS)
		data_len = get32(record->bytes + SECRETS_LENGTH_AT, record->swapped);
	if (data_len > end - cursor.at)
		return false;
	cursor.at += padded(data_len);
	return swap_options(&cursor, type);
}
