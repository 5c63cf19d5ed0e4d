#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The exported API, the sample, and loading and unloading.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# The modules use the first namespace.
isolation=()

selftest() {
	insmod /run/vm/modules/bloom_selftest.ko "test=$1" || fail "$(dmesg | tail)"
	rmmod bloom_selftest
}

test_process_softirq_and_hardirq() { selftest contexts; }
test_process_softirq_and_hardirq_in_a_window() { selftest contexts-window; }
test_process_softirq_and_hardirq_in_slots() { selftest contexts-slots; }
test_process_softirq_and_hardirq_while_growing() { selftest contexts-growing; }
test_callers_that_cannot_sleep_find_room_made() { selftest growth; }
test_removal() { selftest removal; }
test_keys_in_pieces() { selftest pieces; selftest pieces-siphash; selftest pieces-nh; selftest pieces-net; }
test_short_prefixes_are_exact() { selftest short-prefixes; }
test_an_old_caller_gets_no_more_than_it_has_room_for() { selftest short-info; }
test_names() { selftest names; }
test_merge_swap_and_clear() { selftest whole-filters; }
test_nonlinear_packets() { selftest nonlinear-packets; }

test_avx2_batches_equal_scalar_keys() {
	same Y "$(</sys/module/bloom/parameters/avx2)"
	selftest batches
	selftest batches-nh
}

test_the_sample_logs_each_connection_once() {
	local before

	(($(wc -l <"$top/tools/sample/log_connections.c") < 100))
	before=$(dmesg | found_or_not grep -c log_connections:)
	insmod /run/vm/modules/log_connections.ko
	ping -qc 3 -i 0.01 -I 127.0.0.1 127.0.0.2
	ping -qc 3 -i 0.01 ::1
	same 2 "$(field connections new)"
	rmmod log_connections
	refused 'no filter named' bloomctl info connections
	same $'127.0.0.1 to 127.0.0.2\n::1 to ::1' \
		"$(dmesg | sed -n 's/.*log_connections: //p' | tail -n +$((before + 1)))"
}

unused() {
	[[ $(</sys/module/bloom/parameters/used_bytes) == 0 && $(</sys/module/xt_bloom/refcnt) == 0 ]]
}

test_unloading_waits_for_the_last_filter() {
	local kfuncs=false

	eventually unused
	[[ ! -d /sys/module/bloom_bpf ]] || { eventually rmmod bloom_bpf; kfuncs=true; }
	rmmod xt_bloom
	bloomctl create last -n 1k --window 10ms
	bloomctl add last a
	says 'in use' 1 rmmod bloom
	bloomctl destroy last
	rmmod bloom

	modprobe bloom avx2=0 max_bytes=50000000
	same 'N 50000000' "$(cd /sys/module/bloom/parameters; echo "$(<avx2) $(<max_bytes)")"
	selftest batches
	"$top/build/device/race_test" -f copies >race.tap || fail "$(<race.tap)"
	same 8 "$(grep -c ^ok race.tap)"
	rmmod bloom
	modprobe xt_bloom
	! $kfuncs || modprobe bloom_bpf
}

run_tests "$@"
