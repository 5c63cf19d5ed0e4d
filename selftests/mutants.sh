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
	# Files keep their times, so that make builds only what the bug changes.
	cp -a "$top"/{Kbuild,Makefile,dkms.conf,kmod,selftests,tools,uapi} .
	mkdir -p build/native
	cp -a "$top"/build/linux build
	[[ ! -d $top/build/native/obj ]] || cp -a "$top"/build/native/obj build/native
	sed -i "$2" "$1"
	! cmp -s "$1" "$top/$1" || fail "$1 has changed: plant this bug anew"
}

plant_for_a_guest() {
	plant "$@"
	make -s build/device/{race,names,window}_test
}

test_the_race_test_catches_a_claim_that_everyone_gets() {
	local variant

	plant_for_a_guest kmod/core/bits/claims.h 's/ours | BLOOM_CLAIM_PENDING) == last))/ours) == last || true))/'
	says 'new twice' 1 tools/vm/run build/device/race_test -f copies >results
	for variant in two_hashes four_hashes one_line two_lines three_lines classic growing; do
		grep "^not ok.*$variant" results
	done
}

test_the_race_test_catches_an_owner_that_is_not_waited_for() {
	plant_for_a_guest kmod/owner.c 's/synchronize_rcu();/barrier();/'
	says 'misses ([1-9]' 1 tools/vm/run build/device/race_test \
		-t a_second_thread_loses_no_key_to_the_sole_owner
}

test_the_window_test_catches_a_late_timer() {
	plant_for_a_guest kmod/env.c \
		's/ns_to_ktime(next/& + 5 * env->storage->spec.window_ns/'
	says 'outlive their window' 1 tools/vm/run build/device/window_test -t the_timer_is_not_late
}

test_the_race_test_catches_a_refresh_that_outlives_a_clear() {
	plant_for_a_guest kmod/core/window/window.c \
		's/set_refresh(&window->set, false)/set_refresh(\&window->set, true)/'
	says 'survivors ([1-9]' 1 tools/vm/run build/device/race_test -t no_key_survives_a_clear
}

test_the_race_test_catches_a_plain_store_to_a_slot() {
	plant_for_a_guest kmod/core/slots/table.c \
		's/return atomic64_cmpxchg(word, before, after) == before;/atomic64_set(word, after); return true;/'
	says 'new twice [1-9]' 1 tools/vm/run build/device/race_test -v slots
}

# natively_caught TEST TEXT ARGUMENT...: an assertion fails, and its message has that text.
natively_caught() {
	make -s "build/native/$1_test"
	says "Expected*$2" 1 "build/native/$1_test" "${@:3}"
}

slots=kmod/core/slots/table.c

test_both_checks_catch_slots_that_do_not_look_again() {
	plant $slots 's/ || !empty_a_twin(slots, place))/ || true || !empty_a_twin(slots, place))/'
	natively_caught slots_interleaving new_twice -v a_neighbour_leaves
	natively_caught slots new_twice -t exactly_one_copy_is_new_in_a_window
}

test_the_exhaustive_check_catches_copies_that_both_give_way() {
	plant $slots '/found - 1/s/ || !empty_a_twin(slots, place))$/)\n\t\t\treturn evicted;\n\t\tif (empty_a_twin(slots, place), evicted |= BLOOM_SLOT_PRESENT)/'
	natively_caught slots_interleaving never_new -v a_neighbour_leaves
}

test_the_exhaustive_check_catches_emptying_the_last_twin() {
	plant $slots 's/first = __ffs(live);/first = __fls(live);/; s/last = __fls(live);/last = __ffs(live);/'
	natively_caught slots_interleaving false_negatives -v a_reader
}

test_the_exhaustive_check_catches_a_twin_that_keeps_the_older_tick() {
	plant $slots 's/if (view.timed && age_of(&view, first) </if (false \&\& age_of(\&view, first) </'
	natively_caught slots_interleaving false_negatives -v a_stalled_twin
}

test_the_exhaustive_check_catches_an_old_tick_that_judges_a_younger_copy() {
	plant $slots 's/if (age_of(view, __ffs(found)) >= 0)/if (true)/'
	natively_caught slots_interleaving false_negatives -v a_stalled_copy
	natively_caught slots_interleaving false_negatives -v an_old_tick_in_a_batch_of_tests
}

test_the_exhaustive_check_catches_an_old_tick_that_evicts_a_younger_neighbour() {
	plant $slots 's/!is_empty_or_expired(old, now) || //'
	natively_caught slots_interleaving false_negatives -v an_old_tick_beside_a_young_neighbour
}

test_the_exhaustive_check_catches_a_refresh_that_fails_unnoticed() {
	plant $slots 's/return atomic64_cmpxchg(word, old, value) == old;/return atomic64_cmpxchg(word, old, value) || true;/'
	natively_caught slots_interleaving false_negatives -v a_neighbour_is_refreshed
}

