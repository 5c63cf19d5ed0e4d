// SPDX-License-Identifier: GPL-2.0
/* The exported API, as another module uses it. Loading succeeds if the test does. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bloom.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/skbuff.h>
#include <linux/timer.h>
#include <net/net_namespace.h>

#define KEYS		50000
#define RUN		40
#define BYTES		5000

#define CHECK(condition) do {						\
	if (!(condition)) {						\
		pr_err("line %d: not %s\n", __LINE__, #condition);	\
		atomic_inc(&failures);					\
	}								\
} while (0)

static char *test = "";
module_param(test, charp, 0);

static atomic_t failures;
static struct bloom_filter *filter;
static u8 bytes[BYTES] __aligned(8);

static struct bloom_spec spec = {
	.capacity = 2 * KEYS,
	.fp_rate = BLOOM_MIN_RATE,
	.flags = BLOOM_SPEC_F_SEED,
	.key.type = BLOOM_KEY_PAYLOAD,
};

static bool test_in_pieces(enum bloom_op op, const void *key, size_t len, size_t piece)
{
	struct bloom_stream stream;
	bool present;
	size_t at;

	rcu_read_lock();
	bloom_stream_init(&stream, filter);
	for (at = 0; at < len; at += piece)
		bloom_stream_update(&stream, key + at, min(piece, len - at));
	present = bloom_stream_apply(&stream, op);
	rcu_read_unlock();
	return present;
}

static atomic_t frontier, times_new[KEYS + RUN], process_runs, softirq_runs, hardirq_runs;

/* Offer the keys that the process is at, in each of the three forms by turns. */
static void offer(atomic_t *runs)
{
	u32 first = atomic_read(&frontier), form = atomic_inc_return(runs) % 3, keys[RUN], i;
	struct bloom_keys batch = { keys, NULL, sizeof(*keys), RUN };
	u8 present[RUN];

	for (i = 0; i < RUN; i++) {
		keys[i] = first + i;
		if (form == 1)
			present[i] = bloom_test_and_add(filter, &keys[i], sizeof(*keys));
		else if (form == 2)
			present[i] = test_in_pieces(BLOOM_OP_TEST_AND_ADD, &keys[i], 4, 3);
	}
	if (!form)
		bloom_apply_batch(filter, BLOOM_OP_TEST_AND_ADD, &batch, present);
	for (i = 0; i < RUN; i++)
		atomic_add(!present[i], &times_new[first + i]);
}

static void from_hardirq(struct irq_work *work)
{
	CHECK(in_hardirq());
	offer(&hardirq_runs);
}

static struct irq_work hardirq = IRQ_WORK_INIT_HARD(from_hardirq);

static void from_softirq(struct timer_list *timer)
{
	CHECK(in_serving_softirq());
	irq_work_queue(&hardirq);
	offer(&softirq_runs);
	mod_timer(timer, jiffies);
}

static DEFINE_TIMER(softirq, from_softirq);

static void contexts(void)
{
	u32 key, never_new = 0;

	mod_timer(&softirq, jiffies);
	for (key = 0; key < KEYS; key += RUN) {
		atomic_set(&frontier, key);
		offer(&process_runs);
		/* Let each form come up in each context, however fast the machine. */
		if (atomic_read(&hardirq_runs) < 6)
			schedule_timeout_uninterruptible(1);
	}
	timer_delete_sync(&softirq);
	irq_work_sync(&hardirq);

	CHECK(atomic_read(&softirq_runs) >= 3 && atomic_read(&hardirq_runs) >= 3);
	for (key = 0; key < KEYS; key++) {
		CHECK(atomic_read(&times_new[key]) <= 1);
		CHECK(bloom_test(filter, &key, sizeof(key)));
		never_new += !atomic_read(&times_new[key]);
	}
	CHECK(never_new <= 3);
}

static void pieces(void)
{
	size_t len;

	for (len = 0; len < 200; len++) {
		CHECK(!test_in_pieces(BLOOM_OP_TEST, bytes, len, 1 + len % 17));
		bloom_add(filter, bytes, len);
		CHECK(test_in_pieces(BLOOM_OP_TEST, bytes, len, 1 + len % 17));
	}
}

