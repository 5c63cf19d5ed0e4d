// SPDX-License-Identifier: GPL-2.0
/* The kfuncs, from real XDP and tc programs. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "tools/cli/bpf/hold_tag.h"
#include "selftests/cpus.h"
#include "selftests/frames.h"
#include "calls.h"
#include "kfuncs.h"

enum hook { XDP, TC };

static struct bpf_object *object;

static int run(enum hook hook, struct kfunc_call arg, struct frame frame)
{
	LIBBPF_OPTS(bpf_test_run_opts, input, .data_in = frame.bytes, .data_size_in = frame.len);
	int map = bpf_object__find_map_fd_by_name(object, ".bss"), zero = 0;
	struct bpf_program *program = bpf_object__find_program_by_name(object,
								       hook ? "on_tc" : "on_xdp");

	if (bpf_map_update_elem(map, &zero, &arg, 0) ||
	    bpf_prog_test_run_opts(bpf_program__fd(program), &input) ||
	    bpf_map_lookup_elem(map, &zero, &arg))
		abort();
	return arg.result;
}

#define CALL(...)	((struct kfunc_call){ __VA_ARGS__ })
#define UDP(...)	make_frame((struct recipe){ .protocol = IPPROTO_UDP, __VA_ARGS__ })

FIXTURE(kfuncs) {
};

FIXTURE_VARIANT(kfuncs) {
	enum hook hook, other;
};

FIXTURE_VARIANT_ADD(kfuncs, xdp) { XDP, TC };
FIXTURE_VARIANT_ADD(kfuncs, tc) { TC, XDP };

FIXTURE_SETUP(kfuncs)
{
	private_names();
	object = bpf_object__open_file("build/kfuncs.bpf.o", NULL);
	ASSERT_NE(NULL, object);
	ASSERT_EQ(0, bpf_object__load(object));
}

FIXTURE_TEARDOWN(kfuncs) {}

static void check_own_keys(struct __test_metadata *_metadata, enum hook hook)
{
	int fd = create_named("own", EXACT(100));
	__u64 id = info_of(fd).id;

	add(fd, 1, 1);
	EXPECT_EQ(1, run(hook, CALL(id, 1, BLOOM_OP_TEST), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, 2, BLOOM_OP_TEST), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, 2, BLOOM_OP_ADD), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, 3, BLOOM_OP_TEST_AND_ADD), UDP()));
	EXPECT_EQ(1, run(hook, CALL(id, 3, BLOOM_OP_TEST_AND_ADD), UDP()));
	EXPECT_EQ(3, test(fd, 0, 100));

	EXPECT_EQ(-EINVAL, run(hook, CALL(id, 1, 4), UDP()));
	EXPECT_EQ(-EOPNOTSUPP, run(hook, CALL(id, 4, BLOOM_OP_REMOVE), UDP()));
	EXPECT_EQ(3, test(fd, 0, 100));
	EXPECT_EQ(-EINVAL, run(hook, CALL(id), UDP()));
	EXPECT_EQ(-ENOENT, run(hook, CALL(id + 1, 1), UDP()));
	ASSERT_EQ(0, destroy("own"));
	EXPECT_EQ(-ENOENT, run(hook, CALL(id, 1), UDP()));
}

static void check_packets(struct __test_metadata *_metadata, enum hook hook, enum hook other)
{
	int fd = create_named("packets", EXACT(100, .key.type = BLOOM_KEY_PACKET));
	struct kfunc_call offer = { info_of(fd).id, 0, BLOOM_OP_TEST_AND_ADD };
	struct frame arp = UDP(.payload = 20), malformed = arp;

	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		EXPECT_EQ(0, run(hook, offer, UDP(.ipv6 = ipv6, .payload = 1000)));
		EXPECT_EQ(1, run(other, offer, UDP(.ipv6 = ipv6, .payload = 1000)));
		EXPECT_EQ(1, run(hook, offer, UDP(.ipv6 = ipv6, .payload = 1000, .vlans = { 5, 6 })));
	}
	put_be16(arp.bytes + 2 * ETH_ALEN, ETH_P_ARP);
	EXPECT_EQ(0, run(hook, offer, arp));
	EXPECT_EQ(1, run(other, offer, arp));
	malformed.bytes[malformed.network] = 0x40;
	EXPECT_EQ(-ENOKEY, run(hook, offer, malformed));
	EXPECT_EQ(-ENOKEY, run(hook, offer, malformed));
	EXPECT_EQ(2, info_of(fd).unkeyed);

	/* The id means nothing in another namespace. */
	private_names();
	EXPECT_EQ(-ENOENT, run(hook, offer, UDP()));
}

