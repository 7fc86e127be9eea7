// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "runtime/pages.h"
#include "runtime/trace.h"

/* The tag of an entry whose page the process may write, and has marked dirty. */
#define WRITABLE	1

#define BATCH		64UL
#define MAX_TRIES	8

/* A descriptor has 64 KiB at most, and each of its spans may begin and end within a page. */
#define SPAN_PAGES	(DIV_ROUND_UP(SZ_64K + SXRC_WHOLE_WORDS, PAGE_SIZE) + 1)
#define SOURCE_PAGES	(3 * SPAN_PAGES + 2 * SXRC_MAX_SGE)

/*
 * What a CPU's turn has borrowed. It holds the lock for reading from its first access to
 * its end, so whoever gets the lock for writing knows that earlier accesses are over.
 * Thus the data path shares no cache line with other CPUs.
 */
struct loan {
	rwlock_t lock;
	/* One span is written at a time, while all those of a descriptor may be read. */
	void *target[SPAN_PAGES];
	void *sources[SOURCE_PAGES];	/* a ring */
	u32 next_source;
};

static DEFINE_PER_CPU(struct loan, loans) = { .lock = __RW_LOCK_UNLOCKED(loans.lock) };
DEFINE_PER_CPU(bool, sxrc_pages_borrowed);

static void **borrow_list(u32 count, bool write)
{
	struct loan *loan = this_cpu_ptr(&loans);

	if (!__this_cpu_read(sxrc_pages_borrowed)) {
		read_lock(&loan->lock);
		/* The lock outlives this function, which sparse cannot follow. */
		__release(&loan->lock);
		__this_cpu_write(sxrc_pages_borrowed, true);
	}
	if (write)
		return loan->target;

	if (loan->next_source + count > SOURCE_PAGES)
		loan->next_source = 0;
	loan->next_source += count;
	return &loan->sources[loan->next_source - count];
}

void __sxrc_pages_return(void)
{
	struct loan *loan = this_cpu_ptr(&loans);

	__this_cpu_write(sxrc_pages_borrowed, false);
	__acquire(&loan->lock);
	read_unlock(&loan->lock);
}

static void await_loans(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		write_lock_bh(&per_cpu(loans, cpu).lock);
		write_unlock_bh(&per_cpu(loans, cpu).lock);
	}
}

/* Turn an on-demand span into an ordinary one, or else say which page is @absent first. */
bool sxrc_pages_borrow(struct sxrc_span *span, bool write, u64 *absent)
{
	XA_STATE(xas, &sxrc_pages_of(span->pages)->table, span->start >> PAGE_SHIFT);
	u32 count = PFN_UP(offset_in_page(span->start) + span->length);
	void **list;

	*absent = span->start & PAGE_MASK;
	if (WARN_ON_ONCE(count > SPAN_PAGES))
		return false;

	list = borrow_list(count, write);
	for (u32 i = 0; i < count;) {
		void *entry = xas_next(&xas);

		if (xas_retry(&xas, entry))
			continue;
		if (!entry || (write && xa_pointer_tag(entry) != WRITABLE)) {
			*absent += i * PAGE_SIZE;
			return false;
		}
		list[i++] = xa_untag_pointer(entry);
	}
	span->pages = list;
	span->start = offset_in_page(span->start);
	return true;
}

/* The lock is held throughout, or a second caller would find nothing, and not wait. */
static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct sxrc_pages *pages = container_of(notifier, struct sxrc_watch, notifier)->pages;
	unsigned long index, count = 0;
	void *entry;

	if (!mmu_notifier_range_blockable(range))
		return false;

	mutex_lock(&pages->lock);
	mmu_interval_set_seq(notifier, sequence);
	xa_for_each_range(&pages->table, index, entry, range->start >> PAGE_SHIFT,
			  (range->end - 1) >> PAGE_SHIFT) {
		xa_erase(&pages->table, index);
		count++;
		cond_resched();
	}
	if (count) {
		await_loans();
		WRITE_ONCE(pages->invalidated, pages->invalidated + count);
		this_cpu_add(pages->dev->counts->values[SXRC_COUNT_PAGE_INVALIDATIONS], count);
		trace_sxrc_page_invalidation(pages->dev, &(struct sxrc_page_range) {
			READ_ONCE(pages->key), range->start, count
		});
	}
	mutex_unlock(&pages->lock);
	return true;
}

static int start_watching(struct sxrc_watch *watch, struct sxrc_pages *pages, struct mm_struct *mm,
			  u64 start, u64 length)
{
	static const struct mmu_interval_notifier_ops ops = { .invalidate = invalidate };

	watch->pages = pages;
	return mmu_interval_notifier_insert(&watch->notifier, mm, start, length, &ops);
}

/* The pages will be those of the calling process, whoever comes to use the region. */
struct sxrc_pages *sxrc_pages_create(struct sxrc_device *dev, u64 start, u64 length)
{
	struct sxrc_pages *pages = kzalloc(sizeof(*pages), GFP_KERNEL_ACCOUNT);
	int err;

	if (!pages)
		return ERR_PTR(-ENOMEM);

	kref_init(&pages->ref);
	pages->dev = dev;
	mutex_init(&pages->lock);
	xa_init_flags(&pages->table, XA_FLAGS_ACCOUNT);
	err = start_watching(&pages->watch, pages, current->mm, start, length);
	if (!err)
		return pages;
	kfree(pages);
	return ERR_PTR(err);
}

