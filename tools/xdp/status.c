// SPDX-License-Identifier: GPL-2.0
/* status: what each port does, and its counters. */
#include <errno.h>
#include <kbloom.h>
#include <linux/bpf.h>
#include <linux/if_link.h>
#include <stdio.h>

#include "lib/fullness.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "cli/report.h"
#include "commands.h"
#include "loader.h"
#include "targets.h"

static const struct column port_columns[] = {
	{ "filter", NULL, 0, METRIC_LABEL },
	{ "port", "PORT", -15, METRIC_LABEL },
	{ "packets", "PACKETS", 12, METRIC_COUNTER, "Packets that arrived" },
	{ "new", "NEW", 12, METRIC_COUNTER, "Packets whose key the filter did not have" },
	{ "copies", "COPIES", 12, METRIC_COUNTER, "Packets whose key it had" },
	{ "unkeyed", "UNKEYED", 12, METRIC_COUNTER, "Packets that had no key" },
	{ "unchecked", "UNCHECKED", 12, METRIC_COUNTER, "Packets that the filter had no room for" },
	{ "failed_redirects", "FAILED", 12, METRIC_COUNTER, "Frames that a target did not take" },
	{ "overloaded", NULL, 0, METRIC_GAUGE, "1 if the filter has had more keys than it can take" },
	{ "mtu_too_large", NULL, 0, METRIC_GAUGE, "1 if the driver drops the port's jumbo frames" },
	{}
};

static const struct column target_columns[] = {
	{ "filter", NULL, 0, METRIC_LABEL },
	{ "port", NULL, 0, METRIC_LABEL },
	{ "role", NULL, 0, METRIC_LABEL },
	{ "target", NULL, 0, METRIC_LABEL },
	{ "target_up", NULL, 0, METRIC_GAUGE, "1 if the target can take the port's frames" },
	{}
};

static const char * const state_names[] = {
	[TARGET_UP] = "up", [TARGET_DOWN] = "down", [TARGET_GONE] = "gone",
	[TARGET_NOT_READY] = "not ready", [TARGET_SMALL_MTU] = "MTU too small",
	[TARGET_NO_JUMBOS] = "no jumbo frames",
};
static const char * const role_names[ROLES] = { "to", "copies_to" };

/**
 * struct row - one attached port
 * @port: the port
 * @settings: its settings
 * @filter: the name; empty if the filter is gone
 * @targets: the names; NULL for none
 * @target_states: of those that it has
 * @overloaded: the filter has had more keys than it can take
 * @mtu_too_large: the driver drops the port's longest frames, before any program sees them
 */
struct row {
	const struct port *port;
	const struct dedup_settings *settings;
	char filter[BLOOM_NAME_SIZE];
	const char *targets[ROLES];
	enum target_state target_states[ROLES];
	bool overloaded, mtu_too_large;
};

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

	if (port->mode != XDP_FLAGS_DRV_MODE || device->mtu <= MAX_SINGLE_BUFFER_MTU)
		return false;
	features = xdp_features(device);
	return has_single_buffer_program(device) ||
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
	for_each_role(role) {
		const struct port *target = port_with_index(ports, row.settings->targets[role]);

		if (!row.settings->targets[role])
			continue;
		row.targets[role] = target ? target->device.name : row.settings->target_names[role];
		row.target_states[role] = state_of_target(port, target);
	}
	return row;
}

static const char *mode_of(const struct row *row)
{
	return row->port->mode == XDP_FLAGS_DRV_MODE ? "native" : "generic";
}

