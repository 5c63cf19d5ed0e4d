// SPDX-License-Identifier: GPL-2.0
/* attach and detach: work out the settings of every port, and refuse what cannot work. */
#include <kbloom.h>
#include <linux/bpf.h>
#include <linux/if_link.h>
#include <string.h>

#include "cli/bpf/module.h"
#include "cli/definition.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "change.h"
#include "commands.h"
#include "loader.h"
#include "pass.h"
#include "targets.h"

static struct bloom_info find_filter(const char *name)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	int err = kbloom_open(name, &filter) ?: kbloom_info(filter, &info);

	if (err)
		fail("%s", explain_name(err, "open", name));
	kbloom_close(filter);
	return info;
}

static void check_key_type(const struct options *options, const struct bloom_info *filter)
{
	const struct kbloom_key_traits *traits = key_traits(&filter->spec.key);
	bool by_address = options->src || options->dst;

	if (by_address && !options->test)
		fail("--src and --dst go with --test; adding every address would soon drop all traffic");
	if (by_address ? traits->from_address && !(options->src && options->dst) : traits->from_packet)
		return;
	if (traits->from_address)
		fail("%s has key type %s, so give --test and one of --src and --dst", quote(filter->name),
		     traits->name);
	if (by_address)
		fail("--src and --dst need key type ip or net, which %s does not have", quote(filter->name));
	fail("the key type of %s does not tell copies apart; create it with --key packet, payload, flow or biflow",
	     quote(filter->name));
}

static struct dedup_settings settings_for(const struct options *options, const struct bloom_info *filter,
					  const struct ports *ports)
{
	struct dedup_settings settings = {
		.filter_id = filter->id,
		.verdict_if_present = options->count_only ? XDP_PASS : XDP_DROP,
		.only_test = options->test ? TEST_ETHERNET : NO_TEST,
		.packet_flags = (options->src ? BLOOM_PACKET_F_SRC : 0) | (options->dst ? BLOOM_PACKET_F_DST : 0),
		.namespace = this_namespace(),
		/* A list guards a port of the host's own, which has no use for other hosts' frames. */
		.changes = options->test ? 0 : MADE_PROMISCUOUS,
	};

	for_each_role(role) {
		const struct port *target;

		if (!options->targets[role])
			continue;
		target = port_named(ports, options->targets[role]);
		settings.targets[role] = target->device.ifindex;
		memcpy(settings.target_names[role], target->device.name, DEVICE_NAME_SIZE);
		/* XDP does not see a tag that the card has taken off, and would send the frame without. */
		settings.changes = MADE_PROMISCUOUS | KEPT_VLAN_TAGS;
	}
	return settings;
}

/* A result of 0 lets the kernel choose. */
static __u32 best_mode(const struct device *device)
{
	__u64 features = xdp_features(device);

	if (features == UNKNOWN_FEATURES)
		return 0;
	return features & HAS_NATIVE_XDP ? XDP_FLAGS_DRV_MODE : XDP_FLAGS_SKB_MODE;
}

static void plan_input(struct port *port, const struct dedup_settings *settings, bool generic)
{
	const struct device *device = &port->device;

	if (port->named)
		fail("%s is given twice", quote(device->name));
	if (port->program.fd < 0 && find_on_device(device, PASS_PROGRAM_NAME) < 0)
		fail_on(explain_taken(device));
	if (generic && port->mode == XDP_FLAGS_DRV_MODE)
		fail("a program is on %s in the driver's mode; detach it first, or the ports that send to it",
		     quote(device->name));
	if (!port->mode)
		port->mode = generic ? XDP_FLAGS_SKB_MODE : best_mode(device);
	port->named = true;
	port->next = *settings;
	port->next.ifindex = device->ifindex;
	if (!device->ethernet)
		port->next.changes = 0;
	if (!device->ethernet && settings->only_test)
		port->next.only_test = TEST_BARE_IP;
	if (port->program.settings.filter_id == settings->filter_id && !settings->only_test)
		port->next.source = port->program.settings.source;
}

