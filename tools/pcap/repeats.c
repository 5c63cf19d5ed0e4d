// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a mirror's copies from the repeats that a sender meant.
 *
 * The library says what place a packet came from, and whether its IP id rules out that the sender
 * repeated it, as it does for dedup. A sighting is a copy if another place has seen the packet
 * more often. Any other repeat in one place may be either, and is called a suspect. A mirror
 * doubles nearly all of a conversation and a sender only a little of it, so suspects wait for
 * their verdict until the conversation ends.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "repeats.h"

/* Half of Linux's shortest retransmission timeout. A later repeat in one place was meant. */
#define SLOWEST_MIRROR_NS	100000000
/* A few stacks retransmit with the old IP id, so it proves a copy only for this long. */
#define ID_PROVES_NS		10000000
#define CONVERSATION_NS		1000000000

#define ENOUGH_TO_JUDGE		8
#define ENOUGH_IN_ALL		3
#define MOST_FOLD		4

/**
 * struct conversation - the packets from one address to another
 * @packets: at [n], the distinct ones that came over n times in one place
 * @telling: the same, less those that senders repeat freely
 * @soonest: at [n], the soonest retransmission if a mirror added n copies of each packet
 * @last_id: the IP id of the latest packet
 * @syn_times: how often a SYN has come in one place, in either direction; 0 if never twice
 * @ids_vary: the sender numbers its packets
 * @suspects: what each window gets if they are copies, and if they were meant
 */
struct conversation {
	__u64 packets[MOST_FOLD], telling[MOST_FOLD], soonest[MOST_FOLD];
	__u16 last_id;
	__u8 syn_times;
	bool ids_vary;
	struct verdicts suspects[];
};

/* Two thirds: more than loss makes a sender repeat, and less than a busy mirror delivers. */
static bool is_most(__u64 part, __u64 whole)
{
	return part && 3 * part >= 2 * whole;
}

/* A sender repeats ACKs and RSTs at once, but waits for a timeout before it repeats a SYN. */
static bool is_telling(const struct sighting *sighting)
{
	return !sighting->control || sighting->syn;
}

static bool is_long(const struct conversation *talk)
{
	return talk->telling[0] >= ENOUGH_TO_JUDGE;
}

/* How many times most packets come in one place. */
static unsigned int fold(const struct conversation *talk)
{
	const __u64 *counts = is_long(talk) ? talk->telling : talk->packets;
	unsigned int times = 1;

	while (times < MOST_FOLD && is_most(counts[times], counts[0]))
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
	const struct conversation *talk = value;
	struct repeats *repeats = context;
	unsigned int times = fold(talk);

	repeats->telling += talk->telling[0];
	if (is_long(talk) || times == 1) {
		add_verdicts(repeats, repeats->evidence, talk->suspects, times > 1,
			     talk->soonest[times - 1]);
		repeats->mirror_seen |= times > 1;
		return;
	}
	add_verdicts(repeats, &repeats->unclear, talk->suspects, true, NEVER);
	add_verdicts(repeats, &repeats->unclear, talk->suspects, false, talk->soonest[0]);
	repeats->unclear_soonest = MIN(repeats->unclear_soonest, talk->soonest[times - 1]);
	repeats->unclear_doubled += talk->telling[1];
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
					    is_most(repeats->unclear_doubled, repeats->telling));
	add_verdicts(repeats, repeats->evidence, unclear->windows, mirrored,
		     mirrored ? repeats->unclear_soonest : unclear->soonest_retransmission);
}

static struct conversation *find_conversation(struct repeats *repeats, __u64 addresses, __u64 now)
{
	struct exact_key key = { { addresses, addresses } };
	bool known;
	struct conversation *talk = exact_find(&repeats->conversations, key, now, &known);
	int i;

	for (i = 0; !known && i < MOST_FOLD; i++)
		talk->soonest[i] = NEVER;
	return talk;
}

