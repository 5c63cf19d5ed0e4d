// SPDX-License-Identifier: GPL-2.0
/* The rules and attachments that keep the modules loaded. Their own tools list and change them. */
#include <net/if.h>
#include <regex.h>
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

/* The line in which "bloom-xdp status" gives a port's job, and the groups that we read. */
#define JOB_START	"^([^ :]+): (native|generic) mode, "
#define TARGET		" to ([^ ]+)( \\([^)]*\\))?"
#define JOB		JOB_START "filter ([^ ]+), (sending|dropping|counting) (copies|what it holds)" \
			"( by source| by destination)?(" TARGET ")?(, sending (the rest|all)" TARGET ")?$"

enum job_part { PORT = 1, MODE, FILTER, VERB, OBJECT, ADDRESS, COPIES_TO = 8, TO = 12, JOB_PARTS };

/* "bloom-xdp attach" takes a target with no carrier, but not one that is down or gone. */
static const char *target_option(const char *option, const char *target, const char *port)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq device = {};

	snprintf(device.ifr_name, sizeof(device.ifr_name), "%s", target);
	if (ioctl(fd, SIOCGIFFLAGS, &device) || !(device.ifr_flags & IFF_UP))
		fail("%s sends to %s, which is down or gone, so it could not be attached again; bring that up, or detach the port",
		     quote(port), quote(target));
	close(fd);
	return text_of("%s=%s", option, target);
}

static void plan_detaching(const char *line, const regmatch_t *found)
{
	const char *attach[MAX_UNDO_WORDS + 1] = { "bloom-xdp", "attach", "--ignore-carrier" };
	const char *part[JOB_PARTS], **word = attach + 3;
	int i;

	for (i = 0; i < JOB_PARTS; i++)
		part[i] = found[i].rm_so < 0 ? NULL :
			  text_of("%.*s", (int)(found[i].rm_eo - found[i].rm_so), line + found[i].rm_so);
	if (!strcmp(part[MODE], "generic"))
		*word++ = "--generic";
	if (!strcmp(part[VERB], "counting"))
		*word++ = "--count-only";
	if (strcmp(part[OBJECT], "copies"))
		*word++ = "--test";
	if (part[ADDRESS])
		*word++ = strcmp(part[ADDRESS], " by source") ? "--dst" : "--src";
	if (part[COPIES_TO])
		*word++ = target_option("--copies-to", part[COPIES_TO], part[PORT]);
	if (part[TO])
		*word++ = target_option("--to", part[TO], part[PORT]);
	*word++ = "--";
	*word++ = part[FILTER];
	*word++ = part[PORT];
	plan_removal(ARGV("bloom-xdp", "detach", "--", part[PORT]), attach);
}

static void find_attachments(void)
{
	char *status = output_of(ARGV("bloom-xdp", "status")), *line;
	regmatch_t found[JOB_PARTS];
	regex_t start, job;

	/* Any detach removes the files of ports that have vanished, even one that names no device. */
	if (!*status)
		output_of(ARGV("bloom-xdp", "detach", ""));
	if (regcomp(&start, JOB_START, REG_EXTENDED) || regcomp(&job, JOB, REG_EXTENDED))
		fail("out of memory");
	while ((line = strsep(&status, "\n"))) {
		if (!regexec(&job, line, JOB_PARTS, found, 0) && !strstr(line, "(MTU too small)"))
			plan_detaching(line, found);
		else if (!regexec(&start, line, 0, NULL, 0))
			fail("this port could not be attached again, so detach it first: %s", quote(line));
	}
}

/* After two counters, each row of the status has a rule as "restore" takes it. */
static void find_firewall_rules(void)
{
	char *status = output_of(ARGV("bloom-firewall", "status")), *line;
	const char *rules = "";

	while ((line = strsep(&status, "\n"))) {
		unsigned long long packets, matched;
		int start;

		if (sscanf(line, "%llu %llu %n", &packets, &matched, &start) == 2)
			rules = text_of("%s%s\n", rules, line + start);
	}
	if (*rules)
		plan_removal(ARGV("bloom-firewall", "restore", "/dev/null"),
			     ARGV("bloom-firewall", "restore", undo_file("firewall", ".rules", rules)));
}

/* Attaching is the slowest step. Ports go first and so come back last, and no rule waits for them. */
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