static void check_addresses(struct __test_metadata *_metadata, enum hook hook)
{
	static const __u8 source[16] = { [10] = 255, 255, 192, 0, 2, 1 };
	int fd = create_named("list", EXACT(100, .key.type = BLOOM_KEY_IP));
	__u64 id = info_of(fd).id;

	one_key(fd, BLOOM_IOC_ADD, source, sizeof(source));
	EXPECT_EQ(1, run(hook, CALL(id, .flags = BLOOM_PACKET_F_SRC), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, .flags = BLOOM_PACKET_F_DST), UDP()));
	EXPECT_EQ(-EINVAL, run(hook, CALL(id), UDP()));
}

static void expect_room(struct __test_metadata *_metadata, enum hook hook, int fd)
{
	static __u64 key = 1ULL << 40;
	struct bloom_info info = info_of(fd);

	/* A key takes at least 43 bits. */
	EXPECT_GT(info.bytes * 8 - info.spec.bits, 65000 * 43);
	EXPECT_EQ(0, run(hook, CALL(info.id, key++, BLOOM_OP_ADD), UDP()));
}

/* Each time, the filter's only level is exactly full. */
static void check_reserve(struct __test_metadata *_metadata, enum hook hook)
{
	int added = create_named("added", GROWING(10)), loaded = create(GROWING(10));
	int swapped = create_named("swapped", EXACT(1)), other = create(GROWING(10));

	ASSERT_EQ(0, add(added, 0, 11) ?: add(loaded, 0, 11) ?: add(other, 0, 11));
	ASSERT_EQ(0, publish(loaded, "loaded") ?: swap(swapped, other));
	EXPECT_EQ(0, info_of(added).state);
	expect_room(_metadata, hook, added);
	expect_room(_metadata, hook, loaded);
	expect_room(_metadata, hook, swapped);
	EXPECT_EQ(BLOOM_STATE_F_FOUND_BY_ID, info_of(added).state);
}

static void check_slots(struct __test_metadata *_metadata, enum hook hook)
{
	int fd = create_named("slots", SLOTS(1, .bits = 512, .key.type = BLOOM_KEY_FLOW));
	__u64 id = info_of(fd).id;

	EXPECT_EQ(0, run(hook, CALL(id, 0, BLOOM_OP_TEST_AND_ADD), UDP()));
	EXPECT_EQ(1, run(hook, CALL(id, 0, BLOOM_OP_REMOVE), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, 0, BLOOM_OP_REMOVE), UDP()));
	ASSERT_EQ(0, add(fd, 1, 16));
	EXPECT_EQ(-ENOSPC, run(hook, CALL(id, 0, BLOOM_OP_TEST_AND_ADD), UDP()));
	EXPECT_EQ(1, run(hook, CALL(id, 16, BLOOM_OP_REMOVE), UDP()));
	EXPECT_EQ(0, run(hook, CALL(id, 0, BLOOM_OP_TEST_AND_ADD), UDP()));
}

/* A test run puts what does not fit one page into fragments. */
static void check_xdp_fragments(struct __test_metadata *_metadata)
{
	int fd = create_named("jumbo", EXACT(100, .key.type = BLOOM_KEY_PAYLOAD));
	struct frame jumbo = UDP(.payload = 9000);

	one_key(fd, BLOOM_IOC_ADD, jumbo.bytes + jumbo.payload, 9000);
	EXPECT_EQ(1, run(XDP, CALL(info_of(fd).id), jumbo));
	jumbo.bytes[jumbo.len - 1]++;
	EXPECT_EQ(0, run(XDP, CALL(info_of(fd).id), jumbo));
}

