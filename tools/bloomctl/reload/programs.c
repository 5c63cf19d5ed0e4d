// SPDX-License-Identifier: GPL-2.0
/* Running other programs, with no shell. */
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs.h"

/* Returns 0, a negative errno if the program did not start, or else a status of waitpid(). */
static int spawn_and_wait(const char * const *argv, const posix_spawn_file_actions_t *actions)
{
	const char *program = strcmp(argv[0], "bloomctl") ? argv[0] : "/proc/self/exe";
	int err, status = 1;
	pid_t child;

	err = posix_spawnp(&child, program, actions, NULL, (char * const *)argv, environ);
	if (err)
		return -err;
	waitpid(child, &status, 0);
	return status;
}

bool run_program(const char * const *argv)
{
	int status = spawn_and_wait(argv, NULL);

	if (status < 0)
		notice("cannot run %s: %s", argv[0], strerror(-status));
	return !status;
}

char *output_of(const char * const *argv)
{
	int output = memfd_create("output", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	off_t size;
	char *text;

	if (output < 0 || posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0))
		fail_errno("cannot run %s", argv[0]);
	size = spawn_and_wait(argv, &actions) ? 0 : lseek(output, 0, SEEK_END);
	text = allocate(size + 1, 1);
	if (pread(output, text, size, 0) != size)
		fail_errno("cannot read what %s printed", argv[0]);
	posix_spawn_file_actions_destroy(&actions);
	close(output);
	return text;
}

char *text_of(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		fail("out of memory");
	va_end(args);
	return text;
}
