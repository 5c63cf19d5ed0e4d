// SPDX-License-Identifier: GPL-2.0
/* What all ioctls share: struct sizes, flags and pointers. And specs. */
#include "calls.h"

/* The numbers and the first sizes are spelled out, since they must work for ever. */
static const struct {
	unsigned long request, number;
	__u32 size, actual_size;
	bool replies;
} ioctls[] = {
	{ BLOOM_IOC_PLAN, 0xbf00, 256, sizeof(struct bloom_info), true },
	{ BLOOM_IOC_CREATE, 0xbf01, 136, sizeof(struct bloom_create) },
	{ BLOOM_IOC_OPEN, 0xbf02, 40, sizeof(struct bloom_name) },
	{ BLOOM_IOC_DESTROY, 0xbf03, 40, sizeof(struct bloom_name) },
	{ BLOOM_IOC_LIST, 0xbf04, 48, sizeof(struct bloom_list), true },
	{ BLOOM_IOC_TEST, 0xbf20, 48, sizeof(struct bloom_batch), true },
	{ BLOOM_IOC_ADD, 0xbf21, 48, sizeof(struct bloom_batch), true },
	{ BLOOM_IOC_TEST_AND_ADD, 0xbf22, 48, sizeof(struct bloom_batch), true },
	{ BLOOM_IOC_INFO, 0xbf23, 256, sizeof(struct bloom_info), true },
	{ BLOOM_IOC_CLEAR, 0xbf24, 8, sizeof(struct bloom_clear) },
	{ BLOOM_IOC_PUBLISH, 0xbf25, 40, sizeof(struct bloom_name) },
	{ BLOOM_IOC_EXPORT, 0xbf26, 40, sizeof(struct bloom_range) },
	{ BLOOM_IOC_IMPORT, 0xbf27, 40, sizeof(struct bloom_range) },
	{ BLOOM_IOC_MERGE, 0xbf28, 16, sizeof(struct bloom_other) },
	{ BLOOM_IOC_SWAP, 0xbf29, 16, sizeof(struct bloom_other) },
	{ BLOOM_IOC_REMOVE, 0xbf2a, 48, sizeof(struct bloom_batch), true },
	{ BLOOM_IOC_RESTRICT, 0xbf2b, 16, sizeof(struct bloom_restrict) },
};

struct request {
	int fd;
	__u32 *arg;
};

/* A request that would succeed, in @room bytes that end at a hole. */
static struct request valid_request(int which, size_t room)
{
	unsigned long request = ioctls[which].request;
	int filter = create(request == BLOOM_IOC_REMOVE ? SLOTS(10) : SPEC(10));
	__u32 arg[2 * PAGE / sizeof(__u32)] = { room };
	struct bloom_name *name = (void *)arg;

	close(create_named("there", SPEC(10)));
	destroy("absent");
	if (request == BLOOM_IOC_PLAN || request == BLOOM_IOC_CREATE)
		((struct bloom_create *)arg)->spec.capacity = 10;
	if (request == BLOOM_IOC_OPEN || request == BLOOM_IOC_DESTROY)
		memcpy(name->name, "there", 5);
	if (request == BLOOM_IOC_PUBLISH)
		memcpy(name->name, "absent", 6);
	if (request == BLOOM_IOC_MERGE || request == BLOOM_IOC_SWAP)
		((struct bloom_other *)arg)->fd = filter;
	if (request == BLOOM_IOC_RESTRICT)
		((struct bloom_restrict *)arg)->allow = BLOOM_ALLOW_TEST;
	return (struct request){ request < BLOOM_IOC_TEST ? device() : filter,
				 memcpy(before_hole(room), arg, room) };
}

static int send_request(int which, struct request request)
{
	int result = call(request.fd, ioctls[which].request, request.arg);

	return result < 0 ? result : 0;
}

#define for_each_ioctl(i) for (int i = (private_names(), 0); i < ARRAY_SIZE(ioctls); i++)

