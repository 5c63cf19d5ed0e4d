/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libkbloom: Bloom filters in the kernel, in this process and in files, through one API.
 *
 * Functions return a negative errno on failure, with the meanings that <linux/bloom.h>
 * gives. They never print or exit. Two errors are the library's own:
 *  ENODEV  there is no /dev/bloom, because the module is not loaded
 *  EACCES  /dev/bloom may not be opened, or the filter was lent without that right
 *
 * Any number of threads may apply keys to a filter, save it, copy it, merge it and ask for its
 * info at once. On a private filter, kbloom_clear(), kbloom_swap() and kbloom_set_time() must not
 * overlap with any other call. Nothing may overlap with kbloom_close() of the same handle.
 */
#ifndef KBLOOM_H
#define KBLOOM_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kbloom;

/* The library replaces a key of over BLOOM_MAX_KEY_BYTES by a digest. Past this it gives EMSGSIZE. */
#define KBLOOM_MAX_KEY_BYTES	(256 * 1024 * 1024)

/* Zero leaves a choice to the library, so these are one more than the kernel's numbers. */
enum kbloom_kind {
	KBLOOM_ANY_KIND,
	KBLOOM_BITS = BLOOM_KIND_BITS + 1,
	KBLOOM_SLOTS = BLOOM_KIND_SLOTS + 1,
	KBLOOM_GROWING = BLOOM_KIND_GROWING + 1,
};

enum kbloom_hash {
	KBLOOM_ANY_HASH,
	KBLOOM_JHASH = BLOOM_HASH_JHASH + 1,
	KBLOOM_SIPHASH = BLOOM_HASH_SIPHASH + 1,
	KBLOOM_NH = BLOOM_HASH_NH + 1,
};

/**
 * struct kbloom_definition - the filter that you want; all zero gives one that grows
 * @capacity: how many distinct keys it holds, in all or in one window. A growing filter needs none.
 * @rate: false positives, from 1e-9 to 0.5; 0 for 1e-9
 * @window_ns: forget keys after this time; 0 for never
 * @bits: size the filter by its bits and @hashes instead of by @rate
 * @bits_per_key: or by this and @capacity
 * @hashes: bits that one key sets
 * @kind: an &enum kbloom_kind. The library chooses bits if you give a layout or a size in bits.
 *	For a window it chooses slots, unless the keys are prefixes or the table would be over
 *	BLOOM_MAX_BITS, when it chooses bits. Otherwise the filter grows.
 * @hash: an &enum kbloom_hash. The library chooses jhash for bits, and otherwise nh.
 * @layout: an &enum bloom_layout
 * @flags: BLOOM_SPEC_F_*
 * @key: what the keys are
 * @seed: with BLOOM_SPEC_F_SEED; otherwise it is random
 * @reserved: zero
 */
struct kbloom_definition {
	uint64_t capacity;
	double rate;
	uint64_t window_ns;
	uint64_t bits;
	double bits_per_key;
	uint32_t hashes;
	uint32_t kind;
	uint32_t hash;
	uint32_t layout;
	uint32_t flags;
	struct bloom_key_spec key;
	uint8_t seed[BLOOM_SEED_SIZE];
	uint32_t reserved[11];
};

/* Complete a definition and tell what it would cost, with no module. Set plan->size first. */
int kbloom_plan(const struct kbloom_definition *definition, struct bloom_info *plan);

/* Returns why a definition is refused, or NULL if it is not. Names of options stand in `backquotes`. */
const char *kbloom_flaw(const struct kbloom_definition *definition);

/* Where a new filter lives. Without these it is private to this process. */
#define KBLOOM_KERNEL		(1U << 0)	/* in the module, and anonymous until published */
#define KBLOOM_ONE_THREAD	(1U << 1)	/* private, and faster as no two calls overlap */

int kbloom_create(const struct kbloom_definition *definition, unsigned int flags,
		  struct kbloom **filter);

/* Create an empty twin of a filter, from the spec in its &struct bloom_info. */
int kbloom_create_like(const struct bloom_spec *spec, unsigned int flags, struct kbloom **filter);

/* Create a filter with the definition and the keys of @filter. */
int kbloom_copy(struct kbloom *filter, unsigned int flags, struct kbloom **copy);

/* Open the kernel's filter of that name. */
int kbloom_open(const char *name, struct kbloom **filter);