/* The bits find every key, so only the table of short prefixes can say no. */
static void short_prefixes(void)
{
	struct bloom_spec sloppy = { .bits = 64, .hashes = 1, .key.type = BLOOM_KEY_NET };
	struct bloom_net_key key = { { 0x20, 0x01 }, 2 };
	struct bloom_filter *usual = filter;
	u32 i;

	filter = bloom_create(&sloppy);
	if (!IS_ERR(filter)) {
		for (i = 0; i < 5000; i++)
			bloom_add(filter, &i, sizeof(i));
		CHECK(!bloom_test(filter, &key, sizeof(key)));
		CHECK(!test_in_pieces(BLOOM_OP_TEST, &key, sizeof(key), 5));
		test_in_pieces(BLOOM_OP_ADD, &key, sizeof(key), 3);
		CHECK(bloom_test(filter, &key, sizeof(key)));
		bloom_close(filter);
	}
	CHECK(!IS_ERR(filter));
	filter = usual;
}

/* Batches take the AVX2 path here, and single keys the scalar one. */
static void batches(void)
{
	static u8 results[BYTES];
	u32 width, i;

	for (width = 3; width < 70; width++) {
		struct bloom_keys keys = { bytes, NULL, width, BYTES / width / 2 };

		bloom_apply_batch(filter, BLOOM_OP_ADD, &keys, NULL);
		keys.count *= 2;
		CHECK(bloom_apply_batch(filter, BLOOM_OP_TEST, &keys, results) == keys.count / 2);
		for (i = 0; i < keys.count; i++)
			CHECK(results[i] == bloom_test(filter, bytes + i * width, width) &&
			      results[i] == (i < keys.count / 2));
	}
}

/* A caller built against the first release has a short struct, and may not have set its size. */
static void short_info(void)
{
	struct bloom_info *info = (struct bloom_info *)bytes;

	memset(bytes, 0xa5, BYTES);
	info->flags = 0;
	info->size = 0;
	CHECK(bloom_get_info(filter, info) == -EINVAL && bloom_plan(info) == -EINVAL);
	info->size = BLOOM_INFO_SIZE_VER0;
	CHECK(!bloom_get_info(filter, info) && info->size == 256 && info->users == 1);
	CHECK(!bloom_plan(info) && info->size == 256 && info->bytes);
	CHECK(!memchr_inv(bytes + 256, 0xa5, BYTES - 256));
	info->size = sizeof(*info) + 8;
	CHECK(!bloom_get_info(filter, info) && info->size == sizeof(*info));
}

static void names(void)
{
	struct bloom_info info = { .size = sizeof(info), .spec = spec };
	char name[BLOOM_NAME_SIZE];
	u64 id = 0;

	CHECK(!bloom_plan(&info) && info.bytes);
	CHECK(bloom_open(&init_net, "selftest") == ERR_PTR(-ENOENT));
	CHECK(!bloom_publish(filter, &init_net, "selftest"));
	CHECK(!bloom_next_name(&init_net, &id, name) && !strcmp(name, "selftest"));
	CHECK(bloom_open(&init_net, "selftest") == filter);
	CHECK(!bloom_get_info(filter, &info) && info.id == id && info.users == 2);
	rcu_read_lock();
	CHECK(bloom_find_rcu(&init_net, id) == filter);
	rcu_read_unlock();

	bloom_close(filter);
	CHECK(bloom_destroy(&init_net, "selftest") == -EBUSY);
	bloom_close(filter);
	CHECK(!bloom_destroy(&init_net, "selftest"));
	filter = NULL;
}

