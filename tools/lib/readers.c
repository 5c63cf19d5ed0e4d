// SPDX-License-Identifier: GPL-2.0
/* Which object each thread is reading, so that another thread can tell when to free one. */
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "readers.h"

__thread struct kbloom_reader *kbloom_this_reader;

static struct kbloom_reader *all_readers;
static pthread_key_t exit_key;
static bool has_exit_key;

static void give_back(void *reader)
{
	kbloom_this_reader = NULL;
	__atomic_store_n(&((struct kbloom_reader *)reader)->is_taken, false, __ATOMIC_RELEASE);
}

static void create_exit_key(void)
{
	has_exit_key = !pthread_key_create(&exit_key, give_back);
}

/* After a dlclose(), threads that end must not call into this library. */
static void __attribute__((__destructor__)) delete_exit_key(void)
{
	if (has_exit_key)
		pthread_key_delete(exit_key);
}

static struct kbloom_reader *first_reader(void)
{
	return __atomic_load_n(&all_readers, __ATOMIC_ACQUIRE);
}

static struct kbloom_reader *take_reader(void)
{
	struct kbloom_reader *reader;

	for (reader = first_reader(); reader; reader = reader->next)
		if (!__atomic_exchange_n(&reader->is_taken, true, __ATOMIC_ACQUIRE))
			return reader;
	reader = kzalloc(sizeof(*reader), 0);
	if (!reader)
		return NULL;
	reader->is_taken = true;
	do {
		reader->next = first_reader();
	} while (!__sync_bool_compare_and_swap(&all_readers, reader->next, reader));
	return reader;
}

bool kbloom_become_reader(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (kbloom_this_reader)
		return true;
	pthread_once(&once, create_exit_key);
	kbloom_this_reader = has_exit_key ? take_reader() : NULL;
	if (kbloom_this_reader && pthread_setspecific(exit_key, kbloom_this_reader))
		give_back(kbloom_this_reader);
	return kbloom_this_reader;
}

bool kbloom_order_readers(void)
{
	return !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) &&
	       !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

bool kbloom_is_being_read(const void *object)
{
	const struct kbloom_reader *reader;

	/* Pairs with the release in kbloom_set_reading(): a reader that has moved on is done. */
	for (reader = first_reader(); reader; reader = reader->next)
		if (__atomic_load_n(&reader->reading, __ATOMIC_ACQUIRE) == object)
			return true;
	return false;
}
