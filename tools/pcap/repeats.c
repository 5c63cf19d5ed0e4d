// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a mirror's copies from the repeats that a sender meant.
 *
 * As for dedup, the library says where a packet was captured, and whether its IP id shows that
 * the sender did not repeat it. A packet is a copy if another place has seen it more often. Any
 * other repeat in one place may be a copy or may be meant, and is called a suspect. A mirror
 * doubles nearly all of a conversation and a sender only a little of it, so suspects get their
 * verdict when the conversation ends.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "repeats.h"

/* This is half of Linux's shortest retransmission timeout. A later repeat in one place was meant. */
#define SLOWEST_MIRROR_NS	100000000
/* A few stacks retransmit with the old IP id, so it proves a copy only for this long. */
#define ID_PROVES_NS		10000000
#define CONVERSATION_NS		1000000000

#define ENOUGH_TO_JUDGE		8
#define ENOUGH_IN_ALL		3
#define MAX_FACTOR		4

/**
 * struct conversation - the packets from one address to another
 * @last_id: the IP id of the latest packet
 * @syn_times: how often a SYN has come in one place, in either direction; 0 if never twice
 * @ids_vary: the sender numbers its packets
 * @over: at [n], the packets that came more than n times in one place
 * @over.packets: how many distinct ones there are
 * @over.significant: the same, without those that senders repeat freely
 * @over.not_soonest: the soonest retransmission if a mirror added n copies of each packet. Its
 *	bits are inverted, so that zero is NEVER.
 * @suspects: each window's counts if the suspects turn out to be copies, or to be meant
 */
struct conversation {
	__u16 last_id;
	__u8 syn_times;
	bool ids_vary;
	struct {
		__u64 packets, significant, not_soonest;
	} over[MAX_FACTOR];
	struct verdicts suspects[MAX_WINDOWS];
};

_Static_assert(sizeof(struct conversation) <= EXACT_VALUE_BYTES, "a conversation must fit an exact set");

/* What a packet adds to the evidence. */
enum outcome {
	IS_COPY = 1,
	IS_MEANT = 2,
	IS_RETRANSMISSION = 4,
	IS_REWRITTEN = 8,
};

/* A sender on a lossy path repeats under two thirds of its packets, and a busy mirror copies more. */
static bool is_most(__u64 part, __u64 whole)
{
	return part && 3 * part >= 2 * whole;
}

/* A sender repeats ACKs and RSTs at once, but waits for a timeout before it repeats a SYN. */
static bool is_significant(const struct packet_info *info)
{
	return !info->control || info->syn;
}

static bool is_long(const struct conversation *conv)
{
	return conv->over[0].significant >= ENOUGH_TO_JUDGE;
}

/* How many times most packets come in one place. */
static unsigned int mirror_factor(const struct conversation *conv)
{
	unsigned int times = 1;

	while (times < MAX_FACTOR &&
	       (is_long(conv) ? is_most(conv->over[times].significant, conv->over[0].significant) :
				is_most(conv->over[times].packets, conv->over[0].packets)))
		times++;
	return times;
}

static void add_verdicts(const struct repeats *repeats, struct evidence *to,
			 const struct verdicts *suspects, bool mirrored, __u64 soonest)
{
	int i;

	for (i = 0; i < repeats->study->request->window_count; i++) {
		if (mirrored)
			to->windows[i].copies += suspects[i].copies;
		else
			to->windows[i].meant += suspects[i].meant;
	}
	to->soonest_retransmission = MIN(to->soonest_retransmission, soonest);
}

static void end_conversation(const void *value, unsigned int candidates, void *context)
{
	const struct conversation *conv = value;
	struct repeats *repeats = context;
	unsigned int times = mirror_factor(conv);
	__u64 soonest = ~conv->over[times - 1].not_soonest;

	for_each_map(i, candidates) {
		struct tally *tally = &repeats->tallies[i];

		tally->significant += conv->over[0].significant;
		if (is_long(conv) || times == 1) {
			add_verdicts(repeats, &repeats->study->evidence[i], conv->suspects, times > 1, soonest);
			tally->mirror_seen |= times > 1;
			continue;
		}
		add_verdicts(repeats, &tally->unclear, conv->suspects, true, NEVER);
		add_verdicts(repeats, &tally->unclear, conv->suspects, false, ~conv->over[0].not_soonest);
		tally->unclear_soonest = MIN(tally->unclear_soonest, soonest);
		tally->unclear_doubled += conv->over[1].significant;
	}
}

