// SPDX-License-Identifier: GPL-2.0
/* A flow as people write it. */
#include <arpa/inet.h>
#include <linux/bloom_flow.h>
#include <stdint.h>

#include "addresses.h"
#include "digits.h"
#include "flows.h"

static const struct {
	const char *name;
	__u8 number;
	bool has_ports;
} protocols[] = {
	{ "tcp", IPPROTO_TCP, true },
	{ "udp", IPPROTO_UDP, true },
	{ "sctp", IPPROTO_SCTP, true },
	{ "dccp", IPPROTO_DCCP, true },
	{ "udplite", IPPROTO_UDPLITE, true },
	{ "icmp", IPPROTO_ICMP },
	{ "icmpv6", IPPROTO_ICMPV6 },
	{ "ipv6-icmp", IPPROTO_ICMPV6 },
	{ "gre", IPPROTO_GRE },
	{ "esp", IPPROTO_ESP },
	{ "ah", IPPROTO_AH },
};

/* @name is in lower case. */
static bool is_named(struct span text, const char *name)
{
	const char *at, *end = span_end(text);

	for (at = text.start; at < end && *name; at++, name++)
		if (*name != (*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at))
			return false;
	return at == end && !*name;
}

static bool parse_protocol(struct span text, __u8 *protocol, bool *has_ports)
{
	__u64 number = 0;
	bool numeric = parse_number(text, UINT8_MAX, &number);
	size_t i;

	*protocol = number;
	*has_ports = false;
	for (i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (numeric ? number != protocols[i].number : !is_named(text, protocols[i].name))
			continue;
		*protocol = protocols[i].number;
		*has_ports = protocols[i].has_ports;
		return true;
	}
	return numeric;
}

const char *parse_flow(const struct span columns[FLOW_COLUMNS], bool both_ways,
		       struct bloom_flow_key *flow, struct span *at_fault)
{
	__u8 protocol, addresses[2][BLOOM_ADDRESS_BYTES];
	const char *error;
	__u64 ports[2];
	bool has_ports;
	int i;

	*at_fault = *columns++;
	if (!parse_protocol(*at_fault, &protocol, &has_ports))
		return "is not a protocol; write tcp, udp, icmp, icmpv6 or a number";
	for (i = 0; i < 2; i++) {
		*at_fault = *columns++;
		error = parse_address(*at_fault, addresses[i]);
		if (error)
			return error;
		*at_fault = *columns++;
		if (!parse_number(*at_fault, has_ports ? UINT16_MAX : 0, &ports[i]))
			return has_ports ? "is not a port" : "must be 0: the protocol has no ports";
	}
	bloom_flow_ipv6(flow, protocol, addresses[0], htons(ports[0]), addresses[1], htons(ports[1]));
	if (both_ways)
		bloom_flow_order(flow);
	return NULL;
}
