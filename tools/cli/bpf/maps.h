/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the maps of a program that an earlier process loaded. */
#ifndef BLOOM_BPF_MAPS_H
#define BLOOM_BPF_MAPS_H

/*
 * Open the next map of @program that has this name. Start with *@position at 0.
 * Returns a descriptor, -ENOENT if there is no more, or another negative errno.
 */
int next_map_named(int program, const char *name, unsigned int *position);

#endif
