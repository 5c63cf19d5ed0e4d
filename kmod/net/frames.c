// SPDX-License-Identifier: GPL-2.0
/* Testing and adding packets: socket buffers and XDP frames. */
#include <linux/export.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/skbuff.h>
#include <net/netdev_rx_queue.h>
#include <net/xdp.h>

#include "core/packet/packet.h"
#include "core/sources.h"
#include "internal.h"

static u32 source_of(u32 flags)
{
	return flags >> BLOOM_PACKET_SOURCE_SHIFT;
}

bool bloom_takes_packets(const struct bloom_filter *filter, u32 flags)
{
	if (filter->key_traits->base == BLOOM_KEY_PACKET)
		flags -= BLOOM_PACKET_SOURCE(source_of(flags));
	return bloom_packet_flags_suit(filter->key_traits, flags);
}
EXPORT_SYMBOL_GPL(bloom_takes_packets);

/* An address that no shorter prefix covers is tested or added as a key of its own. */
static noinline int apply_address(struct bloom_filter *filter,
				  const struct bloom_storage *storage,
				  enum bloom_op op, const struct bloom_frame *frame, u32 flags)
{
	struct bloom_net_key key = { .bytes = BLOOM_ADDRESS_BYTES };
	bool ipv6;

	if (bloom_frame_address(frame, flags, key.address, &ipv6))
		return -ENOKEY;
	if (!bloom_storage_supports(storage, op))
		return -EOPNOTSUPP;
	if (bloom_holds_wider_prefix(storage, key.address, ipv6)) {
		bloom_filter_count(filter, op, 1, 1);
		return 1;
	}
	return bloom_filter_apply_hash(filter, storage, op,
				       bloom_hash_any(&storage->hasher, &key, sizeof(key)), false);
}

static int apply_key(struct bloom_filter *filter, const struct bloom_storage *storage,
		     enum bloom_op op, const struct bloom_frame *frame, u32 flags)
{
	u32 source = source_of(flags);
	u64 hash;

	if (source)
		return bloom_filter_apply_from_source(filter, storage, frame, source, false);
	if (bloom_frame_hash(frame, &filter->key, flags, &storage->hasher, &hash))
		return -ENOKEY;
	return bloom_filter_apply_hash(filter, storage, op, hash, false);
}

static int apply_frame(struct bloom_filter *filter, enum bloom_op op,
		       const struct bloom_frame *frame, u32 flags)
{
	const struct bloom_storage *storage;
	int ret;

	if (!bloom_op_is_valid(op) || !bloom_takes_packets(filter, flags) ||
	    (source_of(flags) && op != BLOOM_OP_TEST_AND_ADD))
		return -EINVAL;
	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	if (filter->key_traits->prefixes)
		ret = apply_address(filter, storage, op, frame, flags);
	else
		ret = apply_key(filter, storage, op, frame, flags);
	if (ret == -ENOKEY)
		this_cpu_inc(filter->counters->unkeyed);
	else if (op == BLOOM_OP_TEST && ret == 1)
		this_cpu_inc(filter->counters->matched);
	else if (op == BLOOM_OP_TEST && !ret)
		this_cpu_inc(filter->counters->missed);
	rcu_read_unlock();
	return ret;
}

struct skb_frame {
	struct bloom_frame frame;
	const struct sk_buff *skb;
};

static int copy_skb(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	const struct sk_buff *skb = container_of(frame, struct skb_frame, frame)->skb;

	return skb_copy_bits(skb, frame->head - skb->data + offset, to, len);
}

/* By the time IP sees a packet, only its device tells of its tag. */
static u16 stripped_vlan(const struct sk_buff *skb)
{
	if (skb_vlan_tag_present(skb))
		return skb_vlan_tag_get_id(skb);
	return skb->dev && is_vlan_dev(skb->dev) ? vlan_dev_vlan_id(skb->dev) : 0;
}

static bool follows_ethernet(const struct sk_buff *skb, const u8 *start)
{
	return skb->dev && (skb->dev->type == ARPHRD_ETHER || skb->dev->type == ARPHRD_LOOPBACK) &&
	       skb_mac_header_was_set(skb) && skb_mac_header(skb) + ETH_HLEN == start;
}

