#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The match, through iptables-nft and iptables-legacy. See topology.sh.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"

# rule BACKEND -A|-D ARGUMENT...: for IPv4 and IPv6, on what arrives from the wire.
rule() {
	"iptables-$1" -t raw "$2" PREROUTING -i near0 "${@:3}"
	"ip6tables-$1" -t raw "$2" PREROUTING -i near0 "${@:3}"
}

# deduplicate BACKEND WINDOW
deduplicate() {
	bloomctl create pkts --kind bits --key packet -n 100k -p 1e-9 --window "$2" --hash siphash
	rule "$1" -A -m bloom --test-and-add pkts -j DROP
}

# The other tests count on it. Reports and solicitations are repeated within a second.
test_the_topology_sends_nothing_of_its_own() {
	build_topology
	sleep 2
	same "$(counter Icmp6InEchos) $(counter Icmp6OutEchoReplies)" \
		"$(ip -j -s link show near0 | jq -r '.[0].stats64 | "\(.rx.packets) \(.tx.packets)"')"
}

test_each_packet_arrives_once() {
	build_topology
	same 20 "$(arrivals send_udp 192.0.2.2 {1..10})"
	deduplicate nft 1h
	expect_each_packet_once
}

test_a_late_retransmission_passes() {
	build_topology
	deduplicate legacy 2s
	expect_a_late_retransmission_to_pass
}

test_a_blocklist_follows_its_replacement() {
	build_topology
	bloomctl create bad --kind bits --key ip -n 1k -p 1e-9
	bloomctl add bad 192.0.2.1 2001:db8::2
	rule nft -A -m bloom --test bad --src -j DROP
	same '0 2' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"

	bloomctl create next --kind bits --key ip -n 5k -p 1e-9
	bloomctl add next 2001:db8::/120
	bloomctl swap bad next
	same '2 0' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"

	refused 'in use by a firewall rule' bloomctl destroy bad
	rule nft -D -m bloom --test bad --src -j DROP
	bloomctl destroy bad
	rule legacy -A -m bloom --test next --dst -j DROP
	same '2 0' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
}

test_a_list_of_prefixes_follows_its_replacement() {
	build_topology
	bloomctl replace bad --key net -p 1e-9 - <<<$'192.0.0.0/9\n2001:db9::/32'
	rule nft -A -m bloom --test bad --src -j DROP
	same '0 2' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
	bloomctl replace bad --force - <<<$'::/3\n2000::/3\n192.0.2.2-193.0.0.0'
	same '2 0' "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"

	rule nft -A -m bloom --add bad --src 2>/dev/null
	same 1 "$(arrivals send_udp 192.0.2.2 a)"
	same 192.0.2.1 "$(bloomctl test bad 192.0.2.0 192.0.2.1)"
}

# A named filter starts with room for 65,536 keys or more, here about 88,000. Each packet comes four times.
test_packets_pass_until_a_filter_can_grow() {
	local cap=/sys/module/bloom/parameters/max_bytes before bytes arrived overloads held

	build_topology
	bloomctl create pkts --kind growing --key packet -n 4 -p 1e-9
	same '' "$(rule nft -A -m bloom --test-and-add pkts -j DROP 2>&1)"
	bloomctl create words --kind growing -n 4 -p 1e-9
	before=$(<$cap) bytes=$(field pkts bytes)
	# shellcheck disable=SC2064
	trap "echo $before >$cap" EXIT
	echo 1 >$cap
	same 86500 "$(arrivals far "$top/build/device/traffic" far0 0 86500)"
	same 0 "$(field pkts overloads)"
	# Each CPU reports its keys in steps of 256, so the levels may take up to 88,800.
	arrived=$(arrivals far "$top/build/device/traffic" far0 86500 3000)
	overloads=$(field pkts overloads)
	((arrived > 3000 && overloads > 0 && arrived >= overloads))
	same "40 $((overloads + 40)) true" \
		"$(arrivals send_udp 192.0.2.2 {1..20}) $(field pkts overloads) $(field pkts full)"

	seq 90000 >lines
	exits 2 bloomctl add words <lines 2>said
	held=$(bloomctl test -c words <lines)
	((held >= 65536))
	[[ $(<said) == *"no room for '$((held + 1))' ($held keys"*'memory cap'* ]]

	echo "$before" >$cap
	eventually grows_past "$bytes"
	same '100 false' "$(arrivals send_udp 192.0.2.2 {1..100}) $(field pkts full)"
}

