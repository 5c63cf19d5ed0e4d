/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every interleaving of some calls into the core, under sequential consistency. Include
 * the core's source after this, so that each shared access comes through here.
 *
 * A call takes a step by running again from its start: the accesses that it has made
 * return what they did then, the next one is real, and the one after that jumps out.
 * So the world is plain data, to copy and to hash.
 */
#ifndef BLOOM_NATIVE_EXPLORER_H
#define BLOOM_NATIVE_EXPLORER_H

#include <setjmp.h>
#include <stdlib.h>

#include "selftests/random.h"

#define MAX_ACCESSES	128

/* "make test-large" defines this, and gets the scenes that take minutes. */
#ifdef DEEP
#define SEEN_SLOTS	(1 << 27)
#else
#define SEEN_SLOTS	(1 << 24)
#endif

struct call {
	u32 accesses;
	u64 digest;	/* of what they returned */
};

/* The logs are outside the world. Entries are only appended, so undoing a step needs no copy. */
static u64 logs[8][MAX_ACCESSES], *running_log;
static struct call *running;
static u32 replayed;
static bool stepped;
static jmp_buf preempted;

static bool happens_now(void)
{
	if (!running)
		return true;
	if (replayed < running->accesses)
		return false;
	if (stepped)
		_longjmp(preempted, 1);
	stepped = true;
	return true;
}

static u64 logged(u64 value)
{
	if (running && running->accesses == MAX_ACCESSES)
		abort();
	if (running) {
		running_log[running->accesses++] = value;
		running->digest = scramble(running->digest + 1 + value);
		replayed++;
	}
	return value;
}

#undef SHARED
#define SHARED(access) ((typeof(access))(happens_now() ? logged(access) : running_log[replayed++]))

/* Make one more access of @function(@who). If that ends it, set @result and return true. */
static bool step_call(struct call *call, int who, u32 (*function)(int who), u32 *result)
{
	running = call;
	running_log = logs[who];
	replayed = 0;
	stepped = false;
	if (_setjmp(preempted)) {
		running = NULL;
		return false;
	}
	*result = function(who);
	*running = (struct call){};
	running = NULL;
	return true;
}

/**
 * struct model - what to explore
 * @world: all the state, as whole 64-bit words
 * @size: its bytes
 * @moves: how many things can happen next
 * @move: make one of them happen, or return false if it cannot now
 * @judge: called when none can; it may change the world
 */
struct model {
	void *world;
	size_t size;
	int moves;
	bool (*move)(int which);
	void (*judge)(void);
};

static bool first_visit(const struct model *model, u64 *seen, u64 *states)
{
	u64 digest = 0, slot;

	for (size_t at = 0; at < model->size; at += sizeof(u64))
		digest = scramble(digest + 1 + LOAD(u64, (u8 *)model->world + at));
	for (slot = digest % SEEN_SLOTS; seen[slot]; slot = (slot + 1) % SEEN_SLOTS)
		if (seen[slot] == digest)
			return false;
	if (++*states > SEEN_SLOTS / 4 * 3)
		abort();
	seen[slot] = digest;
	return true;
}

static void explore_from(const struct model *model, u64 *seen, u64 *states)
{
	bool moved = false;
	u8 *before;

	if (!first_visit(model, seen, states))
		return;
	before = memcpy(alloca(model->size), model->world, model->size);
	for (int i = 0; i < model->moves; i++) {
		if (model->move(i)) {
			moved = true;
			explore_from(model, seen, states);
			memcpy(model->world, before, model->size);
		}
	}
	if (!moved)
		model->judge();
}

/* Returns the number of states. */
static u64 explore(struct model model)
{
	u64 *seen = calloc(SEEN_SLOTS, sizeof(*seen)), states = 0;

	explore_from(&model, seen, &states);
	free(seen);
	return states;
}

#endif
