/* SPDX-License-Identifier: GPL-2.0 */
/* What a &struct kbloom is. This is for the library's own files, and is not installed. */
#ifndef KBLOOM_HANDLE_H
#define KBLOOM_HANDLE_H

#include "tool_calls.h"

struct bloom_storage;

/* Where a filter lives. Each operation is as the public function of its name. */
struct kbloom_back_end {
	int (*apply)(struct kbloom *filter, enum bloom_op op, const void *key, size_t len);
	/* On at most INT32_MAX keys, none long; @done and @present start at zero. A signal may stop it. */
	int (*batch)(struct kbloom *filter, enum bloom_op op, struct kbloom_keys *keys);
	int (*info)(struct kbloom *filter, struct bloom_info *info);
	int (*clear)(struct kbloom *filter);
	/* Both filters have this back end, except that a file merges a private one, and has no swap. */
	int (*merge)(struct kbloom *filter, struct kbloom *other);
	int (*swap)(struct kbloom *filter, struct kbloom *other);
	/* As BLOOM_IOC_IMPORT or BLOOM_IOC_EXPORT. */
	int (*transfer)(struct kbloom *filter, const struct bloom_range *range, bool import);
	/* As flock() with LOCK_EX or LOCK_UN. NULL if no other process can reach the filter. */
	int (*flock)(struct kbloom *filter, int operation);
	void (*close)(struct kbloom *filter);
};

/*
 * Each back end embeds this in a struct of its own. If it sets @lookup, a test of one key goes
 * straight there with @storage, and saves an indirect call.
 */
struct kbloom {
	const struct kbloom_back_end *back_end;
	int (*lookup)(const struct bloom_storage *storage, const void *key, size_t len);
	const struct bloom_storage *storage;
};

/* Unlike kbloom_create_like(), this keeps the size to which a growing filter had grown. */
int kbloom_create_exact(const struct bloom_spec *spec, unsigned int flags, struct kbloom **filter);
/* As BLOOM_IOC_PLAN, with no module. */
int kbloom_plan_spec(const struct bloom_spec *spec, struct bloom_info *plan);

/* private.c and kernel.c */
int kbloom_create_private(const struct bloom_spec *spec, bool one_thread, struct kbloom **filter);
int kbloom_create_in_kernel(const struct bloom_spec *spec, struct kbloom **filter);

/* The bytes that follow a snapshot's header: any extra ones, and then the keys. */
static inline uint64_t kbloom_body_bytes(const struct bloom_spec *spec, uint64_t extra_bytes)
{
	return extra_bytes + (spec->window_ns && !extra_bytes ? 0 : spec->bits / 8);
}

#endif
