// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded sequences of valid and invalid ioctls from several threads, with exact
 * sets to catch a false negative. BLOOM_SEED and BLOOM_STEPS vary the run.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "saved.h"

#define THREADS		3
#define UNIVERSE	4096
#define MAX_RUN		100

struct modelled {
	int fd;
	atomic_bool has[UNIVERSE];
};

/* All have one definition, so any two merge. The shared one never loses a key. */
static const struct bloom_spec common = { UNIVERSE, BLOOM_RATE_ONE / 1000, .flags = BLOOM_SPEC_F_SEED };
static struct modelled shared;
static atomic_int false_negatives, surprises;
static __u64 steps;

struct thread {
	pthread_t id;
	__u64 random;
	struct modelled own[2];
	int victim;	/* named or not, and changed by anyone in any way */
	__u32 allow;	/* what the victim's descriptor is restricted to, or 0 if it is not */
	__u64 scratch[PAGE];
};

static void expect(bool good, const char *what)
{
	if (!good && !surprises++)
		fprintf(stderr, "# unexpected result of %s: %m\n", what);
}

static void use_keys(struct thread *thread, struct modelled *filter)
{
	unsigned long request = BLOOM_IOC_TEST + random_below(&thread->random, 3);
	__u32 count = random_below(&thread->random, MAX_RUN);
	__u8 results[MAX_RUN], had[MAX_RUN];
	__u64 keys[MAX_RUN];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), count, results);

	for (__u32 i = 0; i < count; i++) {
		keys[i] = random_below(&thread->random, UNIVERSE);
		had[i] = filter->has[keys[i]];
	}
	expect(!call(filter->fd, request, &batch), "a batch");
	for (__u32 i = 0; i < count; i++) {
		false_negatives += had[i] && !results[i];
		if (request != BLOOM_IOC_TEST)
			filter->has[keys[i]] = true;
	}
}

static void combine(struct thread *thread, struct modelled *to, const struct modelled *from)
{
	struct bloom_info source = info_of(from->fd);
	bool had[UNIVERSE];

	for (int key = 0; key < UNIVERSE; key++)
		had[key] = from->has[key];
	if (random_below(&thread->random, 2))
		expect(!merge(to->fd, from->fd), "merge");
	else
		expect(!transfer(from->fd, BLOOM_IOC_EXPORT, source.stamp, 0, source.bytes,
				 thread->scratch) &&
		       !transfer(to->fd, BLOOM_IOC_IMPORT, info_of(to->fd).stamp, 0, source.bytes,
				 thread->scratch), "export and import");
	for (int key = 0; key < UNIVERSE; key++)
		if (had[key])
			to->has[key] = true;
}

static void valid_step(struct thread *thread)
{
	int which = random_below(&thread->random, 2), choice = random_below(&thread->random, 100);
	struct modelled *own = &thread->own[which], *other = &thread->own[!which];
	int fd = own->fd;

	if (choice < 88) {
		use_keys(thread, choice < 30 ? &shared : own);
	} else if (choice < 94) {
		combine(thread, choice < 90 ? &shared : own, choice == 93 ? &shared : other);
	} else if (choice < 99) {
		expect(!clear(fd), "clear");
		memset(own->has, 0, sizeof(own->has));
	} else {
		expect(!swap(fd, other->fd), "swap");
		own->fd = other->fd;
		other->fd = fd;
	}
}

union argument {
	struct bloom_info info;
	struct bloom_create create;
	struct bloom_name name;
	struct bloom_batch batch;
	struct bloom_range range;
	struct bloom_other other;
	struct bloom_restrict restriction;
	__u8 bytes[2 * sizeof(struct bloom_info)];
};

static bool is_batch(unsigned long request)
{
	return (request >= BLOOM_IOC_TEST && request <= BLOOM_IOC_TEST_AND_ADD) ||
	       request == BLOOM_IOC_REMOVE;
}

