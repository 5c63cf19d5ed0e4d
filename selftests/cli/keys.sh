#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: add, test and uniq, and how they read keys.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

create() {
	bloomctl create "$1" --kind bits -n 200k -p 1e-9 --seed 1 --key "$2"
}

# add FILTER FORMAT [OPTION...]
add() {
	# shellcheck disable=SC2059
	printf -- "$2" | bloomctl add "$1" "${@:3}"
}

body_of() {
	bloomctl save "$1" - | tail -c +97 | head -c -4
}

# holds FILTER HEX...: it has exactly the keys with these bytes.
holds() {
	bloomctl create ./bytes --kind bits -n 200k -p 1e-9 --seed 1 --key hex
	bloomctl add ./bytes "${@:2}"
	cmp <(body_of "$1") <(body_of ./bytes)
	rm bytes
}

test_test_is_like_grep() {
	create ./f text
	bloomctl add ./f a 'b c'
	same $'a\nb c' "$(bloomctl test ./f a x 'b c')"
	same x "$(printf 'a\nx\n' | bloomctl test -v ./f)"
	same 2 "$(bloomctl test -c ./f a a x)"
	same 0 "$(exits 1 bloomctl test -c ./f x)"
	exits 1 bloomctl test -v ./f a
	same '' "$(bloomctl test -q ./f < <(yes a))"
	touch list
	says "warning: 'list' names a file" 0 bloomctl add ./f list
}

test_uniq_agrees_with_awk() {
	{ seq 30000; seq 10000 3 50000; } >lines
	awk '!seen[$0]++' lines >expected
	bloomctl uniq -n 50k -p 1e-9 <lines | cmp - expected
	create ./f text
	same $'a\nb' "$(printf 'a\nb\na\n' | bloomctl uniq ./f)"
	same c "$(printf 'b\nc\n' | bloomctl uniq ./f)"
	refused 'made with another -n' bloomctl uniq ./f -n 1
}

# With a fixed seed, a filter that is far too small takes the same lines for repeats as any with its hash.
test_uniq_hashes_bits_with_jhash_unless_told() {
	local hash tiny=(--bits 512 --hashes 2 --seed 1)

	for hash in nh jhash; do
		bloomctl create ./$hash "${tiny[@]}" --hash $hash
		seq 170 | bloomctl uniq -d ./$hash >$hash.out
	done
	exits 1 cmp -s nh.out jhash.out
	seq 170 | bloomctl uniq -d "${tiny[@]}" | cmp - jhash.out
	seq 170 | bloomctl uniq -d "${tiny[@]}" --hash nh | cmp - nh.out
}

test_text_as_editors_save_it() {
	create ./f text
	add ./f '\xef\xbb\xbfa\r\n\r\n\nb \r\n#c'
	holds ./f 61 6220 2363
	same $'\xef\xbb\xbfa\r\nb\n\nc' "$(printf '\xef\xbb\xbfa\r\nb\na\n\nb\nc' | bloomctl uniq -n 9)"
	printf 'a\r\n\0\0a\r\n\0a' | bloomctl uniq -z -n 9 | cmp - <(printf 'a\r\n\0\0a\0')
}

test_bad_text_is_refused_not_cut() {
	create ./f text
	refused 'line 1*UTF-16' add ./f '\xff\xfea\0\n\0'
	refused 'line 1*CR alone' add ./f 'a\rb\rc\r'
	refused 'line 3*too long*256 MiB*2 keys were added' bloomctl add ./f < <(printf 'a\nb\n'; cat /dev/zero)
	holds ./f 61 62
	refused 'Is a directory' bloomctl add ./f </
}

test_numbers_and_hex() {
	create ./narrow u32
	add ./narrow ' 1 \n# two\n0x102 ; hex\n\n010\n4294967295'
	holds ./narrow 01000000 02010000 0a000000 ffffffff
	refused 'line 1*4294967296*not a whole number' add ./narrow 4294967296
	create ./wide u64
	add ./wide 258
	holds ./wide 0201000000000000
	refused 'not a whole number' add ./wide -1
	refused 'not a whole number' add ./wide 18446744073709551616
	create ./bytes2 hex
	add ./bytes2 '0xAB01\nab:02\n'
	same 2 "$(bloomctl test -c ./bytes2 ab01 AB02 ab)"
	refused 'not hex' add ./bytes2 abc
}

