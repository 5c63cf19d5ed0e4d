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
	plant kmod/filter/window.c 's/timer, window->due, /timer, window->due + 5 * window->length, /'
	says 'outlive three windows' 1 tools/vm/run build/device/window_test -t the_timer_is_not_late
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