# send_from_many COUNT: one packet from each address from 2001:db8:1:: on.
send_from_many() {
	far python3 - "$1" <<-'EOF'
	import socket, sys
	wire = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
	start = bytes.fromhex("6000000000003b40" "20010db800010000" "00000000")
	end = socket.inet_pton(socket.AF_INET6, "2001:db8::2")
	for n in range(int(sys.argv[1])):
	    wire.sendto(start + n.to_bytes(4, "big") + end, ("far0", 0x86dd, 0, 0, b"\xff" * 6))
	EOF
}

# The load leaves room for about 4,200 keys in the first level. The memory cap stands in for
# packets that come faster than the filter can grow.
test_a_bulk_load_leaves_room_for_packets() {
	local cap=/sys/module/bloom/parameters/max_bytes

	build_topology
	bloomctl create seen --key ip -n 500001
	rule nft -A -m bloom --add seen --src -j DROP
	bloomctl add seen 10.{0..6}.0.0/16 10.7.0.0-10.7.159.255
	# shellcheck disable=SC2064
	trap "echo $(<$cap) >$cap" EXIT
	echo 1 >$cap
	send_from_many 60000
	same 0 "$(field seen overloads)"
	same 60000 "$(seq 0 59999 | awk '{ printf "2001:db8:1::%x\n", $1 }' | bloomctl test -c seen)"
}

test_each_connection_matches_once() {
	build_topology
	bloomctl create conns --kind bits --key biflow -n 1k -p 1e-9 --window 1h --refresh
	iptables-nft -A INPUT -i near0 -m bloom ! --test-and-add conns -j LOG
	iptables-nft -A OUTPUT -o near0 -m bloom ! --test-and-add conns -j LOG
	far ping -qc 3 -i 0.01 192.0.2.2
	transfer TCP4 192.0.2.2
	[[ $(iptables-nft-save -c) == *'[2:'*'-A INPUT'*'[0:0] -A OUTPUT'* ]]
	far socat -u - UDP4:192.0.2.2:9,sourceport=4000 <<<a
	same 2 "$(bloomctl test -c conns 'udp 192.0.2.2 9 192.0.2.1 4000' \
		'icmp 192.0.2.1 0 192.0.2.2 0' 'udp 192.0.2.2 9 192.0.2.1 4001')"
}

test_a_connection_is_forgotten_when_it_ends() {
	local remove=(INPUT -i near0 -p tcp ! --tcp-flags 'FIN,RST' NONE -m bloom --remove conns)

	build_topology
	bloomctl create conns --kind slots --key biflow -n 1k --window 5m
	iptables-nft -A INPUT -i near0 -p tcp --syn -m bloom ! --test-and-add conns -j LOG
	iptables-nft -A "${remove[@]}"
	transfer TCP4 192.0.2.2
	[[ $(iptables-nft-save -c) == *'[1:'*'--test-and-add conns'*'[1:'*'--remove conns'* ]]
	same '1 0' "$(field conns removed) $(field conns estimated_keys)"

	bloomctl create bits --kind bits --key biflow -n 1k --window 5m
	refused 'removes keys*--kind slots' bloomctl swap conns bits
	refused '--kind slots' iptables-nft -A INPUT -m bloom --remove bits
	iptables-nft -D "${remove[@]}"
	eventually bloomctl swap conns bits
}

# A client beyond eth0 and a server beyond eth1, with this namespace as their router.
build_router() {
	local end=(client server) i

	own_namespace_names
	sysctl -qw net.ipv4.ip_forward=1
	for i in 0 1; do
		ip -batch - <<-EOF
			netns add ${end[i]}
			link add eth$i up type veth peer eth0 netns ${end[i]}
			address add 10.0.$i.1/24 dev eth$i
		EOF
		on "${end[i]}" ip -batch - <<-EOF
			link set eth0 up
			address add 10.0.$i.2/24 dev eth0
			route add default via 10.0.$i.1
		EOF
		# With no TIME_WAIT, the same ports can be used again at once.
		on "${end[i]}" sysctl -qw net.ipv4.tcp_max_tw_buckets=0
	done
}

