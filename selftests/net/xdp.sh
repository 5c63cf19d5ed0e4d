#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-xdp and its program, and the same job done under tc. See topology.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"

create() {
	bloomctl create pkts --kind bits --key packet -n 100k -p 1e-9 --window "$1" --hash siphash
}

# saturated SNAPSHOT: the same with every bit set. The checksum is the one that gzip makes.
saturated() {
	head -c 96 "$1" >ones
	head -c $(($(stat -c %s "$1") - 100)) /dev/zero | tr '\0' '\377' >>ones
	cat ones
	{ head -c 92 ones; tail -c +97 ones; } | gzip | tail -c 8 | head -c 4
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
	bloomctl create pkts --kind bits --key packet -n 100k -p 1e-9 --window 1h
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
	refused 'in use by bloom-xdp on near0' bloomctl destroy pkts
	bloom-xdp detach near0
	bloomctl destroy pkts
	(($(arrivals send_udp 192.0.2.2 a) >= 2))
	same 2 "$(counter UdpNoPorts)"

	wire bloomctl create pkts --kind bits --key packet -n 1k --window 10ms
	wire bloom-xdp attach pkts left
	ip netns delete wire
	eventually all_memory_is_back
}

# The filter wants its next level, of about 2 MB, once it has had a hundred packets. Only at
# memory.max can the OOM killer start.
test_growth_under_traffic_stops_short_of_the_cgroups_limit() {
	local cgroup=/sys/fs/cgroup/bloom-xdp-test bytes charged first

	build_topology
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $cgroup
	# shellcheck disable=SC2064
	trap "rmdir $cgroup" EXIT
	(echo 0 >$cgroup/cgroup.procs && exec bloomctl create pkts --kind growing --key packet -n 65100)
	bytes=$(field pkts bytes) charged=$(<$cgroup/memory.current)
	echo $((charged + 1000000)) >$cgroup/memory.max
	bloom-xdp attach pkts near0 2>/dev/null
	for first in 0 1000 2000; do
		same 1000 "$(arrivals far "$top/build/device/traffic" far0 $first 1000)"
		# The filter must not grow, so there is nothing to wait for but its next try.
		sleep 0.3
	done
	same "$bytes" "$(field pkts bytes)"
	same 'max 0' "$(grep ^max $cgroup/memory.events)"

	echo 64M >$cgroup/memory.max
	eventually grows_past "$bytes"
	(($(<$cgroup/memory.current) > charged + 1000000))
}

test_a_list_of_prefixes_drops_what_it_covers() {
	build_topology
	bloomctl replace bad --key net -p 1e-6 - <<<192.0.2.0/31
	bloom-xdp attach bad near0 --test --src
	same '0 2' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
	bloomctl replace bad - <<<2001:db8::/33
	same '2 0' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"

	bloomctl create full --kind bits --key net -n 1
	bloomctl add full 2001:db8::/33 10.0.0.0/9 10.128.0.0/17 2>/dev/null
	refused 'under a rule or a program' bloomctl swap bad full
}

test_an_overfull_filter_is_kept_out_before_any_packet() {
	local key

	ip link add near0 type veth
	for key in packet payload flow biflow; do
		bloomctl create live --key $key -n 1k --window 1h
		bloomctl create full --kind bits --key $key -n 1
		bloomctl save full empty
		saturated empty | bloomctl load --replace full -
		bloom-xdp attach live near0 2>/dev/null
		same 0 "$(bloomctl info live --json | jq '.new + .seen + .matched + .missed + .unkeyed + .set_bits')"
		refused 'under a rule or a program' bloomctl swap live full
		bloom-xdp detach near0
		bloomctl destroy live
		bloomctl destroy full
	done
}

test_a_list_drops_what_it_holds() {
	build_topology
	bloomctl create bad --kind bits --key ip -n 1k -p 1e-9
	bloomctl add bad 192.0.2.1 2001:db8::2
	same '' "$(bloom-xdp attach bad near0 --test --src 2>&1)"
	same '0 2' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
	bloom-xdp attach bad near0 --test --dst
	same '2 0' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
	same '4 4 2' "$(field bad matched) $(field bad missed) $(field bad estimated_keys)"
	same 'near0: native mode, filter bad, dropping what it holds by destination' "$(bloom-xdp status | sed -n 1p)"
	[[ $(ip link show near0) != *PROMISC* ]]
	refused 'give --test and one of' bloom-xdp attach bad near0
	refused 'give --test and one of' bloom-xdp attach bad near0 --test --src --dst
	refused 'go with --test' bloom-xdp attach bad near0 --src
}

