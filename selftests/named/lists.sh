#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: replacing a list in the kernel, and under a rule.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/filters.sh
. "$top/selftests/filters.sh"

test_prefixes_are_saved_and_loaded() {
	bloomctl create f --key net -n 1k
	bloomctl add f 16.0.0.0/4 198.51.100.0/24
	bloomctl save f - | bloomctl load g -
	same '20.1.2.3 198.51.100.7' "$(held g 20.1.2.3 10.1.2.3 198.51.100.7)"
}

test_a_list_that_collapses_is_refused() {
	seq 2000 | bloomctl replace words -
	refused "1 key, but 'words' holds about*--force" bloomctl replace words - <<<'Try again later'
}

test_replace_sizes_to_fit_and_keeps_the_definition() {
	local id

	bloomctl create f --kind slots --key ip -n 10 -p 1e-7 --hash siphash
	bloomctl add f 192.0.2.1
	id=$(field f id)
	echo 10.0.0.0/18 >one
	[[ $(bloomctl replace f one - <<<2001:db8::1) == 'f: 16385 keys from 2 lines'* ]]
	same '10.0.63.255 2001:db8::1' "$(held f 192.0.2.1 10.0.63.255 2001:db8::1)"
	same "[$id,\"slots\",\"ip\",true,\"siphash\",false]" \
		"$(bloomctl info f --json | jq -c '[.id, .kind, .key, .fp_rate == 1e-7, .hash, .full]')"
	bloomctl replace f --kind growing -p 1e-5 one
	same "[$id,\"growing\",true]" "$(bloomctl info f --json | jq -c '[.id, .kind, .fp_rate == 1e-5]')"
	says 'attach any XDP' 0 bloomctl replace f --key net - <<<10.0.0.0/8
	same 10.200.0.1 "$(held f 10.200.0.1)"
}

test_a_failed_replace_changes_nothing() {
	local cap=/sys/module/bloom/parameters/max_bytes

	bloomctl replace f --key ip -p 1e-9 - <<<192.0.2.1
	bloomctl replace words - <<<a
	printf '192.0.2.2\n192.0.2\n' >bad
	refused "'bad', line 2*nothing was changed" bloomctl replace f bad
	refused 'no keys*--allow-empty' bloomctl replace f - <<<'; none today'
	refused 'web page' bloomctl replace f - <<<'<html>Busy</html>'
	refused 'web page' bloomctl replace words - <<<'<!doctype html>'
	refused 'cannot open' bloomctl replace f none
	refused "memory cap*$cap" bloomctl replace f -n 1G - <<<192.0.2.2
	refused 'no keys' bloomctl replace new /dev/null
	same 192.0.2.1 "$(held f 192.0.2.{1,2})"
	same '["f","words"]' "$(bloomctl list --json | jq -c 'map(.name)')"
	bloomctl replace f --allow-empty /dev/null
	exits 1 bloomctl test f 192.0.2.1
}

test_replace_keeps_a_window() {
	local window

	bloomctl create f --kind bits -n 10 -p 1e-9 --window 1h
	window=$(field f window_ns)
	bloomctl replace f - <<<a
	same "bits $window" "$(field f kind) $(field f window_ns)"
	bloomctl replace f --kind slots - <<<a
	same "slots $window 1e-09" "$(field f kind) $(field f window_ns) $(field f fp_rate)"
	refused 'window of 1h*--force' bloomctl replace f --kind growing - <<<a
	bloomctl replace f --window 7d - <<<a
	refused 'has a window of*bits cannot keep' bloomctl replace f --kind bits - <<<a
	says 'no longer has a window' 0 bloomctl replace f --kind growing --force - <<<a
}

test_ranges_are_counted_before_they_are_expanded() {
	mkdir small
	mount -t tmpfs -o size=256k none small
	printf '%s.0.0/16\n' {11..30}.{1..100} >wide
	TMPDIR=small refused "'13.57.0.0/16' takes*past 16777216 addresses*--key net" bloomctl replace f --key ip wide
	TMPDIR=small refused "in 'small'*No space*TMPDIR" bloomctl replace f <(seq 100000)
	TMPDIR=none refused "in 'none'" bloomctl replace f wide
	same '[]' "$(bloomctl list --json | jq -c .)"
	TMPDIR=small bloomctl replace f --key ip - <<<10.0.0.0/16
	same '' "$(ls -A small)"
}

test_a_name_that_is_made_anew_meanwhile_is_still_loaded() {
	bloomctl replace f - <<<wanted
	bloomctl create big --kind bits -n 1M
	bloomctl add big wanted
	bloomctl save big file
	# The pipe holds less than the first part, so the load has begun by then.
	{
		head -c 1000000 file
		bloomctl destroy f
		bloomctl create f -n 1
		tail -c +1000001 file
	} | bloomctl load --replace f -
	same wanted "$(held f wanted)"
}

test_an_overfull_filter_stays_out_from_under_a_rule() {
	bloomctl create live --kind bits --key ip -n 100 -p 1e-6
	bloomctl create next --like live
	says 'over the capacity of 100 keys*100% of new keys*match any rule*1e-06 was asked' 0 \
		bloomctl add next 10.0.0.0/16
	bloomctl save next file
	bloomctl swap live next
	bloomctl swap live next

	iptables-nft -A INPUT -m bloom --test live --src -j DROP
	refused "'live' is under a rule*100%*--force" bloomctl swap live next
	refused "'live' is under a rule" bloomctl swap next live
	refused "'live' is under a rule" bloomctl load --replace live file
	refused 'cannot follow' bloomctl replace live --key net - <<<10.0.0.0/8
	same 0 "$(field live set_bits)"
	bloomctl load --replace --force live file
	bloomctl swap --force live next
	same true "$(field live full)"
}

run_tests "$@"
