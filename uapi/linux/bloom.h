/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Bloom filters as a kernel service: the ABI of /dev/bloom and of the "bloom"
 * xtables match.
 *
 * Every ioctl struct starts with its own size, and may grow at its end. The
 * kernel accepts the size that any release had, and a longer struct than it
 * knows if the excess is zero. A reply fills as many bytes as both sides know,
 * and in a &struct bloom_info sets the size to that number. Reserved fields and
 * unknown flags must be zero. Layouts are the same for 32- and 64-bit callers.
 *
 * Any ioctl can fail with:
 *  ENOTTY  not an ioctl of this descriptor
 *  EFAULT  a bad pointer
 *  E2BIG   the struct is over a page, or has non-zero bytes past the known ones
 *  EINVAL  the struct is too short, or a field has a value that is not valid
 *  ENOMEM  the machine or the caller's cgroup has no memory to spare; when a
 *          filter grows, the cgroup that counts is its creator's
 *  EINTR   the caller was killed (batches stop for any signal)
 */
#ifndef _UAPI_LINUX_BLOOM_H
#define _UAPI_LINUX_BLOOM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BLOOM_DEVICE		"/dev/bloom"

/* A name is 1 to 31 of A-Z a-z 0-9 _ . - and starts with neither . nor - */
#define BLOOM_NAME_SIZE		32
#define BLOOM_SEED_SIZE		16

#define BLOOM_MAX_NAMES		4096	/* in one network namespace */
#define BLOOM_MAX_KEY_BYTES	65536
#define BLOOM_MAX_HASHES	64
#define BLOOM_MAX_BITS		(1ULL << 36)
#define BLOOM_MAX_CAPACITY	(1ULL << 36)
#define BLOOM_MAX_LEVELS	28	/* arrays of a growing filter */

/* The range of a window: of bits, and of slots. */
#define BLOOM_MIN_WINDOW_NS	10000000ULL		/* 10 ms */
#define BLOOM_MAX_WINDOW_NS	86400000000000ULL	/* 24 h */
#define BLOOM_SLOTS_MIN_WINDOW_NS	50000ULL		/* 50 us */
#define BLOOM_SLOTS_MAX_WINDOW_NS	2592000000000000ULL	/* 30 days */

/* Error rates are in parts per 10^18. */
#define BLOOM_RATE_ONE		1000000000000000000ULL
#define BLOOM_MAX_RATE		(BLOOM_RATE_ONE / 2)
#define BLOOM_MIN_RATE		(BLOOM_RATE_ONE / 1000000000)
#define BLOOM_DEFAULT_RATE	BLOOM_MIN_RATE

/* Slots keep these rates at any load. They keep a lower rate only up to their capacity. */
#define BLOOM_SLOTS_RATE	3800000000ULL		/* 3.8e-9 */
#define BLOOM_SLOTS_WINDOW_RATE	BLOOM_MIN_RATE		/* 1e-9, with a window */

enum bloom_kind {
	BLOOM_KIND_BITS = 0,	/* the smallest */
	BLOOM_KIND_SLOTS = 1,	/* fingerprints: removal, and tight windows */
	BLOOM_KIND_GROWING = 2,	/* bits that keep their error rate past the capacity */
};

enum bloom_layout {
	/* Classic if .bits is given, or if blocked cannot take .hashes. Otherwise blocked. */
	BLOOM_LAYOUT_AUTO = 0,
	/*
	 * A key's bits lie in two words of each cache line that it uses. This takes 2, 4 or
	 * a multiple of 8 hashes, and the array is whole lines of 512 bits.
	 */
	BLOOM_LAYOUT_BLOCKED = 1,
	/* Each hash picks any bit, and the array is whole 64-bit words. */
	BLOOM_LAYOUT_CLASSIC = 2,
	/* The only layout of slots: 2 hashes, each picking a bucket of eight slots. */
	BLOOM_LAYOUT_BUCKETS = 3,
};

enum bloom_hash {
	BLOOM_HASH_JHASH = 0,
	BLOOM_HASH_SIPHASH = 1,		/* for keys that an adversary picks */
	BLOOM_HASH_NH = 2,		/* the fastest */
};

