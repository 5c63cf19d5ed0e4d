// SPDX-License-Identifier: GPL-2.0
/* The module that has the kfuncs. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/text/explain.h"
#include "cli/message.h"
#include "module.h"

static const char *why_not_built(const char *user)
{
	FILE *obstacle = fopen("/sys/module/bloom/parameters/no_kfuncs", "re");
	const char *error = NULL;
	char reason[256];

	if (!obstacle)
		return NULL;
	if (fscanf(obstacle, "%255[^\n]", reason) == 1)
		error = problem("%s takes bloom_bpf.ko, which was not built: %s", user, reason);
	fclose(obstacle);
	return error;
}

static const char *run_modprobe(void)
{
	static char * const argv[] = { "modprobe", "bloom_bpf", NULL };
	int status, err;
	pid_t child;

	err = posix_spawnp(&child, argv[0], NULL, NULL, argv, environ);
	if (err)
		return problem("bloom_bpf is not loaded, and modprobe cannot be run: %s; run 'modprobe bloom_bpf' as root on the host",
			       strerror(err));
	if (waitpid(child, &status, 0) < 0 || status)
		return "bloom_bpf is not loaded, and 'modprobe bloom_bpf' failed; install bloom-dkms, or run 'insmod bloom_bpf.ko'";
	return NULL;
}

const char *load_kfuncs(const char *user)
{
	const char *error = NULL;

	/* We only warn, because a reload that fails must attach the rules to the old modules again. */
	if (old_modules())
		notice("warning: %s", old_modules());
	if (access("/sys/module/bloom_bpf", F_OK))
		error = why_not_built(user) ?: run_modprobe();
	if (error)
		return error;
	if (access("/sys/kernel/btf/bloom_bpf", F_OK))
		return "bloom_bpf is loaded, but without its BTF; build it again for this very kernel, with pahole installed";
	return NULL;
}
