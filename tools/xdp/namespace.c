// SPDX-License-Identifier: GPL-2.0
/* Network namespaces: our own, and that of a veth's peer. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/net_namespace.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/bpf/device_list.h"
#include "cli/bpf/netlink.h"
#include "cli/message.h"
#include "namespace.h"

#define OWN_NAMESPACE "/proc/self/ns/net"

/* Our own namespace, while we are in another. */
static int home = -1;

__u64 this_namespace(void)
{
	struct stat namespace;

	if (stat(OWN_NAMESPACE, &namespace))
		fail_errno("cannot examine " OWN_NAMESPACE);
	return namespace.st_ino;
}

static void take_id(const struct nlmsghdr *answer, void *id)
{
	read_attribute(attributes_of(answer, sizeof(struct rtgenmsg)), NETNSA_NSID, id, sizeof(int));
}

static int id_of(int namespace)
{
	const struct {
		struct nlmsghdr header;
		__u32 family;
		struct nlattr attribute;
		int fd;
	} request = {
		{ sizeof(request), RTM_GETNSID, NLM_F_REQUEST }, 0, { NLA_HDRLEN + sizeof(int), NETNSA_FD }, namespace
	};
	int id = NETNSA_NSID_NOT_ASSIGNED;

	ask_kernel(NETLINK_ROUTE, &request.header, take_id, &id);
	return id;
}

/* The kernel cannot open a namespace by its id, so look among those that have a name or a process. */
static int open_namespace(int id)
{
	int found = -1;
	glob_t paths;
	size_t i;

	glob("/{run/netns/*,run/docker/netns/*,proc/[0-9]*/ns/net}", GLOB_BRACE | GLOB_NOSORT, NULL, &paths);
	for (i = 0; i < paths.gl_pathc && found < 0; i++) {
		int fd = open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd >= 0 && id_of(fd) == id)
			found = fd;
		else
			close(fd);
	}
	globfree(&paths);
	errno = ENOENT;
	return found;
}

int enter_namespace(int id)
{
	int other, err;

	if (id == THIS_NAMESPACE)
		return 0;
	other = open_namespace(id);
	if (other < 0)
		return -1;
	home = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	err = home < 0 ? -1 : setns(other, CLONE_NEWNET);
	close(other);
	return err;
}

void leave_namespace(void)
{
	if (home < 0)
		return;
	if (setns(home, CLONE_NEWNET))
		fail_errno("cannot return to our network namespace");
	close(home);
	home = -1;
}
