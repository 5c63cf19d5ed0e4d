# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# A host with one of everything that "bloomctl reload-modules" must keep.

# The guest's own directories are read-only.
prepare_host() {
	mount -t tmpfs tmpfs /var/lib
	mount -t bpf bpf /sys/fs/bpf
	mkdir -p etc /var/lib/bloom /run/bloom
	mount -t tmpfs tmpfs /run/bloom
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	ip link set lo up
}

# service start|save, of the release in $release or else of this one.
service() {
	CONFIGURATION_DIRECTORY=etc "${release-$top}/tools/package/filters" "$1"
}

add_port() {
	ip link add "$1" up type veth peer "$1-peer"
	ip link set "$1-peer" up
}

# Only "bad" and "idle" are declared. All else is made by hand.
set_up_everything() {
	local port

	echo '--key net' >etc/bad.conf
	echo '--key ip' >etc/idle.conf
	service start
	service save
	bloomctl add bad 127.0.1.0/24
	bloomctl create bans --key ip -n 1k --window 1h
	bloomctl add bans 127.0.2.1
	bloomctl create words
	seq 5000 | bloomctl add words
	bloomctl create pkts --key packet -n 1k --window 1h
	echo 77 >/sys/module/bloom/parameters/max_windows

	iptables-legacy-restore --counters <<-'EOF'
		*raw
		-A OUTPUT -s 192.0.2.1 -j ACCEPT
		[7:700] -A OUTPUT -d 192.0.2.9 -m bloom --test bad --src -m bloom ! --test bans --src -j DROP
		COMMIT
		*filter
		-A INPUT -s 192.0.2.1 -m comment --comment "a \" -m bloom --test b" -j ACCEPT
		-A INPUT -m bloom --test bans --src -j DROP
		-A INPUT -s 192.0.2.2 -j ACCEPT
		-A INPUT -m bloom --test bans --src -j DROP
		-A FORWARD -m bloom --test bad --dst -m comment --comment "two  words"
		COMMIT
	EOF
	ip6tables-nft-restore --counters <<-'EOF'
		*filter
		:mine - [0:0]
		[3:300] -A mine -m bloom --test bad --dst -j DROP
		-A mine -j RETURN
		-A mine -m bloom --test bans --dst -j DROP
		COMMIT
	EOF
	bloom-firewall attach bad --src --dev lo
	bloom-firewall attach bans --dst --out --mark 0x100

	for port in span0 span1 ids0 ids1 audit0 wan0; do
		add_port $port
	done
	# Release 0.3.0 needs this for a target of native XDP.
	ethtool -K ids1-peer gro on
	bloom-xdp attach pkts span0 --to ids0 --copies-to audit0 --generic
	bloom-xdp attach pkts span1 --to ids1 --count-only
	bloom-xdp attach bad wan0 --test --src
}

everything() {
	bloomctl list --json | jq -c 'map({ name, kind, key, capacity, window_ns, set_bits, users }) | sort_by(.name)[]'
	{ iptables-legacy-save --counters && ip6tables-nft-save --counters; } 2>/dev/null | grep -F -e ' -A '
	bloom-firewall status --json | jq -c '.[] | del(.packets, .matched)'
	bloom-xdp status --json | jq -c '.[] | { port, filter, mode, test, count_only, address, to, copies_to }'
	cat /sys/module/bloom/parameters/max_windows
}

# The device is a new file each time that the module is loaded.
this_load() {
	stat -c %i /dev/bloom
}

blocked() {
	exits 1 ping -qc 1 -W 1 -I "$1" 127.0.0.1
}

expect_everything_to_work() {
	same 5000 "$(seq 6000 | bloomctl test -c words)"
	blocked 127.0.1.1
	blocked 127.0.2.1
	ping -qc 1 -W 60 -I 127.0.3.1 127.0.0.1
	# The service still knows that its filters came from their snapshots.
	same '' "$(service save; service start)"
	same 'bad.bloom idle.bloom' "$(cd /var/lib/bloom && echo *)"
	# A broadcast goes out of the peer, and so arrives at the port.
	ip address add 198.51.100.1/24 dev span0-peer
	found_or_not ping -qbc 1 -W 0.1 198.51.100.255
	eventually grep -qE '^ *ids0-peer: +[0-9]+ +1 ' /proc/net/dev
}