test_the_exhaustive_check_catches_a_sum_that_is_not_compared() {
	plant $slots 's/scan.sum == sum_of(right)/(sum_of(right), true)/'
	natively_caught slots_interleaving new_twice -v a_neighbour_expires
}

test_the_exhaustive_check_catches_clocks_that_must_agree() {
	plant ${slots%.c}.h 's/((now + 1 - bloom_tick_of/((now - bloom_tick_of/; s/^\(\t*BLOOM_TICKS_PER_WINDOW\) + 1;/\1;/'
	natively_caught slots_interleaving false_negatives -v a_lagging_neighbour_and_reader
}

test_the_exhaustive_check_catches_a_lease_that_outlasts_its_tick() {
	plant $slots 's/u64 end = cycles + /&1 + /'
	natively_caught slots_interleaving false_negatives -v copies_share_a_lease
}

test_the_exhaustive_check_catches_a_torn_lease() {
	plant ${slots%.c}.h 's/ && tick <= BLOOM_TICK_MASK//; s/return tick;/return tick \& BLOOM_TICK_MASK;/'
	natively_caught slots_interleaving false_negatives -v leases_are_renewed_at_once
}

test_the_sources_test_catches_a_local_key_that_is_not_renewed() {
	plant kmod/core/slots/slots.c 's/outcome & BLOOM_SLOT_LATER/false/'
	natively_caught sources count -t a_place_that_was_overtaken_loses_no_repeat
}

claims=kmod/core/bits/claims.h

test_both_checks_catch_a_pending_claim_that_is_not_finished() {
	plant $claims 's/unlikely(last & BLOOM_CLAIM_PENDING)/false/'
	natively_caught interleaving new_twice -r one_array.three_copies.is_sound
	natively_caught claims BLOOM_OP_TEST -t the_next_caller_finishes_a_dead_writers_key
}

test_both_checks_catch_a_claim_that_everyone_gets() {
	plant $claims 's/ours | BLOOM_CLAIM_PENDING) == last))/ours | BLOOM_CLAIM_PENDING) == last || true))/'
	natively_caught interleaving new_twice -r one_array.three_copies.is_sound
	natively_caught claims new_twice -r claims.bits.exactly_one_copy_is_new
}

test_the_exhaustive_check_catches_a_key_that_is_not_tested_again() {
	plant $claims 's/? test(key) :/? false :/'
	natively_caught interleaving new_twice -r one_array.three_copies.is_sound
}

test_the_exhaustive_check_catches_claims_with_no_sequence_number() {
	plant $claims 's/(last + 2) & BLOOM_CLAIM_SEQUENCE/0/'
	natively_caught interleaving new_twice -v a_forgotten_key_returns
}

test_the_exhaustive_check_catches_bits_that_decide_who_is_new() {
	plant $claims 's/^\t\tset(key);/if (test(key)) return true;\n&/'
	natively_caught interleaving never_new -v one_claim
}

test_the_exhaustive_check_catches_a_claimant_that_misses_growth_and_rotation() {
	plant $claims 's/return !claimant->state || /return true || /'
	natively_caught interleaving new_twice -v two_copies
	natively_caught levels_interleaving new_twice -v a_batch
}

test_the_exhaustive_check_catches_an_old_generation_that_is_trusted_too_soon() {
	plant kmod/core/window/generations.c 's/== BLOOM_SETTLING ? -1 : state/== BLOOM_SETTLING ? state : state/'
	natively_caught interleaving new_twice -v two_copies
}

test_the_exhaustive_check_catches_racing_adds_that_both_count() {
	plant kmod/core/bits/array.h 's/return !held.mask || .*/if (held.mask) atomic64_or(held.mask, \&words[held.word]);\nreturn !held.mask;/'
	natively_caught interleaving new_twice -t racing_adds_count_a_key_once
}

test_the_slots_test_catches_empty_slots_that_are_live_at_the_wrap() {
	plant $slots 's/unlikely(is_in(interval, 0))/false/'
	natively_caught slots estimated_keys -t lives_and_room_are_the_same_as_the_ticks_wrap
}

test_the_slots_test_catches_a_fingerprint_cut_to_32_bits() {
	plant $slots 's/, true) != fingerprint)/, true) << 32 != fingerprint << 32)/'
	natively_caught slots chance_allows -t errors_follow_the_model_in_every_part_of_the_fingerprint
}

test_the_slots_test_catches_a_merge_that_rounds_ages_up() {
	plant kmod/core/slots/slots.c 's/ + (ends_later_by > 0)//'
	natively_caught slots 'age <= 80' -t in_a_merge_of_windows_each_key_keeps_its_younger_age
}

