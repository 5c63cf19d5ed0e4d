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
	says checksum 1 bloomctl check - < <(altered 20 '\1')
	bloomctl save ./good good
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

test_a_save_replaces_only_a_filter() {
	local file

	filled ./f 1 10
	bloomctl save ./f good
	echo precious >log
	ln -s log link
	refused "'log' is not a filter*--force" bloomctl save ./f log
	refused "'link' is not a filter*--force" bloomctl save ./f link
	bloomctl save ./f /dev/stdout >>log
	cmp log <(echo precious; cat good)
	bloomctl save --force ./f log
	cmp log good

	: >empty
	head -c 3 good >short
	altered 20 '\1' >damaged
	filled ./in-use 11 20
	for file in empty short damaged in-use; do
		bloomctl save ./f $file
		cmp $file good
	done
	bloomctl save ./f /dev/null
	mkfifo pipe
	bloomctl save ./f pipe &
	cmp pipe good
	wait $!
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

# shards OPTION...: the numbers to 3000 in ./1, ./2 and ./3. The last two are made with these options.
shards() {
	local n

	for n in 1 2 3; do
		((n == 1)) || bloomctl create "./$n" "$@"
		seq $((n * 1000 - 999)) $((n * 1000)) | bloomctl add "./$n"
	done
}

test_the_first_refusal_gives_a_recipe_that_works() {
	local kind

	for kind in growing slots bits; do
		bloomctl create ./1 --kind $kind -n 1k
		shards --kind $kind -n 1k
		exits 2 bloomctl merge ./all ./1 ./2 ./3 2>said
		[[ ! -e all && $(<said) =~ differ\ in\ seed.*-n\ ([0-9]+).*--like ]]
		rm 1 2 3
		bloomctl create ./1 --kind $kind -n "${BASH_REMATCH[1]}"
		shards --like ./1
		same '' "$(bloomctl merge ./all ./1 ./2 --file - <./3 2>&1)"
		same '3000 1000' "$(count ./all) $(count ./1)"
		rm 1 2 3 all
	done
}

test_a_target_takes_all_sources_or_none() {
	bloomctl create ./1 -n 2200
	shards --like ./1
	cp 1 before
	refused 'no room*nothing was changed' bloomctl merge ./1 ./2 ./3
	refused "cannot open './none'" bloomctl merge ./1 ./2 ./none
	refused 'or --file' bloomctl merge ./1
	cmp 1 before
	bloomctl merge ./1 ./2 ./2
	bloomctl merge ./copy ./1
	same '2000 2000' "$(count ./1) $(count ./copy)"
}

run_tests "$@"
