# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Repeated TCP segments on two mirror ports, on which bloom-pcap and bloom-xdp must agree. This
# needs blocks.sh.

# segment4 SEQUENCE TTL ID [FLAGS]: a frame with no TCP payload.
segment4() {
	printf '%s45000028%04x0000%02x060000c0000201c0000202%s' "$ETHERNET" "$3" "$2" "$(bare_tcp "$1" "${4-}")"
}

# segment6 SEQUENCE HOP-LIMIT
segment6() {
	printf '%s86dd60000000001406%02x20010db8%024x20010db8%024x%s' "${ETHERNET%0800}" "$2" 1 2 "$(bare_tcp "$1")"
}

# bare_tcp SEQUENCE [FLAGS]: an ACK, unless the flags say otherwise.
bare_tcp() {
	printf '00090009%08x0000000150%s020000000000' "$1" "${2:-10}"
}

# in_vlan ID FRAME
in_vlan() {
	printf '%s8100%04x%s' "${2:0:24}" "$1" "${2:24}"
}

# in_vxlan SENDER VNI SERIAL FRAME: the serial is the carrier's IP id and source port.
in_vxlan() {
	printf '%s4500%04x%04x000040110000c63364%02xc63364ff%04x12b5%04x000008000000%06x00%s' \
		"$ETHERNET" $((36 + ${#4} / 2)) "$3" "$1" "$3" $((16 + ${#4} / 2)) "$2" "$4"
}

# Each line is a verdict, a port and a frame, for any packet key that does not count VLANs.
judged_segments() {
	cat <<-EOF
		new 0 $(segment4 1 64 0)
		copy 0 $(segment4 1 63 0)
		new 0 $(segment4 1 64 0)
		copy 0 $(segment4 1 63 0)
		copy 1 $(segment4 1 64 0)
		copy 1 $(segment4 1 64 0)
		new 1 $(segment4 1 64 0)
		new 0 $(segment6 2 64)
		copy 0 $(segment6 2 63)
		new 0 $(segment6 2 64)
		copy 0 $(in_vlan 7 "$(segment6 2 64)")
		copy 0 $(in_vlan 8 "$(segment6 2 64)")
		copy 0 $(in_vlan 8 "$(segment6 2 64)")
		new 0 $(in_vlan 8 "$(segment6 2 64)")
		new 0 $(segment4 3 64 100)
		copy 0 $(segment4 3 64 100)
		new 0 $(segment4 3 64 101)
		copy 0 $(segment4 3 64 101)
		copy 1 $(segment4 3 63 101)
		new 0 $(segment4 4 64 102 02)
		copy 0 $(segment4 4 64 102 02)
		copy 0 $(in_vlan 7 "$(segment4 4 64 102 02)")
		copy 0 $(in_vlan 7 "$(segment4 4 64 102 02)")
	EOF
}

# The same, for a key with --inner.
judged_tunnelled_segments() {
	local ack

	ack=$(segment6 5 64)
	cat <<-EOF
		new 0 $(in_vxlan 1 10 1 "$ack")
		copy 0 $(in_vxlan 2 10 2 "$ack")
		copy 0 $(in_vxlan 1 11 3 "$ack")
		copy 0 $(in_vlan 7 "$(in_vxlan 1 10 4 "$ack")")
		copy 0 $(in_vxlan 1 10 5 "$(segment6 5 63)")
		copy 0 $ack
		new 0 $(in_vxlan 1 10 6 "$ack")
	EOF
}

# capture_of_ports FILE [VERDICT]: of the lines on standard input, or of those with that verdict.
capture_of_ports() {
	local verdict port frame time=0

	{
		section; interface 1; interface 1
		while read -r verdict port frame; do
			time=$((time + 1))
			[[ $verdict != "${2-$verdict}" ]] || packet "$port" $time "$frame"
		done
	} | binary "$1"
}
