// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "network.h"

struct paging paging;

/* Slow faults outlast a responder's patience. */
void paging_randomise(void)
{
	paging = (struct paging) {
		.on = chance(25),
		.eviction = chance(40) ? 0 : random_between(1, 20),
		.most_delay = chance(85) ? 200 * US : 50 * MS,
	};
}

static u32 page_of(const struct region *r, u64 position)
{
	return position >> r->map.page_shift;
}

static void start_fault(struct qp *qp, struct page_fault fault)
{
	sim_trace("QP %u faults on pages %u to %u", qp->e.qpn, fault.first, fault.last);
	fault.ends_at = sim_now + paging.least_delay +
			random_u64() % (paging.most_delay - paging.least_delay + 1);
	qp->fault = fault;
	qp->counters[SXRC_COUNT_PAGE_FAULTS]++;
}

enum sxrc_verdict sxrc_env_find_pages(struct sxrc_engine *e, const struct sxrc_access *access,
				      struct sxrc_span *span, u32 ahead)
{
	enum page_state wanted = sxrc_access_writes(access) ? PAGE_WRITABLE : PAGE_READABLE;
	struct region *r = region_find(access->key);
	struct qp *qp = container_of(e, struct qp, e);
	u64 end = span->start + span->length;
	u32 page = page_of(r, span->start), last = page_of(r, end - 1);

	CHECK(span->length && span->length <= 65536 + SXRC_WHOLE_WORDS);
	if (chance(paging.eviction))
		r->page_states[random_between(page, last)] = PAGE_ABSENT;

	while (page <= last && r->page_states[page] >= wanted)
		page++;
	if (page > last)
		return SXRC_GRANTED;
	if (r->page_states[page] == PAGE_UNMAPPED)
		return SXRC_DENIED_UNMAPPED;

	end = min(end + ahead, r->map.offset + r->map.length);
	if (!qp->fault.region)
		start_fault(qp, (struct page_fault) { r, page, page_of(r, end - 1), wanted, 0 });
	return SXRC_ABSENT;
}

void paging_advance(struct qp *qp)
{
	struct page_fault *fault = &qp->fault;
	struct region *r = fault->region;

	if (!r || fault->ends_at > sim_now)
		return;

	for (u32 page = fault->first; page <= fault->last; page++)
		r->page_states[page] = r->unmapped ? PAGE_UNMAPPED :
				       max_t(int, r->page_states[page], fault->wanted);
	fault->region = NULL;
	if (!network.scheduled)
		sxrc_stall_resume(&qp->e);
	qp_wake(qp, SXRC_WAKE_PAGE);
}
