#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl uniq loses no line in silence: to a small filter, a signal or a full disk.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_it_needs_no_size_and_outgrows_a_wrong_one() {
	seq 200000 >lines
	cat lines lines | bloomctl uniq --seed 1 2>said | cmp - lines
	bloomctl uniq -n 20 --seed 1 -i lines 2>>said | cmp - lines
	same '' "$(<said)"
}

test_a_fixed_filter_gives_up_once_lines_are_lost() {
	local fixed

	seq 20000 >lines
	for fixed in '--kind bits -n 2k' '--layout classic -n 2k' '--bits 40000 --hashes 14' '-n 2k --bits-per-key 20'; do
		# shellcheck disable=SC2086
		refused 'lines have probably been lost' bloomctl uniq $fixed --seed 1 <lines >/dev/null
	done
	says 'over the capacity' 0 bloomctl uniq --kind bits -n 16k --seed 1 <lines >printed
	cmp lines printed
	bloomctl uniq --kind bits -n 20k -p 0.1 <lines >/dev/null

	bloomctl create f -n 10
	bloomctl add f <lines 2>/dev/null
	refused 'lines have probably been lost' bloomctl uniq f <<<new
}

test_a_growing_filter_saves_and_loads() {
	bloomctl create f --kind growing -n 10 -p 1e-9
	same '' "$(seq 5000 | bloomctl add f 2>&1)"
	bloomctl save f - | bloomctl load g -
	same "$(seq 5001 6000)" "$(seq 6000 | bloomctl uniq g)"
	bloomctl create h --like g
	same '[[13650,false],[13650,false],[10,false]]' "$(bloomctl list --json | jq -c 'map([.capacity_now, .full])')"
	refused 'cannot be merged' bloomctl merge h f
	refused 'takes no --window' bloomctl plan --kind growing --window 1s
}

test_a_full_disk_tells_how_many_lines_it_cost() {
	local written

	mkdir disk
	mount -t tmpfs -o size=100k tmpfs disk
	seq 100000 160000 >lines
	bloomctl create f -n 100k -p 1e-9
	exits 2 bloomctl uniq f <lines >disk/first 2>said
	written=$(wc -l <disk/first)
	bloomctl uniq f <lines >second
	[[ $(<said) == *"No space left on device; $((60001 - written - $(wc -l <second))) lines were recorded"*"from '$((100000 + written))' on"* ]]

	bloomctl clear f
	says 'Broken pipe*lines were recorded' 2 bash -o pipefail -c 'bloomctl uniq f <lines | true'
}

test_a_signal_waits_for_the_batch() {
	seq 30000 >lines
	bloomctl create f -n 100k -p 1e-9
	exits 143 strace -o /dev/null -e inject=write:error=EINTR:signal=TERM:when=2 bloomctl uniq f <lines >first
	bloomctl uniq f <lines >second
	[[ -s second ]]
	cat first second | cmp - lines
}

is_writing() {
	[[ $(<"/proc/$1/wchan") == *pipe_write ]]
}

test_a_second_signal_ends_a_write_that_is_stuck() {
	mkfifo pipe
	exec 3<>pipe
	bloomctl create f -n 100k
	seq 100000 >lines
	bloomctl uniq f <lines >pipe 2>said &
	eventually is_writing $!
	kill $!
	sleep 2
	kill $!
	exits 2 wait $!
	[[ $(<said) == *'lines were recorded as seen but not written'* ]]
}

run_tests "$@"