static union argument plausible(struct thread *thread, unsigned long request)
{
	char name[] = { 'r', 'a' + random_below(&thread->random, 4) };
	__u32 small = random_below(&thread->random, 300);
	union argument arg = { .info.size = sizeof(arg.info) };

	if (request == BLOOM_IOC_PLAN || request == BLOOM_IOC_CREATE) {
		arg.create.spec = SPEC(1 + small, .window_ns = small & 1 ? BLOOM_MIN_WINDOW_NS : 0,
				       .kind = small / 4 % 3, .hash = small % 3);
		memcpy(arg.create.name, name, small & 2);
	} else if (is_batch(request)) {
		random_fill(&thread->random, thread->scratch, small);
		arg.batch = batch_of(thread->scratch, small % 20, small, NULL);
	} else if (request == BLOOM_IOC_EXPORT || request == BLOOM_IOC_IMPORT) {
		arg.range.length = small & ~7;
		arg.range.flags = small & 1 ? BLOOM_RANGE_F_EXTRA : 0;
	} else if (request == BLOOM_IOC_RESTRICT) {
		arg.restriction.allow = small % 4;
	} else if (request != BLOOM_IOC_LIST && request != BLOOM_IOC_CLEAR &&
		   request < BLOOM_IOC_MERGE) {
		memcpy(arg.name.name, name, sizeof(name));
	}
	return arg;
}

/* Corruption must not aim the kernel's writes at our memory, or at a modelled filter. */
static void confine(struct thread *thread, unsigned long request, union argument *arg, int other)
{
	if (is_batch(request)) {
		arg->batch.count %= PAGE;
		arg->batch.results = arg->batch.results ? 8 : address(thread->scratch + PAGE / 2);
	} else if (request == BLOOM_IOC_EXPORT || request == BLOOM_IOC_IMPORT) {
		arg->range.data = arg->range.length > sizeof(thread->scratch) ? 0 :
				  address(thread->scratch);
	} else if (request == BLOOM_IOC_MERGE || request == BLOOM_IOC_SWAP) {
		arg->other.fd = other;
	}
}

/* Whether a restriction of the victim's descriptor rules this request out. */
static bool is_forbidden(__u32 allow, unsigned long request, const union argument *arg)
{
	if (!allow || request <= BLOOM_IOC_TEST)
		return false;
	if (request == BLOOM_IOC_ADD || request == BLOOM_IOC_TEST_AND_ADD)
		return !(allow & BLOOM_ALLOW_ADD);
	if (request == BLOOM_IOC_INFO)
		return arg->info.flags & BLOOM_INFO_F_ZERO;
	return request != BLOOM_IOC_RESTRICT || arg->restriction.allow & ~allow;
}

static void wild_step(struct thread *thread)
{
	static const int documented[] = { E2BIG, EALREADY, EBADF, EBUSY, EDQUOT, EEXIST, EFAULT, EFBIG,
					  EINVAL, EMSGSIZE, ENOENT, ENOSPC, ENOTTY, EOPNOTSUPP, ERANGE,
					  ESTALE, EXDEV };
	__u32 pick = random_below(&thread->random, 17);
	unsigned long request = pick < 5 ? BLOOM_IOC_PLAN + pick : BLOOM_IOC_TEST + pick - 5;
	union argument arg = plausible(thread, request);
	int other = open_named("ra"), result;
	bool known = false, forbidden;

	while (random_below(&thread->random, 2))
		arg.bytes[random_below(&thread->random, 1 << (3 + random_below(&thread->random, 6)))] ^=
			1 << random_below(&thread->random, 8);
	confine(thread, request, &arg, other);
	forbidden = is_forbidden(thread->allow, request, &arg);
	result = call(pick < 5 ? device() : thread->victim, request, &arg);
	for (int i = 0; i < ARRAY_SIZE(documented); i++)
		known |= result == -documented[i];
	if (forbidden)
		expect(result == -EACCES || result == -EINVAL || result == -E2BIG, "a forbidden request");
	else
		expect(result >= 0 || known, "a corrupt request");
	if (result > 0) {
		close(thread->victim);
		thread->victim = result;
		thread->allow = request == BLOOM_IOC_RESTRICT ? arg.restriction.allow : 0;
	}
	close(other);
}