static void release(struct kref *ref)
{
	struct sxrc_pages *pages = container_of(ref, struct sxrc_pages, ref);

	mmu_interval_notifier_remove(&pages->watch.notifier);
	xa_destroy(&pages->table);
	kfree(pages);
}

void sxrc_pages_put(struct sxrc_pages *pages)
{
	kref_put(&pages->ref, release);
}

/*
 * Have the process fault in up to @count pages, as if it had touched them. The references
 * go at once: it is the notifier that keeps a page valid. Unlike hmm_range_fault(), this
 * marks dirty what will be written, and refuses pages that the kernel cannot address.
 */
static long touch(struct mm_struct *mm, unsigned long address, unsigned long count, u32 flags,
		  struct page **found)
{
	struct vm_area_struct *vma;
	long got = -ENOENT;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	vma = vma_lookup(mm, address);
	if (vma)
		got = get_user_pages_remote(mm, address, min(count, PFN_DOWN(vma->vm_end - address)),
					    (flags & SXRC_FETCH_WRITE ? FOLL_WRITE : 0) |
					    (flags & SXRC_FETCH_RESIDENT ? FOLL_NOFAULT : 0),
					    found, NULL);
	mmap_read_unlock(mm);

	for (long i = 0; i < got; i++)
		put_page(found[i]);
	return got ?: -EFAULT;
}

static void store(struct sxrc_pages *pages, struct xa_state *xas, unsigned long index,
		  struct page **found, long count, u32 flags)
{
	u64 *counter = flags & SXRC_FETCH_ADVISED ? &pages->prefetched : &pages->faulted;
	unsigned long tag = flags & SXRC_FETCH_WRITE ? WRITABLE : 0;

	xas_lock(xas);
	for (long i = 0; i < count && !xas_error(xas); i++) {
		void *old;

		xas_set(xas, index + i);
		old = xas_load(xas);
		if (old && xa_pointer_tag(old) >= tag)
			continue;
		xas_store(xas, xa_tag_pointer(page_address(found[i]), tag));
		WRITE_ONCE(*counter, *counter + !xas_error(xas));
	}
	xas_unlock(xas);
}

/* Returns how many pages from @address on are now in the table, which is at least one. */
static long fetch_batch(struct sxrc_watch *watch, unsigned long address, unsigned long count,
			u32 flags)
{
	struct sxrc_pages *pages = watch->pages;
	XA_STATE(xas, &pages->table, 0);
	struct page *found[BATCH];
	unsigned long sequence;
	bool stale = true;
	long got;

	/* Breaking copy-on-write is an invalidation too, so one retry is common. */
	for (int i = 0; stale && i < MAX_TRIES; i++) {
		sequence = mmu_interval_read_begin(&watch->notifier);
		got = touch(watch->notifier.mm, address, min(count, BATCH), flags, found);
		if (got < 0)
			return got;
		do {
			mutex_lock(&pages->lock);
			stale = mmu_interval_read_retry(&watch->notifier, sequence);
			if (!stale)
				store(pages, &xas, address >> PAGE_SHIFT, found, got, flags);
			mutex_unlock(&pages->lock);
		} while (xas_nomem(&xas, GFP_KERNEL));
	}
	return xas_error(&xas) ?: stale ? -EAGAIN : got;
}

static int fetch_range(struct sxrc_watch *watch, u64 *address, u64 count, u32 flags)
{
	while (count) {
		long got = fetch_batch(watch, *address, count, flags);

		if (got == -EFAULT && flags & SXRC_FETCH_RESIDENT)
			got = 1;
		if (got < 0)
			return got == -ENOENT || got == -EHWPOISON ? -EFAULT : got;
		*address += got * PAGE_SIZE;
		count -= got;
		cond_resched();
	}
	return 0;
}

/**
 * sxrc_pages_fetch() - bring pages into a region's table
 * @pages: the table
 * @address: where to begin; it becomes the start of the first page that was not fetched
 * @length: how many bytes, at least one
 * @flags: enum sxrc_fetch_flags
 *
 * Return: 0, -EFAULT if the process has no such page or has exited, or another
 * error, after which it is worth trying again.
 */
int sxrc_pages_fetch(struct sxrc_pages *pages, u64 *address, u64 length, u32 flags)
{
	u64 count = PFN_UP(offset_in_page(*address) + length);
	struct mm_struct *mm = pages->watch.notifier.mm;
	struct mem_cgroup *memcg, *previous;
	struct sxrc_watch watch;
	int err;

	*address &= PAGE_MASK;
	if (!mmget_not_zero(mm))
		return -EFAULT;

	/* The region's own watch may span the process, and any munmap() would void a fetch. */
	err = start_watching(&watch, pages, mm, *address, count * PAGE_SIZE);
	if (!err) {
		memcg = get_mem_cgroup_from_mm(mm);
		previous = set_active_memcg(memcg);
		err = fetch_range(&watch, address, count, flags);
		set_active_memcg(previous);
		mem_cgroup_put(memcg);
		mmu_interval_notifier_remove(&watch.notifier);
	}
	mmput_async(mm);
	return err == -EOVERFLOW ? -EFAULT : err;
}