# on client|server COMMAND...
on() {
	nsenter --net="/run/netns/$1" "${@:2}"
}

server_listens() {
	[[ $(on server ss -Hltn) ]]
}

# connect_and_end client|server FIN|RST: one connection, always between the same ports.
connect_and_end() {
	local listen=TCP4-LISTEN:5000,reuseaddr connect=TCP4:10.0.1.2:5000,bind=:4000,reuseaddr
	local client server how=

	[[ $2 == FIN ]] || how=,linger=0,shut-close
	client=("$connect" /dev/null) server=(/dev/null "$listen$how")
	[[ $1 == server ]] || client=(/dev/null "$connect$how") server=("$listen" /dev/null)
	on server socat -u "${server[@]}" &
	eventually server_listens
	# Whoever gets an RST may fail.
	on client socat -u "${client[@]}" || [[ $2 == RST ]]
	wait $! || [[ $2 == RST ]]
}

# packets_of PATTERN: the count of the rule that has it.
packets_of() {
	iptables-nft-save -c | sed -n "/$1/s/^\[\([0-9]*\):.*/\1/p"
}

# The rules are those of "Log each connection once" in docs/connections.md.
test_a_reconnect_is_logged_whoever_ended_the_last_connection() {
	local flag end connections=0

	build_router
	bloomctl create conns --key biflow -n 1k --window 5m
	iptables-nft -A FORWARD -i eth0 -p tcp --syn -m bloom ! --test-and-add conns -j LOG
	iptables-nft -A FORWARD -p tcp ! --tcp-flags FIN,RST NONE -m bloom --remove conns
	iptables-nft -A FORWARD -p tcp --tcp-flags RST RST
	for flag in FIN RST; do
		for end in client server; do
			connect_and_end $end $flag
			connect_and_end $end $flag
			connections=$((connections + 2))
			same "$end $flag $connections" "$end $flag $(packets_of LOG)"
		done
	done
	# A packet that crosses an RST draws another.
	(($(packets_of "flags RST RST") >= 4))

	# A closed port answers with an RST too.
	exits 1 on client socat -u /dev/null TCP4:10.0.1.2:5000,bind=:4000,reuseaddr
	connect_and_end client FIN
	same '10 0' "$(packets_of LOG) $(field conns estimated_keys)"
}

test_stats_count_what_a_list_matched_and_missed() {
	build_topology
	bloomctl create bad --kind bits --key ip -n 1k -p 1e-9
	bloomctl add bad 192.0.2.1
	rule nft -A -m bloom --test bad --src -j DROP
	send_udp 192.0.2.2 a b c
	send_udp 2001:db8::2 a
	bloomctl test bad 192.0.2.1
	same '[6,2]' "$(bloomctl stats bad --json --zero | jq -c '.[0] | [.matched, .missed]')"
	send_udp 192.0.2.2 a
	same '2 0' "$(field bad matched) $(field bad missed)"
}

test_packets_pass_when_slots_are_full() {
	build_topology
	bloomctl create pkts --kind slots --key packet -n 1
	same '' "$(rule legacy -A -m bloom --test-and-add pkts -j DROP 2>&1)"
	same $((200 - 48)) "$(arrivals send_udp 192.0.2.2 {1..100})"
	same $((2 * 52)) "$(field pkts overloads)"
}

test_a_filter_that_will_fill_up_is_warned_of() {
	bloomctl create ageless --kind bits --key packet -n 1
	bloomctl create pkts --kind bits --key packet -n 1 --window 1s
	says 'no --window*match all traffic' 0 iptables-nft -A INPUT -m bloom --test-and-add ageless
	same '' "$(iptables-nft -A INPUT -m bloom --test ageless -m bloom --test-and-add pkts 2>&1)"
	bloomctl save ageless file
	says "'pkts' is now of kind bits with no --window" 0 bloomctl swap ageless pkts --force
	says "'ageless' is now of kind bits with no --window" 0 bloomctl load --replace ageless file --force
}