TEST(numbers_and_sizes_are_frozen)
{
	for_each_ioctl(i) {
		EXPECT_EQ(ioctls[i].number, ioctls[i].request);
		EXPECT_LE(ioctls[i].size, ioctls[i].actual_size);
		EXPECT_EQ(0, send_request(i, valid_request(i, ioctls[i].actual_size)));
	}
	EXPECT_EQ(48, sizeof(struct xt_bloom_info));
	EXPECT_EQ(40, sizeof(struct bloom_flow_key));
}

TEST(no_byte_past_a_released_size_is_touched)
{
	for_each_ioctl(i) {
		struct request request = valid_request(i, PAGE);
		__u8 *past = (__u8 *)request.arg + ioctls[i].size, canary[512];

		request.arg[0] = ioctls[i].size;
		memcpy(past, memset(canary, 0xa5, sizeof(canary)), sizeof(canary));
		EXPECT_EQ(0, send_request(i, request));
		EXPECT_EQ(0, memcmp(past, canary, sizeof(canary)));
		EXPECT_EQ(ioctls[i].size, request.arg[0]);
		/* And here a read would fault too. */
		EXPECT_EQ(0, send_request(i, valid_request(i, ioctls[i].size)));
	}
}

TEST(short_and_long_structs)
{
	for_each_ioctl(i) {
		struct request request = valid_request(i, ioctls[i].actual_size + 64);
		bool tells_size = ioctls[i].request == BLOOM_IOC_PLAN || ioctls[i].request == BLOOM_IOC_INFO;

		EXPECT_EQ(0, send_request(i, request));
		EXPECT_EQ(ioctls[i].actual_size + (tells_size ? 0 : 64), request.arg[0]);
		request = valid_request(i, ioctls[i].actual_size + 64);
		((__u8 *)request.arg)[ioctls[i].actual_size + 63] = 1;
		EXPECT_EQ(-E2BIG, send_request(i, request));
		EXPECT_EQ(-E2BIG, send_request(i, valid_request(i, PAGE + 8)));
		EXPECT_EQ(-EINVAL, send_request(i, valid_request(i, ioctls[i].size - 4)));
		request.arg[0] = 0;
		EXPECT_EQ(-EINVAL, send_request(i, request));
	}
}

TEST(unknown_flags)
{
	for_each_ioctl(i) {
		struct request request = valid_request(i, ioctls[i].size);
		bool is_range = ioctls[i].request == BLOOM_IOC_EXPORT || ioctls[i].request == BLOOM_IOC_IMPORT;

		for (int bit = ioctls[i].request == BLOOM_IOC_INFO ? 2 : is_range; bit < 32; bit++) {
			request.arg[1] = 1U << bit;
			ASSERT_EQ(-EINVAL, send_request(i, request));
		}
	}
}

TEST(bad_pointers)
{
	for_each_ioctl(i) {
		struct request request = valid_request(i, ioctls[i].size - 4);

		request.arg[0] = ioctls[i].size;
		EXPECT_EQ(-EFAULT, send_request(i, request));
		request.arg = NULL;
		EXPECT_EQ(-EFAULT, send_request(i, request));
		request.arg = (void *)-PAGE;
		EXPECT_EQ(-EFAULT, send_request(i, request));

		request = valid_request(i, PAGE);
		ASSERT_EQ(0, mprotect(request.arg, PAGE, PROT_READ));
		EXPECT_EQ(ioctls[i].replies ? -EFAULT : 0, send_request(i, request));
	}
}

TEST(the_wrong_descriptor_or_number)
{
	int filter = create(SPEC(10));

	for_each_ioctl(i) {
		struct request request = valid_request(i, ioctls[i].size);

		request.fd = request.fd == device() ? filter : device();
		EXPECT_EQ(-ENOTTY, send_request(i, request));
	}
	EXPECT_EQ(-ENOTTY, call(device(), BLOOM_IOC_LIST + 1, NULL));
	EXPECT_EQ(-ENOTTY, call(device(), BLOOM_IOC_PLAN - 1, NULL));
	EXPECT_EQ(-ENOTTY, call(filter, BLOOM_IOC_RESTRICT + 1, NULL));
	EXPECT_EQ(FD_CLOEXEC, fcntl(filter, F_GETFD));
}

