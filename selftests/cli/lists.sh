#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: prefixes and ranges, and replacing a list.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/filters.sh
. "$top/selftests/filters.sh"

without_guest

test_net_holds_any_prefix_or_range() {
	local inside=(16.0.0.0 31.255.255.255 192.0.2.7 198.51.100.250 198.51.102.3 2001:db8:: 2001:dbf:ffff::1)

	bloomctl create ./f --key net -n 1k -p 1e-9
	printf '16.0.0.0/4 ; wide\n192.0.2.7\n198.51.100.250 - 198.51.102.3\n2001:db8::/29\n::/8\n' | bloomctl add ./f
	same "${inside[*]}" "$(held ./f "${inside[@]}")"
	same 7 "$(bloomctl test -vc ./f 15.255.255.255 32.0.0.0 192.0.2.6 198.51.100.249 198.51.102.4 2001:db7:ffff:: 2001:dc0::)"
	refused 'give single addresses' bloomctl test ./f 16.0.0.0/8
	refused 'ends before it starts' bloomctl add ./f 10.0.0.2-10.0.0.1
	refused 'needs --kind bits or growing' bloomctl create ./g --key net --kind slots -n 1
}

test_ip_takes_small_ranges() {
	bloomctl create ./f --key ip -n 1k -p 1e-9
	printf '192.0.2.1 - 192.0.2.3\n192.0.2.5-192.0.2.6\n' | bloomctl add ./f
	bloomctl add ./f --field 1 <<<$'192.0.2.8 - 192.0.2.9 office\n192.0.2.11 - - [log]'
	same "$(echo 192.0.2.{1,2,3,5,6,8,9,11})" "$(held ./f 192.0.2.{0..12})"
	refused 'wider than 65536*--key net' bloomctl add ./f 10.0.0.0-10.1.0.0
}

test_a_thousand_prefixes_are_small() {
	awk 'BEGIN { for (i = 0; i < 1000; i++) print 11 + i % 100 "." int(i / 100) * 16 ".0.0/" 12 + i % 13 }' >list
	[[ $(bloomctl replace ./f --key net -p 1e-6 list) == './f: '*' keys from 1000 lines, in '*' KiB' ]]
	same 1000 "$(cut -d/ -f1 list | bloomctl test -c ./f)"
	exits 1 bloomctl test ./f 203.0.113.{1..254}
}

test_entries_that_are_too_wide_are_refused() {
	local entry

	bloomctl replace ./f --key net - <<<192.0.2.1
	for entry in 0.0.0.0/0 64.0.0.0/2 1.0.0.0-64.255.255.255 ::ffff:0.0.0.0/97 ::/0 2000::/3 \
		1::-4000:: 198.51.100.0/7 203.0.113.0/3 2001:db8::/4 2001:db8::1/12 name:0.0.0.0-255.255.255.255 \
		'000.000.000.000 - 255.255.255.255 , 000 , all'; do
		refused 'line 2*nothing was changed' bloomctl replace ./f - <<<$'192.0.2.2\n'"$entry"
		refused 'line 1*0 keys were added' bloomctl add ./f <<<"$entry"
	done
	refused 'line 3*quarter of IPv4*--force' bloomctl replace ./f --skip-bad - <<<$'::1\n::2\n0.0.0.0/1'
	refused 'line 2*host bits*--force' bloomctl replace ./f --field 2 - <<<$'a,::1\nb,203.0.113.0/3'
	same 192.0.2.1 "$(held ./f 192.0.2.{1,2} 203.0.113.1 64.0.0.1 2001:db8::1)"
	bloomctl replace ./f --force - <<<0.0.0.0/0
	bloomctl add ./f --force 2000::/3
	same '8.8.8.8 2001:db8::1' "$(held ./f 8.8.8.8 2001:db8::1 fe80::1)"
}

test_bogon_lists_load() {
	printf '%s\n' 0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 224.0.0.0/3 240.0.0.0/4 10.1.2.3/8 \
		::/3 ::/8 ::ffff:0:0/96 2001:db8::/32 3000::/4 4000::/2 8000::/1 fc00::/7 >bogons
	bloomctl replace ./f --key net bogons
	same '239.1.1.1 ::1 fe80::1' "$(held ./f 8.8.8.8 223.1.1.1 239.1.1.1 ::1 fe80::1 2a00::1)"
}

test_a_list_that_collapses_is_refused() {
	seq 2000 | bloomctl replace ./f -
	refused "1 key, but './f' holds about*--force" bloomctl replace ./f --allow-empty - <<<'Try again later'
	refused 'has 150 keys' bloomctl replace ./f <(seq 150)
	same 2000 "$(seq 2000 | bloomctl test -c ./f)"
	seq 300 | bloomctl replace ./f -
	bloomctl replace ./f --force - <<<one
	same one "$(held ./f one 1)"

	# The count of a filter that is full of ones means nothing.
	bloomctl create ./full --kind bits -n 100 -p 0.01
	seq 20000 | bloomctl add ./full 2>/dev/null
	seq 100 | bloomctl replace ./full -
}

