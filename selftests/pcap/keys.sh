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

	for link in 105:0102030405 9:c0210901 9:ff03c02109010004 113:00010001000602000000000200000806aa \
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
	same '03 03 50' "$({ od -An -tx1 -j 8 -N 1 f; od -An -tx1 -j 60 -N 2 f; } | xargs)"
	bloomctl create ./g --like ./f
	bloomctl merge ./g ./f
	cmp f g
	create ./other --ignore ip.addr,tcp.options,ip.id
	refused 'differ in --ignore (ip.id,tcp.seq)' bloomctl merge ./other ./f
	create ./plain
	same '[] 1' "$(bloomctl info ./plain --json | jq -c .ignore) $(od -An -tu1 -j 8 -N 1 plain | xargs)"
}

test_equal_sets_of_fields_are_one_definition() {
	local nat=ip.addr,ipv6.addr,tcp.port,udp.port,sctp.port,icmp.ident

	create ./a --across-nat
	create ./b --ignore $nat
	create ./c --across-nat --ignore udp.srcport
	cmp a b
	cmp a c
	same '1 12' "$({ od -An -tu1 -j 8 -N 1 a; od -An -tu1 -j 55 -N 1 a; } | xargs)"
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
