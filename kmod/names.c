// SPDX-License-Identifier: GPL-2.0
/*
 * Named filters, per network namespace. A name holds a reference to its filter;
 * a filter holds none to the namespace.
 */
#include <linux/export.h>
#include <linux/string.h>
#include <linux/xarray.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "internal.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

struct bloom_net {
	struct xarray filters;	/* by id; RCU for readers */
	struct rb_root by_name;
	unsigned int count;
};

static unsigned int bloom_net_id __read_mostly;

/* Protects every bloom_net, last_id, and each filter's name, by_name and id. */
static DEFINE_MUTEX(names_lock);
static unsigned long last_id;

/* Names end up in rules, file names and JSON, so they need no quoting anywhere. */
static bool name_is_valid(const char *name)
{
	size_t len = strnlen(name, BLOOM_NAME_SIZE);

	return len && len < BLOOM_NAME_SIZE && strspn(name, NAME_CHARACTERS) == len &&
	       name[0] != '.' && name[0] != '-';
}

static struct bloom_entry *entry_at(const struct rb_node *node)
{
	return rb_entry(node, struct bloom_entry, by_name);
}

static int compare_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, entry_at(node)->name);
}

static bool sorts_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_name(entry_at(node)->name, other) < 0;
}

static struct bloom_entry *find(struct bloom_net *names, const char *name)
{
	struct rb_node *node;

	lockdep_assert_held(&names_lock);
	if (!name_is_valid(name))
		return ERR_PTR(-EINVAL);
	node = rb_find(name, &names->by_name, compare_name);
	return node ? entry_at(node) : ERR_PTR(-ENOENT);
}

static int link(struct bloom_net *names, struct bloom_entry *entry, const char *name)
{
	struct bloom_entry *rival = find(names, name);
	int err;

	if (rival != ERR_PTR(-ENOENT))
		return PTR_ERR_OR_ZERO(rival) ?: -EEXIST;
	if (entry->id)
		return -EALREADY;
	if (names->count == BLOOM_MAX_NAMES || last_id == ULONG_MAX)
		return -ENOSPC;
	err = xa_insert(&names->filters, last_id + 1, entry, GFP_KERNEL_ACCOUNT);
	if (err)
		return err;
	entry->id = ++last_id;
	strscpy_pad(entry->name, name, sizeof(entry->name));
	rb_add(&entry->by_name, &names->by_name, sorts_before);
	refcount_inc(&entry->refs);
	names->count++;
	return 0;
}

static void unlink(struct bloom_net *names, struct bloom_entry *entry)
{
	xa_erase(&names->filters, entry->id);
	rb_erase(&entry->by_name, &names->by_name);
	names->count--;
	entry->id = 0;
	memset(entry->name, 0, sizeof(entry->name));
	WRITE_ONCE(entry->filter.keeps_reserve, false);
	bloom_filter_put(&entry->filter);
}

int bloom_publish(struct bloom_filter *filter, struct net *net, const char *name)
{
	struct bloom_entry *entry = bloom_entry_of(filter);
	int err;

	bloom_filter_share(filter);
	WRITE_ONCE(filter->keeps_reserve, true);
	bloom_filter_keep_reserve(filter);
	mutex_lock(&names_lock);
	err = link(net_generic(net, bloom_net_id), entry, name);
	WRITE_ONCE(filter->keeps_reserve, entry->id != 0);
	mutex_unlock(&names_lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_publish);

struct bloom_filter *bloom_lookup(struct net *net, const char *name, bool user)
{
	struct bloom_entry *entry;

	mutex_lock(&names_lock);
	entry = find(net_generic(net, bloom_net_id), name);
	if (!IS_ERR(entry)) {
		refcount_inc(&entry->refs);
		if (user)
			atomic_inc(&entry->users);
	}
	mutex_unlock(&names_lock);
	return IS_ERR(entry) ? ERR_CAST(entry) : &entry->filter;
}

struct bloom_filter *bloom_open(struct net *net, const char *name)
{
	return bloom_lookup(net, name, true);
}
EXPORT_SYMBOL_GPL(bloom_open);

struct bloom_filter *bloom_find_rcu(struct net *net, u64 id)
{
	struct bloom_net *names = net_generic(net, bloom_net_id);
	struct bloom_entry *entry = id == (unsigned long)id ? xa_load(&names->filters, id) : NULL;

	if (!entry)
		return NULL;
	if (unlikely(!READ_ONCE(entry->found_by_id)))
		WRITE_ONCE(entry->found_by_id, true);
	return &entry->filter;
}
EXPORT_SYMBOL_GPL(bloom_find_rcu);

int bloom_destroy(struct net *net, const char *name)
{
	struct bloom_net *names = net_generic(net, bloom_net_id);
	struct bloom_entry *entry;
	int err;

	mutex_lock(&names_lock);
	entry = find(names, name);
	err = PTR_ERR_OR_ZERO(entry);
	if (!err && atomic_read(&entry->users))
		err = -EBUSY;
	if (!err)
		unlink(names, entry);
	mutex_unlock(&names_lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_destroy);

int bloom_next_name(struct net *net, u64 *id, char name[BLOOM_NAME_SIZE])
{
	struct bloom_net *names = net_generic(net, bloom_net_id);
	unsigned long next = min_t(u64, *id, ULONG_MAX);
	struct bloom_entry *entry;

	mutex_lock(&names_lock);
	entry = xa_find_after(&names->filters, &next, ULONG_MAX, XA_PRESENT);
	if (entry) {
		*id = next;
		memcpy(name, entry->name, BLOOM_NAME_SIZE);
	}
	mutex_unlock(&names_lock);
	return entry ? 0 : -ENOENT;
}
EXPORT_SYMBOL_GPL(bloom_next_name);

u64 bloom_read_name(const struct bloom_filter *filter, char name[BLOOM_NAME_SIZE])
{
	const struct bloom_entry *entry = bloom_entry_of(filter);
	u64 id;

	mutex_lock(&names_lock);
	id = entry->id;
	memcpy(name, entry->name, BLOOM_NAME_SIZE);
	mutex_unlock(&names_lock);
	return id;
}

static int __net_init names_net_init(struct net *net)
{
	struct bloom_net *names = net_generic(net, bloom_net_id);

	xa_init_flags(&names->filters, XA_FLAGS_ACCOUNT);
	return 0;
}

static void __net_exit names_net_exit(struct net *net)
{
	struct bloom_net *names = net_generic(net, bloom_net_id);
	struct bloom_entry *entry;
	unsigned long id;

	mutex_lock(&names_lock);
	xa_for_each(&names->filters, id, entry)
		unlink(names, entry);
	mutex_unlock(&names_lock);
	/* An insert that ran out of memory can leave empty nodes. */
	xa_destroy(&names->filters);
}

static struct pernet_operations names_net_ops = {
	.init = names_net_init,
	.exit = names_net_exit,
	.id = &bloom_net_id,
	.size = sizeof(struct bloom_net),
};

int __init bloom_names_init(void)
{
	return register_pernet_subsys(&names_net_ops);
}

void bloom_names_exit(void)
{
	unregister_pernet_subsys(&names_net_ops);
}
