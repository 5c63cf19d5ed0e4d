// SPDX-License-Identifier: GPL-2.0
/*
 * reload-modules: take away all that keeps the modules loaded, unload them, and put it all back.
 * Putting back is the same after a failure, so every exit runs the undo log.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/program.h"
#include "lib/text/explain.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "bloomctl/reload/programs.h"
#include "bloomctl/reload/receipts.h"
#include "bloomctl/reload/rules.h"
#include "bloomctl/reload/undo.h"
#include "bloomctl/snapshots.h"
#include "commands.h"

/* The kernel frees rules, programs and filters some grace periods after they were removed. */
#define WAIT_TRIES	500
#define WAIT_PAUSE_US	20000

#define UNCHANGED	", so the modules stay as they are"

/* In the order of unloading. */
static const char * const modules[] = { "bloom_bpf", "xt_bloom", "bloom" };

static bool is_loaded(const char *module)
{
	return !access(problem("/sys/module/%s", module), F_OK);
}

/* A number in the module's directory, or 0 if the module is not loaded. */
static unsigned long long attribute(const char *module, const char *name)
{
	FILE *file = fopen(problem("/sys/module/%s/%s", module, name), "re");
	unsigned long long value;

	if (!file)
		return 0;
	if (fscanf(file, "%llu", &value) != 1)
		value = 0;
	fclose(file);
	return value;
}

static bool references_fall_to(unsigned int most, const char *module)
{
	int tries = WAIT_TRIES;

	while (attribute(module, "refcnt") > most && --tries)
		usleep(WAIT_PAUSE_US);
	return tries;
}

static unsigned int count_names(void)
{
	char name[BLOOM_NAME_SIZE];
	unsigned int count = 0;
	uint64_t id = 0;

	while (!kbloom_next_name(&id, name))
		count++;
	return count;
}

/* Each filter, each descriptor and each module that is built on bloom.ko holds one reference to it. */
static bool has_no_other_user(unsigned int our_references)
{
	unsigned int dependents = is_loaded("xt_bloom") + is_loaded("bloom_bpf");

	return references_fall_to(our_references + count_names() + dependents, "bloom");
}

static void refuse_other_users(void)
{
	if (!has_no_other_user(0))
		fail("a process has a filter open, another network namespace has filters, or another module uses bloom" UNCHANGED "; look for [bloom] in 'ls -l /proc/*/fd', and see 'lsns -t net' and 'lsmod'");
}

/* Refuse what we can foresee, while all the rules are still at work. */
static void prepare(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(modules); i++)
		if (is_loaded(modules[i]) && !run_program(ARGV("modprobe", "--dry-run", modules[i])))
			fail("%s is not installed for this kernel" UNCHANGED "; see 'dkms status'", modules[i]);
	refuse_other_users();
	if (attribute("bloom_bpf", "refcnt"))
		find_bpf_rules();
	if (attribute("xt_bloom", "refcnt") && !references_fall_to(find_iptables_rules(), "xt_bloom"))
		fail("some rules use the bloom match, but iptables-save does not show them in this network namespace" UNCHANGED "; delete them first");
}

/* Seeing a key again can renew it in a window, and no count shows that. */
static bool may_have_changed(const struct bloom_info *before, const struct bloom_info *after)
{
	return after->spec.window_ns || after->stamp != before->stamp ||
	       after->set_bits != before->set_bits || after->removed_keys != before->removed_keys;
}

/* The filter is on disk before it loses its name. Until then others can open it and add keys. */
static void put_filter_away(const char *name)
{
	const char *path = undo_path(name, ".bloom");
	struct kbloom *filter = name_open(name);
	struct bloom_info before = filter_info(filter, 0), after;
	int err;

	note_receipt(name);
	save_snapshot(filter, path);
	undo_push(ARGV("bloomctl", "load", "--", name, path));
	err = kbloom_destroy(name);
	if (err) {
		undo_pop();
		fail("%s", explain_name(err, "destroy", name));
	}
	/* Ours are the descriptor and the filter, which has no name now. */
	if (!has_no_other_user(2)) {
		name_publish(filter, name);
		undo_pop();
		fail("a process has opened a filter meanwhile" UNCHANGED);
	}
	after = filter_info(filter, 0);
	if (may_have_changed(&before, &after))
		save_snapshot(filter, path);
	kbloom_close(filter);
}

static void put_filters_away(void)
{
	char name[BLOOM_NAME_SIZE];
	uint64_t id = 0;

	while (!kbloom_next_name(&id, name))
		put_filter_away(name);
}

/* Any bloomctl, such as one that polls for statistics, has the device open for a moment. */
static void remove_module(const char *module)
{
	int tries = WAIT_TRIES;

	while (syscall(SYS_delete_module, module, O_NONBLOCK)) {
		if (errno != EWOULDBLOCK || !--tries)
			fail_errno("cannot unload %s", module);
		usleep(WAIT_PAUSE_US);
	}
}

static void unload_modules(void)
{
	const char *max_bytes = text_of("max_bytes=%llu", attribute("bloom", "parameters/max_bytes"));
	const char *max_windows = text_of("max_windows=%llu", attribute("bloom", "parameters/max_windows"));
	size_t i;

	/* New modules may not load on top of an old bloom.ko, so be sure of all three first. */
	if (!references_fall_to(0, "bloom_bpf"))
		fail("a BPF program that bloom-xdp and bloom-firewall do not list here uses bloom_bpf" UNCHANGED "; see 'bpftool prog'");
	if (!references_fall_to(0, "xt_bloom"))
		fail("a rule that uses the bloom match was added meanwhile" UNCHANGED);
	put_filters_away();
	refuse_other_users();

	for (i = 0; i < ARRAY_SIZE(modules); i++) {
		if (!is_loaded(modules[i]))
			continue;
		undo_push(i + 1 < ARRAY_SIZE(modules) ? ARGV("modprobe", modules[i]) :
							ARGV("modprobe", modules[i], max_bytes, max_windows));
		remove_module(modules[i]);
	}
}

static bool put_back(void)
{
	static bool tried;
	bool complete;

	if (tried)
		return false;
	tried = true;
	complete = undo_all();
	renew_receipts();
	return complete;
}

static void put_back_at_exit(void)
{
	put_back();
}

int run_reload_modules(const struct options *options)
{
	bool unfinished;

	/* No module has an empty name, so this only tests the right to unload one. */
	if (syscall(SYS_delete_module, "", O_NONBLOCK) && errno != ENOENT)
		fail_errno("cannot unload modules, which takes root on the host");
	unfinished = undo_open();
	atexit(put_back_at_exit);
	if (!unfinished && is_loaded("bloom"))
		prepare();
	/* A reload over ssh may lose its terminal, and must still end with the rules in place. */
	block_signals();
	if (unfinished) {
		notice("putting back what an earlier reload took away");
	} else if (is_loaded("bloom")) {
		remove_rules();
		unload_modules();
	} else if (!run_program(ARGV("modprobe", "bloom"))) {
		fail("cannot load the modules; see 'dkms status'");
	}
	if (!put_back())
		return EXIT_TROUBLE;
	if (old_modules())
		fail("all is back in place, but the modules are still older than " VERSION "; install that version for this kernel, and run this again");
	printf("The modules are now version %s.\n", loaded_version());
	return 0;
}