int bloom_apply_skb(struct bloom_filter *filter, enum bloom_op op, const struct sk_buff *skb,
		    u32 flags)
{
	struct skb_frame source = { .frame.copy = copy_skb, .skb = skb };
	struct bloom_frame *frame = &source.frame;
	const u8 *start = skb_network_header(skb);

	/* The network header is at the tag on the way in, but after it on the way out. */
	if (eth_type_vlan(skb->protocol) && skb_mac_header_was_set(skb))
		start = skb_mac_header(skb) + ETH_HLEN;

	/* If the header lies past the linear data, the frame stays empty and has no key. */
	if (start <= skb_tail_pointer(skb)) {
		frame->head = start;
		frame->head_len = skb_tail_pointer(skb) - start;
		frame->len = frame->head_len + skb->data_len;
		frame->ethertype = ntohs(skb->protocol);
		if (filter->key.flags & BLOOM_KEY_F_VLAN || source_of(flags))
			frame->vlan = stripped_vlan(skb);
		frame->gso = skb_is_gso(skb);
		if (frame->ethertype != ETH_P_IP && frame->ethertype != ETH_P_IPV6 &&
		    follows_ethernet(skb, start))
			bloom_set_ethernet_link(frame);
	}
	return apply_frame(filter, op, frame, flags);
}
EXPORT_SYMBOL_GPL(bloom_apply_skb);

struct xdp_frame_source {
	struct bloom_frame frame;
	struct xdp_buff *xdp;
};

/* Copy the bytes of the range that lie in @part, and leave the rest of the range for the next. */
static void copy_part(const u8 *part, u32 part_len, u32 *offset, u8 **to, u32 *len)
{
	u32 skipped = min(*offset, part_len), taken = min(*len, part_len - skipped);

	memcpy(*to, part + skipped, taken);
	*offset -= skipped;
	*to += taken;
	*len -= taken;
}

/* Only a frame with fragments has bytes past its head. */
static int copy_xdp(const struct bloom_frame *frame, u32 offset, void *buffer, u32 len)
{
	struct xdp_buff *xdp = container_of(frame, struct xdp_frame_source, frame)->xdp;
	const struct skb_shared_info *info = xdp_get_shared_info_from_buff(xdp);
	u8 *to = buffer;
	u32 i;

	copy_part(frame->head, frame->head_len, &offset, &to, &len);
	for (i = 0; len && i < info->nr_frags; i++) {
		const u8 *part = skb_frag_address_safe(&info->frags[i]);

		if (!part)
			break;
		copy_part(part, skb_frag_size(&info->frags[i]), &offset, &to, &len);
	}
	return len ? -EFAULT : 0;
}

/*
 * Generic XDP gets a local sender's GSO packets unsegmented. A driver passes a queue of its own,
 * so the device's queue means generic XDP or a test run. Only those initialise gso_size.
 */
static bool is_merged(struct xdp_buff *xdp, const struct net_device *dev)
{
	u32 queue = xdp->rxq->queue_index;

	return queue < dev->num_rx_queues && xdp->rxq == &dev->_rx[queue].xdp_rxq &&
	       xdp_get_shared_info_from_buff(xdp)->gso_size;
}

/* IPsec devices say that they have no link header, but hand on the outer Ethernet one. */
static bool starts_with_ethernet(struct xdp_buff *xdp, const struct net_device *dev)
{
	const u8 *ip = xdp->data + ETH_HLEN;
	u16 type;

	if (!dev || dev_is_mac_header_xmit(dev))
		return true;
	if (xdp->data + ETH_HLEN + sizeof(struct iphdr) > xdp->data_end)
		return false;
	type = get_unaligned_be16(ip - ETH_TLEN);
	return type && type == bloom_ethertype_of_ip(*ip) &&
	       bloom_ip_length(ip) + ETH_HLEN == xdp_get_buff_len(xdp) &&
	       bloom_ip_length(xdp->data) != xdp_get_buff_len(xdp);
}

int bloom_apply_xdp(struct bloom_filter *filter, enum bloom_op op, struct xdp_buff *xdp,
		    u32 flags)
{
	struct xdp_frame_source source = { .frame.copy = copy_xdp, .xdp = xdp };
	struct bloom_frame *frame = &source.frame;
	const struct net_device *dev = xdp->rxq ? xdp->rxq->dev : NULL;
	u32 link_bytes = starts_with_ethernet(xdp, dev) ? ETH_HLEN : 0;

	if (xdp->data + (link_bytes ?: 1) <= xdp->data_end) {
		frame->head = xdp->data + link_bytes;
		frame->head_len = xdp->data_end - xdp->data - link_bytes;
		frame->len = xdp_get_buff_len(xdp) - link_bytes;
		frame->ethertype = link_bytes ? get_unaligned_be16(frame->head - ETH_TLEN) :
						bloom_ethertype_of_ip(*frame->head);
		frame->gso = dev && is_merged(xdp, dev);
		/* A gre device with no fixed remote takes the outer headers for its link header. */
		frame->still_wrapped = dev && dev->type == ARPHRD_IPGRE && dev->header_ops;
		if (link_bytes)
			bloom_set_ethernet_link(frame);
	}
	return apply_frame(filter, op, frame, flags);
}
EXPORT_SYMBOL_GPL(bloom_apply_xdp);