/**
 * enum bloom_key_type - what a filter's keys are, and their bytes
 * @BLOOM_KEY_TEXT: a line, without its ending
 * @BLOOM_KEY_HEX: any bytes, which bloomctl reads as hex digits
 * @BLOOM_KEY_U32: 4 bytes, little-endian
 * @BLOOM_KEY_U64: 8 bytes, little-endian
 * @BLOOM_KEY_IP: an IPv6 address, 16 bytes; IPv4 as ::ffff:a.b.c.d
 * @BLOOM_KEY_FLOW: a &struct bloom_flow_key
 * @BLOOM_KEY_BIFLOW: the same, with the lesser end as source: the one with the
 *	lesser address by memcmp(), or else with the lesser port
 * @BLOOM_KEY_PACKET: an IP packet, less what a hop or an offload changes; or any
 *	other Ethernet frame, less its VLAN tags and padding
 * @BLOOM_KEY_PAYLOAD: bytes after the UDP header
 * @BLOOM_KEY_INNER_FLOW: as BLOOM_KEY_FLOW, of the innermost packet of any tunnels
 *	that the module knows; a later one may know more. With BLOOM_KEY_F_VLAN,
 *	ids come before the &struct bloom_flow_key.
 * @BLOOM_KEY_INNER_BIFLOW: the same for BLOOM_KEY_BIFLOW
 * @BLOOM_KEY_INNER_PACKET: the same for BLOOM_KEY_PACKET
 * @BLOOM_KEY_NAT_PACKET: as BLOOM_KEY_PACKET, less the fields of BLOOM_IGNORE_NAT too
 * @BLOOM_KEY_INNER_NAT_PACKET: BLOOM_KEY_NAT_PACKET of the innermost packet
 * @BLOOM_KEY_NET: a &struct bloom_net_key. A packet's address is present if any of
 *	its prefixes is: of 13 to 16 bytes for IPv4, and 1 to 16 for IPv6. An ioctl's
 *	caller tests each of those itself. The error rates are those of all 16 tests
 *	together. Prefixes of /16 and shorter are also kept in an exact table, so that
 *	TEST never finds one that was not added. Slots cannot have this type.
 *
 * The kernel hashes the bytes it is given whatever the type. It goes by the
 * type to make a key from a packet, and to refuse a merge or a swap.
 */
enum bloom_key_type {
	BLOOM_KEY_TEXT = 0,
	BLOOM_KEY_HEX = 1,
	BLOOM_KEY_U32 = 2,
	BLOOM_KEY_U64 = 3,
	BLOOM_KEY_IP = 4,
	BLOOM_KEY_FLOW = 5,
	BLOOM_KEY_BIFLOW = 6,
	BLOOM_KEY_PACKET = 7,
	BLOOM_KEY_PAYLOAD = 8,
	BLOOM_KEY_INNER_FLOW = 9,
	BLOOM_KEY_INNER_BIFLOW = 10,
	BLOOM_KEY_INNER_PACKET = 11,
	BLOOM_KEY_NAT_PACKET = 12,
	BLOOM_KEY_INNER_NAT_PACKET = 13,
	BLOOM_KEY_NET = 14,
};

/* A prefix of whole bytes. Any other prefix takes several keys: a /20 is sixteen /24s. */
struct bloom_net_key {
	__u8 address[16];	/* as BLOOM_KEY_IP, and zero past the prefix */
	__u8 bytes;		/* so an IPv4 /24 has 15 */
};

struct bloom_flow_key {
	__u8 saddr[16];		/* as BLOOM_KEY_IP */
	__u8 daddr[16];
	__be16 sport;		/* 0 if the protocol has no ports */
	__be16 dport;
	__u8 protocol;
	__u8 zero[3];
};

/* Packet, payload and inner keys: the ids of VLANs and of tunnels are part of the key. */
#define BLOOM_KEY_F_VLAN	(1U << 0)

