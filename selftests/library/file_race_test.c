// SPDX-License-Identifier: GPL-2.0
/* Processes that use one file at once, and that are killed while they do. */
#include <glob.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "files.h"
#include "tools/lib/handle.h"

#define WORKERS		4
#define BATCH		50
#define KILL_ROUNDS	100
#define KILLS_A_ROUND	20

/* Start a child that exits with 0 if @work returns 0. */
#define spawn(work) ({				\
	pid_t _child = fork();			\
						\
	if (!_child)				\
		_exit(!!(work));		\
	ASSERT_LT(0, _child);			\
	_child;					\
})

#define wait_for_all() ({			\
	int _status;				\
						\
	while (wait(&_status) > 0)		\
		ASSERT_EQ(0, _status);		\
})

struct race {
	int arrived;
	uint8_t told_new[KEYS];
};

/* Keep the workers on the same keys, so that they really race. */
static void keep_pace(struct race *race, int step)
{
	__atomic_add_fetch(&race->arrived, 1, __ATOMIC_RELAXED);
	while (__atomic_load_n(&race->arrived, __ATOMIC_RELAXED) < (step + 1) * WORKERS)
		sched_yield();
}

/* Half of the workers use batches. With no @filter, they also race to create the file. */
static int race_for_keys(struct race *race, struct kbloom *filter, struct kbloom *empty, int worker)
{
	int err = filter ? 0 : kbloom_create_file(empty, "f", NULL);
	uint8_t present[BATCH];

	if (!filter)
		err = err && err != -EEXIST ? err : kbloom_open_file("f", 0, &filter, NULL);
	for (int first = 0; first < KEYS; first += BATCH) {
		keep_pace(race, first / BATCH);
		if (!err && worker % 2)
			err = apply_batch(filter, BLOOM_OP_TEST_AND_ADD, first, first + BATCH, present) < 0;
		for (int i = 0; i < BATCH && !err; i++) {
			long result = worker % 2 ? present[i] :
				      apply(filter, BLOOM_OP_TEST_AND_ADD, first + i, first + i + 1);

			err = result < 0;
			__atomic_add_fetch(&race->told_new[first + i], !result, __ATOMIC_RELAXED);
		}
	}
	return err;
}

TEST_F(files, exactly_one_process_is_told_that_a_key_is_new)
{
	enum { CREATED, CONVERTED, INHERITED, STARTS };

	for_each_kind(kind) {
		for (int start = 0; start < STARTS; start++) {
			struct race *race = shared_memory(sizeof(*race));
			struct kbloom *empty = create(kind, 0), *filter = NULL;

			unlink("f");
			if (start != CREATED)
				make_file(kbloom_save_file, "f", kind, 0);
			if (start == INHERITED) {
				filter = open_file("f", 0);
				ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, KEYS, KEYS + 1));
			}
			for (int worker = 0; worker < WORKERS; worker++)
				spawn(race_for_keys(race, filter, empty, worker));
			wait_for_all();
			for (int key = 0; key < KEYS; key++) {
				ASSERT_EQ(1, race->told_new[key])
					TH_LOG("kind %td, start %d, key %d", kind - kinds, start, key);
			}
			kbloom_close(filter);
			kbloom_close(empty);
		}
	}
}

/* Each worker has keys of its own, and counts those that have been acknowledged. */
static uint64_t first_key_of(int worker)
{
	return (uint64_t)worker << 32;
}

static int add_keys(uint64_t *acknowledged, int worker, uint64_t most)
{
	struct kbloom *filter;

	if (kbloom_open_file("f", 0, &filter, NULL))
		return 1;
	while (*acknowledged < most) {
		uint64_t first = first_key_of(worker) + *acknowledged, count = worker % 2 ? BATCH : 1;

		if ((worker % 2 ? apply_batch(filter, BLOOM_OP_TEST_AND_ADD, first, first + count, NULL) :
				  apply(filter, BLOOM_OP_TEST_AND_ADD, first, first + 1)) < 0)
			return 1;
		__atomic_store_n(acknowledged, *acknowledged + count, __ATOMIC_RELEASE);
	}
	return 0;
}

