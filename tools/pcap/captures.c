// SPDX-License-Identifier: GPL-2.0
/* Reading captures, several as one in the order of their timestamps. */
#include <byteswap.h>
#include <linux/if_ether.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/message.h"
#include "../common/spelling.h"
#include "captures.h"

#define BUFFER_BYTES		(64 * 1024)
#define MICROSECOND_MAGIC	0xa1b2c3d4
/* This is in the year 2115. The difference of any two earlier times fits in 63 bits. */
#define LAST_SECOND		(INT64_MAX / 2 / NS_PER_SECOND)

#define BY_IP_VERSION		-1

static const struct link_type {
	int number;
	__u32 header_bytes;
	int ethertype_at;
} link_types[] = {
	{ DLT_EN10MB, ETH_HLEN, 2 * ETH_ALEN },
	{ DLT_LINUX_SLL, 16, 14 },
	{ DLT_LINUX_SLL2, 20, 0 },
	{ DLT_RAW, 0, BY_IP_VERSION },
	{ DLT_IPV4, 0, BY_IP_VERSION },
	{ DLT_IPV6, 0, BY_IP_VERSION },
	{ DLT_NULL, 4, BY_IP_VERSION },
	{ DLT_LOOP, 4, BY_IP_VERSION },
};

static const char *name_of(const struct capture *capture)
{
	return strcmp(capture->path, "-") ? quote(capture->path) : "standard input";
}

/* libpcap does not tell a file's own precision, so look at its first bytes before it does. */
static void examine_start(struct capture *capture, FILE *file)
{
	__u8 magic[4] = {};
	size_t got = fread(magic, 1, sizeof(magic), file);
	__u32 word;

	if (ferror(file))
		fail_errno("cannot read %s", name_of(capture));
	if (!got)
		fail("%s is empty; a capture has at least a header", name_of(capture));
	if (magic[0] == 0x1f && magic[1] == 0x8b)
		fail("%s is compressed; pipe it through zcat, and give - as the file", name_of(capture));
	memcpy(&word, magic, sizeof(word));
	capture->microseconds = word == MICROSECOND_MAGIC || bswap_32(word) == MICROSECOND_MAGIC;
	while (got--)
		ungetc(magic[got], file);
}

static void open_capture(struct capture *capture, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char error[PCAP_ERRBUF_SIZE];
	int number;
	size_t i;

	capture->path = path;
	if (!file || fstat(fileno(file), &capture->file))
		fail_errno("cannot open %s", name_of(capture));
	if (isatty(fileno(file)))
		fail("%s is a terminal; give a capture, or pipe one in", name_of(capture));
	setvbuf(file, allocate(BUFFER_BYTES, 1), _IOFBF, BUFFER_BYTES);
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	examine_start(capture, file);
	capture->pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (!capture->pcap)
		fail("%s is not a pcap or pcapng capture: %s", name_of(capture), error);

	number = pcap_datalink(capture->pcap);
	for (i = 0; i < ARRAY_SIZE(link_types); i++)
		if (link_types[i].number == number)
			capture->link = &link_types[i];
	if (!capture->link)
		fail("%s has link type %d (%s), which is not Ethernet, raw IP, loopback or Linux cooked",
		     name_of(capture), number, pcap_datalink_val_to_name(number) ?: "unknown");
}

/* Read the capture's next packet. Returns false if there is none. */
static bool step(struct captures *captures, struct capture *capture)
{
	int result = pcap_next_ex(capture->pcap, &capture->header, &capture->bytes);
	const char *error = pcap_geterr(capture->pcap);

	if (result == PCAP_ERROR_BREAK)
		return false;
	if (result == 1) {
		struct timeval time = capture->header->ts;
		/* libpcap reads a pcap file's seconds as signed, which they are not. */
		__u64 seconds = time.tv_sec < 0 ? (__u32)time.tv_sec : (__u64)time.tv_sec;

		if (seconds <= LAST_SECOND) {
			capture->time_ns = seconds * NS_PER_SECOND + (__u32)time.tv_usec;
			capture->packets++;
			captures->partial += capture->header->caplen < capture->header->len;
			return true;
		}
		error = "a timestamp is past the year 2115";
	}
	notice("%s is cut off or damaged after %llu packets: %s", name_of(capture), capture->packets,
	       error);
	captures->damaged = true;
	return false;
}