test_redundant_feeds_and_unkeyed_packets() {
	build_topology
	bloomctl create feed --kind bits --key payload:2:3 -n 1k -p 1e-9 --window 1h
	rule nft -A -m bloom --test-and-add feed -j DROP
	same 2 "$(arrivals send_udp 192.0.2.2 A:001 A:002)"
	same 1 "$(arrivals send_udp 2001:db8::2 B:002 B:003)"
	same 4 "$(arrivals send_udp 192.0.2.2 A: A:)"
	same 4 "$(field feed unkeyed)"
	same 303033 "$(bloomctl test feed 303033 303034)"
}

test_vlans_are_kept_apart_on_request() {
	local id

	build_topology
	for id in 10 20; do
		far ip link add link far0 far0.$id up type vlan id $id
		ip link add link near0 near0.$id up type vlan id $id
	done
	bloomctl create together --kind bits --key packet -n 1k -p 1e-9
	bloomctl create apart --kind bits --key packet --vlan -n 1k -p 1e-9
	for name in together apart; do
		ip6tables-nft -t raw -A PREROUTING -i near0.+ -p udp -m bloom --test-and-add $name
	done
	far "$top/build/device/traffic" far0.10 0 5
	far "$top/build/device/traffic" far0.20 0 5
	same '5 10' "$(field together new) $(field apart new)"
}

test_rules_survive_save_and_restore() {
	local tool rules

	bloomctl create bad --kind bits --key ip -n 1
	bloomctl create conns --key flow -n 1 --kind slots
	rules='-A INPUT -m bloom --test bad --src -j DROP
-A INPUT -m bloom ! --test-and-add conns -j ACCEPT
-A INPUT -m bloom --add conns
-A INPUT -m bloom --remove conns
-A OUTPUT -m bloom ! --test bad --dst'
	for tool in iptables-nft ip6tables-nft iptables-legacy ip6tables-legacy; do
		printf '*filter\n%s\nCOMMIT\n' "$rules" | "$tool-restore"
		"$tool-save" >saved
		"$tool-restore" <saved
		same "$rules" "$("$tool-save" | grep ^-A)"
		"$tool" -D INPUT -m bloom --test bad --src -j DROP
	done
}

test_bad_rules_say_why() {
	local rule=(iptables-nft -A INPUT -m bloom)

	bloomctl create text --kind bits -n 1
	bloomctl create bad --kind bits --key ip -n 1
	bloomctl create conns --kind bits --key flow -n 1
	refused 'give --test NAME or --test-and-add' "${rule[@]}" -j DROP
	refused 'exactly one' "${rule[@]}" --test conns --test-and-add conns
	refused 'no filter named none' "${rule[@]}" --test none
	refused 'key type of filter text' "${rule[@]}" --test text
	refused 'put --src or --dst' "${rule[@]}" --test bad
	refused 'one of --src and --dst' "${rule[@]}" --test bad --src --dst
	refused 'need key type ip' "${rule[@]}" --test conns --src

	# With the device out of reach, the kernel's own checks answer.
	mount --bind /dev/null /dev/bloom
	exits 1 iptables-legacy -A INPUT -m bloom --test none
	exits 1 iptables-legacy -A INPUT -m bloom --test text
	exits 1 iptables-legacy -A INPUT -m bloom --remove conns
	[[ $(dmesg | tail) == *'no filter named none'*'key type of text'*'--kind slots'* ]]
}

test_everything_can_go_under_traffic() {
	local backend

	build_topology
	far ping -qf -i 0.002 192.0.2.2 &
	for backend in nft legacy; do
		deduplicate "$backend" 10ms
		eventually some_were_seen
		rule "$backend" -D -m bloom --test-and-add pkts -j DROP
		bloomctl destroy pkts
	done
	kill $!

	ping -qf -i 0.002 192.0.2.1 2>/dev/null &
	far bloomctl create pkts --kind bits --key packet -n 1k --window 10ms
	far iptables-nft -A INPUT -m bloom --test-and-add pkts -j DROP
	far iptables-legacy -A OUTPUT -m bloom --test-and-add pkts -j DROP
	ip netns pids far | xargs -r kill
	ip netns delete far
	eventually all_memory_is_back
}

run_tests "$@"
