#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Plant a bug in a copy of the tree, and expect the tests to catch it.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

isolation=()

# plant FILE SED-SCRIPT
plant() {
	trap 'rm -rf "$PWD"' EXIT
	cp -r "$top"/{Kbuild,Makefile,dkms.conf,kmod,selftests,tools,uapi} .
	sed -i "$2" "$1"
	! cmp -s "$1" "$top/$1" || fail "$1 has changed: plant this bug anew"
	mkdir build
	# Copied last, so that make finds them up to date.
	cp -r "$top"/build/{linux,shim} build
	make -s build/device/{race,names,window}_test
}

test_the_race_test_catches_the_naive_test_and_add() {
	plant kmod/core/array.h '
		/^\tif (!bloom_missing(words, probe))$/,/^\t\*held = probe;$/c\
	held->mask |= probe.mask & ~atomic64_fetch_or(probe.mask, &words[probe.word]);
		s/return !held.mask || .*/return !held.mask;/'
	says 'new twice [1-9]' 1 tools/vm/run build/device/race_test -v classic
}

test_the_race_test_catches_it_in_each_vector_path() {
	local variant

	plant kmod/core/avx2/probe.c '
		s/bloom_hold_back(job.words, &held, \(.*\));/missing |= \1.mask \& ~atomic64_fetch_or(\1.mask, \&job.words[\1.word]);/
		s/job.mode == ADD ? bloom_write_last(job.words, held) : !missing/!(missing | held.mask)/'
	says 'new twice' 1 tools/vm/run build/device/race_test -f copies >results
	for variant in two_hashes four_hashes one_line two_lines three_lines; do
		grep "^not ok.*$variant" results
	done
}

test_the_race_test_catches_an_owner_that_is_not_waited_for() {
	plant kmod/filter/owner.c 's/synchronize_rcu();/barrier();/'
	says 'misses ([1-9]' 1 tools/vm/run build/device/race_test \
		-t a_second_thread_loses_no_key_to_the_sole_owner
}

test_the_window_test_catches_a_late_timer() {
	plant kmod/filter/window.c 's/upkeep, window->due)/upkeep, window->due + 5 * window->length)/'
	says 'outlive their window' 1 tools/vm/run build/device/window_test -t the_timer_is_not_late
}

test_the_race_test_catches_a_refresh_that_outlives_a_clear() {
	plant kmod/filter/window.c 's/set_refresh(&window->set, false)/set_refresh(\&window->set, true)/'
	says 'survivors ([1-9]' 1 tools/vm/run build/device/race_test -t no_key_survives_a_clear
}

test_the_race_test_catches_a_plain_store_to_a_slot() {
	plant kmod/core/slots.c 's/return atomic64_cmpxchg(\(word_at.*\), before, after) == before;/atomic64_set(\1, after); return true;/'
	says 'new twice [1-9]' 1 tools/vm/run build/device/race_test -v slots
}

# natively_caught TEST WORD ARGUMENT...
natively_caught() {
	make -s "build/native/$1_test"
	says "$2 ([1-9]" 1 "build/native/$1_test" "${@:3}"
}

test_both_checks_catch_slots_that_do_not_look_again() {
	plant kmod/core/slots.c 's/ & ~BIT(slot) ? BLOOM_SLOT_PRESENT : 0/ \& 0/'
	natively_caught slots_interleaving new_twice -v a_neighbour_leaves
	natively_caught slots 'news?2?' -t copies_are_new_at_most_once_while_neighbours_go
}

test_the_exhaustive_check_catches_a_stale_clock() {
	plant kmod/core/slots.c 's/} while (view->windowed && unlikely(view->reading != .*/} while (0);/'
	natively_caught slots_interleaving new_twice -v a_neighbour_expires
}

test_the_exhaustive_check_catches_a_stale_tick() {
	plant kmod/core/slots.c 's/if (view.reading != reading)/if (0)/'
	natively_caught slots_interleaving ghosts -v a_stalled_adder
}

test_the_exhaustive_check_catches_a_sweeper_that_sleeps_too_soon() {
	plant kmod/core/clock.c 's/return slots_left || atomic_cmpxchg.*/return slots_left || !atomic_xchg(\&clock->sweeper,/
		s/^\t*  *BLOOM_SWEEPER_ASLEEP) != BLOOM_SWEEPER_NO_NEWS;/BLOOM_SWEEPER_ASLEEP);/'
	natively_caught slots_interleaving lost_sweeper -v the_sweeper_falls_asleep
}

test_the_exhaustive_check_catches_a_batch_that_misses_growth() {
	plant kmod/core/chain_batch.c 's/> last + 1))/> last + 9))/'
	natively_caught chain_interleaving new_twice -v a_batch
}

test_the_debug_kernel_catches_levels_that_go_too_soon() {
	plant kmod/filter/growing.c 's/synchronize_rcu();/barrier();/'
	says 'bloom_chain' 125 tools/vm/run --kernel debug --timeout 300 sh -c \
		'while build/device/race_test -t a_filter_shrinks_while_it_grows; do :; done'
}

test_the_debug_kernel_catches_a_use_after_free() {
	plant kmod/filter/filter.c 's/^\tkfree(filter);$/&\n\tWRITE_ONCE(filter->stamp, 0);/'
	says 'KASAN: slab-use-after-free in free_filter' 125 \
		tools/vm/run --kernel debug build/device/names_test
}

test_a_warning_and_a_hang_fail_a_run() {
	plant kmod/filter/whole.c 's/^\tfilter->stamp++;$/&\n\tWARN_ON(filter->stamp);/'
	says 'WARNING*bloom_clear' 125 tools/vm/run sh -c 'bloomctl create f -n 1; bloomctl clear f'
	says 'a hang' 125 tools/vm/run --timeout 30 sleep 1000
}

run_tests "$@"
