#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tunnels that Linux makes, laid over topology.sh: 10.0.0.1 is far, and 10.0.0.2 near.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"

# tunnel_end OWN-NUMBER OTHER-NUMBER TYPE [OPTION...]: commands for "ip -batch".
tunnel_end() {
	local ends="local 192.0.2.$1 remote 192.0.2.$2"

	[[ $3 != ip6* ]] || ends="local 2001:db8::$1 remote 2001:db8::$2"
	[[ $3 != geneve ]] || ends="remote 192.0.2.$2"
	echo "link add t0 type $3 $ends ${*:4}"
	address_end "$1"
}

address_end() {
	printf '%s\n' 'link set t0 addrgenmode none' "address add 10.0.0.$1/24 dev t0" 'link set t0 up'
}

build_tunnel() {
	tunnel_end 2 1 "$@" | ip -batch -
	tunnel_end 1 2 "$@" | far ip -batch -
}

remove_tunnel() {
	ip link delete t0
	far ip link delete t0
}

# Whether filter NAME has the flow that send_inside makes.
has_the_inner_flow() {
	bloomctl test -q "$1" 'udp 10.0.0.1 4000 10.0.0.2 9'
}

send_inside() {
	far socat -u - UDP4:10.0.0.2:9,sourceport=4000 <<<a
}

sent_and_seen() {
	send_inside
	has_the_inner_flow "$1"
}

test_inner_keys_see_through_each_tunnel() {
	local tunnel

	build_topology
	bloomctl create flows --kind slots --key flow --inner -n 1k
	bloom-xdp attach flows near0 --count-only 2>/dev/null
	for tunnel in 'vxlan id 5 dstport 4789' 'vxlan id 5 dstport 0' 'geneve id 5' 'gre key 5 seq csum' \
		gretap 'erspan erspan_ver 0' 'erspan seq key 5 erspan_ver 1 erspan 7' \
		'erspan seq key 5 erspan_ver 2 erspan_dir ingress erspan_hwid 3' ipip 'ip6tnl mode ipip6' ip6gre; do
		echo "$tunnel"
		# shellcheck disable=SC2086
		build_tunnel $tunnel
		eventually sent_and_seen flows
		remove_tunnel
		bloomctl clear flows
	done
}

test_xdp_works_where_there_is_no_ethernet_header() {
	local tunnel

	build_topology
	bloomctl create pkts --kind slots --key packet -n 1k --window 1h
	bloomctl create flows --kind slots --key flow -n 1k
	for tunnel in ipip gre 'gre key 5 csum' 'sit mode any' 'ip6tnl mode ipip6' ip6gre; do
		echo "$tunnel"
		# shellcheck disable=SC2086
		build_tunnel $tunnel
		same 6 "$(arrivals send_udp 10.0.0.2 a b c)"
		says 'generic mode*its driver has no XDP' 0 bloom-xdp attach pkts t0
		same 3 "$(arrivals send_udp 10.0.0.2 a b c)"
		bloom-xdp attach flows t0 --count-only 2>/dev/null
		sent_and_seen flows
		remove_tunnel
		bloomctl clear flows
	done
}

test_and_on_gre_from_any_remote() {
	build_topology
	bloomctl create flows --kind slots --key flow -n 1k
	{ echo 'link add t0 type gre local 192.0.2.2 key 5'; address_end 2; } | ip -batch -
	tunnel_end 1 2 gre key 5 | far ip -batch -
	bloom-xdp attach flows t0 --count-only
	eventually sent_and_seen flows
}

# xfrm_end OWN-NUMBER OTHER-NUMBER
xfrm_end() {
	local way from to direction cipher='proto esp mode tunnel if_id 1 enc cipher_null "" auth digest_null ""'

	for way in "$1 $2 out" "$2 $1 in"; do
		read -r from to direction <<<"$way"
		echo "xfrm state add src 192.0.2.$from dst 192.0.2.$to spi 0x100$from $cipher"
		echo "xfrm policy add src 10.0.0.$from dst 10.0.0.$to dir $direction if_id 1" \
			"tmpl src 192.0.2.$from dst 192.0.2.$to proto esp mode tunnel"
	done
	echo 'link add t0 type xfrm dev lo if_id 1'
	address_end "$1"
}

# Its frames do start with an Ethernet header, though the device says otherwise.
test_and_on_ipsec() {
	build_topology
	bloomctl create flows --kind slots --key flow -n 1k
	xfrm_end 2 1 | ip -batch -
	xfrm_end 1 2 | far ip -batch -
	bloom-xdp attach flows t0 --count-only
	eventually sent_and_seen flows
}

test_and_on_tun() {
	build_topology
	modprobe tun
	bloomctl create flows --kind slots --key flow -n 1k
	socat -u UDP4-RECV:5000 TUN:10.0.0.2/24,tun-name=t0,iff-no-pi,up &
	far socat -u TUN:10.0.0.1/24,tun-name=t0,iff-no-pi,up UDP4-SENDTO:192.0.2.2:5000 &
	eventually ip route get 10.0.0.1
	eventually far ip route get 10.0.0.2
	bloom-xdp attach flows t0 --count-only --generic
	eventually sent_and_seen flows
}

# dropped_from_tun HEX: how many packets t0 has dropped, once it has had this one.
dropped_from_tun() {
	basenc -d --base16 <<<"${1^^}" | socat -u - TUN,tun-name=t0,iff-no-pi
	bloom-xdp status --json | jq '.[0].copies'
}

# Where an Ethernet frame has its type, these packets have 0x8864, which is PPPoE's. What
# follows that in the second looks like DHCP from a neighbour, as the first really is.
test_a_list_on_tun_spares_only_what_the_link_needs() {
	local addresses=886401010a000002

	own_namespace_names
	modprobe tun
	printf '%s\n' 'tuntap add t0 mode tun' 'link set t0 up' | ip -batch -
	bloomctl replace bad --key net - <<<136.100.0.0/16
	bloom-xdp attach bad t0 --test --src --generic
	same 0 "$(dropped_from_tun "4500003200010000ff110000${addresses}00430044001e0000$(printf %044d 0)")"
	same 1 "$(dropped_from_tun "450000320001000032110000${addresses}04d24500001e00000000ff11$(printf %020d 0)0043004400000000")"
}

test_and_on_wireguard() {
	build_topology
	bloomctl create flows --kind slots --key flow -n 1k
	(umask 077; wg genkey >near.key; wg genkey >far.key)
	{ echo 'link add t0 type wireguard'; address_end 2; } | ip -batch -
	{ echo 'link add t0 type wireguard'; address_end 1; } | far ip -batch -
	wg set t0 listen-port 5000 private-key near.key peer "$(wg pubkey <far.key)" allowed-ips 10.0.0.1
	far wg set t0 private-key far.key peer "$(wg pubkey <near.key)" allowed-ips 10.0.0.2 \
		endpoint 192.0.2.2:5000
	bloom-xdp attach flows t0 --count-only
	eventually sent_and_seen flows
}

run_tests "$@"
