// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether memory can be taken without starving anybody else of it.
 *
 * __GFP_NORETRY keeps only our own allocation from starting the OOM killer. A large
 * vmalloc() fills its cgroup page by page before it fails, and meanwhile any neighbour's
 * page fault can start the killer. So a request that will not fit must never begin.
 */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/wait.h>

#include "memory.h"

static DEFINE_MUTEX(admissions_lock);
static LIST_HEAD(admissions);

/* The admissions that have ended, and whose pages are still in use. Under admissions_lock. */
static LIST_HEAD(allocations);

/* How many admissions have ended. Written under admissions_lock. */
static unsigned long ended;
static DECLARE_WAIT_QUEUE_HEAD(admission_ended);

/* Leave other tasks a sixteenth of @limit, within 16 to 256 MiB, and never over a quarter. */
static unsigned long margin_of(unsigned long limit)
{
	return min(limit / 4, clamp_t(unsigned long, limit / 16, SZ_16M >> PAGE_SHIFT,
				      SZ_256M >> PAGE_SHIFT));
}

static bool is_within(struct mem_cgroup *inner, const struct mem_cgroup *outer)
{
	while (inner && inner != outer)
		inner = parent_mem_cgroup(inner);
	return inner == outer;
}

/* The pages of @list that are within @memcg, or on the whole machine if @memcg is NULL. */
static unsigned long pages_within(const struct list_head *list, struct mem_cgroup *memcg)
{
	const struct bloom_admission *admission;
	unsigned long pages = 0;

	lockdep_assert_held(&admissions_lock);
	list_for_each_entry(admission, list, node)
		if (is_within(admission->memcg, memcg))
			pages += admission->pages;
	return pages;
}

#ifdef CONFIG_MEMCG
/* The multi-generational LRU has counts of its own, and pages are on only one kind of list. */
static long listed_pages(struct lruvec *lruvec, int zone, bool of_files)
{
	enum lru_list inactive = of_files ? LRU_INACTIVE_FILE : LRU_INACTIVE_ANON;
	long pages = mem_cgroup_get_zone_lru_size(lruvec, inactive, zone) +
		     mem_cgroup_get_zone_lru_size(lruvec, inactive + LRU_ACTIVE, zone);
#ifdef CONFIG_LRU_GEN
	int gen, type = of_files ? LRU_GEN_FILE : LRU_GEN_ANON;

	for (gen = 0; gen < MAX_NR_GENS; gen++)
		pages += READ_ONCE(lruvec->lrugen.nr_pages[gen][type][zone]);
#endif
	return pages;
}

static long own_pages(struct mem_cgroup *memcg, bool of_files)
{
	long pages = 0;
	int node, zone;

	for_each_node_state(node, N_MEMORY)
		for (zone = 0; zone < MAX_NR_ZONES; zone++)
			pages += listed_pages(&memcg->nodeinfo[node]->lruvec, zone, of_files);
	return pages;
}

/**
 * struct usage - what a cgroup and its descendants hold, in pages
 * @page_cache: the page cache that reclaim could take
 * @kernel: all that is neither page cache nor anonymous, which includes dentries and inodes
 */
struct usage {
	long page_cache;
	long kernel;
};

/* Modules cannot read the sums of memory.stat. */
static struct usage usage_within(struct mem_cgroup *top)
{
	struct usage usage = { .kernel = page_counter_read(&top->memory) };
	struct cgroup_subsys_state *css;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &top->css) {
		struct mem_cgroup *memcg = mem_cgroup_from_css(css);
		long protected = memcg == top ? 0 : READ_ONCE(memcg->memory.min);
		long unprotected = page_counter_read(&memcg->memory) - protected;
		long page_cache = own_pages(memcg, true);

		if (unprotected > 0)
			usage.page_cache += min(page_cache, unprotected);
		usage.kernel -= page_cache + own_pages(memcg, false);
	}
	rcu_read_unlock();
	return usage;
}

/* By how many pages @memcg would cut into its margin if it took @pages more. */
static s64 excess_of(struct mem_cgroup *memcg, u64 pages)
{
	/* Past memory.high the neighbours would be throttled for as long as we stay. */
	unsigned long high = READ_ONCE(memcg->memory.high);
	unsigned long limit = min(READ_ONCE(memcg->memory.max), high);

	return pages + page_counter_read(&memcg->memory) + margin_of(limit) - limit;
}