/* By number, so that an ioctl that is added later is expected to be refused. */
TEST(what_a_restricted_descriptor_allows)
{
	for_each_ioctl(i) {
		unsigned long number = ioctls[i].number;
		bool tests = number == 0xbf20 || number == 0xbf23 || number == 0xbf2b;
		bool adds = number == 0xbf21 || number == 0xbf22;

		for (int may_add = 0; may_add < 2 && number >= 0xbf20; may_add++) {
			struct request request = valid_request(i, ioctls[i].size);

			request.fd = restricted(request.fd, may_add ? 3 : 1);
			EXPECT_EQ(tests || (adds && may_add) ? 0 : -EACCES, send_request(i, request))
				TH_LOG("ioctl %#lx", number);
		}
	}
}

TEST(bad_specs)
{
	static const struct {
		int error;
		struct bloom_spec spec;
	} cases[] = {
		{ EINVAL, {} },
		{ EINVAL, { 10, .hashes = 8 } },
		{ EINVAL, { .bits = 64 } },
		{ EINVAL, { .bits = 64, .hashes = BLOOM_MAX_HASHES + 1 } },
		{ EINVAL, { .bits = 512, .hashes = 7, .layout = BLOOM_LAYOUT_BLOCKED } },
		{ EINVAL, { .millibits_per_key = 1000 } },
		{ EINVAL, { 10, BLOOM_DEFAULT_RATE, .millibits_per_key = 1000 } },
		{ EINVAL, { 10, .bits = 64, .millibits_per_key = 1000 } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_GROWING + 1 } },
		{ EINVAL, { .kind = BLOOM_KIND_GROWING } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_GROWING, .window_ns = 10 * MS } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_GROWING, .layout = BLOOM_LAYOUT_CLASSIC } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_GROWING, .bits = 513, .hashes = 8 } },
		{ EFBIG, { 10, .kind = BLOOM_KIND_GROWING, .bits = ~0ULL, .hashes = 8 } },
		{ EFBIG, { ~0ULL, .kind = BLOOM_KIND_GROWING } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_SLOTS, .key = { BLOOM_KEY_NET } } },
		{ EINVAL, { .kind = BLOOM_KIND_SLOTS } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_SLOTS, .layout = BLOOM_LAYOUT_BLOCKED } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_SLOTS, .hashes = 3 } },
		{ EINVAL, { 10, .kind = BLOOM_KIND_SLOTS, .millibits_per_key = 1000 } },
		{ ERANGE, { 10, BLOOM_MIN_RATE - 1, .kind = BLOOM_KIND_SLOTS } },
		{ ERANGE, { 10, BLOOM_SLOTS_WINDOW_RATE - 1, 0, MS, .kind = BLOOM_KIND_SLOTS } },
		{ ERANGE, { 10, .window_ns = 50000 - 1, .kind = BLOOM_KIND_SLOTS } },
		{ ERANGE, { 10, .window_ns = 86400000 * MS * 30 + 1, .kind = BLOOM_KIND_SLOTS } },
		{ EFBIG, { 2000000000, .kind = BLOOM_KIND_SLOTS } },
		{ EFBIG, { ~0ULL, .kind = BLOOM_KIND_SLOTS } },
		{ EFBIG, { 10, .bits = ~0ULL, .kind = BLOOM_KIND_SLOTS } },
		{ EINVAL, { 10, .layout = 3 } },
		{ EINVAL, { 10, .hash = BLOOM_HASH_NH + 1 } },
		{ EINVAL, { 10, .flags = 4 } },
		{ EINVAL, { 10, .flags = BLOOM_SPEC_F_REFRESH } },
		{ EINVAL, { 10, .seed[15] = 1 } },
		{ EINVAL, { 10, .fourfold_levels = 1 } },
		{ EINVAL, { 10, .reserved[2] = 1 } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_NET + 1 } } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_FLOW, BLOOM_KEY_F_VLAN } } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_PACKET, 2 } } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_PACKET, .offset = 1 } } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_PAYLOAD, .ignore = BLOOM_IGNORE_IP_SRC } } },
		{ EINVAL, { 10, .key = { BLOOM_KEY_PACKET, .ignore = 1 << 15 } } },
		{ ERANGE, { 10, BLOOM_MIN_RATE - 1 } },
		{ ERANGE, { 10, BLOOM_MAX_RATE + 1 } },
		{ ERANGE, { 10, .window_ns = BLOOM_MIN_WINDOW_NS - 1 } },
		{ ERANGE, { 10, .window_ns = BLOOM_MAX_WINDOW_NS + 1 } },
		{ EFBIG, { BLOOM_MAX_CAPACITY } },
		{ EFBIG, { ~0ULL } },
		{ EFBIG, { .bits = BLOOM_MAX_BITS + 1, .hashes = 1 } },
		{ EFBIG, { .bits = ~0ULL, .hashes = 1 } },
		{ EFBIG, { BLOOM_MAX_CAPACITY, .millibits_per_key = ~0U } },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_info plan = { sizeof(plan), 0, cases[i].spec };

		EXPECT_EQ(-cases[i].error, call(device(), BLOOM_IOC_PLAN, &plan))
			TH_LOG("case %d", i);
		EXPECT_EQ(-cases[i].error, create(cases[i].spec));
	}
}