/* Open the kernel's filter behind @fd, which stays yours to close. Any other @fd gives EBADF. */
int kbloom_open_fd(int fd, struct kbloom **filter);

/* @filter may be NULL. */
void kbloom_close(struct kbloom *filter);

/*
 * Returns 1 if the key was present before, and 0 if not. A growing filter grows as needed.
 *
 * In a 64-bit little-endian process, a test of a kernel filter reads its memory with no system call,
 * unless the filter was lent.
 */
int kbloom_apply(struct kbloom *filter, enum bloom_op op, const void *key, size_t len);

/**
 * struct kbloom_keys - a batch
 * @data: the keys, one after another with no padding
 * @lengths: the length of each, or NULL to use @width
 * @width: bytes in every key
 * @count: number of keys
 * @results: a byte for each key, which is set to whether it was present; or NULL
 * @done: out: keys handled, after an error too. No later key was added or removed.
 * @present: out: how many of those were present before
 * @reserved: zero
 */
struct kbloom_keys {
	const void *data;
	const uint32_t *lengths;
	size_t width;
	size_t count;
	uint8_t *results;
	size_t done;
	size_t present;
	uint64_t reserved[2];
};

/*
 * Do as kbloom_apply() does on each key in turn, but faster. Signals do not stop a batch, except
 * under KBLOOM_INTERRUPTIBLE.
 */
int kbloom_batch(struct kbloom *filter, enum bloom_op op, struct kbloom_keys *keys);

/*
 * Set info->size and info->flags first. This waits for no other work on the filter, except
 * that a private window of bits, when it has to rotate, waits for the calls that are using it.
 */
int kbloom_info(struct kbloom *filter, struct bloom_info *info);

int kbloom_clear(struct kbloom *filter);

/*
 * Add the keys of @other, wherever it lives. In a window of slots each key keeps its younger
 * age. A window of bits gives EOPNOTSUPP.
 */
int kbloom_merge(struct kbloom *filter, struct kbloom *other);

/*
 * Exchange definitions and keys. This gives EXDEV unless both filters are the kernel's, or both are
 * private and agree on KBLOOM_ONE_THREAD. For a filter in a file, use kbloom_replace().
 */
int kbloom_swap(struct kbloom *filter, struct kbloom *other);

/* Each of these keeps two filters from merging. Only the first keeps them from being swapped. */
#define KBLOOM_DIFFERS_IN_KEY		(1U << 0)
#define KBLOOM_DIFFERS_IN_KIND		(1U << 1)
#define KBLOOM_DIFFERS_IN_LAYOUT	(1U << 2)
#define KBLOOM_DIFFERS_IN_BITS		(1U << 3)
#define KBLOOM_DIFFERS_IN_HASHES	(1U << 4)
#define KBLOOM_DIFFERS_IN_HASH		(1U << 5)
#define KBLOOM_DIFFERS_IN_SEED		(1U << 6)
#define KBLOOM_DIFFERS_IN_CAPACITY	(1U << 7)
#define KBLOOM_DIFFERS_IN_RATE		(1U << 8)
#define KBLOOM_DIFFERS_IN_WINDOW	(1U << 9)

unsigned int kbloom_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs);

/*
 * Drive a private filter's window yourself, as from a capture's timestamps. From the first
 * call on, its time stands still between calls. Only the differences between the times
 * count, and one that is earlier than the last is ignored. Other filters give EOPNOTSUPP.
 */
int kbloom_set_time(struct kbloom *filter, uint64_t ns);

/**
 * struct kbloom_report - more about a call on a snapshot. Every such call also takes NULL.
 * @progress: in, optional: called as the body is copied, and after a signal. If it returns
 *	false, the call fails with ECANCELED.
 * @context: in: for @progress to use
 * @step: after a system call failed: what could not be done to the file, as "write"; else NULL
 * @flaw: or else what is wrong with the file, as words to follow its name; else empty
 * @magic: the first bytes that were read, to tell what else the file may be
 * @spec: the definition, once that is known
 * @filter_bytes: the memory that the filter takes
 * @body_bytes: the size of the snapshot's body
 * @owner_errno: why a file that was replaced could not keep its owner and group; else 0
 * @reserved: zero
 */
