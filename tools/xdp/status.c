// SPDX-License-Identifier: GPL-2.0
/* status: what each port does, and its counters. */
#include <errno.h>
#include <kbloom.h>
#include <linux/bpf.h>
#include <linux/if_link.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/fullness.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "commands.h"
#include "loader.h"
#include "targets.h"

#define PACKETS COUNTERS

static const struct column {
	int counter;
	const char *name, *heading, *help;
} columns[] = {
	{ PACKETS, "packets", "PACKETS", "Packets that arrived" },
	{ NEW, "new", "NEW", "Packets whose key the filter did not have" },
	{ COPY, "copies", "COPIES", "Packets whose key it had" },
	{ UNKEYED, "unkeyed", "UNKEYED", "Packets that had no key" },
	{ UNCHECKED, "unchecked", "UNCHECKED", "Packets that the filter had no room for" },
	{ FAILED_REDIRECT, "failed_redirects", "FAILED", "Frames that a target did not take" },
};

static const char * const state_names[] = {
	[TARGET_UP] = "up", [TARGET_DOWN] = "down", [TARGET_GONE] = "gone",
	[TARGET_NOT_READY] = "not ready", [TARGET_SMALL_MTU] = "MTU too small",
	[TARGET_NO_JUMBOS] = "no jumbo frames",
};
static const char * const outlet_names[OUTLETS] = { "to", "copies_to" };

/**
 * struct row - one attached port
 * @port: the port
 * @settings: its settings
 * @filter: the name; empty if the filter is gone
 * @targets: the names; NULL for none
 * @target_states: of those that it has
 * @overloaded: the filter has had more keys than it can take
 * @mtu_too_large: the driver drops the port's longest frames, before any program sees them
 * @values: by counter; -1 for one that the port does not keep
 */
struct row {
	const struct port *port;
	const struct dedup_settings *settings;
	char filter[BLOOM_NAME_SIZE];
	const char *targets[OUTLETS];
	enum target_state target_states[OUTLETS];
	bool overloaded, mtu_too_large;
	long long values[COUNTERS + 1];
};

#define for_each_column(c)	for (const struct column *c = columns; c < columns + ARRAY_SIZE(columns); c++)
#define for_each_row(r, rows)	for (const struct row *r = (rows); r->port; r++)

static void fill_in_values(struct row *row)
{
	struct dedup_counters counters = read_counters(&row->port->program);
	int i;

	for (i = 0; i < COUNTERS; i++)
		row->values[i] = counters.count[i];
	for (i = NEW; i <= UNCHECKED; i++)
		row->values[PACKETS] += counters.count[i];
	if ((row->targets[FIRSTS] || row->targets[COPIES]) && !row->settings->counts_failures)
		row->values[FAILED_REDIRECT] = -1;
}

static bool is_overloaded(const char *name)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	int err = kbloom_open(name, &filter) ?: kbloom_info(filter, &info);

	if (err)
		fail_on(explain_name(err, "examine", name));
	kbloom_close(filter);
	return filter_is_overloaded(&info);
}

/* virtio lets the MTU rise past what its XDP programs can be given. Before Linux 6.3, few but veth could. */
static bool is_mtu_too_large(const struct port *port)
{
	const struct device *device = &port->device;
	__u64 features;

	if (port->mode != XDP_FLAGS_DRV_MODE || device->mtu <= LARGEST_ONE_PIECE_MTU)
		return false;
	features = xdp_features(device);
	return has_one_piece_program(device) ||
	       !(features == UNKNOWN_FEATURES ? is_kind(device, "veth") : features & RECEIVES_LONG_FRAMES);
}

static struct row make_row(const struct ports *ports, const struct port *port)
{
	struct row row = { port, &port->program.settings };
	uint64_t id = row.settings->filter_id - 1;
	int err = kbloom_next_name(&id, row.filter);