static void check_own_flows(struct __test_metadata *_metadata)
{
	static const __u8 ordered[40] = { [10] = 255, 255, 192, 0, 2, 1, [26] = 255, 255, 192, 0, 2, 2,
					  0, 7, 1, 2, IPPROTO_UDP };
	int fd = create_named("flows", EXACT(100, .key.type = BLOOM_KEY_BIFLOW));

	one_key(fd, BLOOM_IOC_ADD, ordered, sizeof(ordered));
	EXPECT_EQ(1, run(XDP, CALL(info_of(fd).id, 0x102, .own_flow = true), UDP()));
	EXPECT_EQ(0, run(XDP, CALL(info_of(fd).id, 0x201, .own_flow = true), UDP()));
}

/* As docs/kernel.md warns: a program's descriptor is as good as the program, within one namespace. */
TEST_F(kfuncs, who_reaches_a_filter_by_a_test_run)
{
	int fd = create_named("list", EXACT(100));
	__u64 id = info_of(fd).id;

	drop_privileges();
	ASSERT_EQ(-EPERM, open_named("list"));
	EXPECT_EQ(0, run(variant->hook, CALL(id, 1, BLOOM_OP_ADD), UDP()));
	EXPECT_EQ(1, test(fd, 1, 1));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET));
	EXPECT_EQ(-ENOENT, run(variant->hook, CALL(id, 2, BLOOM_OP_ADD), UDP()));
}

/* One test for each hook, since loading the programs is what takes the time. */
TEST_F(kfuncs, on_keys_and_packets)
{
	check_own_keys(_metadata, variant->hook);
	check_addresses(_metadata, variant->hook);
	check_slots(_metadata, variant->hook);
	if (variant->hook == XDP) {
		check_xdp_fragments(_metadata);
		check_own_flows(_metadata);
	}
	check_packets(_metadata, variant->hook, variant->other);
}

TEST_F(kfuncs, the_first_packets_find_room_after_an_ioctl_used_it_up)
{
	check_reserve(_metadata, variant->hook);
}

/* The variables of tools/cli/bpf/hold.bpf.c. */
struct hold_request {
	__u64 id;
	char label[96];
};

static int run_by_hand(const char *name)
{
	LIBBPF_OPTS(bpf_test_run_opts, result);

	if (bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(object, name)),
				   &result))
		abort();
	return result.retval;
}

static int run_holder(const char *name, __u64 id)
{
	struct hold_request request = { id, "two\nlines" };
	int zero = 0;

	if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, ".bss"), &zero, &request, 0))
		abort();
	return run_by_hand(name);
}

static const char *listed_holds(void)
{
	int fd = open("/proc/net/bloom_holds", O_RDONLY);
	static char text[256];
	ssize_t len = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[len < 0 ? 0 : len] = 0;
	return len < 0 ? "refused" : text;
}

TEST(a_hold_lasts_until_it_is_released_or_its_map_goes)
{
	const struct bpf_insn pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_XDP, NULL, "GPL", pass, 2, NULL), fd;
	__u64 id;

	private_names();
	object = bpf_object__open_file("build/hold.bpf.o", NULL);
	ASSERT_NE(NULL, object);
	ASSERT_EQ(0, adapt_hold_tag(object) ?: bpf_object__load(object));
	id = info_of(create_named("first", EXACT(100))).id;
	EXPECT_EQ(1, run_holder("take", id - 1));
	ASSERT_EQ(0, run_holder("take", id));
	EXPECT_EQ(-EBUSY, destroy("first"));
	EXPECT_STREQ("first two\\012lines\n", listed_holds());
	ASSERT_EQ(0, run_holder("release", 0));
	EXPECT_EQ(0, destroy("first"));
	EXPECT_EQ(1, run_holder("take", id));

	/* This hold stays on after we have left its namespace to die. */
	id = info_of(create_named("second", EXACT(100))).id;
	ASSERT_EQ(0, run_holder("take", id));
	private_names();
	EXPECT_STREQ("", listed_holds());
	EXPECT_EQ(1, run_holder("take", id));

	fd = create_named("third", EXACT(100));
	id = info_of(fd).id;
	ASSERT_EQ(0, run_holder("take", id));
	ASSERT_EQ(0, bpf_prog_bind_map(program,
				       bpf_object__find_map_fd_by_name(object, "bloom_hold_map"), NULL));
	drop_privileges();
	EXPECT_EQ(1, run_holder("take", id));
	EXPECT_STREQ("refused", listed_holds());
	bpf_object__close(object);
	EXPECT_EQ(1, info_of(fd).users);
	close(program);
	while (info_of(fd).users)
		usleep(10000);
}

