/* SPDX-License-Identifier: GPL-2.0 */
/* struct netdev_rx_queue, which older kernels have in netdevice.h. */
#include <linux/netdevice.h>
#if __has_include(<net/netdev_rx_queue.h>)
#include <net/netdev_rx_queue.h>
#endif