struct kbloom_report {
	bool (*progress)(struct kbloom_report *report, uint64_t done);
	void *context;
	const char *step;
	char flaw[128];
	char magic[8];
	struct bloom_spec spec;
	uint64_t filter_bytes;
	uint64_t body_bytes;
	int owner_errno;
	uint32_t reserved[15];
};

/*
 * Read a snapshot, from the position of @fd to its end, into a new filter. @flags are those
 * of kbloom_create(). If @filter is NULL, only check it, in constant memory.
 * A window's keys age by the wall-clock time since they were saved. A file in use loads too,
 * even from a pipe, but only its header and its size can be checked.
 *  EMEDIUMTYPE  the file does not hold a filter
 *  EBADMSG      it is damaged, cut short or too long
 *  EPROTO       its version or definition is not one that this library can make
 */
int kbloom_load(int fd, unsigned int flags, struct kbloom **filter, struct kbloom_report *report);

/* Write a snapshot to anything but a terminal. A clear or a swap meanwhile gives ESTALE. */
int kbloom_save(struct kbloom *filter, int fd, struct kbloom_report *report);

/*
 * Save a snapshot to a file, whole or not at all, with mode 0600 and any old file's owner. This
 * follows symbolic links, except those that another user put in a public directory. If @path is a
 * pipe, a device or /dev/fd/N, this writes to it. It waits for whoever has locked the file, and a
 * signal ends that wait with EINTR.
 *
 * If you save a file onto itself while some handle may write to it, this only syncs it, so it stays
 * a file in use. The call then returns 0, and leaves @report->body_bytes at 0.
 */
int kbloom_save_file(struct kbloom *filter, const char *path, struct kbloom_report *report);

/*
 * To change a file that others may change too: lock it, kbloom_load() from the descriptor that
 * this returns, change the filter, call kbloom_update_file(), and close the descriptor.
 * Readers need no lock. A missing file gives ENOENT, and a signal ends the wait with EINTR.
 * Handles from kbloom_open_file(), yours too, wait for the lock before they change the filter.
 */
int kbloom_lock_file(const char *path, struct kbloom_report *report);

/*
 * Replace the locked file, whole or not at all, keeping its owner, mode and ACL. On success
 * *@lock is the new file's descriptor, still locked. If *@lock is negative, this creates the
 * file, or gives EEXIST. It gives ESTALE if another program has removed or replaced the locked file.
 */
int kbloom_update_file(struct kbloom *filter, const char *path, int *lock, struct kbloom_report *report);

/*
 * Filters in files. Any number of processes map one file, and add and test at once. Only the writers
 * of a window of bits share a lock. Of those that race to test-and-add a key, exactly one is told
 * that it is new, unless they also race kbloom_lock_file(). A key is in the file once its call
 * returns, even if the process is then killed. A handle also works in a child of fork(), and
 * kbloom_clear() may overlap with other calls on it.
 *
 * A snapshot of any version opens too. It is verified and read into memory. The first call that
 * changes a key replaces the snapshot with a file in use, which has the same owner, mode and ACL,
 * and no checksum of its body.
 *
 * When this library replaces a file, every open handle moves to the new one at its next call, and
 * kbloom_info() gives a new stamp. After mv or rm, a handle stays with the file in use that it has,
 * as a descriptor does, and never overwrites the other file that now has the name.
 *
 * Any call on such a filter may fail with an error of kbloom_load() or of the file system, or with:
 *  EDQUOT      the disk or the quota is full. ENOSPC always means a full filter.
 *  EFBIG       the file would pass a size limit. Ignore SIGXFSZ to get this.
 *  EBADF       the call would change a filter that was opened with KBLOOM_READ_ONLY
 *  ESTALE      the call had to replace or sync the file, but it was removed or its name was taken
 *  EPROTOTYPE  the file was replaced by one with another &struct bloom_key_spec; open it again
 *
 * The library reserves space before it maps it. But if another program cuts the file short, or the
 * disk fails, the next use of a lost page raises SIGBUS with the code BUS_ADRERR, as with any
 * mapping. The library sets no handler. Yours should name the file with write(), and call _exit().
 * Opening, growing or syncing a file that is too short gives EBADMSG.
 *
 * A network file system does not share mappings between hosts. There a process has the file to itself
 * while it has a handle that may write, and other processes wait to open such a handle.
 */
