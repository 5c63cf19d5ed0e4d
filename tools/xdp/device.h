/* SPDX-License-Identifier: GPL-2.0 */
/* What XDP can do on a network device, and the settings that a mirror port needs. */
#ifndef BLOOM_XDP_DEVICE_H
#define BLOOM_XDP_DEVICE_H

#include "cli/bpf/device_list.h"
#include "dedup.h"

/* The kernel's NETDEV_XDP_ACT_*, which the headers of Linux 6.1 lack. */
#define HAS_NATIVE_XDP		(1U << 0)
#define CAN_REDIRECT		(1U << 1)
#define TAKES_REDIRECTS		(1U << 2)
#define RECEIVES_LONG_FRAMES	(1U << 5)
#define TAKES_LONG_REDIRECTS	(1U << 6)
/* Linux before 6.3 reports no features, so we assume all but jumbo redirects, which it lacks. */
#define UNKNOWN_FEATURES	(~(__u64)TAKES_LONG_REDIRECTS)

/* With a larger MTU, a frame with two tags does not fit a page of 4 KiB beside what XDP and virtio add. */
#define MAX_SINGLE_BUFFER_MTU	3480

/* This exits on an error. */
__u64 xdp_features(const struct device *device);

bool is_kind(const struct device *device, const char *kind);

/* XDP_FLAGS_DRV_MODE or XDP_FLAGS_SKB_MODE, or 0 if the device has no program. */
__u32 xdp_mode(const struct device *device);

/* Many drivers reset the card when they get their first XDP program, or lose their last. */
void wait_for_carrier(const struct device *device);

/* These two work in the network namespace that the caller is in. Link-local addresses do not count. */
bool has_ip_address(const struct device *device);
/* Returns 0, or -1 with errno set. */
int set_mtu(const struct device *device, __u32 mtu);

/*
 * Make the @changes, which are MADE_PROMISCUOUS and KEPT_VLAN_TAGS, unless the device has
 * them already. Returns those that were made. Both functions warn if a change fails.
 */
unsigned int change_device(const struct device *device, unsigned int changes);
void change_device_back(const struct device *device, unsigned int changes);

#endif
