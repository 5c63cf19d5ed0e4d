/* SPDX-License-Identifier: GPL-2.0 */
/* Reading captures, several as one in the order of their timestamps. */
#ifndef BLOOM_PCAP_CAPTURES_H
#define BLOOM_PCAP_CAPTURES_H

#include <kbloom.h>
#include <pcap/pcap.h>
#include <sys/stat.h>

#define NS_PER_SECOND 1000000000LL

struct link_type;

/* One file, and the packet that it is at. */
struct capture {
	const char *path;
	pcap_t *pcap;
	const struct link_type *link;
	struct stat file;
	bool microseconds;		/* its timestamps are no finer */
	__u64 packets;
	struct pcap_pkthdr *header;	/* tv_usec is in nanoseconds */
	const __u8 *bytes;
	__s64 time_ns;
};

struct captures {
	struct capture *all;
	int count;
	struct capture **heap;		/* those with packets left, the earliest first */
	int left;
	bool started;
	__u64 partial;			/* packets that the snap length cut short */
	bool damaged;			/* one ended in an error, which has been reported */
};

/* "-" is standard input. Exits if a file cannot be used. */
struct captures open_captures(char **paths, int count);

/* The capture that has the next packet, which lasts until the next call; or NULL. */
const struct capture *next_packet(struct captures *captures);

struct kbloom_frame frame_of(const struct capture *capture);

/* Warn if the snap length may have made packets that differ look alike to @key. */
void warn_of_partial_packets(const struct captures *captures, const struct bloom_key_spec *key);

/* Warn if @key takes the headers of tunnels for part of their packets. */
void warn_of_tunnels(__u64 tunnelled, __u64 packets, const struct bloom_key_spec *key);

/* Exit if @path, where "-" is standard output, is one of the captures. */
void refuse_to_overwrite(const struct captures *captures, const char *path);

#endif
