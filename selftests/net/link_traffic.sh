# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# What every way to block a list must spare, and the lookalikes that it must still drop.
# Read topology.sh first.

# A bogon list, which holds both addresses of every packet below but the last.
bogons=(0.0.0.0/8 192.0.2.0/24 224.0.0.0/3 ::/128 2001:db8::/32 8000::/1)

# far0 and near0 are one link, on which neighbours have to find each other.
build_link() {
	own_namespace_names
	ip netns add far
	ip link add near0 address 02:00:00:00:00:02 type veth peer far0 netns far
	link_end near0 2 | ip -batch -
	link_end far0 1 | far ip -batch -
}

# link_end DEV NUMBER
link_end() {
	cat <<-EOF
		link set $1 addrgenmode none
		link set $1 up
		address add 192.0.2.$2/24 dev $1
		address add 198.51.100.$2/24 dev $1
		address add 2001:db8::$2/64 dev $1 nodad
		address add fe80::$2/64 dev $1 nodad
	EOF
}

declare -A in_hex=(
	[0.0.0.0]=00000000 [192.0.2.1]=c0000201 [192.0.2.2]=c0000202 [255.255.255.255]=ffffffff
	[198.51.100.1]=c6336401 [198.51.100.2]=c6336402
	[::]=00000000000000000000000000000000 [ff02::1]=ff020000000000000000000000000001
	[fe80::1]=fe800000000000000000000000000001 [fe80::2]=fe800000000000000000000000000002
	[2001:db8::1]=20010db8000000000000000000000001 [2001:db8::2]=20010db8000000000000000000000002
)

# FATE NAME SOURCE DESTINATION HOP-LIMIT PROTOCOL FIRST-BYTES. Protocol 0 starts with a router alert.
link_cases() {
	local alert=3a00050200000100

	cat <<-EOF
		pass router-solicitation :: ff02::1 255 58 85
		pass router-advertisement fe80::1 ff02::1 255 58 86
		pass neighbour-solicitation 2001:db8::1 2001:db8::2 255 58 87
		pass neighbour-advertisement fe80::1 fe80::2 255 58 88
		pass redirect fe80::1 2001:db8::2 255 58 89
		drop routed-solicitation 2001:db8::1 2001:db8::2 254 58 87
		drop ping-from-a-neighbour fe80::1 fe80::2 255 58 80
		drop the-type-after-redirect fe80::1 fe80::2 255 58 8a
		drop tcp-like-a-solicitation 2001:db8::1 2001:db8::2 255 6 87
		pass mld-query fe80::1 ff02::1 1 0 ${alert}82
		pass mld-report fe80::1 ff02::1 1 0 ${alert}83
		pass mld-done fe80::1 ff02::1 1 0 ${alert}84
		pass mld-v2-report :: ff02::1 1 0 ${alert}8f
		drop mld-from-afar 2001:db8::1 ff02::1 1 0 ${alert}82
		drop unicast-mld fe80::1 2001:db8::2 1 0 ${alert}82
		drop mld-with-hops-left fe80::1 ff02::1 2 0 ${alert}82
		drop ping-like-mld fe80::1 ff02::1 1 0 ${alert}80
		pass dhcpv6-solicit fe80::1 ff02::1 1 17 02220223
		pass dhcpv6-reply 2001:db8::1 fe80::2 64 17 02230222
		drop dhcpv6-from-afar 2001:db8::1 2001:db8::2 64 17 02230222
		drop from-the-dhcpv6-port fe80::1 fe80::2 64 17 02230035
		drop tcp-like-dhcpv6 fe80::1 fe80::2 64 6 02230222
		pass dhcp-discover 0.0.0.0 255.255.255.255 64 17 00440043
		pass dhcp-offer 192.0.2.1 255.255.255.255 64 17 00430044
		pass dhcp-from-a-neighbour 192.0.2.1 192.0.2.2 255 17 00430044
		drop dhcp-from-afar 192.0.2.1 192.0.2.2 254 17 00430044
		drop dhcp-that-may-be-from-afar 192.0.2.1 192.0.2.2 64 17 00430044
		drop from-the-dhcp-port 192.0.2.1 255.255.255.255 255 17 00430035
		drop to-the-dhcp-port 192.0.2.1 255.255.255.255 255 17 00350044
		drop tcp-like-dhcp 192.0.2.1 192.0.2.2 255 6 00430044
		pass unlisted 198.51.100.1 198.51.100.2 64 17 00090009
	EOF
}

# link_frames [TAGS]: the cases, as input for "traffic -". Each comes from a MAC address that ends
# in its number, and has 32 bytes after its IP header.
link_frames() {
	local number=10 source destination hops protocol bytes header sum at

	while read -r _ _ source destination hops protocol bytes; do
		if [[ $source == *:* ]]; then
			printf -v header '86dd600000000020%02x%02x' "$protocol" "$hops"
			header+=${in_hex[$source]}${in_hex[$destination]}
		else
			printf -v header '4500003400000000%02x%02x0000' "$hops" "$protocol"
			header+=${in_hex[$source]}${in_hex[$destination]}
			for ((at = sum = 0; at < 40; at += 4)); do
				sum=$((sum + 16#${header:at:4}))
			done
			printf -v header '0800%s%04x%s' "${header:0:20}" $((0xffff - sum % 0xffff)) "${header:24}"
		fi
		printf 'far0 0200000000020200000001%d%s%s%s%0*d\n' $((number++)) "${1-}" "$header" "$bytes" \
			$((64 - ${#bytes})) 0
	done < <(link_cases)
}

# Prints the names of the cases that have reached the end of our input hook.
link_arrivals() {
	local number=10 name seen

	seen=$(nft list set inet watch seen)
	while read -r _ name _; do
		[[ $seen != *02:00:00:00:01:$number* ]] || echo -n "$name "
		number=$((number + 1))
	done < <(link_cases)
}

last_case_arrived() {
	[[ $(link_arrivals) == *unlisted* ]]
}

# expect_link_cases FATES [TAGS]: just the cases whose fate matches that pattern arrive.
expect_link_cases() {
	nft -f - <<-EOF
		table inet watch
		delete table inet watch
		table inet watch {
			set seen { type ether_addr; flags dynamic; }
			chain input { type filter hook input priority 100; add @seen { ether saddr }; }
		}
	EOF
	# On one CPU the frames stay in order.
	link_frames "${2-}" | far taskset 1 "$top/build/device/traffic" -
	eventually last_case_arrived
	same "$(link_cases | awk "\$1 ~ /$1/ { printf \"%s \", \$2 }")" "$(link_arrivals)"
}