/* Packet keys: more fields to leave out, for hops that rewrite them. */
#define BLOOM_IGNORE_IP_SRC		(1U << 0)
#define BLOOM_IGNORE_IP_DST		(1U << 1)
#define BLOOM_IGNORE_IPV6_SRC		(1U << 2)
#define BLOOM_IGNORE_IPV6_DST		(1U << 3)
#define BLOOM_IGNORE_TCP_SRCPORT	(1U << 4)
#define BLOOM_IGNORE_TCP_DSTPORT	(1U << 5)
#define BLOOM_IGNORE_UDP_SRCPORT	(1U << 6)	/* and UDP-Lite's */
#define BLOOM_IGNORE_UDP_DSTPORT	(1U << 7)
#define BLOOM_IGNORE_OTHER_PORTS	(1U << 8)	/* of SCTP and DCCP */
#define BLOOM_IGNORE_ICMP_IDENT		(1U << 9)	/* of an echo, in either version */
#define BLOOM_IGNORE_IP_ID		(1U << 10)	/* but not in a fragment */
#define BLOOM_IGNORE_IPV6_FLOW		(1U << 11)
#define BLOOM_IGNORE_TCP_SEQ		(1U << 12)
#define BLOOM_IGNORE_TCP_ACK		(1U << 13)
#define BLOOM_IGNORE_TCP_OPTIONS	(1U << 14)	/* and their length */

/* What a NAT changes: all from BLOOM_IGNORE_IP_SRC to BLOOM_IGNORE_ICMP_IDENT. */
#define BLOOM_IGNORE_NAT		0x03ffU

/**
 * struct bloom_key_spec - a key type with its options
 * @type: an &enum bloom_key_type
 * @flags: BLOOM_KEY_F_*
 * @offset: payload keys: bytes to skip after the UDP header
 * @length: payload keys: bytes in the key; 0 for all the rest
 * @ignore: packet keys: BLOOM_IGNORE_*
 *
 * Keys that leave out the same fields have one spec. If those include all of
 * BLOOM_IGNORE_NAT, the completed spec has a NAT type, and only the others in @ignore.
 */
struct bloom_key_spec {
	__u8 type;
	__u8 flags;
	__u16 offset;
	__u16 length;
	__u16 ignore;
};

#define BLOOM_SPEC_F_SEED	(1U << 0)	/* use .seed, not a random one */
#define BLOOM_SPEC_F_REFRESH	(1U << 1)	/* a window is an idle timeout */

/**
 * struct bloom_spec - the definition of a filter
 * @capacity: distinct keys; with a window, distinct keys per window; if growing,
 *	those that it takes before it first grows
 * @fp_rate: false positives at capacity; 0 for BLOOM_DEFAULT_RATE
 * @bits: size of the bit array; with a window, of each of the three.
 *	For slots, of the whole table. If growing, of all arrays in use.
 * @window_ns: how long a key is remembered at least, within @capacity; 0 for ever
 * @millibits_per_key: bits per key, times 1000
 * @hashes: bits set by one key
 * @flags: BLOOM_SPEC_F_*
 * @kind: an &enum bloom_kind
 * @layout: an &enum bloom_layout
 * @hash: an &enum bloom_hash
 * @fourfold_levels: the first arrays of a growing filter are each four times the one
 *	before. If @bits includes later arrays too, this counts those first ones, the very
 *	first included. Otherwise it is zero. If you give zero, the kernel works the levels
 *	out from @bits.
 * @key: what the keys are
 * @seed: the hash's key, with BLOOM_SPEC_F_SEED; else zero
 * @reserved: zero
 *
 * Give the size in one of three ways, leaving the other fields zero:
 *
 * - @capacity, and optionally @fp_rate;
 * - @capacity and @millibits_per_key, and optionally @hashes;
 * - @bits and @hashes. @capacity and @fp_rate then size nothing, and are derived
 *   if zero. A window still rotates early once it has @capacity keys.
 *
 * Slots are sized by @capacity, unless @bits is given too: 32 for each slot, or 64 with a
 * window. Without a window, an @fp_rate below BLOOM_SLOTS_RATE makes the table larger.
 * If you give @bits, @fp_rate defaults to BLOOM_SLOTS_RATE.
 *
 * A growing filter is sized by @capacity and @fp_rate, is blocked, and has no
 * window. With the @bits and @hashes of one that has grown, it starts as large.
 * If its levels were imported with BLOOM_RANGE_F_LEVELS, @bits may not describe them,
 * so copy them with that flag too.
 *
 * The spec in &struct bloom_info is complete and has @bits, so creating
 * from it gives a filter that can take the first one's bits.
 */
