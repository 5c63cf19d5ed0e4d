/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and reading the maps of a loaded program. */
#ifndef BLOOM_BPF_MAPS_H
#define BLOOM_BPF_MAPS_H

#include <stddef.h>

/*
 * Open the next map of @program that has this name. Start with *@position at 0.
 * Returns a descriptor, -ENOENT if there is no more, or another negative errno.
 */
int next_map_named(int program, const char *name, unsigned int *position);

/*
 * The values of these per-CPU maps consist of __u64 counters, and have @size bytes. Read the sums
 * over all CPUs, or set the counters so that they have those sums. Both functions exit on an error.
 */
void read_sums(int map, unsigned int key, void *sums, size_t size);
void write_sums(int map, unsigned int key, const void *sums, size_t size);

#endif
