#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: planning filters, and mistakes in their definitions.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

test_sizes() {
	[[ $(bloomctl plan -n 10M) == "$(bloomctl plan -n 1e7 -p 1e-9)" ]]
	same 1100 "$(bloomctl plan -n 1.1k --json | jq .capacity)"
	same '[7,9728]' "$(bloomctl plan -n 1024 --bits-per-key 9.5 --hashes 7 --json | jq -c '[.hashes, .bits]')"
	same '["classic",1024]' "$(bloomctl plan --bits 1000 --hashes 3 --json | jq -c '[.layout, .bits]')"
	same true "$(bloomctl plan --kind bits -n 1M --window 1s --json | jq '.bytes == .bits * 3 / 8')"
	same true "$(bloomctl plan --kind bits -n 2G -p 1% --json | jq '.bits > 2e10')"
}

chosen() {
	bloomctl plan --json "$@" | jq -r '"\(.kind) \(.hash) \(.fp_rate * 1e9 | round)"'
}

test_the_kind_is_chosen_for_the_job() {
	same 'growing nh 1' "$(chosen)"
	same 'growing siphash 1000000' "$(chosen -n 1k -p 0.1% --hash siphash)"
	same 'bits jhash 1' "$(chosen -n 1k --kind bits)"
	same 'bits jhash 1' "$(chosen -n 1k --layout classic)"
	[[ $(chosen -n 1k --bits-per-key 8) == 'bits jhash '* ]]
	[[ $(chosen --bits 640 --hashes 3) == 'bits jhash '* ]]
	same 'slots nh 1' "$(chosen -n 1k --kind slots)"
	same 'slots nh 1' "$(chosen -n 1k --window 5m)"
	same 'slots nh 1000' "$(chosen -n 1k --window 5m -p 1e-6)"
	same 'bits jhash 1000' "$(chosen -n 1k --window 5m -p 1e-6 --key net)"
	same 'slots nh 1' "$(chosen -n 1k --window 1ms)"
	same 'slots nh 1' "$(chosen -n 1k --window 2d)"
	same 'slots nh 1' "$(chosen -n 1k --window 50us)"
	[[ $(chosen -n 1G --window 1h -p 0.1) == 'bits jhash '* ]]
	refused 'give 50us to 30d' bloomctl plan -n 1k --window 31d
	refused 'too large' bloomctl plan -n 1G --window 2d
	refused 'distinct keys with -n' bloomctl plan --window 2d
	refused 'with --key net, give 10ms to 24h' bloomctl plan -n 1k --window 2d --key net
}

test_nonsense_sizes() {
	local size

	for size in 0 -5 1e30 1e99999 99999999999999999999; do
		refused 'out of range' bloomctl create ./f -n "$size"
	done
	for size in nan inf '' 10m 0x10 1,000; do
		refused 'cannot read' bloomctl create ./f -n "$size"
	done
	for size in 0 1 -0.1 51% 1e-10; do
		refused 'from 1e-9 to 0.5' bloomctl create ./f -n 1 -p "$size"
	done
	refused 'not a whole number' bloomctl create ./f -n 1.5
	refused 'too large' bloomctl create ./f -n 60G
	refused '10ms to 24h' bloomctl create ./f --kind bits -n 1 --window 9ms
	refused 'like 10ms' bloomctl create ./f -n 1 --window 10
	same '' "$(ls -A)"
}

test_slots() {
	same '["slots","nh",true,true]' "$(bloomctl plan --kind slots -n 200k --window 1ms --json |
		jq -c '[.kind, .hash, .fp_rate == 1e-9, .bits_per_key <= 132 and .bytes * 8 == .bits]')"
	same true "$(bloomctl plan --kind slots -n 1M --json | jq '.predicted_fp_rate <= 1e-9')"
	bloomctl plan --kind slots -n 1 --window 1s -p 1e-9
	bloomctl plan --kind slots -n 1 -p 3.8e-9
	refused '50us to 30d' bloomctl plan --kind slots -n 1 --window 49us
	refused '50us to 30d' bloomctl plan --kind slots -n 1 --window 31d
	refused 'sized by -n alone' bloomctl plan --kind slots -n 1 --layout classic
	refused 'not one of bits, slots' bloomctl plan --kind cuckoo -n 1
}

test_a_capture_is_sent_to_the_right_tool() {
	bloomctl create ./f --kind bits -n 1
	printf '\xd4\xc3\xb2\xa1\2\0\4\0' >pcap
	printf '\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a' >pcapng
	refused bloom-pcap bloomctl uniq -n 9 <pcap
	refused bloom-pcap bloomctl add -z ./f <pcapng
}

test_usage_errors() {
	refused 'distinct keys with -n' bloomctl create ./f --kind bits
	refused 'distinct keys with -n' bloomctl create ./f --window 1s
	refused 'give only one' bloomctl create ./f -n 1 -p 0.1 --bits-per-key 8
	refused '--bits needs --hashes' bloomctl create ./f --bits 64
	refused '--refresh needs --window' bloomctl create ./f -n 1 --refresh
	refused 'not one of text, hex' bloomctl create ./f -n 1 --key float
	refused 'payload:OFFSET:LENGTH' bloomctl create ./f -n 1 --key payload:4
	refused 'hex digits' bloomctl create ./f -n 1 --seed xyz
	refused "no option '--json'" bloomctl add ./f --json
	refused 'needs a value' bloomctl create ./f -n
	refused 'too few arguments' bloomctl swap f
	refused "no command 'x'" bloomctl x
	[[ $(bloomctl uniq --help) == *'lost line'*1e-9* ]]
}

test_create_replaces_a_filter_but_no_other_file() {
	bloomctl create --replace ./f --window 1h -n 1k
	bloomctl add ./f 1
	refused '-p' bloomctl create --replace ./f -p 2
	bloomctl test ./f 1
	bloomctl create --replace ./f --key u32
	same 'u32 0 growing' "$(field ./f key) $(field ./f window_ns) $(field ./f kind)"
	exits 1 bloomctl test ./f 1
	echo precious >text
	refused 'not a filter' bloomctl create --replace ./text
	same precious "$(<text)"
	bloomctl create ./p --key packet -n 1k --window 1s
	refused 'create --replace' bloomctl replace ./p --window 2s /dev/null
}

run_tests "$@"