struct bloom_spec {
	__aligned_u64 capacity;
	__aligned_u64 fp_rate;
	__aligned_u64 bits;
	__aligned_u64 window_ns;
	__u32 millibits_per_key;
	__u32 hashes;
	__u32 flags;
	__u8 kind;
	__u8 layout;
	__u8 hash;
	__u8 fourfold_levels;
	struct bloom_key_spec key;
	__u8 seed[BLOOM_SEED_SIZE];
	__aligned_u64 reserved[3];
};

/**
 * struct bloom_level_spec - one level of a growing filter, which is a blocked array
 * @capacity: distinct keys that it takes before the filter grows
 * @fp_rate: its share of the filter's error rate; for net keys, of a sixteenth of that
 * @bits: size of the array
 * @hashes: bits set by one key
 * @reserved: zero
 */
struct bloom_level_spec {
	__aligned_u64 capacity;
	__aligned_u64 fp_rate;
	__aligned_u64 bits;
	__u32 hashes;
	__u32 reserved;
};

/* A growing filter's levels, first to last. The entries after them are zero. */
struct bloom_level_table {
	struct bloom_level_spec level[BLOOM_MAX_LEVELS];
};

struct bloom_create {
	__u32 size;
	__u32 flags;
	struct bloom_spec spec;
	char name[BLOOM_NAME_SIZE];	/* empty for an anonymous filter */
};

struct bloom_name {
	__u32 size;
	__u32 flags;
	char name[BLOOM_NAME_SIZE];
};

struct bloom_list {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;		/* in: the last id, or 0; out: the next */
	char name[BLOOM_NAME_SIZE];	/* out */
};

#define BLOOM_INFO_SIZE_VER0	256	/* sizeof the first struct bloom_info */

/* Estimate the fill from at most 1 MiB, so that the cost is bounded. */
#define BLOOM_INFO_F_SAMPLE	(1U << 0)
/*
 * Once they are read, start the counters again from zero, except lag_ns. No count is
 * lost. The struct must be long enough to have .missed.
 */
#define BLOOM_INFO_F_ZERO	(1U << 1)

/* A BPF program or a module has looked the filter up by its id. This is never cleared. */
#define BLOOM_STATE_F_FOUND_BY_ID	(1U << 0)

/**
 * struct bloom_info - a filter's definition and state
 * @size: in: sizeof(struct bloom_info); out: the bytes filled in
 * @flags: in: BLOOM_INFO_F_*
 * @spec: the definition, seed included
 * @name: empty if anonymous
 * @id: names the filter to BPF programs; never reused; 0 if anonymous
 * @stamp: changes when the filter is cleared or swapped
 * @bytes: size of all bit arrays
 * @predicted_fp_rate: the error rate at capacity, by calculation
 * @set_bits: with a window, in both live generations; for slots, 32 for each key,
 *	or 64 with a window
 * @estimated_keys: distinct keys, estimated from @set_bits
 * @estimated_fp_rate: the error rate now
 * @new_keys: test-and-adds that found the key new
 * @seen_keys: test-and-adds that found it present
 * @unkeyed: packets that could not be keyed
 * @rotations: generations retired
 * @early_rotations: those among them that a full generation forced
 * @overloads: keys left out because there was no room
 * @lag_ns: the most that any generation outlived twice the window; 0 for slots
 * @users: rules, modules and BPF holds that keep the filter from being destroyed
 * @reserved: zero
 * @removed_keys: removals that found the key present
 * @evictions: slots with a window: keys that went early to make room
 * @full_early: generations that filled within their window: the capacity is too small
 * @full_late: generations that filled only after it, because rotation was late
 * @matched: packets that were tested, and whose key was present
 * @missed: those whose key was absent
 * @capacity_now: the capacity; if growing, that of all arrays in use
 * @extra_bytes: what EXPORT gives besides the bit array with BLOOM_RANGE_F_EXTRA
 * @state: BLOOM_STATE_F_*
 */