static void whole_filters(void)
{
	struct bloom_filter *other = bloom_create(&spec);
	struct bloom_keys batch = { "a", NULL, 1, 1 };

	CHECK(!IS_ERR(other));
	if (IS_ERR(other))
		return;
	bloom_add(filter, "a", 1);
	bloom_add(other, "b", 1);
	CHECK(!bloom_swap(filter, other));
	CHECK(bloom_test(filter, "b", 1) && !bloom_test(filter, "a", 1));
	CHECK(!bloom_merge(filter, other) && bloom_test(filter, "a", 1));
	CHECK(!bloom_clear(filter) && !bloom_test(filter, "a", 1));
	CHECK(bloom_apply(filter, 4, "a", 1) == -EINVAL);
	CHECK(bloom_apply_batch(filter, 4, &batch, NULL) == -EINVAL);
	CHECK(bloom_remove(filter, "a", 1) == -EOPNOTSUPP);
	CHECK(bloom_apply_batch(filter, BLOOM_OP_REMOVE, &batch, NULL) == -EOPNOTSUPP);
	CHECK(!bloom_test(filter, "a", 1));
	CHECK(bloom_key_type(other) == BLOOM_KEY_PAYLOAD);
	bloom_close(other);
}

static void removal(void)
{
	struct bloom_spec other_spec = { .capacity = 1, .key = spec.key };
	struct bloom_keys batch = { bytes, NULL, 8, BYTES / 8 };
	struct bloom_filter *other = bloom_create(&other_spec);
	u32 done;

	CHECK(!IS_ERR(other));
	if (IS_ERR(other))
		return;
	CHECK(!bloom_add(filter, "a", 1) && bloom_remove(filter, "a", 1) == 1);
	CHECK(!bloom_remove(filter, "a", 1) && !bloom_test(filter, "a", 1));
	CHECK(bloom_hold_removal(other) == -EOPNOTSUPP && !bloom_hold_removal(filter));
	CHECK(bloom_swap(filter, other) == -EXDEV && bloom_swap(other, filter) == -EXDEV);
	bloom_release_removal(filter);
	CHECK(!bloom_swap(filter, other) && bloom_remove(filter, "a", 1) == -EOPNOTSUPP);
	bloom_close(other);

	/* One pair of buckets. */
	other_spec.kind = BLOOM_KIND_SLOTS;
	other_spec.bits = 512;
	other = bloom_create(&other_spec);
	CHECK(!IS_ERR(other));
	if (IS_ERR(other))
		return;
	CHECK(bloom_try_batch(other, BLOOM_OP_ADD, &batch, NULL, &done) == -ENOSPC && done == 16);
	CHECK(bloom_add(other, "a", 1) == -ENOSPC && !bloom_test_and_add(other, "a", 1));
	CHECK(bloom_apply_batch(other, BLOOM_OP_REMOVE, &batch, NULL) == 16);
	bloom_close(other);
}

static void contexts_while_growing(void)
{
	struct bloom_info info = { .size = sizeof(info) };
	u32 key = 2 * KEYS + RUN;

	/* Fill the first level nearly up, and let the worker make the second ready. */
	while (key < 4 * KEYS - KEYS / 2 && bloom_add(filter, &key, sizeof(key)) >= 0)
		key++;
	while (!bloom_get_info(filter, &info) && info.bytes * 8 == info.spec.bits)
		schedule_timeout_uninterruptible(1);
	contexts();
	CHECK(!bloom_get_info(filter, &info) && info.capacity_now == 10 * KEYS && !info.overloads);
}

static void growth(void)
{
	struct bloom_spec tiny = { .capacity = 4, .kind = BLOOM_KIND_GROWING };
	struct bloom_keys batch = { bytes, NULL, 8, BYTES / 8 };
	struct bloom_filter *other = bloom_create(&tiny);
	struct bloom_info info = { .size = sizeof(info) };
	u32 done;

	CHECK(!IS_ERR(other));
	if (IS_ERR(other))
		return;
	CHECK(bloom_try_batch(other, BLOOM_OP_ADD, &batch, NULL, &done) == -ENOSPC && done == 5);
	CHECK(!bloom_get_info(other, &info) && info.overloads == 1);
	CHECK(!bloom_make_room(other) && !bloom_add(other, "a", 1));
	/* The worker makes room for 64k keys, at more than two bytes each. */
	while (!bloom_get_info(other, &info) && info.bytes < 128 * 1024)
		schedule_timeout_uninterruptible(1);
	CHECK(bloom_apply_batch(other, BLOOM_OP_ADD, &batch, NULL) >= 5);
	CHECK(bloom_make_room(filter) == -ENOSPC);
	bloom_close(other);
}

