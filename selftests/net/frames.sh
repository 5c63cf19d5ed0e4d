#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# XDP and tc must take the same frames for copies as bloom-pcap does.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"
# shellcheck source=selftests/pcap/frames.sh
. "$top/selftests/pcap/frames.sh"

key=(--key packet --inner --ignore tcp.options --window 1h -n 1k)

# With no addresses, the link carries only what the test sends.
build_link() {
	ip -batch - <<-EOF
		link add near0 type veth peer far0
		link set near0 addrgenmode none
		link set far0 addrgenmode none
		link set near0 up
		link set far0 up
	EOF
	bloomctl create pkts "${key[@]}"
}

# has_judged COUNT: and if so, leaves the number of copies in $seen.
has_judged() {
	local new unkeyed

	read -r new seen unkeyed <<<"$(field pkts new seen unkeyed)"
	((new + seen + unkeyed == $1))
}

expect_the_verdicts_of_bloom_pcap() {
	local verdict frame sent=0 copies=0 seen

	judged_frames >frames
	while read -r verdict frame; do
		basenc -d --base16 <<<"${frame^^}" >bytes
		socat -u OPEN:bytes INTERFACE:far0
		eventually has_judged $((++sent))
		[[ $verdict == new ]] || ((++copies))
		same "frame $sent: $copies" "frame $sent: $seen"
	done <frames
	same 0 "$(field pkts unkeyed)"
	capture_of in.pcap <frames
	says "$((sent - seen)) written, $seen dropped as copies, 0 unkeyed" 0 \
		bloom-pcap dedup "${key[@]}" in.pcap -w out.pcap
}

has_a_key() {
	(($(field "$1" set_bits)))
}

test_under_xdp() {
	build_link
	bloom-xdp attach pkts near0
	expect_the_verdicts_of_bloom_pcap
}

test_under_tc() {
	build_link
	"$top/build/device/tc_dedup" "$top/build/kfuncs.bpf.o" near0 "$(field pkts id)"
	expect_the_verdicts_of_bloom_pcap
}

test_ignored_fields_in_swaps_and_snapshots() {
	bloomctl create f --key packet -n 1k --ignore ip.addr,ipv6.addr,tcp.port,udp.port,sctp.port,icmp.ident,ip.id
	bloomctl create g --key packet -n 1k --across-nat --ignore ip.id
	bloomctl create h --key packet -n 1k --across-nat
	bloomctl swap f g
	build_link
	bloom-xdp attach f near0
	binary bytes <<<"$ETHERNET$(udp 1)"
	socat -u OPEN:bytes INTERFACE:far0
	eventually has_a_key f
	refused 'differ in --ignore (ip.id)' bloomctl swap f h
	bloomctl save f saved
	bloomctl load copy saved
	has_a_key copy
	bloomctl swap copy g
}

run_tests "$@"