test_every_spelling_of_an_address() {
	create ./f ip
	add ./f '192.0.2.1\n::ffff:192.0.2.1\n::FFFF:c000:201\n192.0.2.1/32\n2001:DB8:0::0001\n[2001:db8::1]'
	holds ./f 00000000000000000000ffffc0000201 20010db8000000000000000000000001
	same ' 192.0.2.1 # note' "$(bloomctl test ./f ' 192.0.2.1 # note')"
	refused 'leading zero' add ./f 192.0.2.010
	refused 'leading zero' add ./f ::ffff:192.0.02.1
	refused 'line 2*not an IP address*1 key was added' add ./f '192.0.2.1\n192.0.2\n'
}

test_prefixes() {
	create ./f ip
	add ./f '10.1.0.0/16 ; SBL1\n10.2.0.9/30\n2001:db8::/120\n'
	same 6 "$(bloomctl test -c ./f 10.1.0.0 10.1.255.255 10.2.0.8 10.2.0.11 2001:db8:: 2001:db8::ff)"
	exits 1 bloomctl test ./f 10.0.255.255 10.2.0.7 10.2.0.12 2001:db8::100
	refused 'wider than 65536*--key net' add ./f 10.0.0.0/15
	refused 'wider than 65536*--key net' add ./f 2001:db8::/64
	refused 'prefix length' add ./f 10.0.0.0/33
	refused 'only add, remove and replace expand' bloomctl test ./f 10.1.0.0/24
}

test_why_names_the_prefixes_that_matched() {
	local option

	bloomctl create ./f --key net
	bloomctl add ./f 10.0.0.0/8 10.1.2.3 192.0.16.0/20 8000::/1 2001:db8::/32 2001:db8::1 --force
	same $'10.1.2.3\t10.1.2.3/32 10.0.0.0/8\n192.0.31.7\t192.0.31.0/24' \
		"$(bloomctl test --why ./f 10.1.2.3 192.0.32.0 192.0.31.7)"
	same $'fe80::1\tfe00::/8\n2001:DB8::1\t2001:db8::1/128 2001:db8::/32\n::ffff:10.0.0.1\t10.0.0.0/8' \
		"$(bloomctl test --why ./f fe80::1 2001:DB8::1 2001:db9:: ::ffff:10.0.0.1)"
	same $'10.0.0.1\t10.0.0.0/8|' "$(printf '10.0.0.1\0' | bloomctl test --why -z ./f | tr '\0' '|')"
	# These take many batches.
	printf '%s\n' {10,11}.2.{0..39}.{0..255} >addresses
	cmp <(printf '%s\t10.0.0.0/8\n' 10.2.{0..39}.{0..255}) <(bloomctl test --why ./f -i addresses)
	exits 1 bloomctl test --why ./f 11.0.0.1
	exits 1 bloomctl test --why ./f </dev/null
	refused 'cannot write' bloomctl test --why ./f 10.0.0.1 >/dev/full
	for option in -v -c -q --answers; do
		refused 'takes no -v' bloomctl test --why $option ./f 10.0.0.1
	done
	create ./g ip
	refused 'needs key type net*has ip' bloomctl test --why ./g 10.0.0.1
}

test_columns() {
	create ./f ip
	refused 'line 1*extra columns*--field' add ./f '192.0.2.1\t7\n'
	add ./f 'a  192.0.2.1 x\n"b, #c", "192.0.2.2"\n,,\nd e,192.0.2.3,\n,192.0.2.4\nf\t192.0.2.5\tg, h\n' --field 2
	add ./f '192.0.2.6 spam, scans\n' --field 1
	same 6 "$(bloomctl test -c ./f 192.0.2.{1..7})"
	refused 'line 1*check --field' add ./f 'a,192.0.2.1\n' --field 3
	same $'1 a\n3 b' "$(printf '1 a\n2 a\n3 b\n' | bloomctl uniq -n 9 --field 2)"
}

test_flows() {
	local one=00000000000000000000ffffc0000201 two=00000000000000000000ffffc0000202

	create ./f flow
	add ./f 'tcp 192.0.2.2 80 192.0.2.1 1\nicmp,192.0.2.1,0,192.0.2.2,0\n'
	holds ./f "$two${one}0050000106000000" "$one${two}0000000001000000"
	create ./b biflow
	add ./b 'TCP 192.0.2.2 80 192.0.2.1 1\n6 192.0.2.1 1 192.0.2.2 80\n'
	holds ./b "$one${two}0001005006000000"
	refused 'PROTOCOL ADDRESS PORT' add ./f 'tcp 192.0.2.1 1\n'
	refused 'not a port' add ./f 'udp ::1 65536 ::1 1\n'
	refused 'no ports' add ./f 'icmp ::1 8 ::1 0\n'
	create ./p packet
	refused 'whole packets' add ./p 00
}

