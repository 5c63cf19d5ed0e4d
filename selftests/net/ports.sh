# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# A broker's ports, all in the test's own namespace:
#
#   tap0 ---- span0                ids0 ---- sensor
#   tap1 ---- span1              audit0 ---- auditor

declare -A other_end=([span0]=tap0 [span1]=tap1 [ids0]=sensor [audit0]=auditor)

# A veth takes redirects from native XDP only if its peer has GRO on.
add_ports() {
	local port

	for port; do
		echo "link add $port up type veth peer ${other_end[$port]}"
		echo "link set ${other_end[$port]} up"
	done | ip -batch -
	for port; do
		[[ $port == span* ]] || ethtool -K "${other_end[$port]}" gro on
	done
}

# IPv6 would send packets of its own. With no BPF file system, attaching is quick.
quiet_namespace() {
	mount -t tmpfs tmpfs /sys/fs/bpf
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
}

build_broker() {
	quiet_namespace
	add_ports span0 span1 ids0 audit0
	bloomctl create pkts --key packet -n 100k --window 1h
}

# With this mounted, bloom-xdp goes through libxdp, which takes seconds in a guest.
mount_bpf() {
	unset LIBXDP_SKIP_DISPATCHER
	mount -t bpf bpf /sys/fs/bpf
}

traffic() {
	"$top/build/device/traffic" "$@"
}

# received DEV: frames so far.
received() {
	local name packets

	while read -r name _ packets _; do
		[[ $name != "$1:" ]] || echo "$packets"
	done </proc/net/dev
}

# total NAME...: the sums of these counters over all ports.
total() {
	bloom-xdp status --json | jq -r '[$ARGS.positional[] as $name | map(.[$name]) | add] | join(" ")' --args "$@"
}
