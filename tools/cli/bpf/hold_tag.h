/* SPDX-License-Identifier: GPL-2.0 */
/* The BTF tag that lets a map store a hold. */
#ifndef BLOOM_BPF_HOLD_TAG_H
#define BLOOM_BPF_HOLD_TAG_H

struct bpf_object;

/*
 * Before Linux 6.4, a pointer that owns a reference has the tag "kptr_ref" and not "kptr".
 * Give @object, which is not loaded yet, the tag that this kernel knows. Returns 0 or -errno.
 */
int adapt_hold_tag(struct bpf_object *object);

#endif
