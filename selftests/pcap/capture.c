// SPDX-License-Identifier: GPL-2.0
/*
 * capture [LINKTYPE [ns]]: write a pcap file of the lines of standard input, each
 * "NANOSECONDS SERIAL [PAYLOAD-BYTES [PORT [SOURCE]]]". Lines with one serial are copies of a UDP
 * packet, but for their TTL. SOURCE is added to its source address. Serial 0 is ARP. The times
 * count from the year 2026.
 */
#include <stdio.h>
#include <stdlib.h>

#include "selftests/frames.h"

#define FIRST_SECOND 1767225600

/* Put the link type's own header before the IP one, and return where it starts. */
static __u8 *link_header(int link_type, __u8 *ip, __u16 ethertype)
{
	__u32 bytes = link_type == 1 ? 14 : link_type == 113 ? 16 : link_type == 276 ? 20 :
		      link_type == 0 || link_type == 108 ? 4 : 0;

	memset(ip - bytes, 0, bytes);
	if (bytes == 4)
		ip[link_type ? -1 : -4] = 2;
	else if (bytes)
		put_be16(link_type == 276 ? ip - bytes : ip - 2, ethertype);
	return ip - bytes;
}

int main(int argc, char **argv)
{
	int link_type = argc > 1 ? atoi(argv[1]) : 1;
	__u32 header[] = { argc > 2 ? 0xa1b23c4d : 0xa1b2c3d4, 0x40002, 0, 0, 65535, link_type };
	/* The tags make room for a longer link header. */
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, 9000, { 1, 2 } });
	__u8 *ip = frame.bytes + frame.network;
	__u32 first_source = (__u32)ip[12] << 24 | ip[13] << 16 | ip[14] << 8 | ip[15];
	char line[128];

	fwrite(header, sizeof(header), 1, stdout);
	for (int number = 0; fgets(line, sizeof(line), stdin); number++) {
		unsigned int payload = 36, port = 1000, source = 0;
		unsigned long long time, serial;
		__u32 record[4];
		__u8 *start;

		if (sscanf(line, "%llu %llu %u %u %u", &time, &serial, &payload, &port, &source) < 2 ||
		    payload > 9000)
			return 1;
		ip[0] = serial ? 0x45 : 0;
		put_be16(ip + 2, 28 + payload);
		ip[8] = 64 - number % 8;
		put_be16(ip + 12, (first_source + source) >> 16);
		put_be16(ip + 14, first_source + source);
		put_be16(ip + 20, port);
		put_be16(ip + 24, 8 + payload);
		memcpy(ip + 28, &serial, sizeof(serial));
		start = link_header(link_type, ip, serial ? ETH_P_IP : ETH_P_ARP);

		record[0] = FIRST_SECOND + time / 1000000000;
		record[1] = time % 1000000000 / (argc > 2 ? 1 : 1000);
		record[2] = ip + 28 + payload - start;
		record[3] = record[2];
		fwrite(record, sizeof(record), 1, stdout);
		fwrite(start, record[2], 1, stdout);
	}
	return !!fflush(stdout);
}
