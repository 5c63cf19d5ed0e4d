// SPDX-License-Identifier: GPL-2.0
/* The undo log is a directory. Each command is a numbered file, with a word on each line. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text/explain.h"
#include "programs.h"
#include "undo.h"

#define STATE_DIRECTORY	"/var/lib/bloom"
#define BOOT_ID		"/proc/sys/kernel/random/boot_id"

static const char *directory, *commands, *all_files;
static unsigned int pushed;

bool undo_open(void)
{
	FILE *file = fopen(BOOT_ID, "re");
	char boot[64];
	glob_t found;
	int lock;

	if (!file || fscanf(file, "%63s", boot) != 1)
		fail_errno("cannot read " BOOT_ID);
	fclose(file);
	if (mkdir(STATE_DIRECTORY, 0700) && errno != EEXIST)
		fail_errno("cannot create " STATE_DIRECTORY);
	lock = open(STATE_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX))
		fail_errno("cannot lock " STATE_DIRECTORY);

	/* After a reboot the service has made the filters, and an old log must not be replayed. */
	directory = text_of(STATE_DIRECTORY "/reload-%s", boot);
	commands = undo_path("*", ".undo");
	all_files = undo_path("*", "");
	if (mkdir(directory, 0700) && errno != EEXIST)
		fail_errno("cannot create %s", directory);
	if (glob(commands, 0, NULL, &found))
		return false;
	globfree(&found);
	return true;
}

const char *undo_path(const char *name, const char *suffix)
{
	return text_of("%s/%s%s", directory, name, suffix);
}

const char *undo_file(const char *name, const char *suffix, const char *text)
{
	const char *path = undo_path(name, suffix);
	FILE *file = fopen(path, "we");

	if (!file || fputs(text, file) < 0 || fclose(file)) {
		int error = errno;

		unlink(path);
		fail("cannot write %s: %s", path, strerror(error));
	}
	return path;
}

void undo_push(const char * const *argv)
{
	const char *lines = "";

	for (; *argv; argv++)
		lines = text_of("%s%s\n", lines, *argv);
	undo_file(text_of("%06u", ++pushed), ".undo", lines);
}

void undo_pop(void)
{
	unlink(undo_path(text_of("%06u", pushed--), ".undo"));
}

static bool run_command_in(const char *path)
{
	const char *argv[MAX_UNDO_WORDS + 1] = {};
	FILE *file = fopen(path, "re");
	char text[PATH_MAX] = "", *word;
	int count = 0;

	if (file) {
		text[fread(text, 1, sizeof(text) - 1, file)] = 0;
		fclose(file);
	}
	for (word = strtok(text, "\n"); word && count < MAX_UNDO_WORDS; word = strtok(NULL, "\n"))
		argv[count++] = word;
	if (count && run_program(argv) && !unlink(path))
		return true;
	notice("the command in %s failed", path);
	return false;
}

static void remove_log(void)
{
	glob_t found = {};
	size_t i;

	glob(all_files, 0, NULL, &found);
	for (i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
	rmdir(directory);
}

bool undo_all(void)
{
	bool complete = true;
	glob_t found = {};
	size_t i;

	if (glob(commands, 0, NULL, &found) == GLOB_NOSPACE)
		complete = false;
	/* One failure must not keep the other rules out, but nothing can work without the module. */
	for (i = found.gl_pathc; i && (complete || !access(MODULE_DIRECTORY, F_OK)); i--)
		complete &= run_command_in(found.gl_pathv[i - 1]);
	globfree(&found);
	if (complete)
		remove_log();
	else
		notice("not all is back in place, and the rest is kept in %s; mend the cause and run '" RELOAD_COMMAND "' again, or remove that directory to give it up",
		       directory);
	return complete;
}