static void *run_thread(void *arg)
{
	struct thread *thread = arg;

	thread->own[0].fd = create(common);
	thread->own[1].fd = create(common);
	thread->victim = create(common);
	for (__u64 step = 0; step < steps; step++)
		(random_below(&thread->random, 2) ? valid_step : wild_step)(thread);
	return NULL;
}

TEST(never_lose_a_key)
{
	static struct thread threads[THREADS];
	__u64 seed = atoll(getenv("BLOOM_SEED") ?: "1");
	__u64 max_bytes = read_number(PARAMETERS "max_bytes");

	steps = atoll(getenv("BLOOM_STEPS") ?: "2000");
	private_names();
	/* A corrupt size would otherwise spend the run on zeroing memory. */
	write_number(PARAMETERS "max_bytes", used_bytes() + (32 << 20));
	shared.fd = create(common);
	for (int i = 0; i < THREADS; i++) {
		threads[i].random = seed * THREADS + i;
		pthread_create(&threads[i].id, NULL, run_thread, &threads[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i].id, NULL);
	write_number(PARAMETERS "max_bytes", max_bytes);
	EXPECT_EQ(0, false_negatives);
	EXPECT_EQ(0, surprises);
}

static __u64 awkward_number(__u64 *random)
{
	__u64 choices[] = { 0, 1, 2, -1, INT64_MAX, 1ULL << 63, 1 << 29, (1 << 30) - 1,
			    time(NULL) * 1000 * MS, random_next(random) };

	return choices[random_below(random, ARRAY_SIZE(choices))];
}

/* Whatever a window loads, it is empty again in time, and then works. */
TEST(garbage_does_a_window_no_lasting_harm)
{
	__u64 random = atoll(getenv("BLOOM_SEED") ?: "1");
	int with_keys = 0;

	for (int i = 0; i < 100; i++) {
		int fd = create(EXACT(100, .window_ns = i % 4 < 2 ? 20 * MS : BLOOM_MAX_WINDOW_NS,
				      .kind = i % 2));
		struct saved saved = save_whole(fd);
		__u64 number = awkward_number(&random), began;
		bool is_bits = saved.spec.kind == BLOOM_KIND_BITS;

		/* Slots near the clock's tick, since nearly all others are simply stale. */
		for (int word = CLOCK_WORDS; word < saved.bytes / 8; word++)
			saved.words[word] = htole64(word % 2 ? awkward_number(&random) :
						    (number << 34) + ((__s64)random_next(&random) >> 25));
		saved.words[CLOCK_WALL_TIME] = htole64(awkward_number(&random));
		saved.words[CLOCK_NUMBER] = htole64(number);
		saved.words[CLOCK_AGE] = htole64(awkward_number(&random));
		ASSERT_EQ(is_bits && number > 2 ? -EINVAL : 0, import_all(fd, saved));
		with_keys += info_of(fd).set_bits > 0;

		if (saved.spec.window_ns == BLOOM_MAX_WINDOW_NS)
			fd = reloaded(fd, saved.spec.window_ns + leeway(saved.spec));
		ASSERT_TRUE(EVENTUALLY(!info_of(fd).set_bits));
		began = now();
		ASSERT_EQ(0, test_and_add(fd, 0, 50));
		ASSERT_TRUE(test(fd, 0, 50) == 50 || now() - began >= saved.spec.window_ns ||
			    info_of(fd).overloads);
		free(saved.words);
		close(fd);
	}
	EXPECT_GT(with_keys, 10);
}

TEST_HARNESS_MAIN