/* On a tie the files go in the order given. */
static bool is_earlier(const struct capture *a, const struct capture *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a < b;
}

static void sift_down(struct captures *captures, int parent)
{
	struct capture **heap = captures->heap, *later;
	int child;

	for (; (child = 2 * parent + 1) < captures->left; parent = child) {
		child += child + 1 < captures->left && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], heap[parent]))
			break;
		later = heap[parent];
		heap[parent] = heap[child];
		heap[child] = later;
	}
}

struct captures open_captures(char **paths, int count)
{
	struct captures captures = {
		.all = allocate(count, sizeof(*captures.all)),
		.heap = allocate(count, sizeof(*captures.heap)),
		.count = count,
	};
	int from_stdin = 0, i;

	for (i = 0; i < count; i++) {
		if (!strcmp(paths[i], "-") && from_stdin++)
			fail("standard input can be read only once");
		open_capture(&captures.all[i], paths[i]);
	}
	return captures;
}

const struct capture *next_packet(struct captures *captures)
{
	int i;

	if (!captures->started) {
		captures->started = true;
		for (i = 0; i < captures->count; i++)
			if (step(captures, &captures->all[i]))
				captures->heap[captures->left++] = &captures->all[i];
		for (i = captures->left / 2; i > 0; i--)
			sift_down(captures, i);
	} else if (!step(captures, captures->heap[0])) {
		captures->heap[0] = captures->heap[--captures->left];
	}
	sift_down(captures, 0);
	return captures->left ? captures->heap[0] : NULL;
}

struct kbloom_frame frame_of(const struct capture *capture)
{
	const struct link_type *link = capture->link;
	struct kbloom_frame frame = { .captured = true };

	/* A packet that ends within its link header stays empty, and so gets no key. */
	if (capture->header->caplen <= link->header_bytes)
		return frame;
	if (link->ethertype_at != BY_IP_VERSION) {
		const __u8 *ethertype = capture->bytes + link->ethertype_at;

		/* To the library 0 means IP, but on the wire it is the length of an 802.3 frame. */
		frame.ethertype = (ethertype[0] << 8 | ethertype[1]) ?: ETH_P_802_3;
	}
	frame.data = capture->bytes + link->header_bytes;
	frame.len = capture->header->caplen - link->header_bytes;
	return frame;
}

void warn_of_partial_packets(const struct captures *captures, const struct bloom_key_spec *key)
{
	/* The other keys have a fixed length, and a packet without those bytes is unkeyed. */
	if (captures->partial && !key_traits(key)->width && key->type != BLOOM_KEY_PAYLOAD)
		notice("warning: the snap length cut short %llu of the packets, and two that differ only after the cut are taken for copies; capture with -s 0",
		       captures->partial);
}

void warn_of_tunnels(__u64 tunnelled, __u64 packets, const struct bloom_key_spec *key)
{
	if (tunnelled && !key_traits(key)->inner)
		notice("warning: %llu of the %llu packets are in tunnels, whose headers hide copies; %s",
		       tunnelled, packets,
		       key->type == BLOOM_KEY_PAYLOAD ? "try --key packet --inner" : "add --inner");
}

void refuse_to_overwrite(const struct captures *captures, const char *path)
{
	struct stat file;
	int i;

	if (strcmp(path, "-") ? stat(path, &file) : fstat(STDOUT_FILENO, &file))
		return;
	for (i = 0; i < captures->count; i++)
		if (S_ISREG(file.st_mode) && file.st_dev == captures->all[i].file.st_dev &&
		    file.st_ino == captures->all[i].file.st_ino)
			fail("the output %s is also an input, which would be lost; write to another file",
			     quote(path));
}