struct bloom_info {
	__u32 size;
	__u32 flags;
	struct bloom_spec spec;
	char name[BLOOM_NAME_SIZE];
	__aligned_u64 id;
	__aligned_u64 stamp;
	__aligned_u64 bytes;
	__aligned_u64 predicted_fp_rate;
	__aligned_u64 set_bits;
	__aligned_u64 estimated_keys;
	__aligned_u64 estimated_fp_rate;
	__aligned_u64 new_keys;
	__aligned_u64 seen_keys;
	__aligned_u64 unkeyed;
	__aligned_u64 rotations;
	__aligned_u64 early_rotations;
	__aligned_u64 overloads;
	__aligned_u64 lag_ns;
	__u32 users;
	__u32 reserved;
	/* BLOOM_INFO_SIZE_VER0 ends here. */
	__aligned_u64 removed_keys;
	__aligned_u64 evictions;
	__aligned_u64 full_early;
	__aligned_u64 full_late;
	__aligned_u64 matched;
	__aligned_u64 missed;
	__aligned_u64 capacity_now;
	__aligned_u64 extra_bytes;
	__aligned_u64 state;
};

/**
 * struct bloom_batch - keys to test, add or remove, in order
 * @size: sizeof(struct bloom_batch)
 * @flags: zero
 * @keys: address of the keys, one after another with no padding
 * @lengths: address of a __u32 length for each key, or 0 to use @width
 * @results: address of a byte for each key, or 0. It is set to 1 if the key
 *	was present before, else to 0. It must overlap neither of the others.
 *	After an error, the bytes from number @done on mean nothing.
 * @count: number of keys
 * @width: bytes in every key; 0 if @lengths is given
 * @done: out: keys handled, after an error too. No later key was added or removed.
 * @present: out: how many of those were present before
 */
struct bloom_batch {
	__u32 size;
	__u32 flags;
	__aligned_u64 keys;
	__aligned_u64 lengths;
	__aligned_u64 results;
	__u32 count;
	__u32 width;
	__u32 done;
	__u32 present;
};

struct bloom_clear {
	__u32 size;
	__u32 flags;
};

/*
 * The range lies in all that a snapshot's body holds, which is .extra_bytes more than the bit
 * array: see docs/format.md. Give this flag to every part of a copy, or to none.
 * A net filter that imports bits without the flag loses no key, but stops using its table of
 * short prefixes. A window always needs the flag. The first 24 bytes of a window are its clock.
 * Import those first and in one piece, into a filter that nobody has used yet.
 */
#define BLOOM_RANGE_F_EXTRA	(1U << 0)
/*
 * The range is one whole &struct bloom_level_table, in host byte order, and has no other flag.
 * EXPORT gives the levels in use. IMPORT makes a filter start with those levels, so that it can
 * take their bits whichever release chose their sizes.
 */
#define BLOOM_RANGE_F_LEVELS	(1U << 1)

/**
 * struct bloom_range - part of the bit array, as little-endian 64-bit words
 * @size: sizeof(struct bloom_range)
 * @flags: BLOOM_RANGE_F_*
 * @stamp: from &struct bloom_info, so that no clear or swap comes between two parts
 * @offset: in bytes; a multiple of 8
 * @length: in bytes; a multiple of 8
 * @data: address of the caller's buffer
 */
struct bloom_range {
	__u32 size;
	__u32 flags;
	__aligned_u64 stamp;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 data;
};

struct bloom_other {
	__u32 size;
	__u32 flags;
	__s32 fd;			/* the other filter */
	__u32 reserved;
};

/*
 * What a restricted descriptor may do: TEST alone, or both. Whoever may add can
 * fill the filter, push keys out of a window early, or make a growing filter
 * take memory up to the module's max_bytes, at its creator's expense.
 */
#define BLOOM_ALLOW_TEST	(1U << 0)	/* TEST, INFO and RESTRICT */
#define BLOOM_ALLOW_ADD		(1U << 1)	/* ADD and TEST_AND_ADD */

struct bloom_restrict {
	__u32 size;
	__u32 flags;
	__u32 allow;			/* BLOOM_ALLOW_* */
	__u32 reserved;
};

/*
 * flock(2) on a filter's descriptor takes an advisory lock on that filter, for programs that
 * test keys, act on them, and only then add them. No ioctl or packet waits for it. As with a
 * file, it belongs to the open file description, and ends at LOCK_UN or the last close. It
 * stays with the filter through a SWAP. A restricted descriptor that has held it for a few
 * seconds loses it, without notice, to the next caller.
 *  EINVAL  LOCK_SH
 *  EACCES  the descriptor lacks BLOOM_ALLOW_ADD
 */

#define BLOOM_IOC_TYPE		0xBF

