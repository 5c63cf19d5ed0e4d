// SPDX-License-Identifier: GPL-2.0
/*
 * traffic DEV[,DEV] FIRST COUNT [REPEATS]: send the same numbered UDP packets from both CPUs, in
 * step, each CPU on its own device if there are two. With REPEATS, send bare ACKs, each that often.
 *
 * traffic -: send the frame in each line "DEV HEX" of standard input, in order.
 */
#include <err.h>
#include <linux/if.h>
#include <linux/if_packet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "selftests/cpus.h"
#include "selftests/frames.h"

#define TCP_SEQUENCE	4
#define TCP_DATA_OFFSET	12

static struct sockaddr_ll devices[2];
static unsigned int first, count, repeats, arrivals;
static int sockets[2];

static struct sockaddr_ll find_device(const char *name)
{
	struct ifreq request = {};

	memcpy(request.ifr_name, name, strnlen(name, IFNAMSIZ - 1));
	if (ioctl(sockets[0], SIOCGIFINDEX, &request))
		err(1, "%s", name);
	return (struct sockaddr_ll){ AF_PACKET, .sll_ifindex = request.ifr_ifindex };
}

/* A dropped packet is an error here, and the receiver does the counting. */
static void send_frame(int cpu, const struct frame *frame)
{
	sendto(sockets[cpu], frame->bytes, frame->len, 0, (struct sockaddr *)&devices[cpu],
	       sizeof(*devices));
}

/* IPv6 has no header checksum to get right. */
static void *send_numbered(void *is_second)
{
	struct frame frame = make_frame(repeats ? (struct recipe){ true, IPPROTO_TCP } :
						  (struct recipe){ true, IPPROTO_UDP, 32 });
	__u8 *serial = frame.bytes + (repeats ? frame.transport + TCP_SEQUENCE : frame.payload);

	if (repeats)
		frame.bytes[frame.transport + TCP_DATA_OFFSET] = 5 << 4;
	pin_to_cpu(!!is_second);
	for (unsigned int i = 0; i < count; i++) {
		memcpy(serial, &(unsigned int){ first + i }, sizeof(i));
		/* Meeting for every packet would crawl on a busy host. */
		if (i % 8 == 0)
			meet(&arrivals, 2);
		for (unsigned int repeat = 0; repeat < (repeats ?: 1); repeat++)
			send_frame(!!is_second, &frame);
	}
	return NULL;
}

static int send_lines(void)
{
	static char name[IFNAMSIZ], hex[2 * MAX_FRAME + 1];
	static struct frame frame;

	pin_to_cpu(0);
	while (scanf("%15s %18400s", name, hex) == 2) {
		devices[0] = find_device(name);
		for (frame.len = 0; frame.len < strlen(hex) / 2; frame.len++)
			if (sscanf(hex + 2 * frame.len, "%2hhx", &frame.bytes[frame.len]) != 1)
				errx(1, "not hex: %s", hex);
		send_frame(0, &frame);
	}
	return 0;
}

int main(int argc, char **argv)
{
	pthread_t other;

	for (int cpu = 0; cpu < 2; cpu++)
		sockets[cpu] = socket(AF_PACKET, SOCK_RAW, 0);
	if (argc == 2 && !strcmp(argv[1], "-"))
		return send_lines();
	if (argc != 4 && argc != 5)
		errx(1, "usage: traffic DEV[,DEV] FIRST COUNT [REPEATS], or traffic -");
	devices[0] = find_device(strsep(&argv[1], ","));
	devices[1] = argv[1] ? find_device(argv[1]) : devices[0];
	first = atoi(argv[2]);
	count = atoi(argv[3]);
	repeats = argv[4] ? atoi(argv[4]) : 0;
	pthread_create(&other, NULL, send_numbered, "second");
	send_numbered(NULL);
	return pthread_join(other, NULL);
}
