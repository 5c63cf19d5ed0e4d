# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# A broker's ports, all in the test's own namespace:
#
#   tap0 ---- span0                ids0 ---- sensor
#   tap1 ---- span1              audit0 ---- auditor

declare -A other_end=([span0]=tap0 [span1]=tap1 [ids0]=sensor [audit0]=auditor)

add_ports() {
	local port

	for port; do
		echo "link add $port up type veth peer ${other_end[$port]}"
		echo "link set ${other_end[$port]} up"
	done | ip -batch -
}

# IPv6 would send packets of its own. A BPF file system of the test's own takes libxdp's files with it.
quiet_namespace() {
	mount -t bpf bpf /sys/fs/bpf
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
}

build_broker() {
	quiet_namespace
	add_ports span0 span1 ids0 audit0
	bloomctl create pkts --key packet -n 100k --window 1h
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

# tcp_frame SERIAL SIZE [TAGS]: in hex, with an IP packet of that size. GRO would merge a row of them.
tcp_frame() {
	local size=$2 id=$1 sequence=$(($1 * ($2 - 40))) ip_sum tcp_sum

	ip_sum=$((0x4500 + size + id + 0x4000 + 0x4006 + 0xc000 + 0x0201 + 0xc000 + 0x0202))
	tcp_sum=$((0xc000 + 0x0201 + 0xc000 + 0x0202 + 6 + size - 20 + 9 + 9 + sequence + 1 + 0x5010 + 0x200))
	printf '020000000001020000000002%s08004500%04x%04x40004006%04xc0000201c0000202' \
		"${3-}" "$size" "$id" $((0xffff - ip_sum % 0xffff))
	printf '00090009%08x0000000150100200%04x0000%0*d\n' $sequence $((0xffff - tcp_sum % 0xffff)) $((2 * (size - 40))) 0
}

# frames_in FILE: one a line, in hex.
frames_in() {
	tcpdump -Z root -tnxx -r "$1" 2>/dev/null |
		awk '$1 ~ /^0x/ { $1 = ""; gsub(/ /, ""); printf "%s", $0; next } NR > 1 { print "" } END { print "" }'
}

native_xdp_sends_jumbo_frames() {
	[[ $(uname -r) != 6.[12].* ]]
}

is() {
	[[ $("${@:2}") == "$1" ]]
}

# expect_each_frame_once [COMMAND...]: send the frames of standard input to both taps. The sensor,
# which COMMAND leads to, must get exactly those.
expect_each_frame_once() {
	local frames before

	mapfile -t frames
	before=$(total packets)
	rm -f sensor.log
	"$@" timeout 120 tcpdump -Z root --immediate-mode -s 9100 -c ${#frames[@]} -i sensor -w sensor.pcap 2>sensor.log &
	eventually grep -qs listening sensor.log
	printf '%s\n' "${frames[@]}" | sed 's/.*/tap0 &\ntap1 &/' | traffic -
	wait $! || fail "the sensor lacks frames: $(<sensor.log) $(bloom-xdp status)"
	eventually is $((before + 2 * ${#frames[@]})) total packets
	same "$(printf '%s\n' "${frames[@]}" | sort)" "$(frames_in sensor.pcap | sort)"
	same "$(total new)" "$(total copies)"
}
