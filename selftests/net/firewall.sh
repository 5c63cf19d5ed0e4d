#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloom-firewall, beside native nftables and with no legacy table.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/net/topology.sh
. "$(dirname "$0")/topology.sh"
# shellcheck source=selftests/net/link_traffic.sh
. "$(dirname "$0")/link_traffic.sh"

set_up() {
	build_topology
	bloomctl create bad --key net -n 1k -p 1e-9
}

# Over IPv4, then IPv6. The wire doubles each packet.
let_in() {
	echo "$(arrivals send_udp 192.0.2.2 a) $(arrivals send_udp 2001:db8::2 a)"
}

# The rules without their counters.
rules() {
	bloom-firewall status | sed -n '1!s/^ *[0-9]* *[0-9]* *//p'
}

start_service() {
	CONFIGURATION_DIRECTORY=. STATE_DIRECTORY=. RUNTIME_DIRECTORY=. "$top/tools/package/filters" start
}

test_a_blocklist_drops_counts_and_follows_its_replacement() {
	set_up
	bloomctl add bad 192.0.2.0/31 127.0.0.0/8 2001:db8::2
	bloom-firewall attach bad --src
	nft flush ruleset
	same '0 2' "$(let_in)"
	ip link set lo up
	ping -qc 1 -W 60 127.0.0.1
	bloomctl replace bad --force - <<<2001:db8::/127
	same '2 0' "$(let_in)"
	same '[{"filter":"bad","address":"src","direction":"in","device":null,"action":"drop","mark":0,"packets":8,"matched":4}]' \
		"$(bloom-firewall status --json | jq -c .)"
	same '' "$(bloom-firewall status --prometheus --output metrics)"
	grep -qxF 'bloom_firewall_matched_total{filter="bad",address="src",direction="in",device=""} 4' metrics
	bloom-firewall status --output table
	same 'PACKETS MATCHED RULE 8 4 bad --src' "$(xargs <table)"
	same '' "$(find /proc/net/ -name 'ip*_tables_names' -exec cat {} +)"

	refused "'bad' is in use by a rule of bloom-firewall; detach" bloomctl destroy bad
	same '' "$(unshare --net cat /proc/net/bloom_holds)"
	same '[]' "$(far bloom-firewall status --json | jq -c .)"
	bloom-firewall detach bad
	same '' "$(cat /proc/net/bloom_holds; find /sys/fs/bpf -name 'bloom*')"
	same '2 2' "$(let_in)"
	bloomctl destroy bad
}

test_destinations_devices_and_packets_that_leave() {
	set_up
	bloomctl create hosts --key ip
	bloomctl add hosts 192.0.2.2 2001:db8::1
	printf '\xef\xbb\xbfhosts --dst --dev near0 # ours\r\n\r\n' >list
	printf '%s\n' 'hosts --src --dev near' 'hosts --src --dev near\0' 'hosts --dst --out' >>list
	says "no device is named 'near' yet" 0 bloom-firewall restore list
	same '0 2' "$(let_in)"
	says 'not permitted' 1 bash -c 'echo >/dev/udp/2001:db8::1/9'
	same 'near0 4 2,near 0 0,near\0 0 0' \
		"$(bloom-firewall status --json | jq -r '.[:3] | map("\(.device) \(.packets) \(.matched)") | join(",")')"

	bloom-firewall detach hosts --dst --out
	same '3 2' "$(bloom-firewall status --json | jq -r '"\(length) \(.[0].matched)"')"
	echo >/dev/udp/2001:db8::1/9
}

test_the_service_restores_marks_for_nftables() {
	set_up
	echo '--key net -n 1k -p 1e-9' | tee staff.conf >guests.conf
	{ cat "$top/tools/package/firewall/firewall.rules"; echo 'guests --src --mark 512'; } >firewall.rules
	# The chain "early" stands for a tunnel, whose packets keep the marks of their carrier.
	# It also takes the priority that bloom-firewall tries first.
	for family in ip ip6; do
		cat <<-EOF
			table $family filter {
				chain early { type filter hook prerouting priority -320; meta mark set 0x301; }
				chain input { type filter hook input priority 0; meta mark != 0x201 drop; }
			}
		EOF
	done >ruleset
	nft -f ruleset
	start_service
	same '0 0' "$(let_in)"
	bloomctl add staff 192.0.2.0/24
	same '2 0' "$(let_in)"
	bloomctl add guests 2001:db8::/32
	bloomctl add bad 192.0.2.1
	nft list ruleset >saved
	nft flush ruleset
	same '2 2' "$(let_in)"
	nft -f saved
	same '0 2' "$(let_in)"
}

