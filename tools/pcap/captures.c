// SPDX-License-Identifier: GPL-2.0
/* Reading captures, several as one in the order of their timestamps. */
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "captures.h"
#include "links.h"

#define UDP_CHECKSUM_AT		6
/* SCTP's checksum has four bytes, and these are the last two. */
#define SCTP_CHECKSUM_AT	10
#define CHECKSUM_BYTES		2

/* Records with no time come first. On a tie, the file that was named first wins. */
static bool is_earlier(const struct capture *a, const struct capture *b)
{
	__s64 first = a->next.timed ? a->next.time_ns : -1, second = b->next.timed ? b->next.time_ns : -1;

	return first != second ? first < second : a < b;
}

static void sift_down(struct captures *captures)
{
	struct capture **heap = captures->heap, *later;
	int parent, child;

	for (parent = 0; (child = 2 * parent + 1) < captures->left; parent = child) {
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
		.free_taps = allocate(count, sizeof(*captures.free_taps)),
		.count = count,
		.left = count,
	};
	int from_stdin = 0, i;

	for (i = 0; i < count; i++) {
		if (!strcmp(paths[i], "-") && from_stdin++)
			fail("standard input can be read only once");
		open_capture(&captures.all[i], paths[i]);
		captures.heap[i] = &captures.all[i];
	}
	return captures;
}

static void step_earliest(struct captures *captures)
{
	struct capture *capture = captures->heap[0];
	enum stepped stepped = step_capture(capture);

	if (stepped == STEPPED_NOWHERE_YET) {
		if (captures->sink.pause)
			captures->sink.pause(captures->sink.context);
		captures->waited_us += wait_for_input(&capture->input);
		return;
	}
	if (stepped != STEPPED_ON) {
		captures->damaged |= stepped == STEPPED_INTO_DAMAGE;
		if (capture->last_ns - capture->first_ns > (__s64)captures->copy_delay_ns)
			captures->free_taps[captures->free_count++] = capture->tap;
		captures->heap[0] = captures->heap[--captures->left];
	}
	captures->must_step = false;
	sift_down(captures);
}

static void warn_of_unusable_packet(struct captures *captures, const struct capture *capture)
{
	const struct record *packet = &capture->next;

	if (!packet->timed && !captures->told_of_time) {
		notice("warning: %s has packets with no time from the years 1970 to 2115; they get no key, so their copies stay",
		       input_name(&capture->input));
		captures->told_of_time = true;
	}
	if (!captures->told_of_link_type && !is_known_link_type(packet->link_type)) {
		notice("warning: %s has packets of link type %u, which is unknown; only a packet key finds their copies, and only exact ones",
		       input_name(&capture->input), packet->link_type);
		captures->told_of_link_type = true;
	}
}

static void note_packet(struct captures *captures, struct capture *capture, struct buffered *entry)
{
	const struct record *packet = &entry->record;

	if (!capture->tap)
		capture->tap = captures->free_count ? captures->free_taps[--captures->free_count] :
							  ++captures->taps;
	if (packet->timed) {
		capture->first_ns = capture->had_time ? capture->first_ns : packet->time_ns;
		capture->last_ns = packet->time_ns;
		capture->had_time = true;
	}
	entry->source = (__u32)capture->tap << 16 | packet->interface;
	captures->several_sources |= captures->taps > 1 || capture->parser.interface_count > 1;
	captures->partial += packet->data_len < packet->wire_len;
	warn_of_unusable_packet(captures, capture);
}

static void warn_of_unreadable_section(struct capture *capture)
{
	if (!capture->told_of_version)
		notice("warning: %s has a section whose pcapng version is not 1; it is skipped, so its copies stay",
		       input_name(&capture->input));
	capture->told_of_version = true;
}

/* Read the next record, or buffer the one just read. Returns false if the buffer is full. */
static bool read_on(struct captures *captures)
{
	struct capture *capture = captures->heap[0];
	struct buffered *entry;

	if (captures->must_step) {
		step_earliest(captures);
		return true;
	}
	entry = buffer_record(&captures->buffer, &capture->next);
	if (!entry)
		return false;
	entry->capture = capture;
	entry->arrival_us = captures->waited_us;
	if (entry->record.kind == RECORD_PACKET)
		note_packet(captures, capture, entry);
	if (entry->record.kind == RECORD_UNREADABLE)
		warn_of_unreadable_section(capture);
	captures->must_step = true;
	return true;
}

const struct capture *next_packet(struct captures *captures)
{
	struct reorder_buffer *buffer = &captures->buffer;
	struct buffered *oldest, *packet;

	do {
		while ((oldest = oldest_buffered(buffer)) && oldest->judged) {
			if (captures->sink.take)
				captures->sink.take(captures->sink.context, oldest);
			release_oldest(buffer);
		}
		if (oldest && captures->waited_us - oldest->arrival_us >= LONGEST_HOLD_US)
			break;
	} while (captures->left && read_on(captures));
	if (!oldest)
		return NULL;

	packet = take_earliest(buffer);
	packet->capture->packet = packet;
	return packet->capture;
}

struct kbloom_frame frame_of(const struct capture *capture)
{
	const struct record *packet = &capture->packet->record;

	return packet->timed ? frame_in(packet) : (struct kbloom_frame){ .captured = true };
}

const struct kbloom_frame *frame_for_key(const struct kbloom_frame *frame, const struct bloom_key_spec *key)
{
	static __u8 bytes[ETH_MAX_MTU];
	static struct kbloom_frame longer;
	struct kbloom_packet packet;
	__u32 at, len;

	if (!frame->cut || key_traits(key)->base != BLOOM_KEY_PACKET || key_traits(key)->across_nat ||
	    key->ignore & BLOOM_IGNORE_NAT || kbloom_find_packet(frame, key_traits(key)->inner, &packet))
		return frame;
	if (packet.protocol != IPPROTO_UDP && packet.protocol != IPPROTO_UDPLITE && packet.protocol != IPPROTO_SCTP)
		return frame;
	at = packet.transport + (packet.protocol == IPPROTO_SCTP ? SCTP_CHECKSUM_AT : UDP_CHECKSUM_AT);
	len = frame->link_len + frame->len;
	if (packet.later_fragment || at + CHECKSUM_BYTES > packet.len || len + CHECKSUM_BYTES > sizeof(bytes))
		return frame;
	memcpy(bytes, (const __u8 *)frame->data - frame->link_len, len);
	memcpy(bytes + len, packet.data + at, CHECKSUM_BYTES);
	longer = *frame;
	longer.data = bytes + frame->link_len;
	longer.len += CHECKSUM_BYTES;
	return &longer;
}

void warn_of_partial_packets(const struct captures *captures, const struct bloom_key_spec *key)
{
	/* The other keys have a fixed length, and a packet without those bytes is unkeyed. */
	if (captures->partial && !key_traits(key)->width && key->type != BLOOM_KEY_PAYLOAD)
		notice("warning: the snap length cut short %llu of the packets, and two that differ only after the cut are taken for copies unless a checksum tells them apart; capture with -s 0",
		       captures->partial);
}

void refuse_to_overwrite(const struct captures *captures, const char *path)
{
	struct stat file;
	int i;

	if (strcmp(path, "-") ? stat(path, &file) : fstat(STDOUT_FILENO, &file))
		return;
	for (i = 0; i < captures->count; i++)
		if (S_ISREG(file.st_mode) && file.st_dev == captures->all[i].input.status.st_dev &&
		    file.st_ino == captures->all[i].input.status.st_ino)
			fail("the output %s is also an input, which would be lost; write to another file",
			     quote(path));
}