test_one_failed_download_among_several_is_refused() {
	echo 192.0.2.1 >first
	echo 192.0.2.2 >second
	bloomctl replace ./f --key net first second
	: >second
	refused "'second' is empty*nothing was changed*--allow-empty" bloomctl replace ./f first second
	refused 'standard input is empty' bloomctl replace ./f - first <<<$' \r'
	same '192.0.2.1 192.0.2.2' "$(held ./f 192.0.2.{1,2})"
	bloomctl replace ./f --allow-empty first second
	same 192.0.2.1 "$(held ./f 192.0.2.{1,2})"
	echo '; This list has no entries today.' >second
	says "'second' has no keys" 0 bloomctl replace ./f first second
}

# addresses COUNT: no two in one /24.
addresses() {
	awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) print "198." int(i / 256) "." i % 256 ".1" }'
}

test_wide_prefixes_and_exceptions_do_not_hide_a_cut() {
	{ echo 172.16.0.0/17; addresses 1000; } >list
	bloomctl replace ./wide --key net list
	refused 'holds about*--force' bloomctl replace ./wide <(head -n 3 list)

	echo 10.1.2.3 >ours
	{ echo 10.0.0.0/8; addresses 500; } >list
	bloomctl replace ./split --key net --except ours list
	refused 'holds about' bloomctl replace ./split --except ours <(head -n 3 list)
	bloomctl replace ./split --except ours list

	addresses 1000 >list
	awk 'NR % 20 != 1' list >ours
	bloomctl replace ./few --key ip --except ours list
	refused 'holds about' bloomctl replace ./few --except ours <(head -n 40 list)
	bloomctl replace ./few --except ours list
}

test_a_good_list_with_far_fewer_keys_loads() {
	bloomctl replace ./joined --key net - <<<$'172.16.0.0/17\n172.16.128.0/17'
	bloomctl replace ./joined - <<<172.16.0.0/16

	addresses 1000 >list
	echo 198.0.10.0-198.255.255.255 >ours
	bloomctl replace ./excepted --key ip list
	bloomctl replace ./excepted --except ours list
	same 10 "$(bloomctl test -c ./excepted -i list)"

	printf '172.%s.0.0/17\n' 16 17 18 >list
	bloomctl replace ./edited --key net list
	bloomctl replace ./edited <(head -n 2 list)
	bloomctl replace ./addresses --key ip list
	bloomctl replace ./addresses list
}

test_a_list_loads_again_without_its_exceptions() {
	local ours

	printf '10.0.0.0/8\n2001:db8::/32\n' >list
	printf '10.1.2.3\n2001:db8:1::1\n' >hosts
	echo 2001:db8:0:ffe0::7-2001:db8:7:1:ff:ff::9 >range
	seq -f '10.%g.7.7' 0 255 >everywhere
	for ours in hosts range everywhere; do
		bloomctl replace "./$ours.bloom" --key net --except $ours list
		bloomctl replace "./$ours.bloom" list
	done
	same 2 "$(bloomctl test -c ./hosts.bloom -i hosts)"

	addresses 1000 >>list
	bloomctl replace ./f --key net --except hosts list
	refused 'holds about' bloomctl replace ./f <(head -n 4 list)
}

test_ranges_that_expand_too_far_are_refused() {
	# Each range needs about 500 prefixes for each of its last 12 bytes.
	awk 'BEGIN { for (i = 0; i < 3000; i++) printf "2001:%x::1-2001:%x:ffff:ffff:ffff:ffff:ffff:fffe\n", i, i }' >ranges
	refused 'past 16777216 prefixes*nothing was changed*--force' bloomctl replace ./f --key net ranges
	refused 'addresses*--key net*--force' bloomctl replace ./f --key ip <(seq -f '10.%g.0.0/16' 0 255; echo 11.0.0.0/16)
	[[ ! -e f ]]
	bloomctl replace ./f --key net <(head -n 10 ranges)
	bloomctl create ./g --key ip
	refused "'10.0.0.0/16' takes*16777216 keys were added*--force" bloomctl add ./g -i <(yes 10.0.0.0/16 | head -n 257)
}

test_an_error_message_does_not_replace_a_short_list() {
	local page

	printf '%s.example\n' a b c >list
	bloomctl replace ./f list
	for page in '404: Not Found' Forbidden $'{\n"message":"limit"\n}' $'<?xml?>\n<Code>Denied</Code>'; do
		refused 'error message*--force' bloomctl replace ./f - <<<"$page"
	done
	same 3 "$(bloomctl test -c ./f -i list)"
	bloomctl replace ./f - <<<d.example
	bloomctl replace ./f - <<<$'d.example\nAda Lovelace'
	bloomctl replace ./f --force - <<<'Alan Turing'
	bloomctl replace ./f <(seq -f 'line %g' 100)
}

