// SPDX-License-Identifier: GPL-2.0
/* Making a target take frames from native XDP. */
#include <linux/if_link.h>
#include <unistd.h>

#include "cli/message.h"
#include "build/pass.skel.h"
#include "loader.h"
#include "namespace.h"
#include "owner.h"
#include "pass.h"

/* Run last: libxdp gives other programs 50, unless they ask for another priority. */
#define PRIORITY 100

static int receivers_namespace(const struct device *target)
{
	return is_kind(target, "veth") ? target->link_namespace : THIS_NAMESPACE;
}

int read_receiver(const struct device *target, struct device *receiver)
{
	return read_device(receivers_namespace(target), is_kind(target, "veth") ? target->link : target->ifindex,
			   receiver);
}

bool takes_redirects(const struct device *target)
{
	__u64 features = xdp_features(target);
	struct device receiver;

	if (features != UNKNOWN_FEATURES)
		return features & TAKES_REDIRECTS;
	return !read_receiver(target, &receiver) && receiver.native_program;
}

/* The device map lets a later command see that the device has gone, and delete libxdp's files. */
static int attach_here(struct bpf_object *object, const struct device *receiver)
{
	int program = attach_shared(object, receiver, XDP_FLAGS_DRV_MODE, PRIORITY);
	int map = program < 0 ? -1 : create_owner_map(program);

	return map < 0 ? -1 : set_owner(map, receiver->ifindex, 0);
}

/* libxdp's files would be in our BPF file system, where the other namespace cannot see them. */
static int attach_elsewhere(struct bpf_object *object, const struct device *receiver, int namespace)
{
	int program = enter_namespace(namespace) ?: attach_alone(object, receiver, XDP_FLAGS_DRV_MODE);

	leave_namespace();
	return program < 0 ? -1 : 0;
}

static bool needs_pass_program(const struct device *target, const struct device *receiver)
{
	int ours;

	if (!receiver->native_program)
		return is_kind(target, "veth") || !takes_redirects(target);
	/* Add ours beside other programs if we can, so that the target stays ready when they are removed. */
	if (receivers_namespace(target) != THIS_NAMESPACE || explain_taken(receiver))
		return false;
	ours = find_on_device(receiver, PASS_PROGRAM_NAME);
	close(ours);
	return ours < 0;
}

const char *add_pass_program(const struct device *target)
{
	int namespace = receivers_namespace(target);
	struct pass_bpf *skeleton;
	struct device receiver;

	if (read_receiver(target, &receiver))
		return takes_redirects(target) ? NULL : problem("its peer cannot be examined: %m");
	if (!needs_pass_program(target, &receiver))
		return NULL;
	if (receiver.generic_program)
		return problem("%s has an XDP program in generic mode", quote(receiver.name));
	skeleton = pass_bpf__open();
	if (skeleton && !(namespace == THIS_NAMESPACE ? attach_here(skeleton->obj, &receiver) :
							attach_elsewhere(skeleton->obj, &receiver, namespace)))
		return NULL;
	return problem("%s needs an XDP program%s, and cannot be given one: %m", quote(receiver.name),
		       namespace == THIS_NAMESPACE ? "" : " in its own namespace");
}

const char *remove_pass_program(const struct device *target)
{
	const char *error = NULL;
	struct device receiver;
	int program;

	if (read_receiver(target, &receiver) || !receiver.native_program)
		return NULL;
	program = find_on_device(&receiver, PASS_PROGRAM_NAME);
	if (program < 0)
		return NULL;
	if (enter_namespace(receivers_namespace(target)) || detach_program(program, &receiver, XDP_FLAGS_DRV_MODE))
		error = problem(PASS_PROGRAM_NAME " cannot be taken off %s: %m", quote(receiver.name));
	leave_namespace();
	close(program);
	return error;
}
