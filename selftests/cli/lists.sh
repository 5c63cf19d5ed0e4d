#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: prefixes and ranges, and replacing a list.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

held() {
	bloomctl test "$@" | xargs || true
}

test_net_holds_any_prefix_or_range() {
	local inside=(16.0.0.0 31.255.255.255 192.0.2.7 198.51.100.250 198.51.102.3 2001:db8:: 2001:dbf:ffff::1)

	bloomctl create f --key net -n 1k -p 1e-9
	printf '16.0.0.0/4 ; wide\n192.0.2.7\n198.51.100.250 - 198.51.102.3\n2001:db8::/29\n::/8\n' | bloomctl add f
	same "${inside[*]}" "$(held f "${inside[@]}")"
	same 7 "$(bloomctl test -vc f 15.255.255.255 32.0.0.0 192.0.2.6 198.51.100.249 198.51.102.4 2001:db7:ffff:: 2001:dc0::)"
	refused 'give single addresses' bloomctl test f 16.0.0.0/8
	refused 'ends before it starts' bloomctl add f 10.0.0.2-10.0.0.1
	refused 'needs --kind bits or growing' bloomctl create g --key net --kind slots -n 1
	bloomctl save f - | bloomctl load g -
	same 20.1.2.3 "$(held g 20.1.2.3 10.1.2.3)"
}

test_ip_takes_small_ranges() {
	bloomctl create f --key ip -n 1k -p 1e-9
	printf '192.0.2.1 - 192.0.2.3\n192.0.2.5-192.0.2.6\n' | bloomctl add f
	bloomctl add f --field 1 <<<$'192.0.2.8 - 192.0.2.9 office\n192.0.2.11 - - [log]'
	same "$(echo 192.0.2.{1,2,3,5,6,8,9,11})" "$(held f 192.0.2.{0..12})"
	refused 'wider than 65536*--key net' bloomctl add f 10.0.0.0-10.1.0.0
}

test_a_thousand_prefixes_are_small() {
	awk 'BEGIN { for (i = 0; i < 1000; i++) print 11 + i % 100 "." int(i / 100) * 16 ".0.0/" 12 + i % 13 }' >list
	[[ $(bloomctl replace f --key net -p 1e-6 list) == 'f: '*' keys from 1000 lines, in '*' KiB' ]]
	same 1000 "$(cut -d/ -f1 list | bloomctl test -c f)"
	exits 1 bloomctl test f 203.0.113.{1..254}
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

test_a_name_that_is_made_anew_meanwhile_is_still_loaded() {
	bloomctl replace f - <<<wanted
	bloomctl create big -n 1M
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
	bloomctl create live --key ip -n 100 -p 1e-6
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
