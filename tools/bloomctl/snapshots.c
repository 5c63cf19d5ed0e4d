// SPDX-License-Identifier: GPL-2.0
/* Loading and saving snapshots, with progress and messages. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/tool_calls.h"
#include "lib/text/explain.h"
#include "cli/message.h"
#include "lib/text/units.h"
#include "filter.h"
#include "input/magic.h"
#include "signals.h"
#include "snapshots.h"

bool show_progress(struct kbloom_report *report, uint64_t done)
{
	progress("%s of %s", format_bytes(done), format_bytes(report->body_bytes));
	return true;
}

bool show_progress_until_signal(struct kbloom_report *report, uint64_t done)
{
	return show_progress(report, done) && !signal_waits();
}

bool is_capture(int err, const struct kbloom_report *report)
{
	return err == -EMEDIUMTYPE && starts_as_capture(report->magic, sizeof(report->magic));
}

/* A NULL @path is standard input. */
const char *explain_snapshot(int err, const char *path, const struct kbloom_report *report)
{
	const char *file = path ? quote(path) : "standard input";

	if (is_capture(err, report))
		return problem("%s is a packet capture, not a filter; use bloom-pcap", file);
	if (*report->flaw)
		return problem("%s %s", file, report->flaw);
	if (report->step)
		return problem("cannot %s %s: %s", report->step, file, strerror(-err));
	if (err == -ESTALE)
		return "the filter was cleared or swapped while it was being saved; save it again";
	return problem("cannot copy the keys of %s: %s", file, explain_error(err));
}

void fail_to_load(int err, const char *path, const struct kbloom_report *report)
{
	if (*report->flaw || report->step)
		fail("%s", explain_snapshot(err, path, report));
	if (err == -EINVAL || err == -ERANGE || err == -EFBIG)
		fail("%s defines a filter that the loaded module cannot make; %s",
		     path ? quote(path) : "standard input", old_modules() ?: "a newer one may");
	fail_with_hint(err, explain_create(err, NULL, report->filter_bytes));
}

static int open_input(const char *path)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;

	if (fd < 0)
		fail_errno("cannot open %s", quote(path));
	return fd;
}

struct kbloom *load_snapshot(const char *path, unsigned int where)
{
	struct kbloom_report report = { .progress = show_progress };
	struct kbloom *filter;
	int err;

	path = strcmp(path, "-") ? path : NULL;
	err = kbloom_load(open_input(path), where, &filter, &report);
	progress_end();
	if (err)
		fail_to_load(err, path, &report);
	return filter;
}

void check_snapshot(const char *path)
{
	struct kbloom_report report = { .progress = show_progress };
	int err;

	path = strcmp(path, "-") ? path : NULL;
	err = kbloom_load(open_input(path), 0, NULL, &report);
	progress_end();
	if (!err)
		return;
	notice("%s", explain_snapshot(err, path, &report));
	exit(*report.flaw && err != -EPROTO ? 1 : EXIT_TROUBLE);
}

void warn_of_owner(const char *path, const struct kbloom_report *report)
{
	if (report->owner_errno)
		notice("warning: %s will be yours, as its owner and group cannot be kept: %s",
		       quote(path), strerror(report->owner_errno));
}

void refuse_to_replace_other_file(const char *path)
{
	int is_other = strcmp(path, "-") ? kbloom_is_other_file(path) : false;

	if (is_other < 0)
		fail("cannot tell whether %s is a filter: %s; to replace it anyway, give --force",
		     quote(path), strerror(-is_other));
	if (is_other)
		fail("%s is not a filter, and a save would replace it; choose another name, or give --force",
		     quote(path));
}

void save_snapshot(struct kbloom *filter, const char *path)
{
	struct kbloom_report report = { .progress = show_progress_until_signal };
	int err;

	if (!(filter_info(filter, BLOOM_INFO_F_SAMPLE).spec.flags & BLOOM_SPEC_F_SEED))
		fail("cannot read the filter's seed: " NOT_ALLOWED);
	if (!strcmp(path, "-")) {
		err = kbloom_save(filter, STDOUT_FILENO, &report);
	} else {
		/* A signal waits until the library has removed any temporary file. */
		catch_signals();
		defer_signals();
		err = kbloom_save_file(filter, path, &report);
		allow_signals();
	}
	progress_end();
	if (err)
		fail("%s", explain_snapshot(err, path, &report));
	/* The library wrote nothing, and only synced the file. */
	if (!report.body_bytes && kbloom_is_in_file(filter))
		fail("%s has a writer, so it cannot be made a snapshot; its keys are synced, but stop the writer or save to another file",
		     quote(path));
	warn_of_owner(path, &report);
	if (!report.body_bytes && kbloom_is_in_kernel(filter))
		notice("warning: the loaded module is too old to give out a window's keys, so the snapshot will load empty");
}