static void check_keys(struct __test_metadata *_metadata, struct kbloom *filter,
		       const uint64_t *acknowledged)
{
	for (int worker = 0; worker < WORKERS; worker++) {
		uint64_t count = __atomic_load_n(&acknowledged[worker], __ATOMIC_ACQUIRE);

		ASSERT_EQ(count, apply(filter, BLOOM_OP_TEST, first_key_of(worker),
				       first_key_of(worker) + count));
	}
	kbloom_close(filter);
}

/* Each round starts from a snapshot, and every other one is of a filter that must grow. */
TEST_F(files, kills_lose_no_key_that_was_acknowledged)
{
	uint64_t *acknowledged = shared_memory(WORKERS * sizeof(*acknowledged));
	int kills = 0, status;
	__u64 random = 1;
	glob_t left;

	for (int round = 0; kills < KILL_ROUNDS * KILLS_A_ROUND; round++) {
		const struct kbloom_definition *kind = &kinds[round % 2 ?: round / 2 % ARRAY_SIZE(kinds)];
		pid_t workers[WORKERS];

		make_file(kbloom_save_file, "f", kind, 0);
		memset(acknowledged, 0, WORKERS * sizeof(*acknowledged));
		for (int i = 0; i < WORKERS; i++)
			workers[i] = spawn(add_keys(&acknowledged[i], i, KEYS / 2));
		for (int turn = 0; turn < KILLS_A_ROUND; turn++) {
			int i = random_below(&random, WORKERS);

			usleep(random_below(&random, 400));
			kill(workers[i], SIGKILL);
			ASSERT_EQ(workers[i], waitpid(workers[i], &status, 0));
			ASSERT_TRUE(!status || status == SIGKILL);
			kills += !!status;
			workers[i] = spawn(add_keys(&acknowledged[i], i, KEYS / 2));
		}
		for (int i = 0; i < WORKERS; i++) {
			kill(workers[i], SIGKILL);
			ASSERT_EQ(workers[i], waitpid(workers[i], &status, 0));
			ASSERT_TRUE(!status || status == SIGKILL);
		}
		check_keys(_metadata, open_file("f", KBLOOM_READ_ONLY), acknowledged);
		check_keys(_metadata, load_file("f"), acknowledged);
		/* The next writer finds no lock held, and removes what a kill left. */
		spawn(add_keys(acknowledged, 0, acknowledged[0] + 1));
		wait_for_all();
		ASSERT_EQ(GLOB_NOMATCH, glob(".bloomctl.*", 0, NULL, &left));
	}
}

/* Change the file as a program from before mapped files does. */
static int update_by_turns(uint64_t key)
{
	int lock = kbloom_lock_file("f", NULL);
	struct kbloom *filter = NULL;
	int err = lock < 0 ? lock : kbloom_load(lock, 0, &filter, NULL);

	err = err ?: apply(filter, BLOOM_OP_ADD, key, key + 1) ?: kbloom_update_file(filter, "f", &lock, NULL);
	kbloom_close(filter);
	close(lock);
	return err;
}

TEST_F(files, a_locked_update_loses_no_key_of_mapped_writers)
{
	uint64_t *acknowledged = shared_memory(WORKERS * sizeof(*acknowledged));

	make_file(kbloom_create_file, "f", &kinds[1], 0);
	for (int i = 1; i < WORKERS; i++)
		spawn(add_keys(&acknowledged[i], i, 10 * KEYS));
	while (acknowledged[0] < 40) {
		ASSERT_EQ(0, update_by_turns(acknowledged[0]++));
		usleep(10000);
	}
	wait_for_all();
	check_keys(_metadata, load_file("f"), acknowledged);
}

