// SPDX-License-Identifier: GPL-2.0
/* Questions to the kernel over netlink. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "netlink.h"

static int read_answers(int fd, void (*take)(const struct nlmsghdr *, void *), void *context)
{
	static struct nlmsghdr buffer[4096];
	const struct nlmsghdr *answer;
	ssize_t len;

	while ((len = recv(fd, buffer, sizeof(buffer), 0)) >= 0) {
		for (answer = buffer; NLMSG_OK(answer, len); answer = NLMSG_NEXT(answer, len)) {
			if (answer->nlmsg_flags & NLM_F_DUMP_INTR)
				return -EAGAIN;
			/* Both begin with 0 or a negative errno. */
			if (answer->nlmsg_type == NLMSG_DONE || answer->nlmsg_type == NLMSG_ERROR)
				return *(const int *)NLMSG_DATA(answer);
			take(answer, context);
			if (!(answer->nlmsg_flags & NLM_F_MULTI))
				return 0;
		}
	}
	return -errno;
}

int ask_kernel(int protocol, const struct nlmsghdr *request,
	       void (*take)(const struct nlmsghdr *answer, void *context), void *context)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol), err;

	if (fd < 0)
		return -1;
	err = send(fd, request, request->nlmsg_len, 0) < 0 ? -errno : read_answers(fd, take, context);
	close(fd);
	errno = -err;
	return err ? -1 : 0;
}

struct attributes attributes_of(const struct nlmsghdr *message, size_t header_size)
{
	int offset = NLMSG_SPACE(header_size);

	return (struct attributes){ (const char *)message + offset, (int)message->nlmsg_len - offset };
}

struct attributes find_attribute(struct attributes all, int type)
{
	const struct rtattr *each;

	for (each = all.start; RTA_OK(each, all.len); each = RTA_NEXT(each, all.len))
		if ((each->rta_type & NLA_TYPE_MASK) == type)
			return (struct attributes){ RTA_DATA(each), RTA_PAYLOAD(each) };
	return (struct attributes){};
}

bool read_attribute(struct attributes all, int type, void *to, size_t size)
{
	struct attributes value = find_attribute(all, type);

	if (value.start)
		memcpy(to, value.start, MIN(size, (size_t)value.len));
	return value.start;
}