/* A UDP packet with all but its first @head bytes in a page of their own. */
static struct sk_buff *split_packet(u32 head)
{
	struct sk_buff *skb;
	int err;

	skb = alloc_skb_with_frags(head, BYTES - head, 0, &err, GFP_KERNEL);
	if (!skb)
		return NULL;
	skb_put(skb, head);
	skb->len = BYTES;
	skb->data_len = BYTES - head;
	skb_store_bits(skb, 0, bytes, BYTES);
	skb_reset_network_header(skb);
	skb->protocol = htons(ETH_P_IP);
	return skb;
}

static void nonlinear_packets(void)
{
	static const u8 header[28] = { 0x45, 0, BYTES >> 8, BYTES & 255, [9] = 17 };
	u32 head;

	memcpy(bytes, header, sizeof(header));
	bloom_add(filter, bytes + sizeof(header), BYTES - sizeof(header));
	CHECK(bloom_takes_packets(filter, 0) && !bloom_takes_packets(filter, BLOOM_PACKET_F_SRC));
	for (head = 0; head < BYTES; head += 1 + head / 3) {
		struct sk_buff *skb = split_packet(head);

		CHECK(skb);
		if (!skb)
			return;
		CHECK(bloom_apply_skb(filter, BLOOM_OP_TEST, skb, 0) == 1);
		skb_store_bits(skb, BYTES - 2, "no", 2);
		CHECK(bloom_apply_skb(filter, BLOOM_OP_TEST, skb, 0) == 0);
		skb->protocol = htons(ETH_P_ARP);
		CHECK(bloom_apply_skb(filter, BLOOM_OP_TEST, skb, 0) == -ENOKEY);
		kfree_skb(skb);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
	enum bloom_hash hash;
	u64 window_ns;
	enum bloom_kind kind;
	enum bloom_key_type key_type;
} tests[] = {
	{ "contexts", contexts },
	{ "contexts-window", contexts, .window_ns = BLOOM_MAX_WINDOW_NS },
	{ "contexts-slots", contexts, BLOOM_HASH_NH, BLOOM_MAX_WINDOW_NS, BLOOM_KIND_SLOTS },
	{ "contexts-growing", contexts_while_growing, .kind = BLOOM_KIND_GROWING },
	{ "growth", growth },
	{ "removal", removal, .kind = BLOOM_KIND_SLOTS },
	{ "pieces", pieces },
	{ "pieces-siphash", pieces, BLOOM_HASH_SIPHASH },
	{ "pieces-nh", pieces, BLOOM_HASH_NH },
	{ "pieces-net", pieces, .key_type = BLOOM_KEY_NET },
	{ "short-prefixes", short_prefixes },
	{ "batches", batches },
	{ "batches-nh", batches, BLOOM_HASH_NH },
	{ "short-info", short_info },
	{ "names", names },
	{ "whole-filters", whole_filters },
	{ "nonlinear-packets", nonlinear_packets },
};

static int __init selftest_init(void)
{
	u32 i, state = 1;

	for (i = 0; i < BYTES; i++) {
		state = state * 1664525 + 1013904223;
		bytes[i] = state >> 24;
	}
	for (i = 0; i < ARRAY_SIZE(tests); i++) {
		if (strcmp(test, tests[i].name))
			continue;
		spec.hash = tests[i].hash;
		spec.window_ns = tests[i].window_ns;
		spec.kind = tests[i].kind;
		spec.key.type = tests[i].key_type ?: BLOOM_KEY_PAYLOAD;
		if (spec.kind == BLOOM_KIND_SLOTS)
			spec.fp_rate = 0;
		filter = bloom_create(&spec);
		if (IS_ERR(filter))
			return PTR_ERR(filter);
		tests[i].run();
		if (filter)
			bloom_close(filter);
		return atomic_read(&failures) ? -EBADE : 0;
	}
	return -EINVAL;
}

static void __exit selftest_exit(void)
{
}

module_init(selftest_init);
module_exit(selftest_exit);
MODULE_DESCRIPTION("Tests of bloom's exported API");
MODULE_LICENSE("GPL");