static ino_t inode_of(const char *path)
{
	struct stat file = {};

	stat(path, &file);
	return file.st_ino;
}

TEST_F(files, copying_a_file_onto_itself_leaves_its_writer_alone)
{
	uint64_t *acknowledged = shared_memory(WORKERS * sizeof(*acknowledged));

	for (int saves = 0; saves < 2; saves++) {
		struct kbloom *filter, *same;
		ino_t inode;

		make_file(kbloom_create_file, "f", &kinds[1], 0);
		filter = saves ? NULL : open_file("f", 0);
		same = open_file("f", KBLOOM_READ_ONLY);
		acknowledged[0] = 0;
		spawn(add_keys(acknowledged, 0, 10 * KEYS));
		while (!__atomic_load_n(acknowledged, __ATOMIC_RELAXED))
			sched_yield();
		inode = inode_of("f");
		/* A new file would make the writer wait, and repeat the keys of a running call. */
		while (__atomic_load_n(acknowledged, __ATOMIC_RELAXED) < 10 * KEYS) {
			ASSERT_EQ(0, saves ? kbloom_save_file(same, "f", NULL) :
					     kbloom_replace(filter, same, NULL));
			ASSERT_TRUE(inode == inode_of("f") || *acknowledged == 10 * KEYS);
		}
		wait_for_all();
		ASSERT_EQ(10 * KEYS, acknowledged[0]);
		check_keys(_metadata, load_file("f"), acknowledged);
	}
}

static void ignore_signal(int signal)
{
}

TEST_F(files, a_signal_ends_a_wait_if_that_was_asked_for)
{
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	struct kbloom *filter, *patient;
	int lock;

	make_file(kbloom_create_file, "f", &kinds[0], 0);
	filter = open_file("f", KBLOOM_INTERRUPTIBLE);
	patient = open_file("f", 0);
	lock = kbloom_lock_file("f", NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	EXPECT_EQ(-EINTR, apply(filter, BLOOM_OP_ADD, 0, 1));
	EXPECT_EQ(-EINTR, apply_batch(filter, BLOOM_OP_ADD, 0, 9, NULL));
	EXPECT_EQ(-EINTR, kbloom_clear(filter));
	/* The child keeps the lock through several signals. */
	spawn(usleep(50000));
	close(lock);
	EXPECT_EQ(0, apply(patient, BLOOM_OP_TEST_AND_ADD, 0, 9));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	wait_for_all();
}

/* The holder may be a process that was stopped. The lock is on the first byte. */
TEST_F(files, a_signal_ends_a_wait_for_the_writers_of_a_window)
{
	struct kbloom *filter;
	int holder;

	make_file(kbloom_create_file, "f", &kinds[4], 0);
	filter = open_file("f", KBLOOM_INTERRUPTIBLE);
	holder = open("f", O_RDWR);
	ASSERT_EQ(0, fcntl(holder, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_len = 1 }));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);
	EXPECT_EQ(-EINTR, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, 1));
	close(holder);
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, 1));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

static int replace_for_ever(struct kbloom *with)
{
	struct kbloom *filter;
	int err = kbloom_open_file("f", 0, &filter, NULL);

	while (!err)
		err = kbloom_replace(filter, with, NULL);
	return err;
}

TEST_F(files, handles_stay_together_when_a_replacement_is_killed)
{
	struct kbloom *empty = create(&kinds[1], 0), *writer, *reader;
	__u64 random = 1;
	int status;

	ASSERT_EQ(0, kbloom_create_file(empty, "f", NULL));
	writer = open_file("f", 0);
	reader = open_file("f", KBLOOM_READ_ONLY);
	for (uint64_t key = 0; key < 300; key++) {
		pid_t child = spawn(replace_for_ever(empty));

		usleep(random_below(&random, 3000));
		kill(child, SIGKILL);
		ASSERT_EQ(child, waitpid(child, &status, 0));
		ASSERT_EQ(SIGKILL, status);
		ASSERT_EQ(0, apply(writer, BLOOM_OP_ADD, key, key + 1));
		ASSERT_EQ(1, apply(reader, BLOOM_OP_TEST, key, key + 1));
		ASSERT_EQ(1, apply(load_file("f"), BLOOM_OP_TEST, key, key + 1));
		ASSERT_EQ(0, kbloom_sync(writer));
	}
}

