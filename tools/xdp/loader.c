// SPDX-License-Identifier: GPL-2.0
/*
 * Putting XDP programs on a device, and finding them there. libxdp lets a program share the
 * device with others, but keeps its state in the BPF file system. Where that is not mounted, as
 * under "ip netns exec", the program takes the device for itself.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xdp/libxdp.h>

#include "cli/message.h"
#include "loader.h"

#define DISPATCHER_NAME	"xdp_dispatcher"

struct bpf_prog_info info_of_program(int fd)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		fail_errno("cannot examine an XDP program, which takes root");
	return info;
}

bool is_program_named(int fd, const char *name)
{
	return !strcmp(info_of_program(fd).name, name);
}

/* The program that the kernel runs on the device, or -1. */
static int open_outermost(const struct device *device)
{
	__u32 id = device->native_program ?: device->generic_program;
	int fd = id ? bpf_prog_get_fd_by_id(id) : -ENOENT;

	if (fd < 0 && fd != -ENOENT)
		fail_errno("cannot examine the XDP program on %s, which takes root", quote(device->name));
	return fd < 0 ? -1 : fd;
}

static bool can_share(void)
{
	struct statfs mount;

	return !statfs(BPF_MOUNT, &mount) && (__u32)mount.f_type == BPF_FS_MAGIC;
}

/* Returns NULL unless libxdp can tell which programs the device has. */
static struct xdp_multiprog *open_dispatcher(const struct device *device)
{
	struct xdp_multiprog *dispatcher;
	libxdp_print_fn_t print;

	if (!can_share())
		return NULL;
	print = libxdp_set_print(NULL);
	dispatcher = xdp_multiprog__get_from_ifindex(device->ifindex);
	libxdp_set_print(print);
	if (libxdp_get_error(dispatcher))
		return NULL;
	if (!xdp_multiprog__is_legacy(dispatcher))
		return dispatcher;
	xdp_multiprog__close(dispatcher);
	return NULL;
}

int find_on_device(const struct device *device, const char *name)
{
	struct xdp_multiprog *dispatcher;
	struct xdp_program *each = NULL;
	int fd = open_outermost(device);
	bool dispatches;

	if (fd < 0 || is_program_named(fd, name))
		return fd;
	dispatches = is_program_named(fd, DISPATCHER_NAME);
	close(fd);
	fd = -1;
	dispatcher = dispatches ? open_dispatcher(device) : NULL;
	while (dispatcher && fd < 0 && (each = xdp_multiprog__next_prog(each, dispatcher)))
		if (is_program_named(xdp_program__fd(each), name))
			fd = dup(xdp_program__fd(each));
	xdp_multiprog__close(dispatcher);
	return fd;
}

bool has_single_buffer_program(const struct device *device)
{
	struct xdp_multiprog *dispatcher = open_dispatcher(device);
	bool found = dispatcher && !xdp_multiprog__xdp_frags_support(dispatcher);

	xdp_multiprog__close(dispatcher);
	return found;
}

const char *explain_taken(const struct device *device)
{
	struct xdp_multiprog *dispatcher;
	int fd = open_outermost(device);
	struct bpf_prog_info info;

	if (fd < 0)
		return NULL;
	info = info_of_program(fd);
	close(fd);
	if (strcmp(info.name, DISPATCHER_NAME))
		return problem("%s has another XDP program, %s, which is left alone; to share the port, load that one with xdp-loader",
			       quote(device->name), quote(info.name));
	dispatcher = open_dispatcher(device);
	if (!dispatcher)
		return problem("%s has libxdp's dispatcher, whose programs are not in this " BPF_MOUNT "; run this where they were attached, or remove them all with 'ip link set DEV %s off'",
			       quote(device->name), device->native_program ? "xdpdrv" : "xdpgeneric");
	xdp_multiprog__close(dispatcher);
	return NULL;
}

static enum xdp_attach_mode libxdp_mode(__u32 mode)
{
	return mode == XDP_FLAGS_DRV_MODE ? XDP_MODE_NATIVE : mode ? XDP_MODE_SKB : XDP_MODE_UNSPEC;
}

/* The libraries return a negative errno. */
static int with_errno(int result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

int attach_alone(struct bpf_object *object, const struct device *device, __u32 mode)
{
	int fd = bpf_object__load(object) ?: bpf_program__fd(bpf_object__next_program(object, NULL));

	if (fd < 0)
		return with_errno(fd);
	return with_errno(bpf_xdp_attach(device->ifindex, fd, mode | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL) ?: fd);
}

int attach_shared(struct bpf_object *object, const struct device *device, __u32 mode, unsigned int priority)
{
	struct xdp_program *program;

	if (!can_share())
		return attach_alone(object, device, mode);
	program = xdp_program__from_bpf_obj(object, "xdp.frags");
	/* libxdp does not infer from the section's name that the program takes jumbo frames. */
	return with_errno(libxdp_get_error(program) ?: xdp_program__set_xdp_frags_support(program, true) ?:
			  xdp_program__set_run_prio(program, priority) ?:
			  xdp_program__attach(program, device->ifindex, libxdp_mode(mode), 0) ?:
			  xdp_program__fd(program));
}

bool is_attached_alone(int fd)
{
	return info_of_program(fd).type != BPF_PROG_TYPE_EXT;
}

int detach_program(int fd, const struct device *device, __u32 mode)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, expected, .old_prog_fd = fd);
	struct xdp_program *program;

	if (is_attached_alone(fd))
		return with_errno(bpf_xdp_attach(device->ifindex, -1, mode, &expected));
	program = xdp_program__from_fd(fd);
	return with_errno(libxdp_get_error(program) ?:
			  xdp_program__detach(program, device->ifindex, libxdp_mode(mode), 0));
}
