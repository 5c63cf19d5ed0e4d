// SPDX-License-Identifier: GPL-2.0
/*
 * The program in dedup.bpf.c, on a device. libxdp lets it share the device with other programs,
 * but keeps its books in the BPF file system. Where that is not mounted, as under
 * "ip netns exec", the program takes the device for itself.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xdp/libxdp.h>

#include "../bpf/maps.h"
#include "../common/message.h"
#include "anchor.h"
#include "dedup.skel.h"
#include "program.h"

#define DISPATCHER_NAME	"xdp_dispatcher"
#define SENDER_MAP	"bloom_sender"
/* On a shared port, run after xdp-filter, which has 10, and before AF_XDP sockets, with 20. */
#define PRIORITY	15

static const __u32 zero;

static struct bpf_prog_info info_of_program(int fd, __u32 *first_map)
{
	struct bpf_prog_info info = { .nr_map_ids = !!first_map, .map_ids = (uintptr_t)first_map };
	__u32 size = sizeof(info);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		fail_errno("cannot examine an XDP program, which takes root");
	return info;
}

static struct bpf_map_info info_of_map(int fd)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(fd, &info, &size);
	return info;
}

static int open_map(int program, const char *name)
{
	unsigned int position = 0;
	int map = next_map_named(program, name, &position);

	if (map < 0 && map != -ENOENT)
		fail("cannot examine an XDP program: %s", strerror(-map));
	return map < 0 ? -1 : map;
}

/* Fails if the map's value has another size. */
static bool read_map(int map, void *value, size_t size)
{
	return info_of_map(map).value_size == size && !bpf_map_lookup_elem(map, &zero, value);
}

static bool read_settings(struct program *program, __u32 first_map)
{
	struct dedup_control control;
	bool found;
	int map;

	program->control = open_map(program->fd, "bloom_control");
	if (program->control < 0) {
		map = bpf_map_get_fd_by_id(first_map);
		found = read_map(map, &program->settings, offsetof(struct dedup_settings, source));
		close(map);
		return found;
	}
	if (!read_map(program->control, &control, sizeof(control)))
		return false;
	program->settings = control.settings[control.current & 1];
	program->counters = open_map(program->fd, "bloom_counters");
	program->sender = open_map(program->fd, SENDER_MAP);
	program->anchor = open_map(program->fd, ANCHOR_MAP);
	return true;
}

struct program examine_program(int fd)
{
	struct program program = NO_PROGRAM;
	__u32 first_map = 0;
	struct bpf_prog_info info = info_of_program(fd, &first_map);

	program.fd = fd;
	program.id = info.id;
	program.dispatched = info.type == BPF_PROG_TYPE_EXT;
	if (!strcmp(info.name, PROGRAM_NAME) && read_settings(&program, first_map))
		return program;
	close(fd);
	return NO_PROGRAM;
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

/* NULL unless libxdp can tell which programs the device has. */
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

struct program find_program(const struct device *device)
{
	struct program program = NO_PROGRAM;
	struct xdp_multiprog *dispatcher;
	struct xdp_program *each = NULL;
	int fd = open_outermost(device);

	if (fd < 0)
		return program;
	if (strcmp(info_of_program(fd, NULL).name, DISPATCHER_NAME))
		return examine_program(fd);
	close(fd);
	dispatcher = open_dispatcher(device);
	while (dispatcher && program.fd < 0 && (each = xdp_multiprog__next_prog(each, dispatcher)))
		program = examine_program(dup(xdp_program__fd(each)));
	xdp_multiprog__close(dispatcher);
	return program;
}

const char *explain_taken(const struct device *device)
{
	struct xdp_multiprog *dispatcher;
	int fd = open_outermost(device);
	struct bpf_prog_info info;

	if (fd < 0)
		return NULL;
	info = info_of_program(fd, NULL);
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

static int share_sender_map(struct bpf_map *ours)
{
	__u32 id = 0;

	while (!bpf_map_get_next_id(id, &id)) {
		int map = bpf_map_get_fd_by_id(id), err;
		struct bpf_map_info info = info_of_map(map);
		bool found = !strcmp(info.name, SENDER_MAP) && info.type == bpf_map__type(ours) &&
			     info.value_size == bpf_map__value_size(ours);

		err = found ? bpf_map__reuse_fd(ours, map) : 0;
		close(map);
		if (found)
			return err;
	}
	return 0;
}

static enum xdp_attach_mode libxdp_mode(__u32 mode)
{
	return mode == XDP_FLAGS_DRV_MODE ? XDP_MODE_NATIVE : mode ? XDP_MODE_SKB : XDP_MODE_UNSPEC;
}

/* These two return the program's descriptor, or a negative errno. */
static int attach_shared(struct dedup_bpf *skeleton, int ifindex, __u32 mode)
{
	struct xdp_program *program = xdp_program__from_bpf_obj(skeleton->obj, "xdp.frags");

	return libxdp_get_error(program) ?: xdp_program__set_run_prio(program, PRIORITY) ?:
	       xdp_program__attach(program, ifindex, libxdp_mode(mode), 0) ?: xdp_program__fd(program);
}

static int attach_alone(struct dedup_bpf *skeleton, int ifindex, __u32 mode)
{
	int fd = dedup_bpf__load(skeleton) ?: bpf_program__fd(skeleton->progs.bloom_dedup);

	return fd < 0 ? fd : bpf_xdp_attach(ifindex, fd, mode | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL) ?: fd;
}

int install_program(const struct device *device, __u32 mode, struct program *program)
{
	struct dedup_bpf *skeleton = dedup_bpf__open();
	int fd;

	if (!skeleton || share_sender_map(skeleton->maps.bloom_sender))
		return -1;
	fd = (can_share() ? attach_shared : attach_alone)(skeleton, device->ifindex, mode);
	if (fd < 0) {
		errno = -fd;
		return -1;
	}
	*program = examine_program(fd);
	program->anchor = create_anchor_map(fd);
	return program->anchor < 0 ? -1 : 0;
}

int remove_program(const struct device *device, __u32 mode, const struct program *program)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, expected, .old_prog_fd = program->fd);
	struct xdp_program *handle;

	if (!program->dispatched)
		return bpf_xdp_attach(device->ifindex, -1, mode, &expected) ? -1 : 0;
	handle = xdp_program__from_id(program->id);
	errno = -(libxdp_get_error(handle) ?:
		  xdp_program__detach(handle, device->ifindex, libxdp_mode(mode), 0));
	return errno ? -1 : 0;
}

int write_settings(struct program *program, const struct dedup_settings *settings)
{
	struct dedup_control control;

	if (bpf_map_lookup_elem(program->control, &zero, &control))
		return -1;
	control.settings[!control.current] = *settings;
	if (bpf_map_update_elem(program->control, &zero, &control, 0))
		return -1;
	control.current = !control.current;
	if (bpf_map_update_elem(program->control, &zero, &control, 0))
		return -1;
	program->settings = *settings;
	return 0;
}

struct dedup_counters read_counters(const struct program *program)
{
	int cpus = libbpf_num_possible_cpus(), cpu, i;
	struct dedup_counters sum = {}, *each;

	if (cpus < 0)
		fail_errno("cannot count the CPUs");
	each = allocate(cpus, sizeof(*each));
	if (bpf_map_lookup_elem(program->counters, &zero, each))
		fail_errno("cannot read the counters");
	for (cpu = 0; cpu < cpus; cpu++)
		for (i = 0; i < COUNTERS; i++)
			sum.count[i] += each[cpu].count[i];
	free(each);
	return sum;
}