static bool is_finished;

/* Every file that the test puts in place has the first hundred keys. */
static void *use_until_finished(void *filter)
{
	while (!__atomic_load_n(&is_finished, __ATOMIC_RELAXED))
		if (apply(filter, BLOOM_OP_TEST, 0, 100) != 100 ||
		    apply_batch(filter, BLOOM_OP_ADD, 100, 300, NULL) < 0)
			return filter;
	return NULL;
}

TEST_F(files, threads_share_a_handle_while_the_file_is_replaced)
{
	struct kbloom *with = create(&kinds[1], 0), *filter;
	pthread_t threads[WORKERS];
	void *failed;

	ASSERT_EQ(0, apply(with, BLOOM_OP_ADD, 0, 100));
	ASSERT_EQ(0, kbloom_create_file(with, "f", NULL));
	filter = open_file("f", 0);
	for (int i = 0; i < WORKERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, use_until_finished, filter));
	for (int i = 0; i < 40; i++)
		ASSERT_EQ(0, i % 2 ? kbloom_save_file(with, "f", NULL) : kbloom_replace(filter, with, NULL));
	__atomic_store_n(&is_finished, true, __ATOMIC_RELAXED);
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(threads[i], &failed);
		ASSERT_EQ(NULL, failed);
	}
}

static void *add_and_copy_until_finished(void *filter)
{
	while (!__atomic_load_n(&is_finished, __ATOMIC_RELAXED)) {
		struct kbloom *copy = NULL;

		if (apply(filter, BLOOM_OP_ADD, 0, 200) < 0 || kbloom_copy(filter, 0, &copy))
			return filter;
		kbloom_close(copy);
	}
	return NULL;
}

static int add_in_time(struct kbloom *filter, uint64_t key)
{
	signal(SIGALRM, SIG_DFL);
	alarm(20);
	return apply(filter, BLOOM_OP_ADD, key, key + 300) < 0 || kbloom_save_file(filter, "copy", NULL);
}

TEST_F(files, a_child_can_use_a_handle_that_a_thread_was_using)
{
	for_each_kind(kind) {
		struct kbloom *filter;
		pthread_t thread;
		void *failed;

		make_file(kbloom_save_file, "f", kind, 0);
		filter = open_file("f", 0);
		is_finished = false;
		ASSERT_EQ(0, pthread_create(&thread, NULL, add_and_copy_until_finished, filter));
		for (int i = 1; i <= 10; i++) {
			spawn(add_in_time(filter, 300 * i));
			wait_for_all();
		}
		__atomic_store_n(&is_finished, true, __ATOMIC_RELAXED);
		pthread_join(thread, &failed);
		ASSERT_EQ(NULL, failed);
		ASSERT_EQ(3000, apply(filter, BLOOM_OP_TEST, 300, 3300));
	}
}

static void *test_until_finished(void *filter)
{
	while (!__atomic_load_n(&is_finished, __ATOMIC_RELAXED))
		apply_batch(filter, BLOOM_OP_TEST, 0, 256, NULL);
	return NULL;
}

static int test_after_a_rotation(struct kbloom *filter)
{
	signal(SIGALRM, SIG_DFL);
	alarm(10);
	usleep(700000);
	return apply(filter, BLOOM_OP_TEST, 0, 1) < 0;
}

