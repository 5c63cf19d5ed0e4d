// SPDX-License-Identifier: GPL-2.0
/* Letting a signal end the program only once no work would be lost. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "signals.h"

static atomic_int deferring, deferred, impatient;

static void die_of(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

/* Programs such as timeout send a signal twice, and that is not impatience. */
static void take_signal(int number)
{
	static time_t first_ms;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!deferring) {
		die_of(number);
	} else if (!deferred) {
		deferred = number;
		first_ms = now.tv_sec % 86400 * 1000 + now.tv_nsec / 1000000;
	} else if (labs(now.tv_sec % 86400 * 1000 + now.tv_nsec / 1000000 - first_ms) >= 1000) {
		impatient = true;
	}
}

static void catch_fatal_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };
	struct sigaction action = { .sa_handler = take_signal }, before;
	static bool caught;
	size_t i;

	if (caught)
		return;
	caught = true;
	sigfillset(&action.sa_mask);
	for (i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
}

void catch_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void defer_signals(void)
{
	catch_fatal_signals();
	deferring++;
}

void allow_signals(void)
{
	if (!--deferring && deferred)
		die_of(deferred);
}

void block_signal(int number, bool blocked)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

bool signal_waits(void)
{
	return deferred;
}

bool user_is_impatient(void)
{
	return impatient;
}
