// SPDX-License-Identifier: GPL-2.0
/* The cause and the remedy of an error from libkbloom. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "explain.h"
#include "problem.h"
#include "units.h"

const char *loaded_version(void)
{
	static __thread char version[32];
	FILE *file = fopen(MODULE_DIRECTORY "/version", "re");

	if (!file || fscanf(file, "%31s", version) != 1)
		version[0] = 0;
	if (file)
		fclose(file);
	return version;
}

const char *old_modules(void)
{
	static __thread char text[256];
	const char *version = loaded_version();

	if (access(MODULE_DIRECTORY, F_OK) || strverscmp(version, VERSION) >= 0)
		return NULL;
	snprintf(text, sizeof(text),
		 "the loaded modules (%s) are older than this program (" VERSION "); run '" RELOAD_COMMAND "', which keeps filters, rules and attachments",
		 *version ? version : "no version");
	return text;
}

const char *explain_error(int err)
{
	bool not_understood = err == -EINVAL || err == -ENOTTY || err == -E2BIG || err == -ERANGE ||
			      err == -EOPNOTSUPP;

	return (not_understood ? old_modules() : NULL) ?: strerror(-err);
}

/* Write the library's name for an option, perhaps with a value, as the command line has it. */
static void put_option(FILE *to, char *option, bool ends_sentence)
{
	char *value = option, *name = strsep(&value, " ");

	if (!strcmp(name, "capacity")) {
		fputs(ends_sentence && !value ? "-n CAPACITY" : "-n", to);
	} else if (!strcmp(name, "rate")) {
		fputs("-p", to);
	} else {
		for (fputs("--", to); *name; name++)
			fputc(*name == '_' ? '-' : *name, to);
	}
	if (value)
		fprintf(to, " %s", value);
}

const char *explain_definition(const struct kbloom_definition *definition)
{
	static __thread char text[512];
	const char *flaw = kbloom_flaw(definition);
	char *rest, *option;
	FILE *to;

	if (!flaw)
		return NULL;
	to = fmemopen(text, sizeof(text), "w");
	if (!to)
		return flaw;
	for (rest = strdupa(flaw); rest;) {
		fputs(strsep(&rest, "`"), to);
		option = strsep(&rest, "`");
		if (option)
			put_option(to, option, !rest || !*rest);
	}
	fclose(to);
	return text;
}

const char *explain_device(int err)
{
	switch (-err) {
	case ENODEV:
		if (!access(MODULE_DIRECTORY, F_OK))
			return "no " BLOOM_DEVICE " here, though the module is loaded; pass the device into this container or chroot, as with --device " BLOOM_DEVICE;
		return "no " BLOOM_DEVICE ": the module is not loaded; run 'modprobe bloom' or 'insmod bloom.ko'";
	case EACCES:
		if (!geteuid())
			return "no permission to open " BLOOM_DEVICE ", even as root; allow the device in this container, as with --device " BLOOM_DEVICE;
		return "no permission to open " BLOOM_DEVICE "; run as root";
	default:
		return problem("cannot open %s: %s", BLOOM_DEVICE, strerror(-err));
	}
}

/* BPF programs label their holds. Other users of a filter have no name to show. */
static const char *explain_busy(const char *name)
{
	FILE *holds = fopen("/proc/net/bloom_holds", "re");
	char line[512], first[512], more[32] = "";
	size_t len = strlen(name);
	unsigned int count = 0;

	while (holds && fgets(line, sizeof(line), holds)) {
		line[strcspn(line, "\n")] = 0;
		if (!strncmp(line, name, len) && line[len] == ' ' && !count++)
			snprintf(first, sizeof(first), "%s", line + len + 1);
	}
	if (holds)
		fclose(holds);
	if (!count)
		return problem("%s is in use by a firewall rule or a module; remove that first",
			       quote(name));
	if (count > 1)
		sprintf(more, " and %u more", count - 1);
	return problem("%s is in use by %s%s; detach %s", quote(name), first, more,
		       count > 1 ? "all that /proc/net/bloom_holds lists first" : "that first");
}

const char *explain_name(int err, const char *action, const char *name)
{
	switch (-err) {
	case ENODEV:
	case EACCES:
		return explain_device(err);
	case EPERM:
		return "no permission to use named filters; run as root, or with CAP_NET_ADMIN";
	case EINVAL:
		return problem("bad name %s; use 1 to %d letters, digits, _ . or -, and start with neither . nor -",
			       quote(name), BLOOM_NAME_SIZE - 1);
	case ENOENT:
		return problem("no filter named %s in this network namespace; see 'bloomctl list'",
			       quote(name));
	case EEXIST:
		return problem("the name %s is taken: that filter exists; destroy it, or choose another name",
			       quote(name));
	case EBUSY:
		return explain_busy(name);
	case ENOSPC:
		return problem("this network namespace has its limit of %d filters; destroy one",
			       BLOOM_MAX_NAMES);
	default:
		return problem("cannot %s %s: %s", action, quote(name), explain_error(err));
	}
}

const char *explain_no_room(int err, __u8 kind)
{
	switch (-err) {
	case ENOSPC:
		return kind == BLOOM_KIND_GROWING ? "it has grown as large as a filter can" :
						    "remove keys, or make one with a larger -n";
	case EDQUOT:
		return "growing would be over the memory cap; destroy a filter, or raise /sys/module/bloom/parameters/max_bytes";
	case ENOMEM:
		return "there is no memory to spare for growing on this machine, or in the cgroup that made the filter";
	default:
		return explain_error(err);
	}
}

const char *explain_create(int err, const char *name, __u64 bytes)
{
	switch (-err) {
	case EDQUOT:
		return problem("%s more would be over the memory cap; destroy a filter, or raise /sys/module/bloom/parameters/max_bytes",
			       format_bytes(bytes));
	case ENODEV:
	case EACCES:
		return explain_device(err);
	case EUSERS:
		return "there are too many windows of bits; use --kind slots, destroy one, or raise /sys/module/bloom/parameters/max_windows";
	case ENOMEM:
		return problem("no memory for %s on this machine or in this cgroup, beyond a margin for others; ask for fewer keys or a higher error rate",
			       format_bytes(bytes));
	default:
		return name ? explain_name(err, "create", name) :
			      problem("cannot create a filter: %s", explain_error(err));
	}
}