static struct conversation *conversation_of(struct repeats *repeats,
					    const struct sighting *sighting, __u64 now)
{
	struct conversation *talk = find_conversation(repeats, sighting->addresses, now);
	__u16 id = sighting->fields[FIELD_ID];

	talk->ids_vary |= talk->last_id && id && talk->last_id != id;
	talk->last_id = id;
	return talk;
}

/*
 * Other addresses or ports mean the far side of a NAT only if a sequence number or an id ties
 * the two packets together. Otherwise they may be one message to several receivers.
 */
static __u16 place_of(const struct sighting *sighting)
{
	bool tied = sighting->protocol == IPPROTO_TCP || sighting->fields[FIELD_ID];
	__u16 place = sighting->place;
	int field;

	for (field = FIRST_NAT_FIELD; tied && field < FIRST_FIREWALL_FIELD; field++)
		place = place * 40503U + sighting->fields[field];
	return place;
}

/* Returns how often this place has now seen the packet, or 0 if another saw it as often before. */
static unsigned int count_in_place(struct lineage *lineage, __u16 place)
{
	unsigned int most = 0;
	int i;

	for (i = 0; i < MAX_PLACES; i++)
		most = MAX(most, lineage->counts[i]);
	for (i = 0; i < MAX_PLACES - 1 && lineage->counts[i] && lineage->places[i] != place; i++)
		;
	if (lineage->places[i] != place)
		lineage->counts[i] = 0;
	lineage->places[i] = place;
	return ++lineage->counts[i] > most ? lineage->counts[i] : 0;
}

