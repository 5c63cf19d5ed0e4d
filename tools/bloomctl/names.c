// SPDX-License-Identifier: GPL-2.0
/* The kernel's filters, by name or by descriptor. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text/explain.h"
#include "cli/message.h"
#include "filter.h"
#include "lib/keys/digits.h"
#include "names.h"

/* nftables lets go of a deleted rule's filter only after a grace period. */
#define DESTROY_TRIES		100
#define DESTROY_PAUSE_US	20000

static void check(int err, const char *action, const char *name)
{
	if (err < 0)
		fail_with_hint(err, explain_name(err, action, name));
}

void refuse_path(const char *name, const char *remedy)
{
	if (names_a_file(name))
		fail("%s has a /, so it is a file, and not a filter in the kernel; %s", quote(name), remedy);
}

int descriptor_in(const char *name)
{
	__u64 fd;

	if (!starts_with(span_of(name), DESCRIPTORS) ||
	    !parse_number(span_of(name + strlen(DESCRIPTORS)), INT_MAX, &fd))
		return -1;
	return fd;
}

bool names_a_file(const char *name)
{
	return strchr(name, '/') && descriptor_in(name) < 0;
}

struct kbloom *name_find(const char *name)
{
	struct kbloom *filter;
	int err;

	refuse_path(name, "'bloomctl load NAME FILE' makes one of it");
	err = kbloom_open(name, &filter);
	if (err == -ENOENT)
		return NULL;
	check(err, "open", name);
	return filter;
}

struct kbloom *name_open_or_hint(const char *name)
{
	struct kbloom *filter;
	struct stat file;

	if (strchr(name, '/') || stat(name, &file) || !S_ISREG(file.st_mode))
		return name_open(name);
	if (kbloom_open(name, &filter))
		fail("%s is a file, but a name with no / means a filter in the kernel; to use the file, put ./ before it",
		     quote(name));
	return filter;
}

struct kbloom *name_open(const char *name)
{
	int fd = descriptor_in(name);
	struct kbloom *filter;

	if (fd < 0) {
		filter = name_find(name);
		check(filter ? 0 : -ENOENT, "open", name);
	} else if (fcntl(fd, F_GETFD) < 0) {
		fail("%s is not an open descriptor; sudo and container tools close them unless told not to",
		     quote(name));
	} else if (kbloom_open_fd(fd, &filter)) {
		fail("%s is not a filter's descriptor; to read keys from a file, put -i before it",
		     quote(name));
	}
	return filter;
}

void name_publish(struct kbloom *filter, const char *name)
{
	check(kbloom_publish(filter, name), "create", name);
}

bool name_try_publish(struct kbloom *filter, const char *name)
{
	int err = kbloom_publish(filter, name);

	if (err != -EEXIST)
		check(err, "create", name);
	return !err;
}

void name_destroy(const char *name)
{
	int tries = DESTROY_TRIES, err;

	refuse_path(name, "remove it with rm");
	while ((err = kbloom_destroy(name)) == -EBUSY && --tries)
		usleep(DESTROY_PAUSE_US);
	check(err, "destroy", name);
}

bool next_named(uint64_t *id, __u32 flags, struct bloom_info *info)
{
	char name[BLOOM_NAME_SIZE] = "";

	for (;;) {
		int err = kbloom_next_name(id, name);
		struct kbloom *filter;

		if (err == -ENOENT)
			return false;
		check(err, "list the filters after", name);
		/* It may have been destroyed meanwhile, and its name even used again. */
		filter = name_find(name);
		if (!filter)
			continue;
		*info = filter_survey(filter, flags);
		kbloom_close(filter);
		if (info->id == *id)
			return true;
	}
}