test_a_mark_survives_a_vrf_and_a_bridge_port_is_refused() {
	set_up
	bloomctl add bad 192.0.2.1
	ip -batch - <<-EOF
		link add blue up type vrf table 10
		link set near0 master blue
		link add br0 type bridge
		link add port0 master br0 type veth
	EOF
	refused "'port0' is a port of 'br0'" bloom-firewall attach bad --src --dev port0
	bloom-firewall attach bad --src --dev near0 --mark 0x100
	nft 'table ip t { chain c { type filter hook input priority 0; meta mark 0x100 counter; }; }'
	send_udp 192.0.2.2 a
	eventually bash -c 'nft list ruleset | grep "packets 2 "'
}

set_up_bogons() {
	build_link
	bloomctl create bad --key net -n 1k -p 1e-9
	bloomctl add bad "${bogons[@]}"
}

test_a_bogon_list_spares_what_the_link_needs() {
	set_up_bogons
	expect_link_cases 'pass|drop'
	bloom-firewall attach bad --src --dev near0
	expect_link_cases pass
	bloom-firewall restore <(echo bad --dst)
	expect_link_cases pass
}

# The frames that XDP sees still have their tags. Id 0 needs no VLAN device.
test_bloom_xdp_spares_the_same() {
	set_up_bogons
	bloom-xdp attach bad near0 --test --src
	expect_link_cases pass
	expect_link_cases pass 88a8000081000000
	same "$(link_cases | grep -c '^pass.*::')" "$(pppoe_frames_passed)"
}

# How many of the IPv6 cases get past XDP inside a PPPoE session.
pppoe_frames_passed() {
	tc qdisc add dev near0 clsact
	tc filter add dev near0 ingress protocol ppp_ses matchall action drop
	link_frames | sed -En 's/^(far0 .{24})86dd/\1886411000001004a0057/p' |
		far taskset 1 "$top/build/device/traffic" -
	expect_link_cases pass
	tc -s -j filter show dev near0 ingress | jq '.. | .packets? // empty'
}

far_has_counted() {
	[[ $(far nft list counter inet watch "$1") != *'packets 0 '* ]]
}

# send_out SOCAT-ADDRESS
send_out() {
	socat -u - "$1" <<<hello
}

test_a_bogon_list_lets_out_what_the_link_needs() {
	set_up_bogons
	far nft -f - <<-EOF
		table inet watch {
			counter mld {}
			counter dhcp {}
			counter dhcpv6 {}
			chain early {
				type filter hook prerouting priority 0
				icmpv6 type mld2-listener-report counter name mld
				udp dport 67 counter name dhcp
				udp dport 547 counter name dhcpv6
			}
		}
	EOF
	bloom-firewall restore <(printf 'bad --%s\n' src dst 'src --out' 'dst --out')

	# Both routers are in the list, and the hosts behind them are not.
	ip link set lo up
	far ip link set lo up
	ip address add 3fff::2 dev lo
	far ip address add 3fff::1 dev lo
	ip route add 3fff::1 via fe80::1 dev near0
	far ip route add 3fff::2 via 2001:db8::2
	ping -qc 1 -W 60 -I 3fff::2 3fff::1

	far nft reset counters >/dev/null
	ip address add 2001:db8::77/64 dev near0
	eventually far_has_counted mld
	send_out UDP4-SENDTO:255.255.255.255:67,bind=:68,broadcast,so-bindtodevice=near0
	eventually far_has_counted dhcp
	send_out 'UDP6-SENDTO:[ff02::1:2]:547,bind=[::]:546,so-bindtodevice=near0'
	eventually far_has_counted dhcpv6

	says 'not permitted' 1 send_out UDP4-SENDTO:192.0.2.1:67,bind=:68,ttl=255
	says 'not permitted' 1 send_out 'UDP6-SENDTO:[2001:db8::1]:547,bind=[::]:546'
}