static void begin_lineage(struct lineage *lineage, struct conversation *talk,
			  const struct sighting *sighting, __s64 time_ns)
{
	*lineage = (struct lineage){ time_ns, time_ns, .places = { place_of(sighting) }, .counts = { 1 } };
	memcpy(lineage->fields, sighting->fields, sizeof(lineage->fields));
	talk->packets[0]++;
	talk->telling[0] += is_telling(sighting);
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

static void count_differences(struct evidence *evidence, const struct lineage *lineage,
			      const struct sighting *sighting)
{
	int field;

	for (field = 0; field < FIELDS; field++)
		if (lineage->fields[field] != sighting->fields[field] && !evidence->differ[field].copies++)
			evidence->differ[field].name = field_name(field, sighting);
}

static void note_retransmission(__u64 *soonest, const struct sighting *sighting, __u64 gap)
{
	if (sighting->needed && gap < *soonest)
		*soonest = gap;
}

/* Whether any field from @first to @last differs from that of the key's first sighting. */
static bool differs(const struct lineage *lineage, const struct sighting *sighting,
		    enum field first, enum field last)
{
	return memcmp(lineage->fields + first, sighting->fields + first,
		      (last - first + 1) * sizeof(*lineage->fields));
}

static bool has_other_ends(const struct lineage *lineage, const struct sighting *sighting)
{
	return differs(lineage, sighting, FIELD_SOURCE, FIELD_DESTINATION_PORT);
}

/* With other ends and other numbers, only TCP data can still show that two packets are one. */
static bool is_unrelated(const struct lineage *lineage, const struct sighting *sighting)
{
	return has_other_ends(lineage, sighting) && (!sighting->needed || sighting->control) &&
	       differs(lineage, sighting, FIELD_ID, FIELD_ACKNOWLEDGEMENT);
}

static bool has_telling_id(const struct conversation *talk, const struct lineage *lineage,
			   const struct sighting *sighting)
{
	return talk->ids_vary && sighting->fields[FIELD_ID] &&
	       !differs(lineage, sighting, FIELD_ID, FIELD_ID);
}

/*
 * A conversation's first packet comes too soon to show that its ids vary, and Linux gives a
 * SYN-ACK the id 0. If such a packet comes again rewritten, it may still be a copy.
 */
static bool has_untried_id(const struct conversation *talk, const struct lineage *lineage,
			   const struct sighting *sighting)
{
	if (sighting->ipv6 || differs(lineage, sighting, FIELD_ID, FIELD_ID))
		return false;
	return sighting->fields[FIELD_ID] ? talk->packets[0] == 1 : sighting->needed && sighting->control;
}

/* For a packet that has come @count times in one place, unchanged. */
static bool is_copied_segment(const struct conversation *talk, const struct sighting *sighting,
			      unsigned int count)
{
	/* Linux gives the RST of a closed port the id 0, so only the SYNs show the mirror. */
	return sighting->numbered ||
	       (sighting->reset && talk->syn_times && (count - 1) % talk->syn_times);
}

/* Returns the SYN's own conversation, which may have moved. */
static struct conversation *note_repeated_syn(struct repeats *repeats, const struct sighting *syn,
					      unsigned int count, __u64 now)
{
	struct conversation *talk = find_conversation(repeats, syn->reply_addresses, now);

	talk->syn_times = MAX(talk->syn_times, count);
	talk = find_conversation(repeats, syn->addresses, now);
	talk->syn_times = MAX(talk->syn_times, count);
	return talk;
}

void judge_sighting(struct repeats *repeats, struct lineage *lineage,
		    const struct sighting *sighting, __s64 time_ns, __u64 now, __u32 repeat_in)
{
	struct conversation *talk = conversation_of(repeats, sighting, now);
	__u64 gap = llabs(time_ns - lineage->last_time), delay = llabs(time_ns - lineage->sent_time);
	struct evidence *evidence = repeats->evidence;
	__u64 last_gap = lineage->last_gap;
	unsigned int count, times;
	bool proven, rewritten;

	if (!lineage->counts[0] || (repeats->horizon_ns && gap > repeats->horizon_ns) ||
	    is_unrelated(lineage, sighting)) {
		begin_lineage(lineage, talk, sighting, time_ns);
		return;
	}
	lineage->last_time = time_ns;
	lineage->last_gap = MIN(gap, SLOWEST_MIRROR_NS);
	count = count_in_place(lineage, place_of(sighting));
	if (!count) {
		count_copy(repeats->request, evidence->windows, delay);
		count_differences(evidence, lineage, sighting);
		return;
	}
	proven = has_telling_id(talk, lineage, sighting) && delay <= ID_PROVES_NS;
	rewritten = differs(lineage, sighting, FIRST_FIREWALL_FIELD, FIELD_OPTIONS);
	if (gap > SLOWEST_MIRROR_NS || (!sighting->needed && has_other_ends(lineage, sighting)) ||
	    (rewritten && !proven && !(count == 2 && has_untried_id(talk, lineage, sighting)))) {
		count_meant(evidence->windows, repeat_in);
		note_retransmission(&evidence->soonest_retransmission, sighting, gap);
		/* Other sequence numbers make it a new segment, which must be spared even if empty. */
		if (differs(lineage, sighting, FIELD_SEQUENCE, FIELD_ACKNOWLEDGEMENT))
			evidence->soonest_retransmission = MIN(evidence->soonest_retransmission, gap);
		begin_lineage(lineage, talk, sighting, time_ns);
		return;
	}

	if (rewritten)
		count_differences(evidence, lineage, sighting);
	else
		proven |= is_copied_segment(talk, sighting, count);
	if (count <= MOST_FOLD) {
		if (sighting->syn)
			talk = note_repeated_syn(repeats, sighting, count, now);
		talk->packets[count - 1]++;
		talk->telling[count - 1] += is_telling(sighting);
	}
	if (proven) {
		count_copy(repeats->request, evidence->windows, delay);
		return;
	}

	/* If a mirror lost a copy, the sender's pause was the gap before this one. */
	for (times = 1; times <= MOST_FOLD; times++)
		if ((count - 1) % times == 0)
			note_retransmission(&talk->soonest[times - 1], sighting,
					    times > 1 ? MAX(gap, last_gap) : gap);
	times = fold(talk);
	if ((count - 1) % MAX(times, 2)) {
		count_copy(repeats->request, talk->suspects, delay);
		count_meant(talk->suspects, repeat_in);
	} else {
		count_meant(evidence->windows, repeat_in);
	}
	/* A copy from another place is of the latest of these, whoever made them. */
	if ((count - 1) % times == 0 || lineage->counts[1])
		lineage->sent_time = time_ns;
}