test_remove() {
	bloomctl create ./f --kind slots --key ip -n 1k
	bloomctl add ./f 192.0.2.0/29
	same '' "$(bloomctl remove ./f 192.0.2.1 192.0.2.99)"
	exits 1 bloomctl remove ./f 192.0.2.1
	exits 1 bloomctl remove ./f </dev/null
	printf '# unbanned\r\nx,192.0.2.4/30\r\n' | bloomctl remove ./f --field 2
	same $'192.0.2.0\n192.0.2.2\n192.0.2.3' "$(bloomctl test ./f 192.0.2.{0..9})"
	refused 'line 2*1 key was removed' bloomctl remove ./f < <(printf '192.0.2.0\nx\n192.0.2.2\n')
	same 2 "$(field ./f estimated_keys)"

	create ./bits text
	refused '--kind slots' bloomctl remove ./bits a
	refused '--kind slots' bloomctl remove ./bits </dev/null
	exits 1 bloomctl test ./bits a
}

test_slots_that_are_full_lose_nothing_in_silence() {
	local held

	bloomctl create ./f --kind slots -n 100 -p 3.8e-9
	seq 1000 >lines
	refused 'is full*a rerun repeats' bloomctl uniq ./f <lines >printed
	held=$(field ./f estimated_keys)
	# Lines are printed before they are recorded, so the last few found no room.
	seq "$held" | cmp - <(head -n "$held" printed)
	seq "$(wc -l <printed)" | cmp - printed
	refused "no room for '$((held + 1))' ($held keys" bloomctl add ./f <lines
	says 'duplicates may pass; raise -n' 2 bloomctl uniq --kind slots -n 100 --window 1h <lines >printed
	cmp lines printed
}

test_output_comes_when_input_pauses() {
	local line

	coproc UNIQ { bloomctl uniq -n 9 --window 1h; }
	printf 'a\nb' >&"${UNIQ[1]}"
	read -rt 60 line <&"${UNIQ[0]}"
	same a "$line"
	printf 'c\na\n' >&"${UNIQ[1]}"
	read -rt 60 line <&"${UNIQ[0]}"
	same bc "$line"
}

test_a_write_error_fails() {
	refused 'No space left' bloomctl uniq -n 9 <<<a >/dev/full
	refused 'No space left' bloomctl plan -n 9 >/dev/full
}

test_passing_the_capacity_warns_once() {
	same '' "$(seq 1000 | bloomctl uniq --kind bits -n 1000 2>&1 >/dev/null)"
	bloomctl create ./small --kind bits -n 1000
	same 1 "$(seq 50000 | bloomctl add ./small 2>&1 | grep -c 'over the capacity')"
	bloomctl create ./f --kind bits -n 1000 -p 0.001 --seed 1
	same '' "$(seq 700 | bloomctl add ./f 2>&1)"
	says 'over the capacity' 0 bloomctl add ./f < <(seq 701 1400)
	says 'duplicates may pass' 2 bloomctl uniq -n 100 --window 1h < <(seq 1000) >/dev/null
}

test_no_warning_while_the_rate_holds() {
	bloomctl create ./f --kind bits --key net -n 1 -p 1e-6 --seed 1
	same '' "$(bloomctl add ./f 192.0.2.0/24 198.51.100.0/24 2>&1)"
	same true "$(bloomctl info ./f --json | jq '.estimated_fp_rate < 1e-6')"
	says 'over the capacity' 0 bloomctl add ./f 10.0.0.0/17
}

test_memory_does_not_grow_with_the_input() {
	bloomctl create ./f --kind bits -n 1k
	same 400000 "$(ulimit -v 8000; bloomctl test -vc ./f < <(seq -f %040.0f 400000))"
}

test_progress_shows_on_a_terminal() {
	bloomctl create ./f --kind bits -n 1k
	script -qfec 'timeout 120 sh -c "until grep -q keys shown; do echo a; done" | bloomctl add ./f' \
		/dev/null >shown
	grep '[0-9] keys' shown
}

run_tests "$@"
