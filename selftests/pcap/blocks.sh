# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Captures spelled out in hex, from the formats' definitions. $order is little or big.

order=little

# binary FILE: from the hex on standard input.
binary() {
	tr -d ' \n' | tr a-f A-F | basenc -d --base16 >"$1"
}

hex_of() {
	printf %s "$1" | basenc -w 0 --base16
}

# number BYTES VALUE
number() {
	local i

	for ((i = 0; i < $1; i++)); do
		if [[ $order == little ]]; then
			printf %02x $(($2 >> 8 * i & 255))
		else
			printf %02x $(($2 >> 8 * ($1 - 1 - i) & 255))
		fi
	done
}

pad() {
	local zeros=000000

	printf %s "$1${zeros:0:-${#1} & 7}"
}

# option CODE VALUE
option() {
	number 2 "$1"
	number 2 $((${#2} / 2))
	pad "$2"
}

# block TYPE BODY
block() {
	number 4 "$1"
	number 4 $((${#2} / 2 + 12))
	printf %s "$2"
	number 4 $((${#2} / 2 + 12))
}

# section [OPTIONS [LENGTH]]
section() {
	block 0x0a0d0d0a "$(number 4 0x1a2b3c4d; number 2 1; number 2 0; number 8 "${2--1}")${1-}"
}

# interface LINKTYPE [SNAP-LENGTH [OPTIONS]]
interface() {
	block 1 "$(number 2 "$1"; number 2 0; number 4 "${2-0}")${3-}"
}

# packet INTERFACE TICKS DATA [OPTIONS]
packet() {
	block 6 "$(number 4 "$1"; number 4 $(($2 >> 32)); number 4 "$2"
		number 4 $((${#3} / 2)); number 4 $((${#3} / 2)); pad "$3")${4-}"
}

# pcap_header LINK-FIELD [SNAP-LENGTH]
pcap_header() {
	number 4 0xa1b2c3d4; number 2 2; number 2 4; number 8 0; number 4 "${2-65535}"; number 4 "$1"
}

# pcap_packet MICROSECONDS DATA
pcap_packet() {
	number 4 $(($1 / 1000000)); number 4 $(($1 % 1000000)); number 4 $((${#2} / 2)); number 4 $((${#2} / 2))
	printf %s "$2"
}

# shellcheck disable=SC2034
ETHERNET=0200000000010200000000020800

# udp SERIAL: an IPv4 packet.
udp() {
	printf '4500001d0000000040110000c0000201c00002020009000900090000%02x' "$1"
}

# tcp [PAYLOAD]: an ACK with options.
tcp() {
	local payload=${1-}

	printf '4500%04x0000000040060000c0000201c0000202' $((44 + ${#payload} / 2))
	printf '000900090000000100000001601002000000000001010101%s' "$payload"
}

# rich_section MICROSECONDS [copies]: a section with every common kind of block.
rich_section() {
	local time=$1

	section "$(option 1 "$(hex_of "about $order")"; option 0 '')"
	interface 1 100 "$(option 2 "$(hex_of eth0)"; option 8 "$(number 8 1000)"; option 0 '')"
	block 10 "$(number 4 0x544c534b; number 4 7; pad "$(hex_of secrets)")"
	packet 0 "$((time + 1))" "$ETHERNET$(udp 1)" "$(option 1 "$(hex_of first)"; option 2 "$(number 4 1)")"
	interface 101 200
	[[ ! ${2-} ]] || packet 1 "$((time + 2))" "$(udp 1)"
	block 4 "$(option 1 "c0000201$(hex_of host)00"; option 0 '')"
	block 2 "$(number 2 1; number 2 0; number 4 0; number 4 $((time + 3)); number 4 29; number 4 29; pad "$(udp 2)")"
	[[ ! ${2-} ]] || packet 0 "$((time + 4))" "$ETHERNET$(udp 2)"
	packet 1 "$((time + 5))" "$(udp 3)"
	block 5 "$(number 4 1; number 8 0; option 4 "$(number 8 77)"; option 0 '')"
}