test_status_and_advice() {
	ip link add near0 type veth
	create 1h
	same '' "$(bloom-xdp status)"
	same 'near0: not attached' "$(exits 1 bloom-xdp status near0)"
	same '' "$(bloom-xdp attach pkts near0 --count-only 2>&1)"
	says 'generic mode' 0 bloom-xdp attach pkts lo
	same $'lo: generic mode, filter pkts, dropping copies\nnear0: native mode, filter pkts, counting copies' \
		"$(bloom-xdp status | sed -n 1,2p)"
}

# send_segments WORD...: datagrams of 8 bytes, merged by UDP_SEGMENT if there are several.
send_segments() {
	printf %8s "$@" >segments
	far socat -u OPEN:segments UDP4-SENDTO:198.51.100.2:5000,setsockopt-int=17:103:8
}

has_received() {
	[[ $(<received) == *"$1" ]]
}

test_a_merged_packet_loses_no_datagram() {
	build_topology
	ip link add near1 up type veth peer far1 netns far
	ip address add 198.51.100.2/24 dev near1
	printf '%s\n' 'address add 198.51.100.1/24 dev far1' 'link set far1 up' | far ip -batch -
	far ping -qc 1 198.51.100.2
	bloomctl create feed --kind slots --key payload:0:8 -n 1k --window 1h
	bloom-xdp attach feed near1 --generic
	socat -u UDP4-RECV:5000 CREATE:received &
	eventually test -e received
	send_segments 1
	send_segments 1
	send_segments {1..10}
	send_segments 11
	eventually has_received 11
	same '1 1 2 3 4 5 6 7 8 9 10 11' "$(xargs <received)"
}

test_errors_say_why() {
	ip link add near0 type veth
	bloomctl create text --kind bits -n 1
	bloomctl create ageless --kind bits --key packet -n 1
	refused 'no filter named' bloom-xdp attach none near0
	refused 'no network device' bloom-xdp attach ageless none0
	refused 'key type' bloom-xdp attach text near0
	refused 'no XDP program' bloom-xdp detach near0
	refused usage bloom-xdp attach ageless
	says 'no --window*drop all traffic' 0 bloom-xdp attach ageless near0
	bloomctl create grows --key packet
	says 'no --window*grow until' 0 bloom-xdp attach grows near0
}

# capture DEV FILE COMMAND...: the UDP that arrives while COMMAND runs.
capture() {
	local tcpdump

	tcpdump -Z root --immediate-mode -s 2000 -U -i "$1" -w "$2.all" udp 2>"$2.log" &
	tcpdump=$!
	eventually grep -qs listening "$2.log"
	"${@:3}"
	# Once the capture has this datagram, it has all that came before.
	far bash -c "echo end of $2 >/dev/udp/192.0.2.2/10"
	eventually grep -q "end of $2" "$2.all"
	kill "$tcpdump"
	wait "$tcpdump"
	tcpdump -Z root -r "$2.all" -w "$2" not port 10 2>>"$2.log"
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

test_a_replayed_capture_agrees_with_editcap_and_bloom_pcap() {
	build_topology
	build_router
	capture span0 exact.pcap send_both
	capture span0 routed.pcap send_routed
	same '80 160' "$(count exact.pcap) $(count routed.pcap)"

	bloomctl create pkts --kind slots --key packet -n 1k --window 1h
	bloom-xdp attach pkts span0
	for name in exact routed; do
		editcap -F pcap -w 60 $name.pcap $name-editcap.pcap
		capture span0 $name-bloom.pcap tcpreplay -q --pps 200 -i mirror0 $name.pcap
		bloom-pcap dedup --window 1h $name.pcap -w $name-offline.pcap
		same "$(packets $name-offline.pcap)" "$(packets $name-bloom.pcap)"
	done
	same "$(packets exact-editcap.pcap)" "$(packets exact-bloom.pcap)"
	same '40 80 40' "$(count exact-bloom.pcap) $(count routed-editcap.pcap) $(count routed-bloom.pcap)"

	# Here each packet shows on two devices or more, and the study's advice must run.
	capture any any.pcap send_routed
	bloom-pcap study --window 1s any.pcap >advice
	says '40 written' 0 bloom-pcap dedup --window 1s any.pcap -w /dev/null
	bloom-xdp detach span0
	bloomctl destroy pkts
	sh -c "$(tail -n 1 advice)"
}

run_tests "$@"
