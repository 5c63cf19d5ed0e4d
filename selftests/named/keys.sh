#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: keys in the kernel's filters. uniq loses no line in silence: to a small filter,
# a signal or a full disk.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/sharing.sh
. "$top/selftests/sharing.sh"

test_add_test_and_remove() {
	bloomctl create f --kind slots --key ip -n 1k
	bloomctl add f 192.0.2.0/29
	same '' "$(bloomctl remove f 192.0.2.1 192.0.2.99)"
	exits 1 bloomctl remove f 192.0.2.1
	refused 'line 2*1 key was removed' bloomctl remove f < <(printf '192.0.2.0\nx\n192.0.2.2\n')
	same "$(printf '192.0.2.%s\n' {2..7})" "$(bloomctl test f 192.0.2.{0..9})"
	same '6 2' "$(field f estimated_keys) $(field f removed)"
	bloomctl create bits --kind bits -n 1k
	refused '--kind slots' bloomctl remove bits a
	refused 'either' bloomctl uniq bits -n 1
}

test_long_lines_mean_the_same_in_the_kernel_and_in_a_file() {
	printf 'a\n%065536d\n%065537d\nb\0c\n%0300000d\n' 1 1 1 >lines
	bloomctl create f
	cat lines lines | bloomctl uniq f | cmp - lines
	bloomctl save f saved
	bloomctl test ./saved -i lines | cmp - lines
	printf '%065537d\n' 2 | exits 1 bloomctl test f
}

test_info_warns_of_a_window_that_is_too_small() {
	bloomctl create small --kind bits -n 100 --window 1h
	exits 2 bloomctl add small < <(seq 1000) 2>/dev/null
	[[ $(bloomctl info small) == *'warning '*'over the capacity'* ]]
}

test_slots_that_are_full_lose_nothing_in_silence() {
	local held

	bloomctl create f --kind slots -n 100 -p 3.8e-9
	seq 1000 >lines
	refused 'is full' bloomctl uniq f <lines >printed
	held=$(field f estimated_keys)
	# The line that found no room had been printed by then.
	head -n "$held" printed | cmp - <(seq "$held")
	(($(wc -l <printed) <= held + 2))
	refused "no room for '$((held + 1))' ($held keys" bloomctl add f <lines
}

test_a_named_filter_loses_no_line_by_default() {
	seq 50000 >lines
	bloomctl create small -n 3k --seed 1
	seq 50000 | bloomctl uniq small | cmp - lines
	bloomctl create window -n 50k --window 5m --seed 1
	seq 50000 | bloomctl uniq window | cmp - lines
	bloomctl create overloaded -n 1k --window 5m --seed 1
	says 'duplicates may pass' 2 bloomctl uniq overloaded <lines >printed
	cmp lines printed
}

test_a_fixed_filter_stops_before_lines_are_lost() {
	local kind taken

	seq 20000 >lines
	for kind in bits slots; do
		bloomctl create f --kind $kind -n 2k --seed 1
		exits 2 bloomctl uniq f <lines >printed 2>said
		taken=$(wc -l <printed)
		((taken >= 2000 && taken < 2400))
		seq "$taken" | cmp - printed
		[[ $(<said) == *"is full"*"from '$((taken + 1))' on ($taken lines"* ]]
		bloomctl test f <lines | cmp - printed
		bloomctl uniq f <printed | cmp - /dev/null
		bloomctl destroy f
	done
}

test_many_short_runs_cannot_overfill_a_filter() {
	local run

	bloomctl create f --kind bits -n 100 --seed 1
	for run in {0..11}; do
		seq $((run * 20 + 1)) $((run * 20 + 20)) | bloomctl uniq f 2>said || [[ $? == 2 && $(<said) == *"is full"* ]]
	done >printed
	seq "$(wc -l <printed)" | cmp - printed
	same true "$(bloomctl info f --json | jq '.new >= 100 and .estimated_fp_rate < 2e-9')"
}

test_a_growing_filter_saves_and_loads() {
	bloomctl create f --kind growing -n 10 -p 1e-9
	same '' "$(seq 5000 | bloomctl add f 2>&1)"
	bloomctl save f - | bloomctl load g -
	same "$(seq 5001 6000)" "$(seq 6000 | bloomctl uniq g)"
	bloomctl create h --like g
	same '[[13650,false],[13650,false],[10,false]]' "$(bloomctl list --json | jq -c 'map([.capacity_now, .full])')"
	bloomctl merge h f
	same 5000 "$(seq 6000 | bloomctl test -c h)"
	refused 'takes no --window' bloomctl plan --kind growing --window 1s
}

test_a_full_disk_or_a_closed_pipe_loses_no_line() {
	mkdir disk
	mount -t tmpfs -o size=100k tmpfs disk
	seq 100000 160000 >lines
	bloomctl create f --kind bits -n 100k -p 1e-9
	refused 'No space left on device' bloomctl uniq f <lines >disk/first
	bloomctl uniq f -i lines | cat disk/first - | cmp - lines

	bloomctl clear f
	exec 4> >(:)
	wait $!
	refused 'Broken pipe' bloomctl uniq f <lines >&4
	bloomctl uniq f -i lines | cmp - lines
}

test_a_signal_waits_for_the_batch() {
	seq 30000 >lines
	bloomctl create f --kind bits -n 100k -p 1e-9
	exits 143 strace -o /dev/null -e inject=writev:error=EINTR:signal=TERM:when=2 bloomctl uniq f <lines >first
	bloomctl uniq f <lines >second
	[[ -s second ]]
	cat first second | cmp - lines
}

test_uniqs_share_an_output() {
	uniqs_share_an_output f
}

test_a_blocked_uniq_holds_nobody_up_and_a_kill_loses_nothing() {
	a_blocked_uniq_holds_nobody_up_and_a_kill_loses_nothing f
}

test_a_kill_at_any_write_loses_no_line() {
	a_kill_at_any_write_loses_no_line f
}

test_a_signal_ends_a_uniq_that_waits_for_its_reader() {
	mkfifo pipe
	exec 3<>pipe
	bloomctl create f
	seq 100000 >lines
	bloomctl uniq f <lines >pipe &
	eventually is_recorded f 1
	kill $!
	exits 143 wait $!
}

test_racing_uniqs_print_each_line_once_and_count_it() {
	seq 40000 | sed p >lines
	bloomctl create f
	# The two that are lent the filter share one open file.
	# shellcheck disable=SC2016
	bloomctl lend f --add -- sh -c 'for n in 1 2; do bloomctl uniq "$BLOOM_FILTER" <lines >printed.$n & done; wait' &
	bloomctl uniq f <lines >printed.3
	wait $!
	sort -n printed.* | cmp - <(seq 40000)
	same '40000 200000' "$(field f new seen)"
	# shellcheck disable=SC2016
	refused 'lent without the right' bloomctl lend f -- sh -c 'bloomctl uniq "$BLOOM_FILTER"' <<<new >printed
	same '' "$(<printed)"
}

run_tests "$@"
