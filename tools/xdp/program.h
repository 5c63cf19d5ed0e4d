/* SPDX-License-Identifier: GPL-2.0 */
/* The program in dedup.bpf.c, on a device. */
#ifndef BLOOM_XDP_PROGRAM_H
#define BLOOM_XDP_PROGRAM_H

#include "device.h"

#define PROGRAM_NAME	"bloom_dedup"

/**
 * struct program - a loaded program of ours
 * @fd: its descriptor, or -1 if there is no program
 * @id: the kernel's id for it
 * @control: the map of its &struct dedup_control
 * @counters: see maps.bpf.h
 * @sender: see maps.bpf.h
 * @owner_map: the map that has its owner; see owner.h
 * @settings: the settings in force
 */
struct program {
	int fd;
	__u32 id;
	int control, counters, sender, owner_map;
	struct dedup_settings settings;
};

#define NO_PROGRAM ((struct program){ .fd = -1, .control = -1, .counters = -1, .sender = -1, .owner_map = -1 })

/* This takes over @fd. Returns NO_PROGRAM if that is not ours, and exits on an error. */
struct program examine_program(int fd);
struct program find_program(const struct device *device);

/*
 * Load a program that passes everything, and attach it in @mode, which is 0 or one of
 * XDP_FLAGS_*_MODE. These two return 0, or -1 with errno set.
 */
int install_program(const struct device *device, __u32 mode, struct program *program);
int write_settings(struct program *program, const struct dedup_settings *settings);

/* The sums over all CPUs. Exits on an error. */
struct dedup_counters read_counters(const struct program *program);

#endif
