// SPDX-License-Identifier: GPL-2.0
/* The program in dedup.bpf.c, on a device. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/bpf/maps.h"
#include "cli/message.h"
#include "build/dedup.skel.h"
#include "loader.h"
#include "owner.h"
#include "program.h"

#define SENDER_MAP	"bloom_sender"
/* On a shared port, run after xdp-filter, which has 10, and before AF_XDP sockets, with 20. */
#define PRIORITY	15

static const __u32 zero;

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

/* Returns false if the map's value has another size. */
static bool read_map(int map, void *value, size_t size)
{
	return info_of_map(map).value_size == size && !bpf_map_lookup_elem(map, &zero, value);
}

static bool read_settings(struct program *program)
{
	struct dedup_control control;

	program->control = open_map(program->fd, "bloom_control");
	if (!read_map(program->control, &control, sizeof(control)))
		return false;
	program->settings = control.settings[control.current & 1];
	program->counters = open_map(program->fd, "bloom_counters");
	program->sender = open_map(program->fd, SENDER_MAP);
	program->owner_map = open_map(program->fd, OWNER_MAP);
	return true;
}

struct program examine_program(int fd)
{
	struct bpf_prog_info info = info_of_program(fd);
	struct program program = NO_PROGRAM;

	program.fd = fd;
	program.id = info.id;
	if (!strcmp(info.name, PROGRAM_NAME) && read_settings(&program))
		return program;
	close(fd);
	return NO_PROGRAM;
}

struct program find_program(const struct device *device)
{
	int fd = find_on_device(device, PROGRAM_NAME);

	return fd < 0 ? NO_PROGRAM : examine_program(fd);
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

int install_program(const struct device *device, __u32 mode, struct program *program)
{
	struct dedup_bpf *skeleton = dedup_bpf__open();
	int fd;

	if (!skeleton || share_sender_map(skeleton->maps.bloom_sender))
		return -1;
	fd = attach_shared(skeleton->obj, device, mode, PRIORITY);
	if (fd < 0)
		return -1;
	*program = examine_program(fd);
	program->owner_map = create_owner_map(fd);
	return program->owner_map < 0 ? -1 : 0;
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
	struct dedup_counters sum;

	read_sums(program->counters, 0, &sum, sizeof(sum));
	return sum;
}
