// SPDX-License-Identifier: GPL-2.0
/* The rules and attachments that keep the modules loaded. Their own tools list and change them. */
#include <json-c/json.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "programs.h"
#include "rules.h"
#include "undo.h"

struct removal {
	const char *remove[MAX_UNDO_WORDS + 1];
	const char *restore[MAX_UNDO_WORDS + 1];
	struct removal *next;
};

static struct removal *removals, **last_removal = &removals;

static void plan_removal(const char * const *remove, const char * const *restore)
{
	struct removal *removal = allocate(1, sizeof(*removal));
	int i;

	for (i = 0; remove[i]; i++)
		removal->remove[i] = remove[i];
	for (i = 0; restore[i]; i++)
		removal->restore[i] = restore[i];
	*last_removal = removal;
	last_removal = &removal->next;
}

void remove_rules(void)
{
	const struct removal *removal;

	for (removal = removals; removal; removal = removal->next) {
		undo_push(removal->restore);
		if (!run_program(removal->remove)) {
			undo_pop();
			fail("%s failed, so the modules stay as they are", removal->remove[0]);
		}
	}
}

/* The rows of "PROGRAM status --json". There are none if the program is not installed. */
static json_object *status_of(const char *program)
{
	const char *text = output_of(ARGV(program, "status", "--json"));
	json_object *rows = json_tokener_parse(*text ? text : "[]");

	if (!json_object_is_type(rows, json_type_array))
		fail("cannot understand '%s status --json', so the modules stay as they are", program);
	return rows;
}

/* NULL if the field is null. */
static const char *text_in(json_object *row, const char *field)
{
	return json_object_get_string(json_object_object_get(row, field));
}

static bool field_is(json_object *row, const char *field, const char *value)
{
	return !strcmp(text_in(row, field) ?: "", value);
}

/* JSON alters a name that is not UTF-8, so go by the index. Returns NULL if the device is gone. */
static const char *device_in(json_object *row, const char *field)
{
	return if_indextoname(json_object_get_int(json_object_object_get(row, field)), allocate(IF_NAMESIZE, 1));
}

static bool is_up(const char *name)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq device = {};
	bool up;

	snprintf(device.ifr_name, sizeof(device.ifr_name), "%s", name);
	up = !ioctl(fd, SIOCGIFFLAGS, &device) && device.ifr_flags & IFF_UP;
	close(fd);
	return up;
}

/* "bloom-xdp attach" takes a target that only lacks a carrier or its XDP program, and no other faulty one. */
static const char *target_option(json_object *row, const char *field, const char *option)
{
	const char *target = device_in(row, text_of("%s_ifindex", field)), *state = text_of("%s_state", field);

	if (!target || !is_up(target))
		fail("%s sends to %s, which is down or gone, so it could not be attached again; bring that up, or detach the port",
		     quote(text_in(row, "port")), quote(text_in(row, field)));
	if (!field_is(row, state, "up") && !field_is(row, state, "down") && !field_is(row, state, "not ready"))
		fail("%s sends to %s (%s), so it could not be attached again; mend that, or detach the port",
		     quote(text_in(row, "port")), quote(text_in(row, field)), text_in(row, state));
	return text_of("%s=%s", option, target);
}

static void plan_detaching(json_object *row)
{
	const char *attach[MAX_UNDO_WORDS + 1] = { "bloom-xdp", "attach", "--ignore-carrier" };
	const char *port = device_in(row, "ifindex"), **word = attach + 3;

	if (!port || !text_in(row, "filter"))
		fail("%s or its filter is gone, so it could not be attached again; detach it first",
		     quote(text_in(row, "port") ?: ""));
	if (field_is(row, "mode", "generic"))
		*word++ = "--generic";
	if (field_is(row, "count_only", "true"))
		*word++ = "--count-only";
	if (field_is(row, "test", "true"))
		*word++ = "--test";
	if (text_in(row, "address"))
		*word++ = text_of("--%s", text_in(row, "address"));
	if (text_in(row, "copies_to"))
		*word++ = target_option(row, "copies_to", "--copies-to");
	if (text_in(row, "to"))
		*word++ = target_option(row, "to", "--to");
	*word++ = "--";
	*word++ = text_in(row, "filter");
	*word++ = port;
	plan_removal(ARGV("bloom-xdp", "detach", "--", port), attach);
}