#define KBLOOM_READ_ONLY	(1U << 2)	/* needs no write access, and never changes the file */
/*
 * A handle that may write waits while the file is being replaced, or is held by kbloom_lock_file().
 * In a window of bits, or on a network file system, it also waits for other writers.
 * With this flag, a signal whose handler lacks SA_RESTART ends those waits with EINTR, in
 * kbloom_open_file() and in any call on the handle.
 * The call has changed nothing, except for the keys that a batch reports as done, so make it again.
 * A call is not interrupted while it waits for another thread, for a new level, or to finish a change.
 */
#define KBLOOM_INTERRUPTIBLE	(1U << 3)

/*
 * @flags may have either or both of the two above. This follows symbolic links as kbloom_save_file()
 * does, and the handle never follows them again. A missing file gives ENOENT, and one that is not
 * regular gives EINVAL. The handle does not keep @report.
 */
int kbloom_open_file(const char *path, unsigned int flags, struct kbloom **filter,
		     struct kbloom_report *report);

/*
 * Make a file in use with the definition and the keys of @from, whole or not at all, synced, and
 * with mode 0600. Then open it with kbloom_open_file(). An existing file gives EEXIST. So if several
 * processes create one file at once, one succeeds and all can open it.
 */
int kbloom_create_file(struct kbloom *from, const char *path, struct kbloom_report *report);

/*
 * Give a filter in a file the definition and the keys of @with, whole or not at all, and synced.
 * The file keeps its owner, mode and ACL. This handle moves over even if the key type changes.
 * kbloom_clear() does the same with an empty twin. A @filter that is not in a file gives EOPNOTSUPP.
 */
int kbloom_replace(struct kbloom *filter, struct kbloom *with, struct kbloom_report *report);

/*
 * Wait until the keys added so far would survive a power cut. kbloom_close() does not.
 * Returns 0 at once for a filter that is not in a file, or is read-only.
 */
int kbloom_sync(struct kbloom *filter);

/* Give a kernel filter a name, or remove a name. Any other @filter gives EOPNOTSUPP. */
int kbloom_publish(struct kbloom *filter, const char *name);
int kbloom_destroy(const char *name);
/* Step @id, which starts at 0, to the next named filter. After the last, this gives ENOENT. */
int kbloom_next_name(uint64_t *id, char name[BLOOM_NAME_SIZE]);

/* Returns a new O_CLOEXEC descriptor for a worker. It allows only the BLOOM_ALLOW_* flags in @allow. */
int kbloom_lend(struct kbloom *filter, uint32_t allow);

/* Returns the word for a kind, or NULL past the last. @kind is an &enum bloom_kind. */
const char *kbloom_kind_name(unsigned int kind);

/**
 * struct kbloom_key_traits - what a key type is like
 * @name: as bloomctl's --key takes it
 * @base: the type that it is made like: itself, unless it is @inner or @across_nat
 * @width: bytes in every key, or 0 if that varies
 * @inner: it is made from the innermost packet of any tunnels
 * @across_nat: it leaves out what a NAT changes
 * @from_address: a packet's key is one of its addresses, which BLOOM_PACKET_F_* chooses
 * @from_packet: a packet's key is made from all of it
 * @reserved: zero
 */
struct kbloom_key_traits {
	const char *name;
	uint32_t base;
	uint32_t width;
	bool inner;
	bool across_nat;
	bool from_address;
	bool from_packet;
	uint8_t reserved[12];
};

/* @type is an &enum bloom_key_type. One past the last gives EINVAL. */
int kbloom_key_traits(unsigned int type, struct kbloom_key_traits *traits);

/**
 * struct kbloom_frame - a packet's bytes, from just after an EtherType
 * @data: the first of them
 * @len: how many there are
 * @ethertype: what they are: IP, or a link header such as a VLAN tag. 0 for either version of IP.
 * @vlan: the id of an outer tag that was taken off, or 0
 * @flags: BLOOM_PACKET_F_*, for a filter of addresses
 * @captured: it comes from a capture, and so may be several packets that an offload merged
 * @cut: the capture's snap length cut it short
 * @has_link: its link header lies just before @data. Without that, only IP has a key.
 * @link_type: the kind of that header, as capture files number it: 1 for Ethernet
 * @link_len: its length. For a link type that you cannot parse, give the whole frame as the header.
 * @reserved: zero
 */