/* Linux 6.1 hands the empty slot to the module's destructor. */
TEST(a_map_with_no_hold_can_be_freed)
{
	struct bpf_map_info info = {};
	__u32 size = sizeof(info), next;

	object = bpf_object__open_file("build/hold.bpf.o", NULL);
	ASSERT_NE(NULL, object);
	ASSERT_EQ(0, adapt_hold_tag(object) ?: bpf_object__load(object));
	ASSERT_EQ(0, bpf_obj_get_info_by_fd(bpf_object__find_map_fd_by_name(object, "bloom_hold_map"),
					    &info, &size));
	bpf_object__close(object);
	while (!bpf_map_get_next_id(info.id - 1, &next) && next == info.id)
		usleep(10000);
}

/* Loads only the program of that name. Returns false if the verifier refuses its NULL pointer. */
static bool load_with_null(struct __test_metadata *_metadata, const char *name, __u64 id)
{
	static char log[64 * 1024];
	struct kfunc_call call = { id };
	int zero = 0;

	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = log, .kernel_log_size = sizeof(log));

	object = bpf_object__open_file("build/kfuncs_null.bpf.o", &options);
	ASSERT_NE(NULL, object);
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, name), true);
	if (bpf_object__load(object)) {
		EXPECT_NE(NULL, strstr(log, "Possibly NULL pointer"))
			TH_LOG("%s", log);
		return false;
	}
	ASSERT_EQ(0, bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, ".bss"), &zero, &call, 0));
	return true;
}

TEST(a_null_key_is_refused_and_a_null_label_is_empty)
{
	struct frame frame = UDP();
	__u64 id;

	LIBBPF_OPTS(bpf_test_run_opts, input, .data_in = frame.bytes, .data_size_in = frame.len);

	private_names();
	id = info_of(create_named("list", EXACT(100))).id;
	if (load_with_null(_metadata, "null_key", id)) {
		int program = bpf_program__fd(bpf_object__find_program_by_name(object, "null_key"));

		ASSERT_EQ(0, bpf_prog_test_run_opts(program, &input));
		EXPECT_EQ(-EINVAL, (int)input.retval);
	}
	if (load_with_null(_metadata, "null_label", id))
		EXPECT_EQ(HOLD_GIVEN, run_by_hand("null_label"));
}

TEST(a_timer_gets_no_hold_with_the_rights_of_the_task_that_it_interrupts)
{
	static char log[64 * 1024];
	struct kfunc_call call = {};
	int variables, zero = 0;

	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = log, .kernel_log_size = sizeof(log));

	private_names();
	pin_to_cpu(0);
	object = bpf_object__open_file("build/hold_timer.bpf.o", &options);
	ASSERT_NE(NULL, object);
	/* A newer verifier refuses the call itself, which is as good. */
	if (bpf_object__load(object)) {
		EXPECT_NE(NULL, strstr(log, "must be sleepable to call sleepable kfunc bpf_bloom_hold"))
			TH_LOG("%s", log);
		return;
	}
	variables = bpf_object__find_map_fd_by_name(object, ".bss");
	call.id = info_of(create_named("held", EXACT(100))).id;
	ASSERT_EQ(0, bpf_map_update_elem(variables, &zero, &call, 0));
	ASSERT_EQ(0, run_by_hand("start_timer"));
	/* We must not sleep, or the timer would interrupt another task. */
	while (!call.result)
		ASSERT_EQ(0, bpf_map_lookup_elem(variables, &zero, &call));
	EXPECT_EQ(HOLD_REFUSED, call.result);
}

TEST_HARNESS_MAIN
