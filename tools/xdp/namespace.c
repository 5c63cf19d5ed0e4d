// SPDX-License-Identifier: GPL-2.0
/* Entering the network namespace of a veth's peer. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <unistd.h>

#include "cli/bpf/device_list.h"
#include "cli/message.h"
#include "namespace.h"

/* Our own namespace, while we are in another. */
static int home = -1;

static int take_id(const struct nlmsghdr *reply, void *id)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, sizeof(struct rtgenmsg))
		if (mnl_attr_get_type(attr) == NETNSA_NSID)
			*(int *)id = mnl_attr_get_u32(attr);
	return MNL_CB_OK;
}

static int id_of(int namespace)
{
	NETLINK_MESSAGE(request, RTM_GETNSID);
	int id = NETNSA_NSID_NOT_ASSIGNED;

	mnl_nlmsg_put_extra_header(request, sizeof(struct rtgenmsg));
	mnl_attr_put_u32(request, NETNSA_FD, namespace);
	netlink_request(NETLINK_ROUTE, request, take_id, &id);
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