test_an_error_message_is_found_among_several_files() {
	seq -f 'a%g.example' 100 >first
	seq -f 'b%g.example' 100 >second
	echo 'Ada Lovelace' >own
	bloomctl replace ./f first second own
	echo '404: Not Found' >failed
	refused "'failed' looks like an error message" bloomctl replace ./f first failed own
	refused "'failed' looks like an error message" bloomctl replace ./f failed second
	same 100 "$(bloomctl test -c ./f -i second)"
	bloomctl replace ./f first own second
}

test_except_subtracts() {
	local key

	printf '192.0.2.0 # ours\n192.0.2.8/30\n192.0.2.9-192.0.2.13\n2001:db8::2\n' >ours
	printf '::ffff:192.0.2.15\n::/8\n' >others
	for key in ip net; do
		says 'out of 3 lines' 0 bloomctl replace ./$key --key $key --except ours --except others - \
			<<<$'192.0.2.0/28\n192.0.2.10\n2001:db8::/126\n198.51.100.1'
		same "$(echo 192.0.2.{1..7} 192.0.2.14 2001:db8::{1,3})" \
			"$(held ./$key 192.0.2.{0..16} 2001:db8::{1..4})"
	done
	# Cutting an IPv4 address out of ::/8 must not leave the rest of IPv4 in.
	bloomctl add ./net --except ours ::/8 192.0.2.13 192.0.2.99
	same '::1 192.0.2.99' "$(held ./net ::1 8.8.8.8 192.0.2.13 192.0.2.99)"

	echo 192.0.2 >bad
	refused "'bad', line 1" bloomctl replace ./net --skip-bad --except bad - <<<192.0.2.1
	refused '--except took out every address*--allow-empty' bloomctl replace ./net --except ours - <<<192.0.2.8
	refused "cannot open 'none'" bloomctl add ./net --except none 192.0.2.200
	refused 'standard input' bloomctl add ./net --except -
	refused '--key ip or net' bloomctl replace ./words --except ours - <<<a
	says "'/dev/null' has no keys" 0 bloomctl add ./net --except /dev/null 192.0.2.1
}

test_skip_bad() {
	printf '192.0.2.1\n192.0.2.300\n192.0.2.2\nn/a\n192.0.2.3\n' >list
	refused 'line 2*--skip-bad' bloomctl replace ./f --key ip list
	says "skipped 2 bad lines; the first is 'list', line 2: '192.0.2.300'" 0 \
		bloomctl replace ./f --key ip --skip-bad list
	refused '2 of the 3 lines*nothing was changed' bloomctl replace ./f --skip-bad list - <<<$'a\n192.0.2.4\nb'
	refused 'wider than 65536' bloomctl replace ./f --skip-bad - <<<$'::1\n::2\n10.0.0.0/8'
	same "$(echo 192.0.2.{1..3})" "$(held ./f 192.0.2.{0..4})"
	says 'skipped 1 bad line;' 0 bloomctl add ./f --skip-bad <<<$'x\n192.0.2.5\n192.0.2.6'
	refused '1 of the 1' bloomctl add ./f --skip-bad <<<x
	same 2 "$(bloomctl test -c ./f 192.0.2.{5,6})"
}

test_formats_of_file_sharing_programs() {
	cat >list <<-'END'
	# A name:203.0.113.1-203.0.113.1
	Acme, Ltd #2; "east": http://x:192.0.2.1-192.0.2.2
	b:192.0.2.3-192.0.2.3 # was:203.0.113.2-203.0.113.2
	192.000.002.010 - 192.000.002.011 , 127 , One, two: three
	192.0.2.12-192.0.2.12,0
	203.000.113.000 - 203.000.113.255 , 128 , Friends
	END
	says 'skipped 1 line whose level' 0 bloomctl replace ./f --key net list
	same "$(echo 192.0.2.{1,2,3,10,11,12})" "$(held ./f 192.0.2.{0..13} 203.0.113.{1,2})"
	refused 'line 1' bloomctl add ./f <<<a:192.0.2.9-192.0.2.8
	refused 'line 1' bloomctl add ./f <<<a:192.0.2.9-192.0.2
	refused 'line 1' bloomctl add ./f <<<2001:db8::192.0.2.8-192.0.2.9
	refused 'line 1' bloomctl add ./f <<<'192.0.2.8 - 192.0.2.9 , 256 , x'
	refused 'leading zero' bloomctl add ./f 192.0.2.010
}

test_later_adds_cannot_ruin_a_replaced_list() {
	local name

	bloomctl create ./old --kind bits --key ip -n 10 -p 1e-7 --hash siphash
	for name in old new; do
		bloomctl replace ./$name --key ip - <<<192.0.2.1
		bloomctl add ./$name 10.0.0.0/18
		exits 1 bloomctl test ./$name 203.0.113.{1..254}
	done
	same '["growing",true,"siphash"]' "$(bloomctl info ./old --json | jq -c '[.kind, .fp_rate == 1e-7, .hash]')"
	same '["growing",true,"nh"]' "$(bloomctl info ./new --json | jq -c '[.kind, .fp_rate == 1e-9, .hash]')"
	bloomctl replace ./new --force --layout classic - <<<192.0.2.1
	same bits "$(field ./new kind)"
}

run_tests "$@"
