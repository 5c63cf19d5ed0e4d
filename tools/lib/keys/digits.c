// SPDX-License-Identifier: GPL-2.0
/* Numbers and bytes from their digits. */
#include "digits.h"

#define LONGEST_NUMBER	63
#define __vector_of(bytes) __attribute__((vector_size(bytes)))

const __u8 hex_values[256] = {
	[0 ... '0' - 1] = 255,
	['0'] = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
	['9' + 1 ... 'A' - 1] = 255,
	['A'] = 10, 11, 12, 13, 14, 15,
	['F' + 1 ... 'a' - 1] = 255,
	['a'] = 10, 11, 12, 13, 14, 15,
	['f' + 1 ... 255] = 255,
};

static bool read_eight_digits(const char *at, __u64 *value)
{
	__u64 word = eight_bytes_at(at) ^ EACH_BYTE('0');

	if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xf0))
		return false;
	/* Neighbours join into numbers of two digits, then of four, then of eight. */
	word = (10 * word + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (100 * word + (word >> 16)) & 0x0000ffff0000ffff;
	*value = (__u32)(10000 * word + (word >> 32));
	return true;
}

static bool append_digits(__u64 *number, __u64 scale, __u64 value)
{
	return !__builtin_mul_overflow(*number, scale, number) && !__builtin_add_overflow(*number, value, number);
}

bool parse_number(struct span text, __u64 most, __u64 *number)
{
	const char *at = text.start, *end = span_end(text);
	unsigned int base = 10;
	__u64 sum = 0, eight;

	if (!text.len || text.len > LONGEST_NUMBER)
		return false;
	if (has_hex_prefix(text)) {
		base = 16;
		at += 2;
	}
	for (; base == 10 && end - at >= 8; at += 8)
		if (!read_eight_digits(at, &eight) || !append_digits(&sum, 100000000, eight))
			return false;
	for (; at < end; at++)
		if (hex_value(*at) >= base || !append_digits(&sum, base, hex_value(*at)))
			return false;
	*number = sum;
	return sum <= most;
}

/* The compiler maps these vectors to the registers of whichever CPU it builds for. */
static bool read_eight_pairs(const char *at, __u8 *bytes)
{
	__u8 __vector_of(16) text, is_digit, is_hex;
	__u16 __vector_of(16) pairs;
	__u8 __vector_of(8) joined;
	__u64 halves[2];

	memcpy(&text, at, sizeof(text));
	is_digit = (typeof(text))(text - '0' <= 9);
	is_hex = is_digit | (typeof(text))((text | 0x20) - 'a' <= 5);
	pairs = (typeof(pairs))((text & 15) + (~is_digit & 9));
	pairs = le16toh(1) == 1 ? pairs << 4 | pairs >> 8 : pairs >> 4 | pairs;
	joined = __builtin_convertvector(pairs, typeof(joined));
	memcpy(bytes, &joined, sizeof(joined));
	memcpy(halves, &is_hex, sizeof(halves));
	return !~(halves[0] & halves[1]);
}

size_t read_hex_pairs(struct span text, __u8 *bytes)
{
	size_t count = 0;

	while (count + 8 <= text.len / 2 && read_eight_pairs(text.start + 2 * count, bytes + count))
		count += 8;
	for (; count < text.len / 2; count++) {
		unsigned int high = hex_value(text.start[2 * count]), low = hex_value(text.start[2 * count + 1]);

		if ((high | low) > 15)
			break;
		bytes[count] = high << 4 | low;
	}
	return count;
}