static void find_attachments(void)
{
	json_object *rows = status_of("bloom-xdp");

	/* Any detach removes the files of ports that have vanished, even one that names no device. */
	if (!json_object_array_length(rows))
		output_of(ARGV("bloom-xdp", "detach", ""));
	for (size_t i = 0; i < json_object_array_length(rows); i++)
		plan_detaching(json_object_array_get_idx(rows, i));
}

static void find_firewall_rules(void)
{
	json_object *rows = status_of("bloom-firewall");
	const char *rules = "";

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		rules = text_of("%s%s --%s%s%s%s\n", rules, text_in(row, "filter"), text_in(row, "address"),
				field_is(row, "direction", "out") ? " --out" : "",
				text_in(row, "device") ? text_of(" --dev %s", text_in(row, "device")) : "",
				field_is(row, "action", "mark") ? text_of(" --mark %s", text_in(row, "mark")) : "");
	}
	if (*rules)
		plan_removal(ARGV("bloom-firewall", "restore", "/dev/null"),
			     ARGV("bloom-firewall", "restore", undo_file("firewall", ".rules", rules)));
}

/* Things come back in reverse order. Ports are slow to attach, so they go first and delay no rule. */
void find_bpf_rules(void)
{
	find_attachments();
	find_firewall_rules();
}

/* Text in quotes, such as a comment, does not count. */
static unsigned int matches_in(const char *rule)
{
	static const char match[] = " -m bloom ";
	unsigned int count = 0;
	bool quoted = false;

	for (; *rule; rule++) {
		if (*rule == '\\' && rule[1])
			rule++;
		else if (*rule == '"')
			quoted = !quoted;
		else if (!quoted && !strncmp(rule, match, strlen(match)))
			count++;
	}
	return count;
}

/*
 * Read one table of iptables-save's output, in which a rule is "[COUNTERS] -A CHAIN ...".
 * Only our rules are deleted, and each goes back to its own place in its chain.
 */
static unsigned int find_in_table(const char *program, const char *table, char **saved)
{
	const char *restore = text_of("%s-restore", program), *name = text_of("%s-%s", program, table);
	const char *previous_chain = "";
	unsigned int position = 0, count = 0;
	char *deletions, *insertions, *rule;
	size_t sizes[2];
	FILE *delete = open_memstream(&deletions, &sizes[0]), *insert = open_memstream(&insertions, &sizes[1]);

	if (!delete || !insert)
		fail("out of memory");
	fprintf(delete, "*%s\n", table);
	fprintf(insert, "*%s\n", table);
	while ((rule = strsep(saved, "\n")) && strcmp(rule, "COMMIT")) {
		unsigned int matches = matches_in(rule);
		const char *counters, *chain;

		if (*rule != '[')
			continue;
		counters = strsep(&rule, " ");
		strsep(&rule, " ");
		chain = strsep(&rule, " ") ?: "";
		position = strcmp(chain, previous_chain) ? 1 : position + 1;
		previous_chain = chain;
		if (!matches)
			continue;
		fprintf(delete, "-D %s %s\n", chain, rule);
		fprintf(insert, "%s -I %s %u %s\n", counters, chain, position, rule);
		count += matches;
	}
	fputs("COMMIT\n", delete);
	fputs("COMMIT\n", insert);
	if (fclose(delete) || fclose(insert))
		fail("out of memory");
	if (count)
		plan_removal(ARGV(restore, "--wait", "--noflush", undo_file(name, ".delete", deletions)),
			     ARGV(restore, "--wait", "--noflush", "--counters", undo_file(name, ".insert", insertions)));
	return count;
}

unsigned int find_iptables_rules(void)
{
	static const char * const programs[] = {
		"iptables-legacy", "ip6tables-legacy", "iptables-nft", "ip6tables-nft",
	};
	unsigned int count = 0, i;

	for (i = 0; i < ARRAY_SIZE(programs); i++) {
		char *saved = output_of(ARGV(text_of("%s-save", programs[i]), "--counters")), *line;

		while ((line = strsep(&saved, "\n")))
			if (*line == '*')
				count += find_in_table(programs[i], line + 1, &saved);
	}
	return count;
}
