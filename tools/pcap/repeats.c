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
 * @packets: at [n], how many distinct packets came more than n times in one place
 * @significant: the same, without those that senders repeat freely
 * @soonest: at [n], the soonest retransmission if a mirror added n copies of each packet
 * @last_id: the IP id of the latest packet
 * @syn_times: how often a SYN has come in one place, in either direction; 0 if never twice
 * @ids_vary: the sender numbers its packets
 * @suspects: each window's counts if the suspects turn out to be copies, or to be meant
 */
struct conversation {
	__u64 packets[MAX_FACTOR], significant[MAX_FACTOR], soonest[MAX_FACTOR];
	__u16 last_id;
	__u8 syn_times;
	bool ids_vary;
	struct verdicts suspects[];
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
	return conv->significant[0] >= ENOUGH_TO_JUDGE;
}

/* How many times most packets come in one place. */
static unsigned int mirror_factor(const struct conversation *conv)
{
	const __u64 *counts = is_long(conv) ? conv->significant : conv->packets;
	unsigned int times = 1;

	while (times < MAX_FACTOR && is_most(counts[times], counts[0]))
		times++;
	return times;
}

static void add_verdicts(const struct repeats *repeats, struct evidence *to,
			 const struct verdicts *suspects, bool mirrored, __u64 soonest)
{
	int i;

	for (i = 0; i < repeats->request->window_count; i++) {
		if (mirrored)
			to->windows[i].copies += suspects[i].copies;
		else
			to->windows[i].meant += suspects[i].meant;
	}
	to->soonest_retransmission = MIN(to->soonest_retransmission, soonest);
}

static void end_conversation(void *value, void *context)
{
	const struct conversation *conv = value;
	struct repeats *repeats = context;
	unsigned int times = mirror_factor(conv);

	repeats->significant += conv->significant[0];
	if (is_long(conv) || times == 1) {
		add_verdicts(repeats, repeats->evidence, conv->suspects, times > 1,
			     conv->soonest[times - 1]);
		repeats->mirror_seen |= times > 1;
		return;
	}
	add_verdicts(repeats, &repeats->unclear, conv->suspects, true, NEVER);
	add_verdicts(repeats, &repeats->unclear, conv->suspects, false, conv->soonest[0]);
	repeats->unclear_soonest = MIN(repeats->unclear_soonest, conv->soonest[times - 1]);
	repeats->unclear_doubled += conv->significant[1];
}

void start_repeats(struct repeats *repeats, const struct request *request, __u64 horizon_ns,
		   struct evidence *evidence)
{
	*repeats = (struct repeats){
		.request = request,
		.evidence = evidence,
		.horizon_ns = horizon_ns,
		.conversations = {
			.value_bytes = sizeof(struct conversation) +
				       request->window_count * sizeof(struct verdicts),
			.memory_ns = horizon_ns ? MAX(horizon_ns, CONVERSATION_NS) : 0,
			.forget = end_conversation,
			.context = repeats,
		},
		.unclear.soonest_retransmission = NEVER,
		.unclear_soonest = NEVER,
	};
	evidence->soonest_retransmission = NEVER;
}

void copy_repeats(struct repeats *copy, const struct repeats *repeats, struct evidence *evidence)
{
	*copy = *repeats;
	*evidence = *repeats->evidence;
	copy->evidence = evidence;
	copy->conversations = exact_copy(&repeats->conversations);
	copy->conversations.context = copy;
}

void finish_repeats(struct repeats *repeats)
{
	const struct evidence *unclear = &repeats->unclear;
	bool mirrored;

	exact_forget_all(&repeats->conversations);
	mirrored = repeats->mirror_seen || (repeats->unclear_doubled >= ENOUGH_IN_ALL &&
					    is_most(repeats->unclear_doubled, repeats->significant));
	add_verdicts(repeats, repeats->evidence, unclear->windows, mirrored,
		     mirrored ? repeats->unclear_soonest : unclear->soonest_retransmission);
}

static struct conversation *find_conversation(struct repeats *repeats, __u64 addresses, __u64 now)
{
	struct exact_key key = { { addresses, addresses } };
	bool known;
	struct conversation *conv = exact_find(&repeats->conversations, key, now, &known);
	int i;

	for (i = 0; !known && i < MAX_FACTOR; i++)
		conv->soonest[i] = NEVER;
	return conv;
}

static struct conversation *conversation_of(struct repeats *repeats,
					    const struct packet_info *info, __u64 now)
{
	struct conversation *conv = find_conversation(repeats, info->addresses, now);
	__u16 id = info->fields[FIELD_ID];

	conv->ids_vary |= conv->last_id && id && conv->last_id != id;
	conv->last_id = id;
	return conv;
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
		most = MAX(most, arrivals->counts[i]);
	for (i = 0; i < MAX_PLACES - 1 && arrivals->counts[i] && arrivals->places[i] != place; i++)
		;
	if (arrivals->places[i] != place)
		arrivals->counts[i] = 0;
	arrivals->places[i] = place;
	return ++arrivals->counts[i] > most ? arrivals->counts[i] : 0;
}

