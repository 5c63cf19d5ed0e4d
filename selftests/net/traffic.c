// SPDX-License-Identifier: GPL-2.0
/* traffic DEV FIRST COUNT: send the same numbered UDP packets from both CPUs, in step. */
#include <err.h>
#include <linux/if.h>
#include <linux/if_packet.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "../cpus.h"
#include "../frames.h"

static struct sockaddr_ll device = { AF_PACKET };
static unsigned int first, count, arrivals;

/* IPv6 has no header checksum to get right. */
static void *send_all(void *cpu)
{
	struct frame frame = make_frame((struct recipe){ true, IPPROTO_UDP, 32 });
	int fd = socket(AF_PACKET, SOCK_RAW, 0);

	pin_to_cpu(!!cpu);
	for (unsigned int i = 0; i < count; i++) {
		memcpy(frame.bytes + frame.payload, &(unsigned int){ first + i }, sizeof(i));
		/* Meeting for every packet would crawl on a busy host. */
		if (i % 8 == 0)
			meet(&arrivals, 2);
		/* A dropped packet is an error here, and the receiver does the counting. */
		sendto(fd, frame.bytes, frame.len, 0, (struct sockaddr *)&device, sizeof(device));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct ifreq request = {};
	pthread_t other;

	if (argc != 4)
		errx(1, "usage: traffic DEV FIRST COUNT");
	memcpy(request.ifr_name, argv[1], strnlen(argv[1], IFNAMSIZ - 1));
	if (ioctl(socket(AF_PACKET, SOCK_RAW, 0), SIOCGIFINDEX, &request))
		err(1, "%s", argv[1]);
	device.sll_ifindex = request.ifr_ifindex;
	first = atoi(argv[2]);
	count = atoi(argv[3]);
	pthread_create(&other, NULL, send_all, "second");
	send_all(NULL);
	return pthread_join(other, NULL);
}