void start_repeats(struct repeats *repeats, struct study *study, __u64 horizon_ns)
{
	*repeats = (struct repeats){
		.study = study,
		.horizon_ns = horizon_ns,
		.conversations = {
			.value_bytes = offsetof(struct conversation, suspects) +
				       study->request->window_count * sizeof(struct verdicts),
			.memory_ns = horizon_ns ? MAX(horizon_ns, CONVERSATION_NS) : 0,
			.forget = end_conversation,
			.context = repeats,
		},
	};
	for (int i = 0; i < MAX_CANDIDATES; i++) {
		repeats->tallies[i].unclear.soonest_retransmission = NEVER;
		repeats->tallies[i].unclear_soonest = NEVER;
		study->evidence[i].soonest_retransmission = NEVER;
	}
}

void copy_repeats(struct repeats *repeats, int count)
{
	struct evidence *evidence = repeats->study->evidence;

	memcpy(evidence + count, evidence, count * sizeof(*evidence));
	memcpy(repeats->tallies + count, repeats->tallies, count * sizeof(*repeats->tallies));
	exact_copy_maps(&repeats->conversations, count);
}

void finish_repeats(struct repeats *repeats)
{
	exact_forget_all(&repeats->conversations);
	for (int i = 0; i < repeats->study->candidates; i++) {
		const struct tally *tally = &repeats->tallies[i];
		bool mirrored = tally->mirror_seen || (tally->unclear_doubled >= ENOUGH_IN_ALL &&
						       is_most(tally->unclear_doubled, tally->significant));

		add_verdicts(repeats, &repeats->study->evidence[i], tally->unclear.windows, mirrored,
			     mirrored ? tally->unclear_soonest : tally->unclear.soonest_retransmission);
	}
}

/*
 * Other addresses or ports mean the far side of a NAT only if a sequence number or an id ties
 * the two packets together. Otherwise they may be one message to several receivers.
 */
static __u16 place_of(const struct packet_info *info)
{
	bool tied = info->protocol == IPPROTO_TCP || info->fields[FIELD_ID];
	__u16 place = info->place;
	int field;

	for (field = FIRST_NAT_FIELD; tied && field < FIRST_FIREWALL_FIELD; field++)
		place = place * 40503U + info->fields[field];
	return place;
}

/* Returns how often this place has now seen the packet, or 0 if another saw it as often before. */
static unsigned int count_in_place(struct arrivals *arrivals, __u16 place)
{
	unsigned int most = 0;
	int i;

	for (i = 0; i < MAX_PLACES; i++)
		most = MAX(most, arrivals->places[i].count);
	for (i = 0; i < MAX_PLACES - 1 && arrivals->places[i].count && arrivals->places[i].hash != place; i++)
		;
	if (arrivals->places[i].hash != place)
		arrivals->places[i].count = 0;
	arrivals->places[i].hash = place;
	return ++arrivals->places[i].count > most ? arrivals->places[i].count : 0;
}

static void reset_arrivals(struct arrivals *arrivals, struct conversation *conv,
			   const struct packet_info *info, __s64 time_ns)
{
	*arrivals = (struct arrivals){ time_ns, .places = { { place_of(info), 1 } }, .sent_time = time_ns };
	memcpy(arrivals->fields, info->fields, sizeof(arrivals->fields));
	conv->over[0].packets++;
	conv->over[0].significant += is_significant(info);
}

static void count_copy(const struct request *request, struct verdicts *windows, __u64 delay)
{
	int i;

	for (i = 0; i < request->window_count; i++)
		windows[i].copies += !request->windows[i] || delay <= request->windows[i];
}

