# SPDX-License-Identifier: GPL-2.0
#
# Raw IP packets for study.sh, each printed as its time and its pcap record in hex. Times are in
# microseconds. These variables, all 0 at first, shape the packets that follow:
#
#   ipv4           IPv4 with a new id in each packet, instead of IPv6
#   source, hops   added to the source address, and taken from the TTL
#   reply          the addresses are swapped, and the IPv4 id is 0
#   copies, lag    a mirror adds so many copies, each so long after the one before
#   mirror_hops    its copies have passed so many more routers
#   mirror_nat     and a NAT
#   mirror_tunnel  and come in GRE
#   mirror_id      and have another IP id
#   mirror_seq     and another sequence number
#   mirror_mss     and a TCP option

BEGIN {
	SYN = 2
	RST = 4
	ACK = 16
}

function addresses(client, server) {
	return reply ? server client : client server
}

function ip(is_ipv4, protocol, from, ttl, id, payload) {
	if (is_ipv4)
		return sprintf("4500%04X%04X0000%02X%02X0000%s%s", 20 + length(payload) / 2,
			       reply ? 0 : id, ttl, protocol,
			       addresses(sprintf("0A00%04X", from), "C0000202"), payload)
	return sprintf("60000000%04X%02X%02X%s%s", length(payload) / 2, protocol, ttl,
		       addresses(sprintf("20010DB8%024X", from), sprintf("20010DB9%024X", 2)), payload)
}

function send(time, protocol, after_ports,    copy, nat, rest, packet) {
	sent++
	for (copy = 0; copy <= copies; copy++) {
		nat = copy && mirror_nat ? 1000 : 0
		rest = after_ports
		if (copy && mirror_seq)
			rest = "77" substr(rest, 3)
		if (copy && mirror_mss)
			rest = substr(rest, 1, 16) "6" substr(rest, 18, 15) "02040578" substr(rest, 33)
		packet = ip(ipv4, protocol, 1 + source + nat, 64 - hops - copy * mirror_hops,
			    sent + 30000 * copy * mirror_id, sprintf("%04X0FA0%s", 40000 + nat, rest))
		if (copy && mirror_tunnel)
			packet = ip(1, 47, 9, 64, sent, (ipv4 ? "00000800" : "000086DD") packet)
		printf "%d %08X%08X%08X%08X%s\n", time, 1767225600 + int(time / 1000000),
		       time % 1000000, length(packet) / 2, length(packet) / 2, packet
		time += lag
	}
}

function udp(time, serial) {
	send(time, 17, sprintf("000C0000%08X", serial))
}

function tcp(time, sequence, bytes, flags,    data) {
	while (bytes-- > 0)
		data = data "2E"
	send(time, 6, sprintf("%08X0000000150%02X020000000000%s", sequence, flags, data))
}

# 889 packets: 400 segments and their ACKs, between 4 SYNs and 5 equal RSTs. Every twentieth
# segment is sent again after the pause, and its ACK comes four times.
function transfer(pause,    i, again) {
	for (i = 1; i <= 4; i++)
		tcp(i, i, 0, SYN)
	for (i = 1; i <= 400; i++) {
		tcp(1000 * i, 10 * i, 10, ACK)
		if (i % 20 == 0)
			tcp(1000 * i + pause, 10 * i, 10, ACK)
		source++
		for (again = 0; again < (i % 20 ? 1 : 4); again++)
			tcp(1000 * i + 10 + 15 * again, i, 0, ACK)
		source--
	}
	for (i = 1; i <= 5; i++)
		tcp(700000 + 10 * i, 0, 0, RST)
}