static void reset_arrivals(struct arrivals *arrivals, struct conversation *conv,
			   const struct packet_info *info, __s64 time_ns)
{
	*arrivals = (struct arrivals){ time_ns, time_ns, .places = { place_of(info) }, .counts = { 1 } };
	memcpy(arrivals->fields, info->fields, sizeof(arrivals->fields));
	conv->packets[0]++;
	conv->significant[0] += is_significant(info);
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

static void note_retransmission(__u64 *soonest, const struct packet_info *info, __u64 gap)
{
	if (info->reliable && gap < *soonest)
		*soonest = gap;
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
	return info->fields[FIELD_ID] ? conv->packets[0] == 1 : info->reliable && info->control;
}

/* The packet has come @count times in one place, unchanged. Returns whether it must be a copy. */
static bool is_copied_segment(const struct conversation *conv, const struct packet_info *info,
			      unsigned int count)
{
	/* Linux gives the RST of a closed port the id 0, so only the SYNs show the mirror. */
	return info->numbered ||
	       (info->reset && conv->syn_times && (count - 1) % conv->syn_times);
}

/* Returns the SYN's own conversation, which may have moved. */
static struct conversation *note_repeated_syn(struct repeats *repeats, const struct packet_info *syn,
					      unsigned int count, __u64 now)
{
	struct conversation *conv = find_conversation(repeats, syn->reply_addresses, now);

	conv->syn_times = MAX(conv->syn_times, count);
	conv = find_conversation(repeats, syn->addresses, now);
	conv->syn_times = MAX(conv->syn_times, count);
	return conv;
}

void judge_packet(struct repeats *repeats, struct arrivals *arrivals,
		  const struct packet_info *info, __s64 time_ns, __u64 now, __u32 repeat_in)
{
	struct conversation *conv = conversation_of(repeats, info, now);
	__u64 gap = llabs(time_ns - arrivals->last_time), delay = llabs(time_ns - arrivals->sent_time);
	struct evidence *evidence = repeats->evidence;
	__u64 last_gap = arrivals->last_gap;
	unsigned int count, times;
	bool proven, rewritten;

	if (!arrivals->counts[0] || (repeats->horizon_ns && gap > repeats->horizon_ns) ||
	    is_unrelated(arrivals, info)) {
		reset_arrivals(arrivals, conv, info, time_ns);
		return;
	}
	arrivals->last_time = time_ns;
	arrivals->last_gap = MIN(gap, SLOWEST_MIRROR_NS);
	count = count_in_place(arrivals, place_of(info));
	if (!count) {
		count_copy(repeats->request, evidence->windows, delay);
		count_differences(evidence, arrivals, info);
		return;
	}
	proven = id_shows_copy(conv, arrivals, info) && delay <= ID_PROVES_NS;
	rewritten = differs(arrivals, info, FIRST_FIREWALL_FIELD, FIELD_OPTIONS);
	if (gap > SLOWEST_MIRROR_NS || (!info->reliable && has_other_endpoints(arrivals, info)) ||
	    (rewritten && !proven && !(count == 2 && has_untried_id(conv, arrivals, info)))) {
		count_meant(evidence->windows, repeat_in);
		note_retransmission(&evidence->soonest_retransmission, info, gap);
		/* Other sequence numbers make it a new segment, which must be spared even if empty. */
		if (differs(arrivals, info, FIELD_SEQUENCE, FIELD_ACKNOWLEDGEMENT))
			evidence->soonest_retransmission = MIN(evidence->soonest_retransmission, gap);
		reset_arrivals(arrivals, conv, info, time_ns);
		return;
	}

	if (rewritten)
		count_differences(evidence, arrivals, info);
	else
		proven |= is_copied_segment(conv, info, count);
	if (count <= MAX_FACTOR) {
		if (info->syn)
			conv = note_repeated_syn(repeats, info, count, now);
		conv->packets[count - 1]++;
		conv->significant[count - 1] += is_significant(info);
	}
	if (proven) {
		count_copy(repeats->request, evidence->windows, delay);
		return;
	}

	/* If a mirror lost a copy, the sender's pause was the gap before this one. */
	for (times = 1; times <= MAX_FACTOR; times++)
		if ((count - 1) % times == 0)
			note_retransmission(&conv->soonest[times - 1], info,
					    times > 1 ? MAX(gap, last_gap) : gap);
	times = mirror_factor(conv);
	if ((count - 1) % MAX(times, 2)) {
		count_copy(repeats->request, conv->suspects, delay);
		count_meant(conv->suspects, repeat_in);
	} else {
		count_meant(evidence->windows, repeat_in);
	}
	/* A copy from another place copies the latest repeat here, whether a mirror or the sender made it. */
	if ((count - 1) % times == 0 || arrivals->counts[1])
		arrivals->sent_time = time_ns;
}
