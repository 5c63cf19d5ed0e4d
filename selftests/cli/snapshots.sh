#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: check and merge.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/filters.sh
. "$top/selftests/filters.sh"

without_guest

test_check_tells_damage_from_other_trouble() {
	filled ./good 1 10
	bloomctl check good
	says checksum 1 bloomctl check - < <(altered 200 '\125')
	head -c 200 good >short
	says truncated 1 bloomctl check short
	says 'not a snapshot' 1 bloomctl check "$top/README.md"
	forged 8 '\5' >newer
	refused newer bloomctl check newer
	forged 12 '\4' >newer
	refused newer bloomctl check newer
	refused 'cannot open' bloomctl check none
}

test_a_merge_names_what_differs() {
	bloomctl create ./f --kind bits -n 5k -p 1e-9
	bloomctl create ./other --kind bits -n 5k -p 1e-9
	refused 'differ in seed;*--like' bloomctl merge ./f ./other
	bloomctl create ./alien -n 9k -p 0.001 --key u32 --layout classic --hash siphash
	refused 'key type (text and u32), layout*bits*hashes*hash (jhash and siphash)' \
		bloomctl merge ./f ./alien
}

# halves CAPACITY: growing filters f and g, which share the numbers to 3000 between them.
halves() {
	bloomctl create ./f -n "$1" --seed 1
	bloomctl create ./g --like ./f
	seq 1500 | bloomctl add ./f
	seq 1501 3000 | bloomctl add ./g
}

test_growing_filters_merge_or_name_the_capacity_that_would() {
	halves 1k
	cp f before
	exits 2 bloomctl merge ./f ./g 2>said
	cmp f before
	rm f g
	[[ $(<said) =~ nothing\ was\ changed.*-n\ ([0-9]+) ]]
	halves "${BASH_REMATCH[1]}"
	bloomctl merge ./f --file - <g
	same 3000 "$(count ./f)"

	bloomctl create ./other -n 2k -p 1% --seed 1
	refused 'differ in capacity (* and 2000), error rate (1e-*9 and 1%);' bloomctl merge ./f ./other
}

run_tests "$@"