/*
 * On /dev/bloom. Names are those of the caller's network namespace, and any
 * use of one fails with EPERM without CAP_NET_ADMIN there.
 *
 * PLAN (struct bloom_info): complete .spec and fill in .bytes, .capacity_now
 * and .predicted_fp_rate, allocating nothing.
 *  ERANGE  the error rate or the window is out of range, or cannot be reached
 *  EFBIG   one array is over BLOOM_MAX_CAPACITY or BLOOM_MAX_BITS
 *
 * CREATE (struct bloom_create): returns an O_CLOEXEC filter descriptor. Fails
 * as PLAN and PUBLISH do, and with:
 *  EDQUOT  over the module's max_bytes
 *  EUSERS  over the module's max_windows, which counts windows of bits
 *  EMFILE  the caller has too many descriptors
 *
 * OPEN (struct bloom_name): returns an O_CLOEXEC filter descriptor.
 * DESTROY (struct bloom_name): remove the name; open descriptors keep working.
 * LIST (struct bloom_list): the named filter with the next higher id.
 *  ENOENT  no such filter
 *  EBUSY   (DESTROY) a rule, a module or a BPF hold uses the filter
 */
#define BLOOM_IOC_PLAN		_IO(BLOOM_IOC_TYPE, 0x00)
#define BLOOM_IOC_CREATE	_IO(BLOOM_IOC_TYPE, 0x01)
#define BLOOM_IOC_OPEN		_IO(BLOOM_IOC_TYPE, 0x02)
#define BLOOM_IOC_DESTROY	_IO(BLOOM_IOC_TYPE, 0x03)
#define BLOOM_IOC_LIST		_IO(BLOOM_IOC_TYPE, 0x04)

/*
 * On a filter descriptor.
 *
 * TEST, ADD, TEST_AND_ADD, REMOVE (struct bloom_batch): see enum bloom_op.
 *  EMSGSIZE    key number .done is over BLOOM_MAX_KEY_BYTES
 *  ENOSPC      there is no room for key number .done: in slots with no window,
 *              or in a growing filter whose next array would be over BLOOM_MAX_BITS
 *  EDQUOT      to grow for key number .done would be over the module's max_bytes
 *  EOPNOTSUPP  (REMOVE) the kind cannot remove
 *  EINTR       a signal came; go on from key number .done
 * The thread that created an anonymous filter adds to it faster as long as no other
 * thread has used it. The first ioctl of another thread waits for an RCU grace period.
 *
 * INFO (struct bloom_info)
 * CLEAR (struct bloom_clear): forget every key. A growing filter shrinks again.
 *
 * PUBLISH (struct bloom_name): give an anonymous filter a name.
 *  EEXIST    the name is taken
 *  EALREADY  the filter has a name
 *  ENOSPC    the namespace has BLOOM_MAX_NAMES
 *
 * EXPORT (struct bloom_range): copy bits out.
 * IMPORT (struct bloom_range): add the keys in exported bits. After an error,
 * some may have been added. A growing filter's arrays count as one, first to last.
 * Import each part once, into a filter that was empty, or it may exceed its error rate.
 *  ENOSPC      (IMPORT) slots have no room for one of the keys
 *  ESTALE      the filter was cleared or swapped since .stamp
 *  ERANGE      the range runs past the end
 *  EOPNOTSUPP  the filter has a window, and BLOOM_RANGE_F_EXTRA is not given; or
 *              it does not grow, and BLOOM_RANGE_F_LEVELS is given
 *  EINVAL      (IMPORT) the levels would not keep the error rate, or the first is
 *              not the filter's own
 *  EXDEV       (IMPORT) the filter already uses other levels
 *  EDQUOT      (IMPORT) the levels would be over max_bytes
 *  EBUSY       (IMPORT) a window's clock cannot be set, since the filter has had keys
 *
 * MERGE (struct bloom_other): add the other filter's keys to this one.
 * SWAP (struct bloom_other): exchange definitions and keys with the other.
 *  EBADF       .fd is not a filter
 *  EXDEV       the key specs differ. For MERGE also the kind, layout, bits,
 *              hashes, hash, seed or window; for growing filters, the capacity or the
 *              rate instead of the bits. For SWAP also: a rule or a module
 *              removes keys from one, and the other's kind cannot.
 *  ENOSPC      (MERGE) slots or a growing filter cannot hold the keys of both at
 *              the error rate, or the two have grown by different steps. No key
 *              was added, unless other callers filled the slots during the merge.
 *  EDQUOT      (MERGE) to grow as large as the other, or for slots to work out
 *              whether the keys fit, would be over max_bytes
 *  EOPNOTSUPP  (MERGE) either is a window of bits
 *
 * RESTRICT (struct bloom_restrict): returns another O_CLOEXEC descriptor of the
 * filter, which allows no more than .allow. Its INFO always samples, and gives
 * neither the seed nor BLOOM_SPEC_F_SEED. Through such a descriptor:
 *  EACCES  the ioctl is not allowed; INFO has BLOOM_INFO_F_ZERO; RESTRICT asks
 *          for more than it has; or it is the .fd of a MERGE or a SWAP
 */
