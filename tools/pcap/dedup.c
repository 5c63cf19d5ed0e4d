// SPDX-License-Identifier: GPL-2.0
/* dedup: write each packet of a capture once. */
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "../common/message.h"
#include "commands.h"
#include "replay.h"

#define BUFFER_BYTES	(64 * 1024)

struct output {
	const char *path;	/* NULL if its packets are not wanted */
	FILE *file;
	struct stat status;
	pcap_dumper_t *dumper;
	bool microseconds;
	__u64 packets;
};

/* Nothing is truncated yet, since the other output may be refused. */
static struct output open_output(const struct captures *captures, const char *path)
{
	struct output output = { path };
	int fd;

	if (!path)
		return output;
	refuse_to_overwrite(captures, path);
	fd = strcmp(path, "-") ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : dup(STDOUT_FILENO);
	output.file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output.file || fstat(fd, &output.status))
		fail_errno("cannot write %s", quote(path));
	if (isatty(fd))
		fail("a capture is binary; send it to a file or a pipe, not a terminal");
	setvbuf(output.file, allocate(BUFFER_BYTES, 1), _IOFBF, BUFFER_BYTES);
	__fsetlocking(output.file, FSETLOCKING_BYCALLER);
	return output;
}

static void require_one_link_type(const struct captures *captures)
{
	const struct capture *first = captures->all, *other;

	for (other = first; other < first + captures->count; other++)
		if (other->link != first->link)
			fail("%s is %s but %s is %s, and a pcap file has one link type; dedup them apart",
			     quote(first->path), pcap_datalink_val_to_name(pcap_datalink(first->pcap)),
			     quote(other->path), pcap_datalink_val_to_name(pcap_datalink(other->pcap)));
}

static void begin_output(struct output *output, const struct captures *captures)
{
	int snapshot = 0, i;
	pcap_t *format;

	if (!output->path)
		return;
	if (S_ISREG(output->status.st_mode) && strcmp(output->path, "-") &&
	    ftruncate(fileno(output->file), 0))
		fail_errno("cannot write %s", quote(output->path));
	output->microseconds = true;
	for (i = 0; i < captures->count; i++) {
		output->microseconds &= captures->all[i].microseconds;
		if (snapshot < pcap_snapshot(captures->all[i].pcap))
			snapshot = pcap_snapshot(captures->all[i].pcap);
	}
	format = pcap_open_dead_with_tstamp_precision(pcap_datalink(captures->all->pcap), snapshot,
						      output->microseconds ? PCAP_TSTAMP_PRECISION_MICRO :
									     PCAP_TSTAMP_PRECISION_NANO);
	output->dumper = format ? pcap_dump_fopen(format, output->file) : NULL;
	if (!output->dumper)
		fail_errno("cannot write %s", quote(output->path));
}

static void write_packet(struct output *output, const struct capture *capture)
{
	struct pcap_pkthdr header = *capture->header;

	output->packets++;
	if (!output->path)
		return;
	if (output->microseconds)
		header.ts.tv_usec /= 1000;
	pcap_dump((__u8 *)output->dumper, &header, capture->bytes);
	if (ferror_unlocked(output->file))
		fail_errno("cannot write %s", quote(output->path));
}

static void end_output(struct output *output)
{
	if (output->path && fclose(output->file))
		fail_errno("cannot write %s", quote(output->path));
}

static bool are_one_file(const struct output *a, const struct output *b)
{
	return b->path && !S_ISCHR(a->status.st_mode) && a->status.st_dev == b->status.st_dev &&
	       a->status.st_ino == b->status.st_ino;
}

int run_dedup(struct request *request)
{
	struct replay replay = start_replay(request->definition, request->windows[0]);
	struct captures *captures = &request->captures;
	const struct capture *capture;
	struct output kept, dropped;
	__u64 unkeyed = 0, tunnelled = 0;
	__u64 hash;

	require_one_link_type(captures);
	if (request->dropped)
		refuse_to_overwrite(captures, request->dropped);
	kept = open_output(captures, request->output);
	dropped = open_output(captures, request->dropped);
	if (are_one_file(&kept, &dropped))
		fail("-w and --dropped name the same file");
	begin_output(&kept, captures);
	begin_output(&dropped, captures);

	while ((capture = next_packet(captures))) {
		struct kbloom_frame frame = frame_of(capture);
		bool keyed = hash_frame(replay.filter, &frame, &hash) == KBLOOM_KEYED;

		replay_to(&replay, capture->time_ns);
		unkeyed += !keyed;
		tunnelled += kbloom_frame_is_tunnelled(&frame);
		write_packet(keyed && replay_has_seen(&replay, hash) ? &dropped : &kept, capture);
	}
	end_output(&kept);
	end_output(&dropped);

	warn_of_partial_packets(captures, &request->spec.key);
	warn_of_tunnels(tunnelled, kept.packets + dropped.packets, &request->spec.key);
	captures->damaged |= replay_warn(&replay);
	fprintf(stderr, "%llu packets read, %llu written, %llu dropped as copies, %llu unkeyed\n",
		kept.packets + dropped.packets, kept.packets, dropped.packets, unkeyed);
	return captures->damaged ? EXIT_TROUBLE : 0;
}
