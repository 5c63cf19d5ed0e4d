#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp must keep duplicate ACKs, and drop the copies from both sides of a router or a switch.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/pcap/blocks.sh
. "$top/selftests/pcap/blocks.sh"
# shellcheck source=selftests/pcap/acks.sh
. "$top/selftests/pcap/acks.sh"

# With no addresses, the links carry only what the test sends.
build_ports() {
	local port

	for port in 0 1; do
		echo "link add span$port type veth peer tap$port"
		printf 'link set %s addrgenmode none\n' span$port tap$port
		printf 'link set %s up\n' span$port tap$port
	done | ip -batch -
	bloomctl create pkts --key packet --window 1h -n 1k "$@"
}

# has_judged COUNT: and if so, leaves the number of copies in $seen.
has_judged() {
	local new

	read -r new seen <<<"$(field pkts new seen)"
	((new + seen == $1))
}

# Of the lines on standard input.
expect_verdicts() {
	local verdict port frame sent=0 copies=0 seen

	while read -r verdict port frame; do
		"$top/build/device/traffic" - <<<"tap$port $frame"
		eventually has_judged $((++sent))
		[[ $verdict == new ]] || ((++copies))
		same "frame $sent: $copies" "frame $sent: $seen"
	done
	((sent))
}

test_on_two_ports() {
	build_ports
	bloom-xdp attach pkts span0 span1
	judged_segments | expect_verdicts
}

test_in_tunnels_and_with_the_id_ignored() {
	build_ports --inner --ignore ip.id
	bloom-xdp attach pkts span0 span1 --generic
	{ judged_segments; judged_tunnelled_segments; } | expect_verdicts
}

test_on_a_lone_port_every_repeat_is_a_copy() {
	build_ports
	bloom-xdp attach pkts span0
	printf "%s 0 $(segment6 1 64)\n" new copy copy | expect_verdicts
}

run_tests "$@"