static bool fits_cgroups(const struct bloom_admission *admission, bool with_others)
{
	struct mem_cgroup *memcg;

	for (memcg = admission->memcg; memcg; memcg = parent_mem_cgroup(memcg)) {
		u64 others = with_others ? pages_within(&admissions, memcg) : 0;
		s64 excess = excess_of(memcg, admission->pages + others);

		if (excess > 0 && excess > usage_within(memcg).page_cache)
			return false;
	}
	return true;
}

/* Filters are part of a cgroup's kernel memory, and reclaim can free none of them. */
static long filter_pages_within(struct mem_cgroup *memcg)
{
	long pages;

	mutex_lock(&admissions_lock);
	pages = pages_within(&allocations, memcg);
	mutex_unlock(&admissions_lock);
	return pages;
}

/*
 * Slab cannot be counted as free in the way that page cache is. Open files and tmpfs pin much of
 * what the kernel calls reclaimable, and only an attempt to free it tells how much. Returns
 * whether one was made. A request that could not fit in any case costs the cgroup no cache.
 */
static bool reclaim_slab(const struct bloom_admission *admission)
{
	struct mem_cgroup *memcg;
	bool has_tried = false;

	for (memcg = admission->memcg; memcg; memcg = parent_mem_cgroup(memcg)) {
		s64 excess = excess_of(memcg, admission->pages);
		struct usage usage;

		if (excess <= 0)
			continue;
		usage = usage_within(memcg);
		if (excess <= usage.page_cache)
			continue;
		if (excess > usage.page_cache + usage.kernel - filter_pages_within(memcg))
			return false;
		bloom_reclaim(memcg, excess);
		has_tried = true;
	}
	return has_tried;
}

struct mem_cgroup *bloom_live_memcg(struct mem_cgroup *memcg)
{
	while (memcg && css_is_dying(&memcg->css))
		memcg = parent_mem_cgroup(memcg);
	return memcg;
}
#else
static bool fits_cgroups(const struct bloom_admission *admission, bool with_others)
{
	return true;
}

static bool reclaim_slab(const struct bloom_admission *admission)
{
	return false;
}

struct mem_cgroup *bloom_live_memcg(struct mem_cgroup *memcg)
{
	return memcg;
}
#endif

static bool fits(const struct bloom_admission *admission, bool with_others)
{
	u64 needed = (u64)admission->pages + (with_others ? pages_within(&admissions, NULL) : 0) +
		     margin_of(totalram_pages());

	return needed <= si_mem_available() && fits_cgroups(admission, with_others);
}

static int admit(struct bloom_admission *admission)
{
	unsigned long seen;
	int err;

	do {
		mutex_lock(&admissions_lock);
		seen = ended;
		/*
		 * Some pages of the other admissions are already counted as used. If this request
		 * would fit without them, wait until one has ended and its true cost is known.
		 */
		if (fits(admission, true))
			err = 0;
		else if (!list_empty(&admissions) && fits(admission, false))
			err = -EAGAIN;
		else
			err = -ENOMEM;
		if (!err)
			list_add(&admission->node, &admissions);
		mutex_unlock(&admissions_lock);
		if (err == -EAGAIN &&
		    wait_event_killable(admission_ended, READ_ONCE(ended) != seen))
			err = -EINTR;
	} while (err == -EAGAIN);
	return err;
}

int bloom_admit_pages(struct bloom_admission *admission, unsigned long pages)
{
	int err;

	admission->pages = pages;
	admission->memcg = get_mem_cgroup_from_mm(NULL);
	err = admit(admission);
	if (err == -ENOMEM && reclaim_slab(admission))
		err = admit(admission);
	if (err)
		mem_cgroup_put(admission->memcg);
	return err;
}

void bloom_end_admission(struct bloom_admission *admission)
{
	mutex_lock(&admissions_lock);
	list_move(&admission->node, &allocations);
	WRITE_ONCE(ended, ended + 1);
	mutex_unlock(&admissions_lock);
	wake_up_all(&admission_ended);
}

void bloom_forget_admission(struct bloom_admission *admission)
{
	mutex_lock(&admissions_lock);
	list_del(&admission->node);
	mutex_unlock(&admissions_lock);
	mem_cgroup_put(admission->memcg);
}