TEST_F(files, a_child_can_age_a_snapshot_that_a_thread_was_reading)
{
	struct kbloom_definition window = { 1000, 0, 500000000, .kind = KBLOOM_BITS };
	struct kbloom *filter;
	pthread_t thread;

	make_file(kbloom_save_file, "f", &window, 100);
	filter = open_file("f", KBLOOM_READ_ONLY);
	ASSERT_EQ(0, pthread_create(&thread, NULL, test_until_finished, filter));
	for (int i = 0; i < 30; i++) {
		usleep(1000);
		spawn(test_after_a_rotation(filter));
	}
	__atomic_store_n(&is_finished, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	wait_for_all();
}

/* The child never touches the filter, and lives until the pipe @alive is closed. */
static int fork_and_die_while_adding(const int *alive)
{
	struct kbloom *filter;
	char byte;

	close(alive[1]);
	if (kbloom_open_file("f", 0, &filter, NULL) || apply(filter, BLOOM_OP_ADD, 0, 1))
		return 1;
	if (!fork())
		_exit(read(alive[0], &byte, 1));
	/* This key faults when it is hashed, which is under the window's lock. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGSEGV, SIG_DFL);
	return kbloom_apply(filter, BLOOM_OP_ADD, mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8);
}

TEST_F(files, a_child_keeps_no_lock_of_a_parent_that_died)
{
	int alive[2], status;

	make_file(kbloom_create_file, "f", &kinds[4], 0);
	ASSERT_EQ(0, pipe(alive));
	waitpid(spawn(fork_and_die_while_adding(alive)), &status, 0);
	ASSERT_EQ(SIGSEGV, WTERMSIG(status));
	spawn(add_in_time(open_file("f", 0), 1));
	wait_for_all();
}

/* As a daemon does: give the inherited descriptors' numbers to other files, and fork again. */
static int reuse_descriptors_and_fork(void)
{
	int sink = open("/dev/null", O_WRONLY), failed = 0, status;

	for (int fd = STDERR_FILENO + 1; fd < 64; fd++)
		dup2(sink, fd);
	if (fork())
		return wait(&status) < 0 || status;
	for (int fd = STDERR_FILENO + 1; fd < 64; fd++)
		failed |= write(fd, "", 1) != 1;
	return failed;
}

TEST_F(files, a_grandchild_keeps_descriptors_that_have_the_numbers_of_old_locks)
{
	make_file(kbloom_create_file, "f", &kinds[4], 0);
	ASSERT_EQ(0, apply(open_file("f", 0), BLOOM_OP_ADD, 0, 1));
	spawn(reuse_descriptors_and_fork());
	wait_for_all();
}

/* As uniq does: test a key, act on it, and only then add it. */
static int act_once(struct race *race, struct kbloom *filter)
{
	int err = 0;

	for (int key = 0; key < 2000; key++) {
		keep_pace(race, key);
		err = err ?: kbloom_lock(filter);
		if (!apply(filter, BLOOM_OP_TEST, key, key + 1)) {
			__atomic_add_fetch(&race->told_new[key], 1, __ATOMIC_RELAXED);
			sched_yield();
			err |= apply(filter, BLOOM_OP_ADD, key, key + 1) < 0;
		}
		kbloom_unlock(filter);
	}
	return err;
}

TEST_F(files, the_lock_keeps_out_only_those_who_take_it)
{
	struct race *race = shared_memory(sizeof(*race));
	struct kbloom *filter;

	make_file(kbloom_save_file, "f", &kinds[1], 0);
	filter = open_file("f", 0);
	for (int worker = 0; worker < WORKERS; worker++)
		spawn(act_once(race, filter));
	wait_for_all();
	for (int key = 0; key < 2000; key++)
		ASSERT_EQ(1, race->told_new[key]);
	ASSERT_EQ(0, kbloom_lock(filter));
	ASSERT_EQ(2000, apply(open_file("f", 0), BLOOM_OP_ADD, 0, KEYS));
	ASSERT_EQ(-EACCES, kbloom_lock(open_file("f", KBLOOM_READ_ONLY)));
}

TEST_HARNESS_MAIN
