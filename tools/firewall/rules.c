// SPDX-License-Identifier: GPL-2.0
/* Rules as people write them: on the command line, or one to a line in a file. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <kbloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bpf/device_list.h"
#include "cli/definition.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "rules.h"

#define MAX_FILE_BYTES	65536
#define MAX_WORDS	16
#define BLANKS		" \t\r"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

enum { OPTION_SRC = LONG_ONLY, OPTION_DST, OPTION_OUT, OPTION_DEV, OPTION_MARK };

const struct option_entry rule_options[] = {
	{ OPTION_SRC, "src", NULL, "look up the source address" },
	{ OPTION_DST, "dst", NULL, "look up the destination address" },
	{ OPTION_OUT, "out", NULL, "look at packets that leave, not at those that arrive",
	  "That is the postrouting hook instead of the prerouting hook. Forwarded packets pass both.\n"
	  "The priority is the first free one from -320 to -301." },
	{ OPTION_DEV, "dev", "DEV", "look only at packets on this device (default: on all but lo)" },
	{ OPTION_MARK, "mark", "BITS", "drop nothing, and set these bits in the mark of a packet that matches",
	  "They are first cleared in every packet that goes in this direction, on any device.\n"
	  "Several rules may set the same bits. BITS is decimal, or hexadecimal after 0x." },
	{}
};

static const char *take_device(const char *name, struct rule *rule)
{
	size_t len = strlen(name), plain = 0;

	if (rule->device[0])
		return "a rule takes one --dev; write a rule for each device";
	if (strpbrk(name, "\"',+*"))
		return problem("bad --dev %s; give one device's name, with no quotes or wildcards", quote(name));
	while (isgraph((unsigned char)name[plain]))
		plain++;
	if (!len || len >= sizeof(rule->device) || plain < len)
		return problem("bad --dev %s; give a device's name, of 1 to %zu ASCII characters",
			       quote(name), sizeof(rule->device) - 1);
	memcpy(rule->device, name, len);
	return NULL;
}

static const char *take_mark(const char *text, struct rule *rule)
{
	char *end;
	unsigned long long bits = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)*text) || *end || !bits || bits > UINT32_MAX)
		return problem("bad --mark %s; give the bits to set, from 1 to 0xffffffff", quote(text));
	rule->mark |= bits;
	return NULL;
}

const char *take_rule_option(int code, const char *value, void *context)
{
	struct rule *rule = context;

	switch (code) {
	case OPTION_DEV:
		return take_device(value, rule);
	case OPTION_MARK:
		return take_mark(value, rule);
	case OPTION_OUT:
		rule->outgoing = true;
		return NULL;
	default:
		rule->address |= code == OPTION_SRC ? BLOOM_PACKET_F_SRC : BLOOM_PACKET_F_DST;
		if (rule->address == (BLOOM_PACKET_F_SRC | BLOOM_PACKET_F_DST))
			return "a rule takes only one of --src and --dst; write a rule for each";
		return NULL;
	}
}

const char *name_filter(struct rule *rule, const char *name)
{
	if (strlen(name) >= sizeof(rule->filter))
		return explain_name(-EINVAL, "open", name);
	memcpy(rule->filter, name, strlen(name));
	return NULL;
}

static const char *parse_rule(int argc, char **argv, struct rule *rule)
{
	const struct option_group groups[] = { { rule_options, take_rule_option, rule }, {} };
	struct option_list list = {};
	const char *error;

	*rule = (struct rule){};
	pick_options(&list, groups, RULE_OPTIONS);
	error = parse_options(argc, argv, &list);
	if (error)
		return error;
	if (argc - optind != 1)
		return "a rule takes the name of one filter, as in 'bad --src'";
	return name_filter(rule, argv[optind]);
}

/* Find a device by its main name, which is what the program compares, or else by its index. */
static bool find_device(const char *name, __u32 ifindex, struct device *found)
{
	size_t count, i;
	struct device *all = list_devices(&count);

	for (i = 0; i < count && (name ? strcmp(all[i].name, name) : all[i].ifindex != ifindex); i++)
		;
	if (i < count)
		*found = all[i];
	free(all);
	return i < count;
}