	if (err && err != -ENOENT)
		fail_on(explain_name(err, "find the filter of", port->device.name));
	if (err || id != row.settings->filter_id)
		row.filter[0] = 0;
	row.overloaded = row.filter[0] && is_overloaded(row.filter);
	row.mtu_too_large = is_mtu_too_large(port);
	for_each_outlet(outlet) {
		const struct port *target = port_with_index(ports, row.settings->targets[outlet]);

		if (!row.settings->targets[outlet])
			continue;
		row.targets[outlet] = target ? target->device.name : row.settings->target_names[outlet];
		row.target_states[outlet] = state_of_target(port, target);
	}
	fill_in_values(&row);
	return row;
}

static const char *mode_of(const struct row *row)
{
	return row->port->mode == XDP_FLAGS_DRV_MODE ? "native" : "generic";
}

static void print_job(const struct row *row)
{
	const struct dedup_settings *settings = row->settings;

	printf("%s: %s mode, ", row->port->device.name, mode_of(row));
	if (!row->filter[0]) {
		printf("filter %llu is gone, so every packet passes\n", settings->filter_id);
		return;
	}
	printf("filter %s, %s %s%s%s", row->filter,
	       row->targets[COPIES] ? "sending" : settings->verdict_if_present == XDP_DROP ? "dropping" : "counting",
	       settings->only_test ? "what it holds" : "copies",
	       settings->packet_flags & BLOOM_PACKET_F_SRC ? " by source" : "",
	       settings->packet_flags & BLOOM_PACKET_F_DST ? " by destination" : "");
	for (int outlet = COPIES; outlet >= FIRSTS; outlet--) {
		if (!row->targets[outlet])
			continue;
		printf("%s to %s", outlet == COPIES ? "" : settings->verdict_if_present == XDP_DROP ?
		       ", sending the rest" : ", sending all", row->targets[outlet]);
		if (row->target_states[outlet] != TARGET_UP)
			printf(" (%s)", state_names[row->target_states[outlet]]);
	}
	putchar('\n');
	if (row->overloaded)
		printf("  The filter has been overloaded, so packets may have been misjudged; raise its -n.\n");
	if (row->mtu_too_large)
		printf("  The driver drops this port's jumbo frames; lower its MTU to %d, or attach it with --generic.\n",
		       LARGEST_ONE_PIECE_MTU);
}

static void print_table(const struct row *rows)
{
	if (!rows->port)
		return;
	for_each_row(row, rows)
		print_job(row);
	printf("\n%-15s", "PORT");
	for_each_column(column)
		printf(" %12s", column->heading);
	for_each_row(row, rows) {
		printf("\n%-15s", row->port->device.name);
		for_each_column(column) {
			if (row->values[column->counter] < 0)
				printf(" %12s", "-");
			else
				printf(" %12lld", row->values[column->counter]);
		}
	}
	putchar('\n');
}

/*
 * A device's name may have almost any bytes, but both formats take only UTF-8. In other names,
 * the bytes past ASCII show as \xNN. Prometheus takes control characters as they are.
 */
static void print_string(const char *text, bool json)
{
	bool is_utf8 = text && mbstowcs(NULL, text, 0) != (size_t)-1;

	if (!text) {
		fputs("null", stdout);
		return;
	}
	putchar('"');
	for (; *text; text++) {
		unsigned char byte = *text;

		if (byte == '"' || byte == '\\')
			printf("\\%c", byte);
		else if (byte < ' ' && json)
			printf("\\u%04x", byte);
		else if (byte >= 0x80 && !is_utf8)
			printf("\\\\x%02x", byte);
		else
			putchar(byte);
	}
	putchar('"');
}

static void print_field(const char *name, const char *suffix, const char *value)
{
	printf(", \"%s%s\": ", name, suffix);
	print_string(value, true);
}