static void count_meant(struct verdicts *windows, __u32 repeat_in)
{
	for (; repeat_in; repeat_in >>= 1, windows++)
		windows->meant += repeat_in & 1;
}

static void count_differences(struct evidence *evidence, const struct arrivals *arrivals,
			      const struct packet_info *info)
{
	int field;

	for (field = 0; field < FIELDS; field++)
		if (arrivals->fields[field] != info->fields[field] && !evidence->differ[field].copies++)
			evidence->differ[field].name = field_name(field, info);
}

/* Whether any field from @first to @last differs from that of the key's first packet. */
static bool differs(const struct arrivals *arrivals, const struct packet_info *info,
		    enum field first, enum field last)
{
	return memcmp(arrivals->fields + first, info->fields + first,
		      (last - first + 1) * sizeof(*arrivals->fields));
}

static bool has_other_endpoints(const struct arrivals *arrivals, const struct packet_info *info)
{
	return differs(arrivals, info, FIELD_SOURCE, FIELD_DESTINATION_PORT);
}

/* If both the endpoints and the numbers differ, only TCP data can show that two packets are one. */
static bool is_unrelated(const struct arrivals *arrivals, const struct packet_info *info)
{
	return has_other_endpoints(arrivals, info) && (!info->reliable || info->control) &&
	       differs(arrivals, info, FIELD_ID, FIELD_ACKNOWLEDGEMENT);
}

static bool id_shows_copy(const struct conversation *conv, const struct arrivals *arrivals,
			  const struct packet_info *info)
{
	return conv->ids_vary && info->fields[FIELD_ID] &&
	       !differs(arrivals, info, FIELD_ID, FIELD_ID);
}

/*
 * A conversation's first packet comes too soon to show that its ids vary, and Linux gives a
 * SYN-ACK the id 0. If such a packet comes again rewritten, it may still be a copy.
 */
static bool has_untried_id(const struct conversation *conv, const struct arrivals *arrivals,
			   const struct packet_info *info)
{
	if (info->ipv6 || differs(arrivals, info, FIELD_ID, FIELD_ID))
		return false;
	return info->fields[FIELD_ID] ? conv->over[0].packets == 1 : info->reliable && info->control;
}

/* The packet has come @count times in one place, unchanged. Returns whether it must be a copy. */
static bool is_copied_segment(const struct conversation *conv, const struct packet_info *info,
			      unsigned int count)
{
	/* Linux gives the RST of a closed port the id 0, so only the SYNs show the mirror. */
	return info->numbered ||
	       (info->reset && conv->syn_times && (count - 1) % conv->syn_times);
}

static void note_repeated_syn(struct repeats *repeats, struct conversation *conv,
			      const struct sighting *syn, unsigned int count)
{
	struct exact_set *set = &repeats->conversations;
	struct conversation reply;

	conv->syn_times = MAX(conv->syn_times, count);
	for_each_map(i, syn->candidates) {
		exact_load(set, exact_find(set, i, syn->info->reply_addresses), &reply);
		reply.syn_times = MAX(reply.syn_times, count);
		exact_store(set, 1 << i, syn->info->reply_addresses, &reply);
	}
}

/* Judge a repeat that nothing proves to be a copy or meant. It has come @count times in one place. */
static enum outcome judge_suspect(const struct request *request, struct arrivals *arrivals,
				  struct conversation *conv, const struct sighting *sighting,
				  unsigned int count, __u64 last_gap)
{
	__u64 gap = arrivals->last_gap, delay = llabs(sighting->time_ns - arrivals->sent_time);
	unsigned int times;

	/* If a mirror lost a copy, the sender's pause was the gap before this one. */
	for (times = 1; sighting->info->reliable && times <= MAX_FACTOR; times++) {
		__u64 *not_soonest = &conv->over[times - 1].not_soonest;

		if ((count - 1) % times == 0)
			*not_soonest = ~MIN(~*not_soonest, times > 1 ? MAX(gap, last_gap) : gap);
	}
	times = mirror_factor(conv);
	/* A copy from another place copies the latest repeat here, whether a mirror or the sender made it. */
	if ((count - 1) % times == 0 || arrivals->places[1].count)
		arrivals->sent_time = sighting->time_ns;
	if ((count - 1) % MAX(times, 2) == 0)
		return IS_MEANT;
	count_copy(request, conv->suspects, delay);
	count_meant(conv->suspects, sighting->repeat_in);
	return 0;
}