/* IP sees a bridge or a bond instead of its ports. It sees both a VRF and the VRF's devices. */
static const char *check_not_a_port(const char *name)
{
	struct device port, master;

	if (!find_device(name, 0, &port) || !find_device(NULL, port.master, &master) ||
	    !strcmp(master.kind, "vrf"))
		return NULL;
	return problem("%s is a port of %s, so the rule would see no packet; give that to --dev",
		       quote(name), quote(master.name));
}

const char *resolve_rule(struct rule *rule)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	int err;

	if (!rule->address)
		return "give --src or --dst, to say which address to look up";
	err = kbloom_open(rule->filter, &filter) ?: kbloom_info(filter, &info);
	kbloom_close(filter);
	if (err)
		return explain_name(err, "open", rule->filter);
	if (!key_traits(&info.spec.key)->from_address)
		return problem("%s has key type %s, and a rule needs addresses; create it with --key net or --key ip",
			       quote(rule->filter), key_name(&info.spec.key));
	rule->filter_id = info.id;
	return rule->device[0] ? check_not_a_port(rule->device) : NULL;
}

bool device_is_there(const struct rule *rule)
{
	struct device device;

	return !rule->device[0] || find_device(rule->device, 0, &device);
}

unsigned int find_rule(const struct ruleset *set, const struct rule *rule)
{
	unsigned int i;

	for (i = 0; i < set->count; i++) {
		const struct rule *other = &set->rules[i];

		if (!strcmp(other->filter, rule->filter) && other->address == rule->address &&
		    other->outgoing == rule->outgoing && !strcmp(other->device, rule->device))
			break;
	}
	return i;
}

const char *put_rule(struct ruleset *set, const struct rule *rule)
{
	unsigned int index = find_rule(set, rule);

	if (index == MAX_RULES)
		return problem("a network namespace can have at most %d rules; merge some lists",
			       MAX_RULES);
	set->rules[index] = *rule;
	set->count += index == set->count;
	return NULL;
}

static const char *read_line(char *line, struct ruleset *set)
{
	char *words[MAX_WORDS + 1] = { "attach" }, *word;
	const char *error;
	struct rule rule;
	int count = 1;

	/* A comment could otherwise swallow every rule that follows it. */
	word = strchr(line, '\r');
	if (word && word[strspn(word, BLANKS)])
		return "a line ends with a carriage return alone; save the file with LF or CRLF endings";
	line[strcspn(line, "#")] = 0;
	for (word = strtok(line, BLANKS); word; word = strtok(NULL, BLANKS)) {
		if (count == MAX_WORDS)
			return "too many words; write one rule on each line";
		words[count++] = word;
	}
	if (count == 1)
		return NULL;
	error = parse_rule(count, words, &rule) ?: resolve_rule(&rule);
	if (error)
		return error;
	if (find_rule(set, &rule) < set->count)
		return "an earlier line looks up the same packets in the same filter";
	if (!device_is_there(&rule))
		notice("no device is named %s yet; its rule applies once one is", quote(rule.device));
	return put_rule(set, &rule);
}

static char *read_text(const char *path)
{
	static char text[MAX_FILE_BYTES + 1];
	FILE *file = fopen(path, "re");
	size_t len = file ? fread(text, 1, sizeof(text), file) : 0;

	if (!file || ferror(file))
		fail_errno("cannot read %s", quote(path));
	fclose(file);
	if (len > MAX_FILE_BYTES)
		fail("%s is too long for rules: the limit is %d bytes", quote(path), MAX_FILE_BYTES);
	if (strlen(text) < len)
		fail("%s has a zero byte, so it is not plain text; save it as UTF-8", quote(path));
	return text + (strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3);
}

unsigned int read_rules(const char *path, struct ruleset *set)
{
	char *rest = read_text(path);
	unsigned int number, bad = 0;

	for (number = 1; rest; number++) {
		const char *error = read_line(strsep(&rest, "\n"), set);

		if (error) {
			notice("%s, line %u: %s", quote(path), number, error);
			bad++;
		}
	}
	return bad;
}
