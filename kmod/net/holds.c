// SPDX-License-Identifier: GPL-2.0
/* Holds: how a BPF program keeps a filter from being destroyed. A file in /proc/net lists them. */
#include <linux/capability.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/workqueue.h>
#include <net/net_namespace.h>

#include "holds.h"

#define HOLDS_FILE "bloom_holds"

/* One list serves all namespaces, because a hold can outlive its namespace. */
static LIST_HEAD(holds);
static DEFINE_MUTEX(holds_lock);
static LLIST_HEAD(abandoned_holds);

static struct bloom_filter *find(struct net *net, u64 id)
{
	struct bloom_filter *filter;

	rcu_read_lock();
	filter = bloom_find_rcu(net, id);
	rcu_read_unlock();
	return filter;
}

static struct bloom_filter *open_by_id(struct net *net, u64 id, char name[BLOOM_NAME_SIZE])
{
	struct bloom_filter *filter;
	u64 next = id - 1;

	if (bloom_next_name(net, &next, name))
		return NULL;
	filter = bloom_open(net, name);
	if (IS_ERR(filter))
		return NULL;
	/* If no filter has the id, or it was destroyed meanwhile, we have opened another one. */
	if (filter == find(net, id))
		return filter;
	bloom_close(filter);
	return NULL;
}

struct bloom_hold *bloom_hold_take(struct net *net, u64 id, const char *label, size_t size)
{
	struct bloom_hold *hold = kzalloc(sizeof(*hold), GFP_KERNEL_ACCOUNT);

	if (!hold)
		return NULL;
	hold->filter = open_by_id(net, id, hold->name);
	if (!hold->filter) {
		kfree(hold);
		return NULL;
	}
	hold->id = id;
	memcpy(hold->label, label, min(size, sizeof(hold->label) - 1));
	mutex_lock(&holds_lock);
	list_add_tail(&hold->node, &holds);
	mutex_unlock(&holds_lock);
	return hold;
}

void bloom_hold_release(struct bloom_hold *hold)
{
	bloom_close(hold->filter);
	mutex_lock(&holds_lock);
	list_del(&hold->node);
	mutex_unlock(&holds_lock);
	kfree(hold);
}

static void release_abandoned(struct work_struct *work)
{
	struct bloom_hold *hold, *next;

	llist_for_each_entry_safe(hold, next, llist_del_all(&abandoned_holds), abandoned) {
		bloom_hold_release(hold);
		cond_resched();
	}
}

static DECLARE_WORK(release_work, release_abandoned);

static void wake_worker(struct irq_work *work)
{
	schedule_work(&release_work);
}

static DEFINE_IRQ_WORK(wake_work, wake_worker);

/*
 * A tracing program can delete a map's element in an NMI, or under a lock of the workqueues.
 * Neither may schedule work, so an interrupt does it for us.
 */
void bloom_hold_abandon(struct bloom_hold *hold)
{
	llist_add(&hold->abandoned, &abandoned_holds);
	irq_work_queue(&wake_work);
}

static int __maybe_unused show_holds(struct seq_file *file, void *unused)
{
	struct net *net = seq_file_single_net(file);
	struct bloom_hold *hold;

	/* Listing holds needs the same capability as listing names. */
	if (!file_ns_capable(file->file, net->user_ns, CAP_NET_ADMIN))
		return -EPERM;
	mutex_lock(&holds_lock);
	list_for_each_entry(hold, &holds, node) {
		/* No id is used twice, so only the hold's own namespace knows this one. */
		if (!find(net, hold->id))
			continue;
		seq_printf(file, "%s ", hold->name);
		seq_escape_str(file, hold->label, ESCAPE_OCTAL | ESCAPE_NAP, NULL);
		seq_putc(file, '\n');
	}
	mutex_unlock(&holds_lock);
	return 0;
}

static int __net_init holds_net_init(struct net *net)
{
#ifdef CONFIG_PROC_FS
	if (!proc_create_net_single(HOLDS_FILE, 0444, net->proc_net, show_holds, NULL))
		return -ENOMEM;
#endif
	return 0;
}

static void __net_exit holds_net_exit(struct net *net)
{
	remove_proc_entry(HOLDS_FILE, net->proc_net);
}

static struct pernet_operations holds_net_ops = {
	.init = holds_net_init,
	.exit = holds_net_exit,
};

int __init bloom_holds_init(void)
{
	return register_pernet_subsys(&holds_net_ops);
}

/* A map that can store a hold pins this module, so only abandoned holds can be left. */
void bloom_holds_exit(void)
{
	irq_work_sync(&wake_work);
	flush_work(&release_work);
	unregister_pernet_subsys(&holds_net_ops);
}
