// SPDX-License-Identifier: GPL-2.0
/* dedup: write each packet of a capture once. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli/message.h"
#include "commands.h"
#include "dissect.h"
#include "replay.h"
#include "writer.h"

enum { KEPT, DROPPED };

struct dedup {
	struct captures *captures;
	struct replay replay;
	struct writer writers[2];
	int writer_count;
	__u64 packets[2], unkeyed;
	struct tunnel_counts tunnels;
};

/* The file of copies gets only the blocks that its packets need. */
static void take_record(void *context, const struct buffered *entry)
{
	enum record_kind kind = entry->record.kind;
	bool is_header = kind == RECORD_PCAP_HEADER || kind == RECORD_SECTION || kind == RECORD_INTERFACE;
	struct dedup *dedup = context;

	if (!entry->is_copy)
		write_record(&dedup->writers[KEPT], entry);
	if (dedup->writer_count > DROPPED && (entry->is_copy || is_header))
		write_record(&dedup->writers[DROPPED], entry);
}

static void flush_writers(void *context)
{
	struct dedup *dedup = context;
	int i;

	for (i = 0; i < dedup->writer_count; i++) {
		drain_output(dedup->writers[i].output);
		if (dedup->captures->waited_us >= LONGEST_HOLD_US)
			reveal_output(dedup->writers[i].output);
	}
}

static void start_writers(struct dedup *dedup, const struct request *request)
{
	const char *paths[2] = { [KEPT] = request->output, [DROPPED] = request->dropped };
	struct output *outputs[2];
	int count = request->dropped ? 2 : 1, i;

	for (i = 0; i < count; i++)
		refuse_to_overwrite(dedup->captures, paths[i]);
	for (i = 0; i < count; i++)
		outputs[i] = open_output(paths[i]);
	if (request->dropped && are_one_file(outputs[KEPT], outputs[DROPPED]))
		fail("-w and --dropped name the same file");
	for (i = 0; i < count; i++)
		dedup->writers[i] = start_writer(outputs[i], dedup->captures);
	dedup->writer_count = count;
}

/* A signal is how a live capture ends, but with files it leaves the work half done. */
static bool was_cut_short(const struct captures *captures)
{
	int i;

	for (i = 0; i < captures->count; i++)
		if (captures->all[i].input.is_live)
			return false;
	return stopping_signal();
}

static void finish_writers(struct dedup *dedup)
{
	bool complete = !dedup->captures->damaged && !was_cut_short(dedup->captures);
	int i;

	for (i = 0; i < dedup->writer_count; i++)
		finish_writer(&dedup->writers[i]);
	for (i = 0; i < dedup->writer_count; i++)
		install_output(dedup->writers[i].output, complete);
}

static bool is_copy(struct dedup *dedup, const struct capture *capture)
{
	struct kbloom_frame frame = frame_of(capture);
	__u32 source = dedup->captures->several_sources ? capture->packet->source : 0;
	struct kbloom_packet packet;
	int ret;

	if (!kbloom_find_packet(&frame, true, &packet))
		count_tunnels(&dedup->tunnels, &packet);
	if (capture->packet->record.timed)
		replay_to(&dedup->replay, capture->packet->record.time_ns);
	ret = kbloom_dedup_frame(dedup->replay.filter, frame_for_key(&frame, &dedup->replay.spec.key), source);
	if (ret == -ENOKEY)
		dedup->unkeyed++;
	/* A key that finds no room is new, as it is for XDP, and replay_warn() tells of it. */
	else if (ret < 0 && ret != -ENOSPC)
		fail("cannot add a packet to the filter: %s", strerror(-ret));
	return ret == 1;
}

int run_dedup(struct request *request)
{
	struct captures *captures = &request->captures;
	struct dedup dedup = {
		.captures = captures,
		.replay = start_replay(request->definition, request->windows[0]),
	};
	const struct capture *capture;
	__u64 packets;

	start_writers(&dedup, request);
	stop_inputs_on_signal();
	captures->sink = (struct record_sink){ take_record, flush_writers, &dedup };
	captures->copy_delay_ns = request->windows[0];
	for (packets = 0; (capture = next_packet(captures)); packets++) {
		capture->packet->is_copy = is_copy(&dedup, capture);
		dedup.packets[capture->packet->is_copy ? DROPPED : KEPT]++;
	}

	warn_of_partial_packets(captures, &request->spec.key);
	warn_of_tunnels(&dedup.tunnels, packets, &request->spec.key);
	captures->damaged |= replay_warn(&dedup.replay);
	finish_writers(&dedup);
	fprintf(stderr, "%llu packets read, %llu written, %llu dropped as copies, %llu unkeyed\n",
		packets, dedup.packets[KEPT], dedup.packets[DROPPED], dedup.unkeyed);
	/* Ending by the signal tells a script to stop too. */
	if (stopping_signal()) {
		signal(stopping_signal(), SIG_DFL);
		raise(stopping_signal());
	}
	return captures->damaged ? EXIT_TROUBLE : 0;
}
