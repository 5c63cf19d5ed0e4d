/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses that --except keeps out of a list. */
#ifndef BLOOMCTL_EXCEPTIONS_H
#define BLOOMCTL_EXCEPTIONS_H

#include "lib/keys/addresses.h"

struct range_set {
	struct address_range *ranges;
	size_t count, room;
};

/* The versions are kept apart, since an IPv6 prefix such as ::/8 holds no IPv4 address. */
struct exceptions {
	struct range_set ipv4, ipv6;
};

/* Start from zeroes, add every range, and then sort once. False if memory runs out. */
bool exceptions_add(struct exceptions *exceptions, const struct address_range *range);
void exceptions_sort(struct exceptions *exceptions);

/* Give @take each part of @range that is not excepted, in order. Returns whether any was cut out. */
bool exceptions_subtract(const struct exceptions *exceptions, struct address_range range,
			 void (*take)(const struct address_range *part, void *context),
			 void *context);

#endif
