// SPDX-License-Identifier: GPL-2.0
/* lend: running a command with a descriptor that can do little to a filter. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "commands.h"

/* Container tools pass on the descriptors that follow the standard ones. */
static int first_not_inherited(void)
{
	int fd = STDERR_FILENO + 1;

	while (!fcntl(fd, F_GETFD))
		fd++;
	return fd;
}

int run_lend(const struct options *options)
{
	int number = first_not_inherited(), inherited = descriptor_in(options->args[0]);
	struct kbloom *given = name_open(options->args[0]);
	int fd = filter_lend(given, BLOOM_ALLOW_TEST | (options->add ? BLOOM_ALLOW_ADD : 0));

	kbloom_close(given);
	/* NAME may be an inherited descriptor with more rights, which the command must not get. */
	if (inherited >= 0)
		close(inherited);
	if (dup2(fd, number) < 0 || fcntl(number, F_SETFD, 0) ||
	    setenv("BLOOM_FILTER", problem(DESCRIPTORS "%d", number), true))
		fail_errno("cannot lend the filter");
	execvp(options->args[1], options->args + 1);
	fail_errno("cannot run %s", quote(options->args[1]));
}