test_the_saved_window_test_catches_time_on_disk_that_is_not_counted() {
	plant kmod/core/transfer.c 's/now > saved ? now - saved : 0/0 * (now - saved)/'
	natively_caught saved_window BLOOM_OP_TEST -v slots
	natively_caught saved_window BLOOM_OP_TEST -v bits
}

test_the_saved_window_test_catches_a_clock_that_went_back() {
	plant kmod/core/transfer.c 's/now > saved ? now - saved : 0/now - saved/'
	natively_caught saved_window BLOOM_OP_TEST -v slots
	natively_caught saved_window BLOOM_OP_TEST -v bits
}

test_the_window_test_catches_a_window_that_is_too_short() {
	plant kmod/core/window/window.c 's|settled + length_of(window)|& * 3 / 4|'
	natively_caught window 'age <= 10'
}

test_the_window_test_catches_an_add_that_extends_no_life() {
	plant kmod/core/window/generations.c 's/op == BLOOM_OP_ADD || refreshes(set)/refreshes(set)/'
	natively_caught window 'survives(0, BLOOM_OP_ADD)'
}

test_the_sizing_tests_catch_a_model_that_promises_too_much() {
	plant kmod/core/bits/error_rate.c 's|ONE), BLOOM_RATE_ONE);|ONE), BLOOM_RATE_ONE / 2);|'
	natively_caught sizing modelled -t blocked_is_within_a_fifth_of_the_classic_optimum
	natively_caught sizing digest -t released_definitions_keep_their_geometry
	natively_caught growing modelled -t the_levels_never_promise_more_than_was_asked
}

test_the_sizing_test_catches_slots_of_another_size() {
	plant kmod/core/slots/slots.c 's/: LOAD_PERCENT;/: LOAD_PERCENT + 1;/'
	natively_caught sizing digest -t released_levels_and_slots_keep_their_geometry
}

test_the_exhaustive_check_catches_levels_that_are_sealed_with_claims_pending() {
	plant kmod/core/growing/levels.c '/bloom_finish_claims(/d'
	natively_caught levels_interleaving new_twice -v a_batch
}

# Each of these bugs has a test of its own, so they can share a build and a guest.
test_the_mapping_tests_catch_five_bugs() {
	local test

	plant kmod/core/filter.c '/bloom_env_mark_swap/d'
	sed -i 's/VM_MAYWRITE | VM_MAYEXEC/VM_MAYWRITE/' kmod/mmap.c
	sed -i 's/^\treturn memory;/\tmemset(words + count, 1, -count % 8 * 8);\n&/' kmod/memory.c
	sed -i '/^\tslots.first_tick = /d; /^\tatomic64_set(&slots.epoch/d' kmod/core/slots/slots.c
	sed -i '/free_old_views(mapping, false)/d' tools/lib/mapping.c
	make -s build/device/map_test library-tests
	tools/vm/run sh -c 'build/device/map_test; build/library/mapped_test; build/library/mapped_race_test' \
		>results 2>&1 || true
	for test in swap_destroy_and_fork no_mapping_can_write and_nothing_else window_of_slots.finds_the_keys \
		old_arrays_are_given_back; do
		grep "^not ok.*$test" results
	done
}

test_the_kfuncs_test_catches_a_hold_for_a_timer() {
	plant kmod/net/kfuncs.c 's/if (!in_task() || current/if (current/'
	make -s build/device/kfuncs_test build/hold_timer.bpf.o
	says 'Expected HOLD_REFUSED' 1 tools/vm/run build/device/kfuncs_test \
		-t a_timer_gets_no_hold_with_the_rights_of_the_task_that_it_interrupts
}

test_the_debug_kernel_catches_levels_that_go_too_soon() {
	plant_for_a_guest kmod/core/growing/growing.c 's/bloom_env_wait_for_readers(false);/barrier();/'
	says 'bloom_levels' 125 tools/vm/run --kernel debug --timeout 300 sh -c \
		'while build/device/race_test -t a_filter_shrinks_while_it_grows; do :; done'
}

test_the_debug_kernel_catches_a_use_after_free() {
	plant_for_a_guest kmod/lifetime.c \
		's/^\tkfree(entry);$/&\n\tatomic64_set(\&entry->filter.stamp, 0);/'
	says 'KASAN: slab-use-after-free in free_filter' 125 \
		tools/vm/run --kernel debug build/device/names_test
}

test_a_warning_and_a_hang_fail_a_run() {
	plant kmod/api.c 's/return bloom_filter_clear(filter);/return WARN_ON(!bloom_filter_clear(filter));/'
	says 'WARNING*bloom_clear' 125 tools/vm/run sh -c 'bloomctl create f -n 1; bloomctl clear f'
	says 'a hang' 125 tools/vm/run --timeout 30 sleep 1000
}

run_tests "$@"
