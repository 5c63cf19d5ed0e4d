# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Ethernet frames in hex, on which bloom-pcap and the module must agree. This needs blocks.sh.

# in_udp PORT SERIAL PAYLOAD [FRAGMENT-FIELD]: an IPv4 packet, with its EtherType.
in_udp() {
	printf '08004500%04x%04x%s40110000c0000201c00002020009%04x%04x0000%s' \
		$((28 + ${#3} / 2)) "$2" "${4-0000}" "$1" $((8 + ${#3} / 2)) "$3"
}

# Each line is a verdict and a frame, for --key packet --inner --ignore tcp.options.
judged_frames() {
	local here=020000000001020000000002 there=020000000001020000000003 padding=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
	local arp=08060001080006040001020000000002c0000201000000000000c0000202
	local stp=000742420300000080 packet segment wire goose

	packet=$(udp 1) segment=$(tcp aa)
	# A pseudowire with no control word, to a MAC address that starts as a long IPv4 packet does.
	wire=8847000101404500900000000200000000
	goose=88b8$(printf %092d 1)
	cat <<-EOF
		new $here$arp
		copy $here$arp$padding
		copy ${here}81000007$arp
		new $there$arp
		new $here$stp
		copy $here$stp${padding//a/0}
		new $here$stp$padding
		new ${here}88cc$padding
		new ${here}88cc${padding}00
		copy ${here}88cc$padding
		new ${here}0800$packet
		copy ${there}0025aaaa030000000800$packet
		copy ${there}88e700000007${here}0800$packet
		copy ${there}89030060${here}0800$packet
		copy ${there}89090101000100050800$packet
		copy ${there}d28b0001001000000001000000020800$packet
		copy ${there}892f103400070800$packet
		copy ${there}0800$packet${padding:2}0007b03488fb
		new ${here}892f00340001$goose
		copy ${here}892f10340001$goose
		new ${here}892f10340002$goose
		new $here${goose}0001a03488fb
		copy $here${goose}0001b03488fb
		copy ${here}81000007${goose}0001b03488fb
		new $here${goose}0002b03488fb
		copy $there$(in_udp 37008 1 "0100000101${here}0800$packet")
		copy $there$(in_udp 4790 2 "0c00000100000700$packet")
		copy $there$(in_udp 6635 3 "00010140$packet")
		copy $there$(in_udp 4754 4 "00000800$packet")
		new $there$(in_udp 4754 5 "00000800$packet" 2000)
		new ${here}0800$segment
		copy ${here}0800${segment/01010101/02040578}
		new ${here}080045000000${segment:8}
		copy ${there}080045000000${segment:8}
		new $here${wire}01$arp
		new $here${wire}02$arp
		copy $here${wire}01$arp
	EOF
}

# capture_of FILE [LINK-TYPE]: of the frames on standard input, one a line after any verdict.
capture_of() {
	local line time=0

	{
		pcap_header "${2-1}"
		while read -r line; do
			pcap_packet $((++time)) "${line#* }"
		done
	} | binary "$1"
}
