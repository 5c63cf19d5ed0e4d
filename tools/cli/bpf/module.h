/* SPDX-License-Identifier: GPL-2.0 */
/* The module that has the kfuncs. */
#ifndef BLOOM_BPF_MODULE_H
#define BLOOM_BPF_MODULE_H

/*
 * Load bloom_bpf if it is not loaded. Returns NULL or a message. @user is the subject of that
 * message, as in "XDP takes bloom_bpf.ko". It warns if the modules are older than this program.
 */
const char *load_kfuncs(const char *user);

#endif