static void print_json(const struct row *rows)
{
	putchar('[');
	for_each_row(row, rows) {
		const struct dedup_settings *settings = row->settings;

		printf("%s{\"port\": ", row > rows ? ", " : "");
		print_string(row->port->device.name, true);
		print_field("filter", "", row->filter[0] ? row->filter : NULL);
		print_field("mode", "", mode_of(row));
		printf(", \"test\": %s, \"count_only\": %s", settings->only_test ? "true" : "false",
		       settings->verdict_if_present == XDP_PASS ? "true" : "false");
		print_field("address", "", settings->packet_flags & BLOOM_PACKET_F_SRC ? "src" :
					   settings->packet_flags & BLOOM_PACKET_F_DST ? "dst" : NULL);
		for_each_outlet(outlet) {
			print_field(outlet_names[outlet], "", row->targets[outlet]);
			print_field(outlet_names[outlet], "_state",
				    row->targets[outlet] ? state_names[row->target_states[outlet]] : NULL);
		}
		printf(", \"overloaded\": %s, \"mtu_too_large\": %s", row->overloaded ? "true" : "false",
		       row->mtu_too_large ? "true" : "false");
		for_each_column(column) {
			if (row->values[column->counter] < 0)
				print_field(column->name, "", NULL);
			else
				printf(", \"%s\": %lld", column->name, row->values[column->counter]);
		}
		putchar('}');
	}
	puts("]");
}

/* This leaves the braces open. */
static void print_labels(const struct row *row)
{
	printf("{filter=\"%s\",port=", row->filter);
	print_string(row->port->device.name, false);
}

static void print_prometheus(const struct row *rows)
{
	for_each_column(column) {
		printf("# HELP bloom_xdp_%s_total %s.\n# TYPE bloom_xdp_%s_total counter\n", column->name,
		       column->help, column->name);
		for_each_row(row, rows) {
			if (row->values[column->counter] < 0)
				continue;
			printf("bloom_xdp_%s_total", column->name);
			print_labels(row);
			printf("} %lld\n", row->values[column->counter]);
		}
	}
	puts("# HELP bloom_xdp_overloaded 1 if the filter has had more keys than it can take.\n# TYPE bloom_xdp_overloaded gauge");
	for_each_row(row, rows) {
		fputs("bloom_xdp_overloaded", stdout);
		print_labels(row);
		printf("} %d\n", row->overloaded);
	}
	puts("# HELP bloom_xdp_mtu_too_large 1 if the driver drops the port's jumbo frames.\n# TYPE bloom_xdp_mtu_too_large gauge");
	for_each_row(row, rows) {
		fputs("bloom_xdp_mtu_too_large", stdout);
		print_labels(row);
		printf("} %d\n", row->mtu_too_large);
	}
	puts("# HELP bloom_xdp_target_up 1 if the target can take the port's frames.\n# TYPE bloom_xdp_target_up gauge");
	for_each_row(row, rows) {
		for_each_outlet(outlet) {
			if (!row->targets[outlet])
				continue;
			fputs("bloom_xdp_target_up", stdout);
			print_labels(row);
			printf(",role=\"%s\",target=", outlet_names[outlet]);
			print_string(row->targets[outlet], false);
			printf("} %d\n", row->target_states[outlet] == TARGET_UP);
		}
	}
}

int run_status(const struct request *request)
{
	struct ports ports = find_ports();
	struct row *rows = allocate(ports.count + 1, sizeof(*rows)), *row = rows;
	int status = 0;
	char **name;

	if (request->json && request->prometheus)
		fail("give one of --json and --prometheus");
	for (name = request->args; *name; name++)
		port_named(&ports, *name)->named = true;
	for_each_port(port, &ports) {
		if (port->program.fd >= 0 && (port->named || !request->args[0])) {
			*row++ = make_row(&ports, port);
		} else if (port->named) {
			fprintf(request->json || request->prometheus ? stderr : stdout, "%s: not attached\n",
				port->device.name);
			status = 1;
		}
	}
	setlocale(LC_CTYPE, "C.UTF-8");
	(request->json ? print_json : request->prometheus ? print_prometheus : print_table)(rows);
	return status;
}