#define BLOOM_IOC_TEST		_IO(BLOOM_IOC_TYPE, 0x20)
#define BLOOM_IOC_ADD		_IO(BLOOM_IOC_TYPE, 0x21)
#define BLOOM_IOC_TEST_AND_ADD	_IO(BLOOM_IOC_TYPE, 0x22)
#define BLOOM_IOC_INFO		_IO(BLOOM_IOC_TYPE, 0x23)
#define BLOOM_IOC_CLEAR		_IO(BLOOM_IOC_TYPE, 0x24)
#define BLOOM_IOC_PUBLISH	_IO(BLOOM_IOC_TYPE, 0x25)
#define BLOOM_IOC_EXPORT	_IO(BLOOM_IOC_TYPE, 0x26)
#define BLOOM_IOC_IMPORT	_IO(BLOOM_IOC_TYPE, 0x27)
#define BLOOM_IOC_MERGE		_IO(BLOOM_IOC_TYPE, 0x28)
#define BLOOM_IOC_SWAP		_IO(BLOOM_IOC_TYPE, 0x29)
#define BLOOM_IOC_REMOVE	_IO(BLOOM_IOC_TYPE, 0x2A)
#define BLOOM_IOC_RESTRICT	_IO(BLOOM_IOC_TYPE, 0x2B)

/**
 * enum bloom_op - what to do with a key. Each tells whether it was present.
 * @BLOOM_OP_TEST: change nothing
 * @BLOOM_OP_ADD: add it; in a window, restart its life
 * @BLOOM_OP_TEST_AND_ADD: add it if it is absent. Of callers that race,
 *	exactly one finds it absent. In a window, a key that is present is left
 *	to expire, unless the filter has BLOOM_SPEC_F_REFRESH.
 * @BLOOM_OP_REMOVE: slots only: forget it. At the error rate the filter confuses
 *	it with another key, and then forgets that one too.
 *
 * A window past its capacity may forget keys early, or not add them, and then
 * every caller finds them absent. With bits, the capacity must cover the keys of
 * a window plus lag_ns.
 */
enum bloom_op {
	BLOOM_OP_TEST = 0,
	BLOOM_OP_ADD = 1,
	BLOOM_OP_TEST_AND_ADD = 2,
	BLOOM_OP_REMOVE = 3,
};

/* These choose the address that is the key. An ip or net filter needs one, and others take none. */
#define BLOOM_PACKET_F_SRC	(1U << 0)
#define BLOOM_PACKET_F_DST	(1U << 1)

/*
 * This flag numbers the mirror port that a packet came from, from 1 to 65535. It is for
 * BLOOM_OP_TEST_AND_ADD on packet keys. A TCP segment with no payload then does not count as a
 * copy if it repeats on its own port with the same TTL, VLAN and tunnel, unless it repeats a
 * non-zero IPv4 id too. docs/packets.md has the whole rule.
 */
#define BLOOM_PACKET_SOURCE_SHIFT	16
#define BLOOM_PACKET_SOURCE(number)	((__u32)(number) << BLOOM_PACKET_SOURCE_SHIFT)

/* Revision 0 of the xtables match. */
struct xt_bloom_info {
	char name[BLOOM_NAME_SIZE];
	__u8 op;		/* an enum bloom_op */
	__u8 flags;		/* BLOOM_PACKET_F_* */
	__u8 invert;
	__u8 reserved[5];

	/* Used by the kernel, and never copied out. */
	union {
		struct bloom_filter *filter;
		__aligned_u64 pad;
	};
};

#endif /* _UAPI_LINUX_BLOOM_H */
