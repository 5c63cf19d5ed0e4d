// SPDX-License-Identifier: GPL-2.0
/* Showing the rules and their counters. */
#include "cli/message.h"
#include "cli/report.h"
#include "pins.h"
#include "status.h"

static const struct column columns[] = {
	{ "filter", NULL, 0, METRIC_LABEL },
	{ "address", NULL, 0, METRIC_LABEL },
	{ "direction", NULL, 0, METRIC_LABEL },
	{ "device", NULL, 0, METRIC_LABEL },
	{ "packets", "PACKETS", 12, METRIC_COUNTER, "Packets that the rule looked up" },
	{ "matched", "MATCHED", 12, METRIC_COUNTER, "Packets whose address was in the filter" },
	{ "rule", "RULE" },
	{}
};

static void put_rule_fields(json_object *row, const struct rule *rule)
{
	const char *address = rule->address == BLOOM_PACKET_F_SRC ? "src" : "dst";
	char mark[sizeof(" --mark 0xffffffff")] = "";

	put_text(row, "filter", rule->filter);
	put_text(row, "address", address);
	put_text(row, "direction", rule->outgoing ? "out" : "in");
	put_text(row, "device", rule->device[0] ? rule->device : NULL);
	put_text(row, "action", rule->mark ? "mark" : "drop");
	put_count(row, "mark", rule->mark);
	if (rule->mark)
		sprintf(mark, " --mark %#x", rule->mark);
	/* The table shows the rule as attach and restore take it. */
	if (report_is_for_people())
		put_text(row, "rule", problem("%s --%s%s%s%s%s", rule->filter, address, rule->outgoing ? " --out" : "",
					      rule->device[0] ? " --dev " : "", rule->device, mark));
}

int run_status(const struct options *options)
{
	json_object *rows = new_array();
	struct firewall firewall;

	open_firewall(&firewall);
	begin_report();
	for (unsigned int i = 0; i < firewall.set.count; i++) {
		struct rule_counters counted = read_counters(&firewall, i);
		json_object *row = put(rows, NULL, new_object());

		put_rule_fields(row, &firewall.set.rules[i]);
		put_count(row, "packets", counted.packets);
		put_count(row, "matched", counted.matched);
	}
	print_rows(rows, columns, "bloom_firewall", true);
	end_report();
	return 0;
}