static bool adds_to(const struct port *port, __u64 filter_id)
{
	return port->next.filter_id == filter_id && !port->next.only_test;
}

static bool is_source_taken(const struct ports *ports, __u64 filter_id, __u32 source)
{
	for_each_port(port, ports)
		if (adds_to(port, filter_id) && port->next.source == source)
			return true;
	return false;
}

/* A port keeps its number, because the filter has counted its repeats under that number. */
static void number_sources(struct ports *ports, __u64 filter_id)
{
	__u32 source = 1;

	for_each_port(port, ports) {
		if (!adds_to(port, filter_id) || port->next.source)
			continue;
		while (is_source_taken(ports, filter_id, source))
			source++;
		port->next.source = source;
	}
}

/* As in bloom-pcap, a repeat on a filter's only port is taken for a copy. */
static void unnumber_lone_sources(struct ports *ports)
{
	for_each_port(port, ports) {
		size_t sources = 0;

		if (!port->next.source)
			continue;
		for_each_port(other, ports)
			sources += adds_to(other, port->next.filter_id);
		if (sources == 1)
			port->next.source = 0;
	}
}

static void check_targets(const struct ports *ports, bool ignore_carrier)
{
	check_for_loops(ports);
	for_each_port(port, ports)
		for_each_role(role)
			if (port->named && port->next.targets[role])
				check_target(ports, port, port_with_index(ports, port->next.targets[role]),
					     ignore_carrier);
}

static void advise(const struct options *options, const struct bloom_info *filter, const struct ports *ports)
{
	const struct bloom_spec *spec = &filter->spec;

	for_each_port(port, ports)
		if (port->named && !options->generic && port->mode == XDP_FLAGS_SKB_MODE)
			notice("the program runs on %s in generic mode, which is slower, because %s",
			       quote(port->device.name),
			       port->device.generic_program ? "the one before it did" : "its driver has no XDP");
	if (!spec->window_ns && !options->test && !options->count_only)
		notice("warning: %s has no --window, so it will %s and then %s", quote(filter->name),
		       spec->kind == BLOOM_KIND_GROWING ? "grow until memory runs short" : "fill up",
		       fills_up_for_good(spec) ? "drop all traffic" : "let new copies pass");
}

int run_attach(const struct options *options)
{
	struct bloom_info filter = find_filter(options->args[0]);
	struct dedup_settings settings;
	struct ports ports;
	char **name;

	check_key_type(options, &filter);
	if (options->count_only && options->targets[COPIES])
		fail("--count-only treats copies like firsts, so nothing would go to --copies-to; give one of them");
	fail_on(load_kfuncs("XDP"));

	ports = begin_change();
	settings = settings_for(options, &filter, &ports);
	for (name = options->args + 1; *name; name++)
		plan_input(port_named(&ports, *name), &settings, options->generic);
	check_targets(&ports, options->ignore_carrier);
	if (key_traits(&filter.spec.key)->base == BLOOM_KEY_PACKET)
		number_sources(&ports, filter.id);
	unnumber_lone_sources(&ports);
	attach_named(&ports);
	advise(options, &filter, &ports);
	return 0;
}

static const char *why_not_an_input(const struct device *device)
{
	if (find_on_device(device, PASS_PROGRAM_NAME) >= 0)
		return problem("%s only receives frames; detach the ports that send them", quote(device->name));
	return explain_taken(device) ?: problem("no XDP program of ours is attached to %s", quote(device->name));
}

int run_detach(const struct options *options)
{
	struct ports ports = begin_change();
	char **name;

	for (name = options->args; *name; name++) {
		struct port *port = port_named(&ports, *name);

		if (port->program.fd < 0)
			fail_on(why_not_an_input(&port->device));
		port->named = true;
		port->next = (struct dedup_settings){};
	}
	unnumber_lone_sources(&ports);
	detach_named(&ports);
	return 0;
}
