// SPDX-License-Identifier: GPL-2.0
/* Showing the rules and their counters. */
#include <stdio.h>

#include "status.h"

static const char *address_of(const struct rule *rule)
{
	return rule->address == BLOOM_PACKET_F_SRC ? "src" : "dst";
}

/* Each rule is shown as attach and restore take it. */
void print_table(const struct firewall *firewall)
{
	unsigned int i;

	printf("%12s %12s  %s\n", "PACKETS", "MATCHED", "RULE");
	for (i = 0; i < firewall->set.count; i++) {
		struct rule_counters counted = read_counters(firewall, i);
		const struct rule *rule = &firewall->set.rules[i];

		printf("%12llu %12llu  %s --%s%s", counted.packets, counted.matched, rule->filter,
		       address_of(rule), rule->outgoing ? " --out" : "");
		if (rule->device[0])
			printf(" --dev %s", rule->device);
		if (rule->mark)
			printf(" --mark %#x", rule->mark);
		putchar('\n');
	}
}

/* A rule's device has only printable ASCII in its name. */
static void print_device(const char *name)
{
	if (!*name) {
		fputs("null", stdout);
		return;
	}
	for (putchar('"'); *name; name++)
		printf(*name == '"' || *name == '\\' ? "\\%c" : "%c", *name);
	putchar('"');
}

void print_json(const struct firewall *firewall)
{
	unsigned int i;

	putchar('[');
	for (i = 0; i < firewall->set.count; i++) {
		struct rule_counters counted = read_counters(firewall, i);
		const struct rule *rule = &firewall->set.rules[i];

		printf("%s{\"filter\": \"%s\", \"address\": \"%s\", \"direction\": \"%s\", \"device\": ",
		       i ? ",\n " : "", rule->filter, address_of(rule), rule->outgoing ? "out" : "in");
		print_device(rule->device);
		printf(", \"action\": \"%s\", \"mark\": %u, \"packets\": %llu, \"matched\": %llu}",
		       rule->mark ? "mark" : "drop", rule->mark, counted.packets, counted.matched);
	}
	puts("]");
}
