/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bloom filters for other modules.
 *
 * Testing, adding and removing take no lock and allocate nothing, and work in any
 * context but NMI. Functions that fail return a negative errno or an ERR_PTR(),
 * with the meanings given in <uapi/linux/bloom.h>.
 */
#ifndef _LINUX_BLOOM_H
#define _LINUX_BLOOM_H

#include <linux/types.h>
#include <uapi/linux/bloom.h>
#include <uapi/linux/bloom_flow.h>
#include <uapi/linux/bloom_net.h>

struct bloom_filter;
struct net;
struct sk_buff;
struct xdp_buff;

/**
 * struct bloom_keys - keys for bloom_apply_batch()
 * @data: the keys, one after another with no padding
 * @lengths: the length of each, or NULL to use @width
 * @width: bytes in every key
 * @count: number of keys
 */
struct bloom_keys {
	const void *data;
	const u32 *lengths;
	u32 width;
	u32 count;
};

/* A key that is being hashed in pieces. */
struct bloom_stream {
	u64 opaque[10];
};

/**
 * bloom_plan() - work out what a filter would cost, allocating nothing
 * @info: its spec is read and completed; bytes and predicted_fp_rate are set.
 *	Its size counts as for bloom_get_info().
 *
 * Return: 0 or a negative errno.
 */
int bloom_plan(struct bloom_info *info);

/**
 * bloom_create() - make an empty, anonymous filter
 * @spec: its definition
 *
 * Context: May sleep.
 * Return: a filter to pass to bloom_close() in the end, or an ERR_PTR().
 */
struct bloom_filter *bloom_create(const struct bloom_spec *spec);

/**
 * bloom_open() - find a named filter, and keep it from being destroyed
 * @net: the namespace of the name
 * @name: the name
 *
 * Like the other functions that take a name, this checks no capability.
 *
 * Context: May sleep.
 * Return: a filter to pass to bloom_close() in the end, or an ERR_PTR().
 */
struct bloom_filter *bloom_open(struct net *net, const char *name);

/**
 * bloom_close() - let go of a filter
 * @filter: from bloom_create() or bloom_open()
 *
 * Context: Any but NMI. RCU readers may go on using @filter until they unlock.
 */
void bloom_close(struct bloom_filter *filter);

/**
 * bloom_find_rcu() - find a named filter by its id
 * @net: the namespace of the name
 * @id: as in &struct bloom_info
 *
 * Context: Under rcu_read_lock(), which keeps the result valid.
 * Return: the filter, or NULL.
 */
struct bloom_filter *bloom_find_rcu(struct net *net, u64 id);

/**
 * bloom_publish() - name an anonymous filter, so that it outlives its users
 * @filter: the filter
 * @net: the namespace of the name
 * @name: the name
 *
 * Context: May sleep.
 * Return: 0 or a negative errno.
 */
int bloom_publish(struct bloom_filter *filter, struct net *net, const char *name);

/**
 * bloom_destroy() - remove a name; the filter ends with its last descriptor
 * @net: the namespace of the name
 * @name: the name
 *
 * Context: May sleep.
 * Return: 0 or a negative errno, which is -EBUSY until every user, the caller
 * included, has called bloom_close().
 */
int bloom_destroy(struct net *net, const char *name);

/**
 * bloom_next_name() - list named filters
 * @net: the namespace to list
 * @id: 0 or the last id; set to the next
 * @name: set to that filter's name
 *
 * Context: May sleep.
 * Return: 0, or -ENOENT after the last.
 */
int bloom_next_name(struct net *net, u64 *id, char name[BLOOM_NAME_SIZE]);

/**
 * bloom_get_info() - describe a filter
 * @filter: the filter
 * @info: its size and BLOOM_INFO_F_* flags are read. It is filled up to that
 *	size, which must be BLOOM_INFO_SIZE_VER0 at least, and the size is set to the
 *	bytes filled.
 *
 * Context: May sleep.
 * Return: 0 or a negative errno.
 */
int bloom_get_info(struct bloom_filter *filter, struct bloom_info *info);

/**
 * bloom_key_type() - what a filter's keys are; this never changes
 * @filter: the filter
 *
 * Return: the type.
 */
enum bloom_key_type bloom_key_type(const struct bloom_filter *filter);

/**
 * bloom_clear() - forget every key; one that is added meanwhile may be lost
 * @filter: the filter
 *
 * Context: May sleep.
 * Return: 0, or -EINTR if the task was killed with the filter partly cleared.
 */
int bloom_clear(struct bloom_filter *filter);

/**
 * bloom_merge() - add the keys of one filter to another of the same definition
 * @filter: the filter that gains keys
 * @other: the filter that is read
 *
 * Context: May sleep.
 * Return: 0 or a negative errno.
 */
int bloom_merge(struct bloom_filter *filter, struct bloom_filter *other);

/**
 * bloom_swap() - exchange the definitions and keys of two filters
 * @filter: one filter
 * @other: another, with the same key spec
 *
 * Context: May sleep.
 * Return: 0 or a negative errno.
 */
int bloom_swap(struct bloom_filter *filter, struct bloom_filter *other);

/**
 * bloom_hold_removal() - keep swaps from giving a filter a kind that cannot remove
 * @filter: the filter
 *
 * Context: May sleep.
 * Return: 0, to be undone by bloom_release_removal() before bloom_close(); or
 * -EOPNOTSUPP if it cannot remove now, or -EINTR.
 */