static enum outcome judge_repeat(struct repeats *repeats, struct arrivals *arrivals,
				 struct conversation *conv, const struct sighting *sighting,
				 __u64 gap, __u64 delay)
{
	const struct packet_info *info = sighting->info;
	unsigned int count = count_in_place(arrivals, place_of(info));
	__u64 last_gap = arrivals->last_gap;
	bool proven, rewritten;

	arrivals->last_time = sighting->time_ns;
	arrivals->last_gap = MIN(gap, SLOWEST_MIRROR_NS);
	if (!count)
		return IS_COPY | IS_REWRITTEN;
	proven = id_shows_copy(conv, arrivals, info) && delay <= ID_PROVES_NS;
	rewritten = differs(arrivals, info, FIRST_FIREWALL_FIELD, FIELD_OPTIONS);
	if (gap > SLOWEST_MIRROR_NS || (!info->reliable && has_other_endpoints(arrivals, info)) ||
	    (rewritten && !proven && !(count == 2 && has_untried_id(conv, arrivals, info)))) {
		/* Other sequence numbers make it a new segment, which must be spared even if empty. */
		bool spare = info->reliable || differs(arrivals, info, FIELD_SEQUENCE, FIELD_ACKNOWLEDGEMENT);

		reset_arrivals(arrivals, conv, info, sighting->time_ns);
		return IS_MEANT | (spare ? IS_RETRANSMISSION : 0);
	}

	proven |= !rewritten && is_copied_segment(conv, info, count);
	if (count <= MAX_FACTOR) {
		if (info->syn)
			note_repeated_syn(repeats, conv, sighting, count);
		conv->over[count - 1].packets++;
		conv->over[count - 1].significant += is_significant(info);
	}
	return (rewritten ? IS_REWRITTEN : 0) |
	       (proven ? IS_COPY :
			 judge_suspect(repeats->study->request, arrivals, conv, sighting, count, last_gap));
}

void judge_packet(struct repeats *repeats, struct arrivals *arrivals, const struct sighting *sighting)
{
	__u64 gap = llabs(sighting->time_ns - arrivals->last_time);
	__u64 delay = llabs(sighting->time_ns - arrivals->sent_time);
	const struct packet_info *info = sighting->info;
	__u16 id = info->fields[FIELD_ID];
	struct conversation conv;
	enum outcome outcome = 0;

	exact_load(&repeats->conversations, sighting->conversation, &conv);
	conv.ids_vary |= conv.last_id && id && conv.last_id != id;
	conv.last_id = id;
	if (!arrivals->places[0].count || (repeats->horizon_ns && gap > repeats->horizon_ns) ||
	    is_unrelated(arrivals, info))
		reset_arrivals(arrivals, &conv, info, sighting->time_ns);
	else
		outcome = judge_repeat(repeats, arrivals, &conv, sighting, gap, delay);
	exact_store(&repeats->conversations, sighting->candidates, info->addresses, &conv);

	for_each_map(i, outcome ? sighting->candidates : 0) {
		struct evidence *evidence = &repeats->study->evidence[i];

		if (outcome & IS_COPY)
			count_copy(repeats->study->request, evidence->windows, delay);
		if (outcome & IS_MEANT)
			count_meant(evidence->windows, sighting->repeat_in);
		if (outcome & IS_RETRANSMISSION)
			evidence->soonest_retransmission = MIN(evidence->soonest_retransmission, gap);
		if (outcome & IS_REWRITTEN)
			count_differences(evidence, arrivals, info);
	}
}