static void print_job(FILE *to, const struct row *row)
{
	const struct dedup_settings *settings = row->settings;

	fprintf(to, "%s: %s mode, ", row->port->device.name, mode_of(row));
	if (!row->filter[0]) {
		fprintf(to, "filter %llu is gone, so every packet passes\n", settings->filter_id);
		return;
	}
	fprintf(to, "filter %s, %s %s%s%s", row->filter,
		row->targets[COPIES] ? "sending" : settings->verdict_if_present == XDP_DROP ? "dropping" : "counting",
		settings->only_test ? "what it holds" : "copies",
		settings->packet_flags & BLOOM_PACKET_F_SRC ? " by source" : "",
		settings->packet_flags & BLOOM_PACKET_F_DST ? " by destination" : "");
	for (int role = COPIES; role >= FIRSTS; role--) {
		if (!row->targets[role])
			continue;
		fprintf(to, "%s to %s", role == COPIES ? "" : settings->verdict_if_present == XDP_DROP ?
			", sending the rest" : ", sending all", row->targets[role]);
		if (row->target_states[role] != TARGET_UP)
			fprintf(to, " (%s)", state_names[row->target_states[role]]);
	}
	fputc('\n', to);
	if (row->overloaded)
		fprintf(to, "  The filter has been overloaded, so packets may have been misjudged; raise its -n.\n");
	if (row->mtu_too_large)
		fprintf(to, "  The driver drops this port's jumbo frames; lower its MTU to %d, or attach it with --generic.\n",
			MAX_SINGLE_BUFFER_MTU);
}

static void put_counters(json_object *object, const struct row *row)
{
	struct dedup_counters counters = read_counters(&row->port->program);
	const __u64 *count = counters.count;

	put_count(object, "packets", count[NEW] + count[COPY] + count[UNKEYED] + count[UNCHECKED]);
	put_count(object, "new", count[NEW]);
	put_count(object, "copies", count[COPY]);
	put_count(object, "unkeyed", count[UNKEYED]);
	put_count(object, "unchecked", count[UNCHECKED]);
	if ((row->targets[FIRSTS] || row->targets[COPIES]) && !row->settings->counts_failures)
		put_null(object, "failed_redirects");
	else
		put_count(object, "failed_redirects", count[FAILED_REDIRECT]);
}

static json_object *add_object(json_object *array, const struct row *row)
{
	json_object *object = put(array, NULL, new_object());

	put_text(object, "port", row->port->device.name);
	put_text(object, "filter", row->filter[0] ? row->filter : NULL);
	return object;
}

/* "bloomctl reload-modules" attaches the port again from these fields. */
static void add_port(json_object *ports, const struct row *row)
{
	const struct dedup_settings *settings = row->settings;
	json_object *object = add_object(ports, row);

	put_count(object, "ifindex", row->port->device.ifindex);
	put_text(object, "mode", mode_of(row));
	put_flag(object, "test", settings->only_test);
	put_flag(object, "count_only", settings->verdict_if_present == XDP_PASS);
	put_text(object, "address", settings->packet_flags & BLOOM_PACKET_F_SRC ? "src" :
				    settings->packet_flags & BLOOM_PACKET_F_DST ? "dst" : NULL);
	for_each_role(role) {
		put_text(object, role_names[role], row->targets[role]);
		put_count(object, problem("%s_ifindex", role_names[role]), settings->targets[role]);
		put_text(object, problem("%s_state", role_names[role]),
			 row->targets[role] ? state_names[row->target_states[role]] : NULL);
	}
	put_flag(object, "overloaded", row->overloaded);
	put_flag(object, "mtu_too_large", row->mtu_too_large);
	put_counters(object, row);
}

static void add_targets(json_object *targets, const struct row *row)
{
	for_each_role(role) {
		json_object *object;

		if (!row->targets[role])
			continue;
		object = add_object(targets, row);
		put_text(object, "role", role_names[role]);
		put_text(object, "target", row->targets[role]);
		put_flag(object, "target_up", row->target_states[role] == TARGET_UP);
	}
}

int run_status(const struct options *options)
{
	json_object *rows = new_array(), *targets = new_array();
	FILE *to = begin_report();
	struct ports ports = find_ports();
	int status = 0;

	for (char **name = options->args; *name; name++)
		port_named(&ports, *name)->named = true;
	for_each_port(port, &ports) {
		if (port->program.fd >= 0 && (port->named || !options->args[0])) {
			struct row row = make_row(&ports, port);

			add_port(rows, &row);
			add_targets(targets, &row);
			if (report_is_for_people())
				print_job(to, &row);
		} else if (port->named) {
			fprintf(report_is_for_people() ? to : stderr, "%s: not attached\n", port->device.name);
			status = 1;
		}
	}
	if (report_is_for_people() && json_object_array_length(rows))
		fputc('\n', to);
	print_rows(rows, port_columns, "bloom_xdp", json_object_array_length(rows));
	if (report_format.prometheus)
		print_rows(targets, target_columns, "bloom_xdp", false);
	end_report();
	return status;
}
