// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The rules for MRs and memory windows, against a model that only remembers what each
 * bind has granted. Requests are mostly right, and wrong in every way that they can be.
 */
#include "mem/region.h"
#include "qp.h"

#define MRS		3
#define MWS		4
#define MR_SIZE		64
#define STEPS		400

#define READ		SXRC_ACCESS_REMOTE_READ
#define WRITE		SXRC_ACCESS_REMOTE_WRITE

struct grant {
	const struct sxrc_region *mr;	/* NULL if the window is not bound */
	u32 key, qpn, rights;
	u64 iova, start, length;	/* @start is within the MR */
};

static struct sxrc_region mrs[MRS], mws[MWS];
static struct grant grants[MWS];
static bool suspended[MRS];

static void create_regions(void)
{
	const void *pds[] = { domain_new(), domain_new() };

	for (u32 i = 0; i < MRS; i++) {
		mrs[i] = (struct sxrc_region) {
			.type = SXRC_REGION_FIXED, .valid = true, .key = (i + 1) << SXRC_KEY_TAG_BITS,
			.mapping = {
				.pd = pds[chance(20)], .pages = sim_alloc(1), .page_shift = 12,
				.iova = chance(50) ? 4096 : -MR_SIZE - 1ULL, .length = MR_SIZE,
				.offset = random_below(4096),
				.rights = (chance(80) ? SXRC_ACCESS_MW_BIND : 0) |
					  (chance(80) ? SXRC_ACCESS_LOCAL_WRITE : 0),
			},
		};
		suspended[i] = false;
	}
	for (u32 i = 0; i < MWS; i++) {
		mws[i] = (struct sxrc_region) {
			.type = chance(50) ? SXRC_REGION_MW_1 : SXRC_REGION_MW_2,
			.key = (MRS + i + 1) << SXRC_KEY_TAG_BITS, .mapping.pd = pds[0],
		};
		grants[i] = (struct grant) { .key = mws[i].key };
	}
}

static u32 mostly(u32 key)
{
	return chance(90) ? key : key ^ random_between(1, SXRC_KEY_TAG);
}

static void try_bind(u32 w, u32 m, u32 qpn)
{
	const struct sxrc_mapping *mr = &mrs[m].mapping;
	bool type_2 = mws[w].type == SXRC_REGION_MW_2, zero_based = chance(10);
	s64 start = (s64)random_below(MR_SIZE) - 4;
	u32 rights = (chance(70) ? READ : 0) | (chance(70) ? WRITE : 0);
	struct sxrc_send_wqe wqe = {
		.rkey = (mws[w].key & ~SXRC_KEY_TAG) | random_below(256), .addr = mr->iova + start,
		.bind.length = chance(10) ? 0 : random_between(1, MR_SIZE / 2),
		.bind.access = rights | (zero_based ? SXRC_ACCESS_ZERO_BASED : 0),
		.bind.mr_lkey = mostly(mrs[m].key),
	};
	bool mw_suits = type_2 ? !grants[w].mr && wqe.bind.length : !zero_based;
	bool mr_suits = !suspended[m] && wqe.bind.mr_lkey == mrs[m].key && mr->pd == mws[w].mapping.pd &&
			mr->rights & SXRC_ACCESS_MW_BIND &&
			(!(rights & WRITE) || mr->rights & SXRC_ACCESS_LOCAL_WRITE) &&
			start >= 0 && start + wqe.bind.length <= MR_SIZE;
	bool bound = !sxrc_region_bind(&mws[w], &mrs[m], qpn, &wqe);

	CHECK_EQ(bound, mw_suits && (!wqe.bind.length || mr_suits));
	if (bound)
		grants[w] = (struct grant) {
			.mr = wqe.bind.length ? &mrs[m] : NULL, .key = wqe.rkey, .qpn = qpn,
			.rights = rights, .iova = zero_based ? 0 : wqe.addr,
			.start = start, .length = wqe.bind.length,
		};
}

static void try_invalidate(u32 w, u32 qpn)
{
	struct grant *g = &grants[w];
	u32 key = mostly(g->key);
	bool remote = chance(50);
	bool done = !sxrc_region_invalidate(&mws[w], qpn, key, remote);

	CHECK_EQ(done, mws[w].type == SXRC_REGION_MW_2 && key == g->key &&
		       (!g->mr || g->qpn == qpn) && (!remote || (g->mr && g->rights)));
	if (done)
		g->mr = NULL;
}

static void try_access(u32 w, u32 qpn)
{
	const struct grant *g = &grants[w];
	s64 start = (s64)random_below(g->length + 2) - 1;
	struct sxrc_access a = {
		.pd = chance(90) ? mws[w].mapping.pd : NULL, .key = mostly(g->key),
		.addr = g->iova + start, .length = random_between(1, 8),
		.rights = chance(10) ? SXRC_ACCESS_LOCAL_WRITE : chance(50) ? READ : WRITE,
	};
	struct sxrc_span span;
	bool granted = sxrc_region_check(&mws[w], qpn, &a, &span) == SXRC_GRANTED;

	CHECK_EQ(granted, g->mr && a.pd && a.key == g->key && a.rights & g->rights &&
			  (mws[w].type == SXRC_REGION_MW_1 || qpn == g->qpn) &&
			  start >= 0 && (u64)start + a.length <= g->length);
	if (granted) {
		CHECK(span.pages == g->mr->mapping.pages);
		CHECK_EQ(span.start, g->mr->mapping.offset + g->start + start);
	}
}

/* As when it is deregistered or changed: that must wait until no window leads to it. */
static void suspend_or_resume(u32 m)
{
	bool in_use = false;

	for (u32 w = 0; w < MWS; w++)
		in_use |= grants[w].mr == &mrs[m];
	if (suspended[m])
		sxrc_region_resume(&mrs[m]);
	else
		CHECK_EQ(sxrc_region_suspend(&mrs[m]), in_use ? -EBUSY : 0);
	suspended[m] = !suspended[m] && !in_use;
}

MODEL(windows_grant_what_was_bound, 500)
{
	create_regions();
	for (u32 step = 0; step < STEPS; step++) {
		u32 w = random_below(MWS), m = random_below(MRS), qpn = 17 + chance(20);

		if (chance(30))
			try_bind(w, m, qpn);
		if (chance(15))
			try_invalidate(w, qpn);
		if (chance(suspended[m] ? 50 : 10))
			suspend_or_resume(m);
		try_access(w, qpn);
	}
}
