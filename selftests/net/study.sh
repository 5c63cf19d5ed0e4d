#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The advice of bloom-pcap study, on real TCP under loss. This is topology.sh, except that the
# wire delays and loses what goes from left to right, and that it mirrors both of its ports to
# span0. So the receiver gets each packet once at most, and span0 gets it twice.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"

build_lossy_topology() {
	build_topology
	ip link add span0 type veth peer mirror netns wire
	printf 'link set span0 %s\n' 'addrgenmode none' up | ip -batch -
	printf 'link set mirror %s\n' 'addrgenmode none' up | wire ip -batch -
	wire tc -batch - <<-EOF
		filter del dev left ingress
		filter del dev right ingress
		filter add dev left ingress matchall action mirred egress mirror dev mirror \
			action mirred egress redirect dev right
		filter add dev right ingress matchall action mirred egress mirror dev mirror \
			action mirred egress redirect dev left
		filter add dev left egress matchall action mirred egress mirror dev mirror
		filter add dev right egress matchall action mirred egress mirror dev mirror
		qdisc add dev right root netem delay 30ms loss 8%
	EOF
	far ethtool -K far0 tso off gso off >/dev/null
	# With neither of these, an IPv6 retransmission is the same bytes as its original.
	far tee /proc/sys/net/ipv4/tcp_timestamps /proc/sys/net/ipv6/auto_flowlabels <<<0 >/dev/null
}

has_the_end() {
	[[ $(tcpdump -Z root -nr "$1" udp 2>/dev/null) ]]
}

# record TCP4|TCP6 ADDRESS: a transfer, as the sender sees it in host.pcap, and in span.pcap.
record() {
	local tcpdump=(timeout 200 tcpdump -Z root -U -B 8192) recorders=() name

	nsenter --net=/run/netns/far "${tcpdump[@]}" -i far0 -w host.pcap 2>host.log &
	recorders+=($!)
	"${tcpdump[@]}" -i span0 -w span.pcap 2>span.log &
	recorders+=($!)
	eventually grep -qs listening host.log
	eventually grep -qs listening span.log

	head -c 300000 /dev/urandom >sent
	timeout 120 socat -u "$1-LISTEN:5000,reuseaddr" CREATE:received &
	eventually listening 5000
	far timeout 120 socat -u OPEN:sent "$1:$2:5000"
	wait $!
	cmp sent received

	# Once a capture has this datagram, it has all that came before.
	send_udp 192.0.2.2 end
	for name in host span; do
		eventually has_the_end $name.pcap
	done
	kill "${recorders[@]}"
	wait "${recorders[@]}"
	grep -q '^0 packets dropped by kernel' host.log
	grep -q '^0 packets dropped by kernel' span.log
	(($(far bash -c "$(declare -f counter); counter TcpRetransSegs") > 0))
}

# segments FILE: those with data.
segments() {
	tcpdump -Z root -nr "$1" 'tcp and greater 200' 2>/dev/null | wc -l
}

# segments_left WINDOW: of the mirror's.
segments_left() {
	timeout 60 bloom-pcap dedup -n 10k --window "$1" span.pcap -w once.pcap
	segments once.pcap
}

expect_good_advice() {
	local sent left command

	timeout 60 bloom-pcap study -n 10k host.pcap --json | tee host.json
	same no_copies "$(jq -r .verdict host.json)"

	timeout 60 bloom-pcap study -n 10k span.pcap --json | tee span.json
	same recommended "$(jq -r .verdict span.json)"
	command=$(jq -r .recommended span.json)
	sent=$(segments host.pcap)
	same $((2 * sent)) "$(segments span.pcap)"
	left=$(segments_left "${command##* }")
	# An emulator may stall between a packet and its copy, which then rightly passes.
	((left >= sent && left <= sent + 2)) || fail "$sent segments were sent, and $left are left"
	sh -c "$command"
}

test_ipv4_under_loss() {
	build_lossy_topology
	record TCP4 192.0.2.2
	expect_good_advice
}

test_ipv6_under_loss() {
	build_lossy_topology
	record TCP6 '[2001:db8::2]'
	expect_good_advice
	# The trap was there: the sender repeated itself exactly, and a long window takes that.
	jq -e '.soonest_retransmission_ns and .windows[-1].meant > 0' host.json
	(($(segments_left 1s) < $(segments host.pcap)))
}

run_tests "$@"
