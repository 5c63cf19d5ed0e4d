#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Windows in files.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/ages.sh
. "$top/selftests/ages.sh"

without_guest

reload() {
	bloomctl save "$1" "$1"
}

test_keys_keep_their_ages() {
	expect_ages_to_survive reload
}

test_the_cron_recipe_needs_no_root() {
	local as_user=()

	cp "$top/build/bloomctl" .
	if ((EUID == 0)); then
		chown nobody .
		as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
	fi
	"${as_user[@]}" ./bloomctl create ./alerts --window 24h -n 100k
	same 'a b' "$(printf '%s\n' a b a | "${as_user[@]}" ./bloomctl uniq ./alerts | xargs)"
	pass_hours alerts 23
	same c "$(printf '%s\n' a c | "${as_user[@]}" ./bloomctl uniq ./alerts)"
	pass_minutes alerts 241
	same 'a b' "$(printf '%s\n' a b c | "${as_user[@]}" ./bloomctl uniq ./alerts | xargs)"
}

test_writers_together_print_each_line_once() {
	local kind writer pids

	seq 20000 >lines
	for kind in slots bits; do
		pids=()
		for writer in 1 2 3 4; do
			shuf lines | split -l 4000 --filter "bloomctl uniq ./$kind --kind $kind -n 30k --window 1h --seed 1" \
				>printed$writer &
			pids+=($!)
		done
		for writer in "${pids[@]}"; do
			wait "$writer"
		done
		sort -n printed? | cmp - lines
		same 20000 "$(bloomctl test -c ./$kind <lines)"
	done
}

test_a_running_uniq_follows_the_ages_in_the_file() {
	local line input writer

	bloomctl create ./f -n 1k --window 8h
	coproc UNIQ { bloomctl uniq ./f; }
	input=${UNIQ[1]} writer=$!
	echo old >&"${UNIQ[1]}"
	read -r line <&"${UNIQ[0]}"
	bloomctl clear ./f
	bloomctl add ./f old
	pass_hours f 5
	bloomctl add ./f young
	pass_hours f 5
	printf '%s\n' young old last >&"${UNIQ[1]}"
	read -r line <&"${UNIQ[0]}"
	same old "$line"
	read -r line <&"${UNIQ[0]}"
	# Only a file that has no writer can be made a snapshot.
	exec {input}>&-
	wait "$writer"
	pass_hours f 5
	same 'old last' "$(held ./f young old last)"
}

test_windows_that_merge_each_other_still_forget() {
	local saved age

	bloomctl create ./a -n 1k --window 8h
	bloomctl save ./a a
	# Its ticks begin on the hour, give or take half a second.
	read -r saved _ age < <(od -An --endian=little -w24 -t d8 -j 96 -N 24 a)
	same 0 $(((saved - age + 5 * 10 ** 8) / 10 ** 9 % 3600))
	bloomctl create ./b --like ./a
	bloomctl add ./a key
	pass_hours a 4
	for _ in {1..10}; do
		bloomctl merge ./b ./a
		bloomctl merge ./a ./b
	done
	pass_minutes a 235
	same key "$(held ./a key)"
	pass_minutes a 66
	same '' "$(held ./a key)"
}

test_a_window_that_forgets_early_fails_the_command() {
	local kind

	for kind in slots bits; do
		bloomctl create "./$kind" --kind $kind -n 1k --window 1h
		seq 1000 | bloomctl add "./$kind"
		says 'forgotten early' 2 bloomctl add "./$kind" < <(seq 20000)
		says 'forgotten early' 2 bloomctl uniq "./$kind" < <(seq 30001 50000) >printed
		same 20000 "$(wc -l <printed)"
	done
	bloomctl create ./a -n 1k --window 1h
	bloomctl create ./b --like ./a
	seq 1500 | bloomctl add ./a
	seq 2001 3500 | bloomctl add ./b
	says 'would merge' 2 bloomctl merge ./a ./b
}

test_replace_keeps_the_capacity_of_a_window() {
	bloomctl create ./f -n 100k --window 24h
	seq 3 | bloomctl replace ./f -
	same 100000 "$(field ./f capacity)"
}

test_a_merge_keeps_the_younger_age() {
	local file

	bloomctl create ./old -n 1k --window 8h
	bloomctl create ./young --like ./old
	bloomctl add ./old old both
	pass_minutes old 310
	bloomctl add ./young both young
	cp old other
	bloomctl merge ./old ./young
	bloomctl merge ./young --file other
	for file in old young; do
		pass_hours $file 2
		same 'old both young' "$(held ./$file old both young)"
		pass_hours $file 5
		same 'both young' "$(held ./$file old both young)"
		pass_minutes $file 181
		same '' "$(held ./$file old both young)"
	done
}

test_windows_that_do_not_merge() {
	bloomctl create ./hour -n 1k --window 1h --seed 1
	bloomctl create ./day -n 1k --window 1d --seed 1
	bloomctl create ./bits -n 1k --window 1h --kind bits
	refused 'differ in window (1h and 1d);' bloomctl merge ./hour ./day
	refused 'window of bits cannot be merged*--kind slots' bloomctl merge ./bits ./bits
}

test_replace_keeps_the_window_of_a_file() {
	bloomctl create ./f -n 1k --window 8h
	bloomctl add ./f old
	bloomctl replace ./f - <<<new
	same new "$(held ./f old new)"
	pass_minutes f 541
	same '' "$(held ./f old new)"
}

test_a_window_of_format_2_takes_keys() {
	cp "$top/selftests/golden/slots-window-nh.bloom" f
	same a "$(bloomctl uniq ./f <<<a)"
	same '' "$(bloomctl uniq ./f <<<a)"
}

test_a_damaged_clock_is_called_damage() {
	bloomctl create ./f -n 1k --window 1h --kind bits
	bloomctl save ./f f
	printf '\377' | dd of=f bs=1 seek=104 conv=notrunc status=none
	refused 'is damaged' bloomctl test ./f a
}

test_info_shows_no_name_or_id_of_a_file() {
	bloomctl create ./f -n 1k --window 1h
	[[ $(bloomctl info ./f) == 'kind '* ]]
	same 0 "$(field ./f id)"
}

run_tests "$@"
