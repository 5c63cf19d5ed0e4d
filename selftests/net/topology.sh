# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
#   namespace "far"        namespace "wire"             the test's own
#   far0 ----------------- left       right ----------- near0
#   192.0.2.1              tc sends each frame          192.0.2.2
#   2001:db8::1            from left to right twice     2001:db8::2
#
# And the checks that XDP, tc and iptables must all pass on it.

far() {
	nsenter --net=/run/netns/far "$@"
}

wire() {
	nsenter --net=/run/netns/wire "$@"
}

# These mounts take the namespaces' names, and libxdp's files, with them when the test ends.
own_namespace_names() {
	mount -t bpf bpf /sys/fs/bpf
	mkdir -p /run/netns
	mount -t tmpfs tmpfs /run/netns
}

# Neighbours are fixed and addresses quiet, so that only the test's packets flow.
build_topology() {
	own_namespace_names
	ip -batch - <<-EOF
		netns add far
		netns add wire
		link add near0 address 02:00:00:00:00:02 type veth peer right netns wire
		link add far0 address 02:00:00:00:00:01 netns far type veth peer left netns wire
	EOF
	set_up_end near0 2 1 | ip -batch -
	set_up_end far0 1 2 | far ip -batch -
	printf 'link set %s addrgenmode none\nlink set %s up\n' left left right right | wire ip -batch -
	wire tc -batch - <<-EOF
		qdisc add dev left clsact
		qdisc add dev right clsact
		filter add dev left ingress matchall action mirred egress mirror dev right \
			action mirred egress redirect dev right
		filter add dev right ingress matchall action mirred egress redirect dev left
	EOF
	eventually far ping -qc 1 -W 1 2001:db8::2 >/dev/null
}

# set_up_end DEV OWN-NUMBER OTHER-NUMBER. With ARP on, IPv6 would join a group for
# the address and report that, multicast or not.
set_up_end() {
	cat <<-EOF
		link set $1 addrgenmode none
		link set $1 multicast off arp off up
		address add 192.0.2.$2/24 dev $1
		address add 2001:db8::$2/64 dev $1 nodad
		neighbour add 192.0.2.$3 lladdr 02:00:00:00:00:0$3 dev $1
		neighbour add 2001:db8::$3 lladdr 02:00:00:00:00:0$3 dev $1
	EOF
}

# counter NAME...: the sum of these counters of this namespace, as nstat names them.
counter() {
	nstat -asz "$@" | awk '!/^#/ { sum += $2 } END { print sum }'
}

# arrivals COMMAND...: how many echo requests and UDP packets it got through to us.
arrivals() {
	local counters=(IcmpInEchos Icmp6InEchos UdpNoPorts Udp6NoPorts Udp6InErrors) before

	before=$(counter "${counters[@]}")
	"$@" >/dev/null
	echo $(($(counter "${counters[@]}") - before))
}

# send_udp ADDRESS WORD...: a packet for each word, all from one port.
send_udp() {
	# The port is closed, and the error that comes back fails every other write.
	# shellcheck disable=SC2016
	far bash -c 'exec 3>"/dev/udp/$0/9"; for word; do
		until echo "$word" 2>&- >&3; do :; done; done' "$@"
}

# Fragments too, with the long pings.
send_mixed() {
	local address

	for address in 192.0.2.2 2001:db8::2; do
		far ping -qc 5 -i 0.01 "$address"
		far ping -qc 2 -i 0.01 -s 4000 "$address"
		send_udp "$address" {1..10}
	done
}

listening() {
	[[ $(ss -Hltn "sport = $1") ]]
}

# transfer TCP4|TCP6 ADDRESS
transfer() {
	head -c 500000 /dev/urandom >sent
	socat -u "$1-LISTEN:5000,reuseaddr" CREATE:received &
	eventually listening 5000
	far socat -u OPEN:sent "$1:$2:5000"
	wait $!
	same "$(sha256sum <sent)" "$(sha256sum <received)"
}

segments_not_received() {
	local received

	received=$(counter TcpInSegs)
	echo $(($(far bash -c "$(declare -f counter); counter TcpOutSegs TcpRetransSegs") - received))
}

# With filter "pkts" of packet keys and a long window in place on near0.
expect_each_packet_once() {
	local segments

	same 34 "$(arrivals send_mixed)"

	transfer TCP4 192.0.2.2
	transfer TCP6 '[2001:db8::2]'
	far ethtool -K far0 tso off gso off >/dev/null
	segments=$(segments_not_received)
	transfer TCP4 192.0.2.2
	transfer TCP6 '[2001:db8::2]'
	# Had copies got through, we would now have gained on the sender.
	(($(segments_not_received) >= segments))
	(($(field pkts seen) > 700))

	same 2000 "$(arrivals far "$top/build/device/traffic" far0 0 2000)"
}

all_memory_is_back() {
	[[ $(</sys/module/bloom/parameters/used_bytes) == 0 ]]
}

some_were_seen() {
	(($(field pkts seen) > 10))
}

# grows_past BYTES: after a failure the filter waits, and then a new packet makes it try again.
grows_past() {
	send_udp 192.0.2.2 {1..50}"$RANDOM"
	(($(field pkts bytes) > $1))
}

forgotten() {
	[[ $(field pkts set_bits) == 0 ]]
}

# With the same, and a window of a second or two.
expect_a_late_retransmission_to_pass() {
	same 1 "$(arrivals far "$top/build/device/traffic" far0 0 1)"
	eventually forgotten
	same 1 "$(arrivals far "$top/build/device/traffic" far0 0 1)"
}
