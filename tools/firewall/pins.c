// SPDX-License-Identifier: GPL-2.0
/*
 * Each network namespace that has rules has a directory of pins in the BPF file system. New
 * rules are linked and pinned in a spare directory while the old ones still work. Then the
 * directories change places, and the old rules go.
 */
#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/bpf/device_list.h"
#include "cli/message.h"
#include "cli/program.h"
#include "pins.h"
#include "rules.h"

#define BPF_FS		"/sys/fs/bpf"
#define DIRECTORY_SIZE	64

static const char * const part_names[PARTS] = {
	[PART_PROGRAM] = "program",
	[PART_RULES] = "rules",
	[PART_COUNTERS] = "counters",
	[PART_IPV4_IN] = "ipv4-in",
	[PART_IPV6_IN] = "ipv6-in",
	[PART_IPV4_OUT] = "ipv4-out",
	[PART_IPV6_OUT] = "ipv6-out",
};

static char in_force[DIRECTORY_SIZE], spare[DIRECTORY_SIZE];

/* The result lasts until the next call. */
static const char *path_of(const char *directory, enum part part)
{
	static char path[2 * DIRECTORY_SIZE];

	snprintf(path, sizeof(path), "%s/%s", directory, part_names[part]);
	return path;
}

/* We do not mount it ourselves: in a private mount namespace, the rules would end with us. */
static void lock_file_system(void)
{
	int root = open(BPF_FS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs kind;

	if (root < 0)
		fail_errno("cannot open " BPF_FS ", which takes root");
	if (fstatfs(root, &kind) || (__u32)kind.f_type != BPF_FS_MAGIC)
		fail("rules are kept in " BPF_FS ", which is not mounted; run 'mount -t bpf none " BPF_FS "'. 'ip netns exec' hides it, so use 'nsenter --net=/run/netns/NAME' instead");
	if (flock(root, LOCK_EX))
		fail_errno("cannot lock " BPF_FS);
}

/* A link keeps its namespace alive, so no other can get the number while the pins exist. */
static void name_directories(void)
{
	__u64 namespace = this_namespace();

	sprintf(in_force, BPF_FS "/bloom-firewall-%llu", namespace);
	sprintf(spare, BPF_FS "/bloom-firewall-%llu-spare", namespace);
}

static void open_parts(const char *directory, struct firewall *firewall)
{
	enum part part;

	for (part = 0; part < PARTS; part++) {
		firewall->parts[part] = bpf_obj_get(path_of(directory, part));
		if (firewall->parts[part] < 0 && errno != ENOENT)
			fail_errno("cannot open %s, which takes root", path_of(directory, part));
	}
}

static void remove_spare(void)
{
	struct firewall old;
	enum part part;

	open_parts(spare, &old);
	for (part = 0; part < PARTS; part++)
		if (old.parts[part] >= 0 && unlink(path_of(spare, part)))
			fail_errno("cannot remove %s", path_of(spare, part));
	if (rmdir(spare) && errno != ENOENT)
		fail_errno("cannot remove %s", spare);
	detach_program(&old);
}

void open_firewall(struct firewall *current)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info), zero = 0;
	int rules;

	lock_file_system();
	name_directories();
	/* A command that was killed can leave a second set of rules at work. */
	remove_spare();
	open_parts(in_force, current);
	current->set = (struct ruleset){};
	if (access(in_force, F_OK))
		return;
	rules = current->parts[PART_RULES];
	if (bpf_obj_get_info_by_fd(rules, &info, &size) || info.value_size != sizeof(current->set) ||
	    bpf_map_lookup_elem(rules, &zero, &current->set) || current->set.count > MAX_RULES)
		fail("cannot read the rules in %s; remove that directory, and attach them again",
		     in_force);
}

static void inherit_counters(const struct firewall *next, const struct firewall *current)
{
	unsigned int i;

	for (i = 0; i < next->set.count; i++) {
		unsigned int old = find_rule(&current->set, &next->set.rules[i]);

		if (old < current->set.count)
			write_counters(next, i, read_counters(current, old));
	}
}

/* Returns false with errno set. */
static bool pin_in_spare(const struct firewall *next)
{
	enum part part;

	if (mkdir(spare, 0700))
		return false;
	for (part = 0; part < PARTS; part++)
		if (next->parts[part] >= 0 && bpf_obj_pin(next->parts[part], path_of(spare, part)))
			return false;
	return true;
}

void replace_firewall(const struct firewall *current, const struct ruleset *set)
{
	unsigned int exchange = current->set.count ? RENAME_EXCHANGE : 0;
	struct firewall next = { .set = *set };
	int err = 0;

	if (set->count) {
		load_program(&next);
		inherit_counters(&next, current);
		link_program(&next);
	}
	block_signals();
	if (!set->count)
		err = current->set.count && rename(in_force, spare) ? errno : 0;
	else if (!pin_in_spare(&next) || renameat2(AT_FDCWD, spare, AT_FDCWD, in_force, exchange))
		err = errno;
	/* The spare directory now has the old rules, or the new ones if we failed. */
	remove_spare();
	errno = err;
	if (err)
		fail_errno("cannot change the pins in %s, so the rules are as they were", in_force);
}