TEST(the_three_ways_to_size)
{
	struct bloom_spec spec = info_of(create(SPEC(100000))).spec;

	EXPECT_EQ(1000000000, spec.fp_rate);
	EXPECT_EQ(BLOOM_LAYOUT_BLOCKED, spec.layout);
	EXPECT_EQ(BLOOM_HASH_JHASH, spec.hash);
	EXPECT_LE(spec.bits, 4313276 * 6 / 5);

	spec = info_of(create(SPEC(1024, .millibits_per_key = 10000))).spec;
	EXPECT_EQ(10240, spec.bits);
	spec = info_of(create(SPEC(1024, .millibits_per_key = 10000, .hashes = 7))).spec;
	EXPECT_EQ(7, spec.hashes);

	spec = info_of(create(SPEC(.bits = 1000, .hashes = 3))).spec;
	EXPECT_EQ(1024, spec.bits);
	EXPECT_EQ(3, spec.hashes);
	EXPECT_EQ(BLOOM_LAYOUT_CLASSIC, spec.layout);
}

TEST(seeds_are_random_unless_given)
{
	struct bloom_spec first = info_of(create(SPEC(10))).spec;
	struct bloom_spec second = info_of(create(SPEC(10))).spec;

	EXPECT_NE(0, memcmp(first.seed, second.seed, BLOOM_SEED_SIZE));
	second = info_of(create(first)).spec;
	EXPECT_EQ(0, memcmp(&first, &second, sizeof(first)));
}

/* Every byte is predicted, so none can be the kernel's leftovers, or ours. */
TEST(replies_are_fully_initialised)
{
	struct bloom_info got, want = { sizeof(want) };
	struct bloom_list entry = { sizeof(entry) };
	struct bloom_spec spec = { 7, 9, 128, .hashes = 2, .flags = BLOOM_SPEC_F_SEED,
				   .layout = BLOOM_LAYOUT_CLASSIC, .seed = { 1 } };
	int fd;

	private_names();
	fd = create_named("n", spec);
	want.spec = spec;
	want.bytes = 16;
	want.capacity_now = 7;
	for (int plan = 1; plan >= 0; plan--) {
		memset(&got, 0x55, sizeof(got));
		memcpy(&got, &want, plan ? offsetof(struct bloom_info, name) : 8);
		ASSERT_EQ(0, plan ? call(device(), BLOOM_IOC_PLAN, &got) :
				    call(fd, BLOOM_IOC_INFO, &got));
		/* (1 - (127/128)^14)^2 */
		EXPECT_EQ(1081, got.predicted_fp_rate / (BLOOM_RATE_ONE / 100000));
		want.predicted_fp_rate = got.predicted_fp_rate;
		EXPECT_EQ(0, memcmp(&want, &got, sizeof(got)));

		memset(entry.name, 0x55, sizeof(entry.name));
		entry.id = 0;
		ASSERT_EQ(0, call(device(), BLOOM_IOC_LIST, &entry));
		want.id = entry.id;
		want.name[0] = 'n';
		EXPECT_EQ(0, memcmp(want.name, entry.name, sizeof(entry.name)));
	}
}

TEST_HARNESS_MAIN
