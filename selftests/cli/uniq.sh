#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl uniq loses no line in silence to a small filter.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

test_it_needs_no_size_and_outgrows_a_wrong_one() {
	seq 200000 >lines
	cat lines lines | bloomctl uniq --seed 1 2>said | cmp - lines
	bloomctl uniq -n 20 --seed 1 -i lines 2>>said | cmp - lines
	same '' "$(<said)"
}

test_a_fixed_filter_stops_before_lines_are_lost() {
	local fixed taken

	seq 20000 >lines
	for fixed in '--kind bits' '--kind bits --key u32' '--kind slots' '--layout classic' '--bits-per-key 40'; do
		# shellcheck disable=SC2086
		bloomctl create ./f $fixed -n 2k --seed 1
		exits 2 bloomctl uniq ./f <lines >printed 2>said
		taken=$(wc -l <printed)
		((taken >= 2000 && taken < 2400))
		seq "$taken" | cmp - printed
		[[ $(<said) == *"is full"*"from '$((taken + 1))' on ($taken lines"* ]]
		bloomctl test ./f <lines | cmp - printed
		bloomctl uniq ./f <printed | cmp - /dev/null
		rm f
	done
	refused 'is full' bloomctl uniq --bits 40000 --hashes 14 --seed 1 <lines >/dev/null
	cat lines lines | bloomctl uniq --kind bits -n 20k --seed 1 | cmp - lines
	bloomctl uniq --kind bits -n 20k -p 0.1 <lines >/dev/null
}

test_a_filter_that_add_overfilled_is_refused() {
	bloomctl create ./f --kind bits -n 10
	seq 20000 | bloomctl add ./f 2>/dev/null
	refused "is full*from 'new' on" bloomctl uniq ./f <<<new
}

test_an_empty_line_is_a_line() {
	printf '\na\n\nb\n\na\n' >lines
	bloomctl uniq -i lines | cmp - <(awk '!seen[$0]++' lines)
	bloomctl uniq -d -i lines | cmp - <(awk 'seen[$0]++' lines)
	printf 'a\r\n\r\nb\r\n\r\n' | bloomctl uniq ./f | cmp - <(printf 'a\n\nb\n')
	bloomctl uniq ./f -i lines | cmp - /dev/null
	printf '\xef\xbb\xbf' | bloomctl uniq | cmp - /dev/null
	printf '1\n\n2\n' | bloomctl uniq --key u32 | cmp - <(seq 2)
}

test_a_file_that_exists_needs_no_capacity() {
	same a "$(bloomctl uniq ./f --window 1h -n 100 <<<a)"
	same b "$(bloomctl uniq ./f --window 1h <<<$'a\nb')"
	refused 'another --window' bloomctl uniq ./f --window 2h <<<c
	refused '-n' bloomctl uniq ./new --window 1h <<<c
	bloomctl create ./bits --kind bits -n 100
	same a "$(bloomctl uniq ./bits --kind bits <<<a)"
}

run_tests "$@"