struct kbloom_frame {
	const void *data;
	uint32_t len;
	uint16_t ethertype;
	uint16_t vlan;
	uint32_t flags;
	bool captured;
	bool cut;
	bool has_link;
	uint16_t link_type;
	uint32_t link_len;
	uint8_t reserved[8];
};

/* Why a packet has no key. */
enum kbloom_unkeyed {
	KBLOOM_KEYED,
	KBLOOM_NOT_IP,
	KBLOOM_BAD_HEADERS,	/* cut short, malformed or too long */
	KBLOOM_FRAGMENT,
	KBLOOM_MERGED,
	KBLOOM_NO_PAYLOAD,	/* not UDP, or too short */
};

/*
 * These two are for private filters; the kernel's get their packets from XDP and the firewall.
 * kbloom_hash_frame() sets @hash to the hash of the key that the module would make, and returns an
 * &enum kbloom_unkeyed. kbloom_apply_hash() does as kbloom_apply() does on that key. Filters with
 * the same key spec, hash and seed give the same hash. A net filter gives EOPNOTSUPP, since it
 * looks up several keys for one packet.
 */
int kbloom_hash_frame(struct kbloom *filter, const struct kbloom_frame *frame, uint64_t *hash);
int kbloom_apply_hash(struct kbloom *filter, enum bloom_op op, uint64_t hash);

/*
 * Test-and-add a packet as bloom-xdp does. Returns 1 for a copy, or 0 for a packet to keep, which
 * may be a duplicate ACK. Errors are negative, so drop the packet only if the result is exactly 1.
 * @source numbers the mirror port that it came from, from 1 to UINT32_MAX, or is 0 if there is
 * only one. It counts only with a packet key.
 *  ENOKEY      the packet has no key
 *  ENOSPC      the filter has no room for it; a growing one may give ENOMEM too
 *  EOPNOTSUPP  the filter is not private
 *  EINVAL      the frame has flags or a reserved field set, or the filter's keys are not made
 *              from whole packets, as those of ip, net and text filters are not
 */
int kbloom_dedup_frame(struct kbloom *filter, const struct kbloom_frame *frame, uint32_t source);

#define KBLOOM_MAX_TUNNELS	4

/**
 * struct kbloom_packet - an IP packet in a frame, as keys see it
 * @data: its first byte, in the frame
 * @len: how many of its bytes the frame has, less any padding
 * @stated_len: the length that its header gives, with that header. Less than @len in a
 *	captured packet that an offload merged.
 * @transport: the offset of the transport's header, which the frame may not have whole
 * @tunnels: how many were opened to reach it
 * @tunnel_ids: for each of those, outermost first: its carrier's @vlans, and its own id or 0
 * @vlans: the non-zero ids of its VLAN tags, 12 bits each, the innermost lowest
 * @protocol: the transport
 * @ipv6: else IPv4
 * @fragment: it is part of a datagram
 * @later_fragment: and not the first, so it has no transport header
 * @fragmented_tunnel: it is the first fragment of a tunnel packet, which no key opens
 * @no_payload: it is a TCP segment with no payload
 * @may_repeat: it has @no_payload and no non-zero IPv4 id, so its sender may repeat its bytes
 * @padding: set to zero
 * @place: a hash of its TTL, VLAN ids and tunnels. A sender's own repeats have the same. It leaves
 *	out the mirror port, so compare that too. Compare places only within one run of a program.
 * @reserved: set to zero
 *
 * Releases before 0.4.0 set @no_payload, @may_repeat and @place to zero.
 */
struct kbloom_packet {
	const uint8_t *data;
	uint32_t len;
	uint32_t stated_len;
	uint32_t transport;
	uint32_t tunnels;
	uint64_t tunnel_ids[KBLOOM_MAX_TUNNELS][2];
	uint64_t vlans;
	uint8_t protocol;
	bool ipv6;
	bool fragment;
	bool later_fragment;
	bool fragmented_tunnel;
	bool no_payload;
	bool may_repeat;
	uint8_t padding;
	uint32_t place;
	uint8_t reserved[20];
};

/*
 * Find the outermost packet, or with @inner the innermost. Returns an &enum kbloom_unkeyed, or
 * EINVAL for a reserved field that is set. It writes @packet only if it returns KBLOOM_KEYED.
 */
int kbloom_find_packet(const struct kbloom_frame *frame, bool inner, struct kbloom_packet *packet);

#ifdef __cplusplus
}
#endif

#endif
