#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Which frames bloom-pcap takes for copies, and how a filter keeps the fields that it ignores.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"
# shellcheck source=selftests/pcap/frames.sh
. "$top/selftests/pcap/frames.sh"

without_guest

# numbers_in FILE: those of its frames, which capture_of gives them for times.
numbers_in() {
	tcpdump -Z "$(id -un)" -qntt -r "$1" 2>/dev/null | awk -F '[. ]' '/^0\./ { print $2 + 0 }' | xargs
}

test_each_kind_of_frame() {
	judged_frames >frames
	capture_of in.pcap <frames
	says ' 0 unkeyed' 0 bloom-pcap dedup --inner --ignore tcp.options in.pcap -w out.pcap
	same "$(grep -n ^new frames | cut -d : -f 1 | xargs)" "$(numbers_in out.pcap)"
}

test_other_link_types_are_compared_whole() {
	local link frame

	for link in 105:0102030405 9:c0210901 9:ff03c02109010004 113:0001011800000000000000000000000caa \
		239:0200000105000100; do
		frame=${link#*:}
		{
			pcap_header "${link%:*}"
			pcap_packet 1 "$frame"
			pcap_packet 2 "${frame%??}77"
			pcap_packet 3 "77${frame#??}"
			pcap_packet 4 "$frame"
		} | binary in.pcap
		says '3 written, 1 dropped' 0 bloom-pcap dedup in.pcap -w out
	done
	{ section; interface 147; interface 148; packet 0 1 aabb; packet 1 2 aabb; } | binary in.pcapng
	says '2 written' 0 bloom-pcap dedup in.pcapng -w out
}

# expect_verdicts LINK-TYPE: each line of standard input is "new" or "copy", and a frame.
expect_verdicts() {
	cat >frames
	capture_of in.pcap "$1" <frames
	grep -n ^new frames | tr : ' ' | while read -r time _ frame; do
		pcap_packet "$time" "$frame"
	done | cat <(pcap_header "$1") - | binary wanted
	says ' 0 unkeyed' 0 bloom-pcap dedup in.pcap -w out.pcap
	cmp wanted out.pcap
}

# The directions are 0 for this host, 1 for all, 3 for another and 4 for outgoing. Device type 0118 is CAN.
test_the_direction_of_a_cooked_frame_does_not_count() {
	local one=020000000001 two=020000000002

	expect_verdicts 113 <<-EOF
		new 000100010006${one}00000806aabb
		copy 000400010006${one}00000806aabb
		copy 000300010006${one}5f310806aabb
		new 000400010006${two}00000806aabb
		new 000400010006${one}00000806aabc
		new 000400010006${one}000088ccaabb
		new 0001011800000000000000000000000caabb
		new 0004011800000000000000000000000caabb
		new 000100010006${one}
		new 000400010006${one}
	EOF
	expect_verdicts 276 <<-EOF
		new 080600000000000200010106${one}0000aabb
		copy 080600000000000200010406${one}0000aabb
		copy 080600000000000300010406${one}5f31aabb
		new 080600000000000200010406${two}0000aabb
		new 080600000000000200010406${one}0000aabc
		new 88cc00000000000200010406${one}0000aabb
		new 000c000000000002011801000000000000000000aabb
		new 000c000000000003011801000000000000000000aabb
	EOF
}

test_radiotap_headers_do_not_count_where_frames_are_numbered() {
	local addresses=020000000001020000000002020000000001 data retry beacon ack=d4000000020000000002 block_ack
	# A signal strength alone; flags alone; and a second word, padding, a time and then flags.
	local near=0000090020000000d8 far=0000090020000000b0 flags=0000090002000000
	local timed=000019000300008000000000000000001122334455667788

	data=08010000${addresses}1000aabbccddeeff retry=08090000${addresses}1000aabbccddeeff
	beacon=80000000${addresses}1000aabb block_ack=94000000${addresses}0000ffffffff
	expect_verdicts 127 <<-EOF
		new $near$data
		copy $far$data
		copy 0000080000000000$data
		copy ${flags}10${data}01020304
		copy ${timed}10${data}01020304
		copy ${timed}00$data
		new ${flags}00${data}01020304
		new ${flags}50${data}01020305
		new $near${data/1000aa/2000aa}
		new $near${data%ff}fe
		new $near$beacon
		copy $far$beacon
		new $near$retry
		new $far$retry
		new $near$ack
		new $far$ack
		copy $far$ack
		new $near$block_ack
		new $far$block_ack
		new 0100090020000000d8$data
		new 0000ff0020000000d8$data
		new 0000080000000080$data
		new 0000080002000000$data
		new 00000400$data
		new 0000
	EOF
}

test_a_cut_frame_that_is_not_ip_is_kept() {
	printf '02000000000102000000000288cc%060d\n' 1 2 | capture_of whole.pcap
	editcap -s 30 whole.pcap cut.pcap
	says '2 written, 0 dropped as copies, 2 unkeyed' 0 bloom-pcap dedup cut.pcap -w out
}

test_fragmented_tunnels_are_counted() {
	local vxlan

	vxlan=0800000000000100$ETHERNET$(udp 1)
	printf "${ETHERNET%0800}%s\n" "$(in_udp 4789 1 "$vxlan" 2000)" "$(in_udp 4789 1 "$vxlan" 0009)" \
		"$(in_udp 4789 2 "$vxlan" 2000)" "$(in_udp 53 3 "$vxlan" 2000)" "$(in_udp 4789 4 "$vxlan")" |
		capture_of in.pcap
	says ' 2 tunnel packets are fragmented*5 written' 0 bloom-pcap dedup --inner in.pcap -w out
	same '[1,2]' "$(bloom-pcap study --json in.pcap | jq -c '[.tunnelled, .fragmented_tunnels]')"
}

# create FILE OPTION...
create() {
	bloomctl create "$1" --kind bits -n 100 --seed 1 --key packet "${@:2}"
}

test_ignored_fields_are_saved_with_the_filter() {
	create ./f --ignore tcp.options,ip.dst --ignore 'ip.src, tcp.seq'
	same '["ip.addr","tcp.seq","tcp.options"]' "$(bloomctl info ./f --json | jq -c .ignore)"
	bloomctl info ./f | grep -x 'ignore  *ip.addr,tcp.seq,tcp.options'
	bloomctl save ./f saved
	same '03 03 50' "$({ od -An -tx1 -j 8 -N 1 saved; od -An -tx1 -j 60 -N 2 saved; } | xargs)"
	bloomctl create ./g --like ./f
	bloomctl merge ./g ./f
	cmp f g
	create ./other --ignore ip.addr,tcp.options,ip.id
	refused 'differ in --ignore (ip.id,tcp.seq)' bloomctl merge ./other ./f
	create ./plain
	bloomctl save ./plain saved
	same '[] 1' "$(bloomctl info ./plain --json | jq -c .ignore) $(od -An -tu1 -j 8 -N 1 saved | xargs)"
}

test_equal_sets_of_fields_are_one_definition() {
	local nat=ip.addr,ipv6.addr,tcp.port,udp.port,sctp.port,icmp.ident

	create ./a --across-nat
	create ./b --ignore $nat
	create ./c --across-nat --ignore udp.srcport
	cmp a b
	cmp a c
	bloomctl save ./a saved
	same '1 12' "$({ od -An -tu1 -j 8 -N 1 saved; od -An -tu1 -j 55 -N 1 saved; } | xargs)"
	create ./d --inner --across-nat --ignore ip.id
	create ./e --inner --ignore ip.id,$nat
	cmp d e
}

test_bad_fields_are_named() {
	refused "'tcp.flags' is not one of*tcp.options" create ./f --ignore ip.id,tcp.flags
	refused "'' is not one of" create ./f --ignore ''
	refused '--ignore needs --key packet' create ./f --key flow --ignore ip.id
}

# Unlike a guest's, this /tmp outlives the tests.
if (($# == 0)); then
	TMPDIR=$(mktemp -d)
	export TMPDIR
	trap 'rm -rf "$TMPDIR"' EXIT
fi
run_tests "$@"