int bloom_hold_removal(struct bloom_filter *filter);

/**
 * bloom_release_removal() - undo bloom_hold_removal()
 * @filter: the filter
 */
void bloom_release_removal(struct bloom_filter *filter);

/**
 * bloom_apply() - test, add or remove one key
 * @filter: the filter
 * @op: what to do
 * @key: the key's bytes
 * @len: how many
 *
 * bloom_test(), bloom_add(), bloom_test_and_add() and bloom_remove() are short
 * for this. bloom_test_and_add() reports a key that found no room as new. bloom_add()
 * and bloom_remove() return errors too, so compare their result with 1 or with 0.
 * Expect errors from any named filter, since a swap can give it a kind whose adds may fail.
 *
 * Return: 1 if the key was present before, 0 if not, or:
 * * -ENOSPC - there was no room for it; see bloom_make_room()
 * * -EOPNOTSUPP - the filter's kind cannot remove
 * * -EINVAL - a bad @op
 */
int bloom_apply(struct bloom_filter *filter, enum bloom_op op, const void *key, size_t len);

static inline bool bloom_test(struct bloom_filter *filter, const void *key, size_t len)
{
	return bloom_apply(filter, BLOOM_OP_TEST, key, len) > 0;
}

static inline int bloom_add(struct bloom_filter *filter, const void *key, size_t len)
{
	return bloom_apply(filter, BLOOM_OP_ADD, key, len);
}

static inline int bloom_remove(struct bloom_filter *filter, const void *key, size_t len)
{
	return bloom_apply(filter, BLOOM_OP_REMOVE, key, len);
}

static inline bool bloom_test_and_add(struct bloom_filter *filter, const void *key, size_t len)
{
	return bloom_apply(filter, BLOOM_OP_TEST_AND_ADD, key, len) > 0;
}

/**
 * bloom_apply_batch() - as bloom_apply() on each key in turn, but faster
 * @filter: the filter
 * @op: what to do
 * @keys: the keys
 * @results: a byte for each key, set to whether it was present; or NULL
 *
 * This never sleeps, so the caller keeps the batch as short as its context needs.
 *
 * Return: how many keys were present, or an error as for bloom_apply().
 */
s64 bloom_apply_batch(struct bloom_filter *filter, enum bloom_op op,
		      const struct bloom_keys *keys, u8 *results);

/**
 * bloom_try_batch() - as bloom_apply_batch(), and tell where an error stopped it
 * @filter: the filter
 * @op: what to do
 * @keys: the keys
 * @results: a byte for each key, or NULL
 * @done: set to the number of keys handled. No later key was added or removed.
 *
 * Return: as for bloom_apply_batch().
 */
s64 bloom_try_batch(struct bloom_filter *filter, enum bloom_op op, const struct bloom_keys *keys,
		    u8 *results, u32 *done);

/**
 * bloom_make_room() - let a growing filter take more keys, if it has no room now
 * @filter: the filter
 *
 * A worker grows the filter before it is full, but the worker can be late. A caller that
 * may sleep need not lose the key: after -ENOSPC it calls this, and tries again.
 *
 * Context: May sleep.
 * Return: 0; -ENOSPC if the filter cannot grow; or -EDQUOT, -ENOMEM or -EINTR.
 */
int bloom_make_room(struct bloom_filter *filter);

/**
 * bloom_stream_init() - begin a key that comes in pieces
 * @stream: the state
 * @filter: the filter that the key is for
 *
 * Context: Under one rcu_read_lock() until bloom_stream_apply() returns.
 */
void bloom_stream_init(struct bloom_stream *stream, struct bloom_filter *filter);

/**
 * bloom_stream_update() - append a piece to the key
 * @stream: the state
 * @data: the piece
 * @len: its length
 */
void bloom_stream_update(struct bloom_stream *stream, const void *data, size_t len);

/**
 * bloom_stream_apply() - as bloom_apply() on all the pieces end to end
 * @stream: the state
 * @op: what to do
 *
 * Return: as for bloom_apply().
 */
int bloom_stream_apply(struct bloom_stream *stream, enum bloom_op op);

/**
 * bloom_takes_packets() - whether a filter's keys can be made from packets
 * @filter: the filter
 * @flags: BLOOM_PACKET_F_*
 *
 * Return: true if @flags suit the filter's key type.
 */
bool bloom_takes_packets(const struct bloom_filter *filter, u32 flags);

/**
 * bloom_apply_skb() - test or add the key that the filter makes of a packet
 * @filter: the filter
 * @op: what to do
 * @skb: a packet with its protocol and network header set. Its device may be
 *	NULL. This only reads it.
 * @flags: BLOOM_PACKET_F_*
 *
 * Return: as for bloom_apply(); or -ENOKEY if the packet has no such key, or
 * -EINVAL unless bloom_takes_packets().
 */
int bloom_apply_skb(struct bloom_filter *filter, enum bloom_op op, const struct sk_buff *skb,
		    u32 flags);

/**
 * bloom_apply_xdp() - as bloom_apply_skb(), for a frame in XDP
 * @filter: the filter
 * @op: what to do
 * @xdp: the frame: Ethernet, or IP if its device has no link header
 * @flags: BLOOM_PACKET_F_*
 *
 * Return: as for bloom_apply_skb().
 */
int bloom_apply_xdp(struct bloom_filter *filter, enum bloom_op op, struct xdp_buff *xdp,
		    u32 flags);

#endif /* _LINUX_BLOOM_H */
