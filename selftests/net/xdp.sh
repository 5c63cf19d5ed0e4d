#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp and its program, and the same job done under tc. See topology.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"

create() {
	bloomctl create pkts --key packet -n 100k -p 1e-9 --window "$1" --hash siphash
}

test_each_packet_arrives_once() {
	build_topology
	bloomctl create pkts --kind slots --key packet -n 100k --window 1h
	bloom-xdp attach pkts near0
	[[ $(ip link show near0) == *' xdp '* ]]
	expect_each_packet_once
}

test_each_packet_arrives_once_under_tc() {
	build_topology
	create 1h
	"$top/build/device/tc_dedup" "$top/build/kfuncs.bpf.o" near0 "$(field pkts id)"
	expect_each_packet_once
}

test_a_late_retransmission_passes() {
	build_topology
	bloomctl create pkts --kind slots --key packet -n 1k --window 2s
	bloom-xdp attach pkts near0
	expect_a_late_retransmission_to_pass
}

# Generic XDP runs on the sender's CPU. It gets a link without tc, since it skips
# what tc redirects, and on Linux 7.3 tc loses what it has passed.
test_copies_racing_on_two_cpus_yield_one() {
	build_topology
	ip link add near1 address 02:00:00:00:00:02 up type veth peer far1 netns far
	far ip link set far1 up
	bloomctl create pkts --key packet -n 100k -p 1e-9 --window 1h
	bloom-xdp attach pkts near1 --generic
	[[ $(ip link show near1) == *xdpgeneric* ]]
	same 2000 "$(arrivals far "$top/build/device/traffic" far1 0 2000)"
	bloom-xdp detach near1
	same 4000 "$(arrivals far "$top/build/device/traffic" far1 0 2000)"
}

test_counting_dropping_and_passing() {
	build_topology
	create 1h
	bloom-xdp attach pkts near0 --count-only
	same '6 3' "$(arrivals send_udp 192.0.2.2 a b c) $(field pkts seen)"
	bloom-xdp attach pkts near0
	same 3 "$(arrivals send_udp 192.0.2.2 a b c)"
	bloom-xdp detach near0
	same 6 "$(arrivals send_udp 192.0.2.2 a b c)"
}

test_everything_can_go_under_traffic() {
	build_topology
	create 10ms
	bloom-xdp attach pkts near0
	far ping -qf -i 0.002 192.0.2.2 2>/dev/null &
	eventually some_were_seen
	bloomctl destroy pkts
	(($(arrivals send_udp 192.0.2.2 a) >= 2))
	same 2 "$(counter UdpNoPorts)"

	wire bloomctl create pkts --key packet -n 1k --window 10ms
	wire bloom-xdp attach pkts left
	ip netns delete wire
	eventually all_memory_is_back
}

test_errors_say_why() {
	ip link add near0 type veth
	bloomctl create text -n 1
	bloomctl create ageless --key packet -n 1
	refused 'no filter named' bloom-xdp attach none near0
	refused 'no network device' bloom-xdp attach ageless none0
	refused 'key type' bloom-xdp attach text near0
	refused 'no XDP program' bloom-xdp detach near0
	refused Usage bloom-xdp attach ageless
	says 'no --window' 0 bloom-xdp attach ageless near0
}

# capture DEV FILE COMMAND...: the UDP that arrives while COMMAND runs.
capture() {
	local tcpdump

	tcpdump -Z root --immediate-mode -s 2000 -U -i "$1" -w "$2" udp 2>"$2.log" &
	tcpdump=$!
	eventually grep -qs listening "$2.log"
	"${@:3}"
	sleep 1
	kill "$tcpdump"
	wait "$tcpdump"
}

packets() {
	tcpdump -Z root -tnxx -r "$1" 2>/dev/null
}

count() {
	packets "$1" | grep -c ^IP
}

send_both() {
	send_udp 192.0.2.2 {1..20}
	send_udp 2001:db8::2 {1..20}
}

# We route what comes from the wire on to out0, and mirror both sides to span0.
build_router() {
	ip -batch - <<-EOF
		link add out0 type veth peer out1
		link add mirror0 type veth peer span0
		$(printf 'link set %s up\n' out0 out1 mirror0 span0)
		route add 198.51.100.1 dev out0
		route add 2001:db8:1::1 dev out0
		neighbour add 198.51.100.1 lladdr 02:00:00:00:00:09 dev out0
		neighbour add 2001:db8:1::1 lladdr 02:00:00:00:00:09 dev out0
	EOF
	far ip route add default via 192.0.2.2
	far ip route add default via 2001:db8::2
	echo 1 | tee /proc/sys/net/ipv4/ip_forward >/proc/sys/net/ipv6/conf/all/forwarding
	tc -batch - <<-EOF
		qdisc add dev near0 clsact
		qdisc add dev out0 clsact
		filter add dev near0 ingress matchall action mirred egress mirror dev mirror0
		filter add dev out0 egress matchall action mirred egress mirror dev mirror0
	EOF
}

send_routed() {
	send_udp 198.51.100.1 {1..20}
	send_udp 2001:db8:1::1 {1..20}
}

test_a_replayed_capture_agrees_with_editcap() {
	build_topology
	build_router
	capture span0 exact.pcap send_both
	capture span0 routed.pcap send_routed
	same '80 160' "$(count exact.pcap) $(count routed.pcap)"

	create 1h
	bloom-xdp attach pkts span0
	for name in exact routed; do
		editcap -F pcap -w 60 $name.pcap $name-editcap.pcap
		capture span0 $name-bloom.pcap tcpreplay -q --pps 200 -i mirror0 $name.pcap
	done
	same "$(packets exact-editcap.pcap)" "$(packets exact-bloom.pcap)"
	same '40 80 40' "$(count exact-bloom.pcap) $(count routed-editcap.pcap) $(count routed-bloom.pcap)"
}

run_tests "$@"