matched_more_than() {
	(($(field bad matched) > $1))
}

# Each change comes while packets flow, and none of them may get through.
change_rules_under_fire() {
	local sender

	far bash -c 'while [[ ! -e enough ]]; do echo >/dev/udp/192.0.2.2/9; echo >/dev/udp/2001:db8::2/9; done' &
	sender=$!
	eventually matched_more_than 0
	bloom-firewall attach bad --src
	bloom-firewall restore <(echo bad --src --dev near0)
	eventually matched_more_than "$(field bad matched)"
	touch enough
	wait $sender
}

test_changing_rules_leaves_no_gap() {
	set_up
	bloomctl add bad 192.0.2.1 2001:db8::1
	bloom-firewall attach bad --src
	same 0 "$(arrivals change_rules_under_fire)"
	same 'bad --src --dev near0' "$(rules)"
	bloom-firewall attach bad --src --dev near0 --mark 1
	same '2 2 bad --src --dev near0 --mark 0x1' "$(let_in) $(rules)"
}

nothing_is_held() {
	[[ ! $(</proc/net/bloom_holds) ]]
}

test_a_failure_changes_nothing() {
	set_up
	bloomctl add bad 192.0.2.1 2001:db8::1
	for priority in {-320..-301}; do
		echo "table ip6 full { chain c${priority#-} { type filter hook prerouting priority $priority; }; }"
	done | nft -f /dev/stdin
	refused 'IPv6: other chains have every priority' bloom-firewall attach bad --src
	same '2 2 ' "$(let_in) $(rules)"
	eventually nothing_is_held
	nft flush ruleset

	# With no rule in force, as at boot, the good lines load.
	printf '%s\n' 'missing --src' 'bad --src' >firewall.rules
	says "line 1: no filter named 'missing'*only 1 of 2*cannot load the rules" 1 start_service
	refused 'line 1: *no option*as they were' bloom-firewall restore <(echo bad --scr)
	same '0 0 bad --src' "$(let_in) $(rules)"

	# As if a command had been killed before its rules were in place.
	pins=$(echo /sys/fs/bpf/bloom-firewall-*)
	mv "$pins" "$pins-spare"
	same '' "$(rules)"
	same '2 2' "$(let_in)"
}

test_the_most_rules() {
	set_up
	bloomctl add bad 192.0.2.1
	{ printf 'bad --src --dev fifteen-char-%s --mark 1\n' {10..40}; echo bad --src; } >list
	bloom-firewall restore list 2>/dev/null
	same '0 2' "$(let_in)"
	refused 'at most 32 rules' bloom-firewall attach bad --dst
	# Without its pins the program goes, and the hold with it.
	rm -r /sys/fs/bpf/bloom-firewall-*
	eventually nothing_is_held
	bloomctl destroy bad
}

test_bad_input() {
	bloomctl create bad --key net
	bloomctl create words
	mount -t tmpfs tmpfs /sys/fs/bpf
	refused 'not mounted' bloom-firewall attach bad --src
	mount -t bpf bpf /sys/fs/bpf
	refused 'give --src or --dst' bloom-firewall attach bad
	refused 'only one of' bloom-firewall attach bad --src --dst
	refused 'key type text' bloom-firewall attach words --src
	refused "main name 'eth9'" bloom-firewall attach bad --src --dev eth9
	refused 'no such rule' bloom-firewall detach bad
	refused 'too long' bloom-firewall restore /dev/zero
	refused 'Is a directory' bloom-firewall restore .
	refused 'zero byte' bloom-firewall restore <(printf 'b\0a\0')
	refused 'carriage return' bloom-firewall restore <(printf '# Ours\rbad --src\r')
	refused 'line 1: bad --dev*no quotes' bloom-firewall restore <(echo 'bad --src --dev "eth0"')
	printf 'bad --src --mark %s\n' 0 -1 0x100000000 1/1 >list
	refused 'line 1: bad --mark*line 2: bad --mark*line 3: bad --mark*line 4: bad --mark' \
		bloom-firewall restore list
	bloom-firewall restore /dev/null
	same '[]' "$(bloom-firewall status --json | jq -c .)"
}

run_tests "$@"
